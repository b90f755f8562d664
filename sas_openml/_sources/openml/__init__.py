"""OpenML tasks and suites, and the client that fetches them."""
