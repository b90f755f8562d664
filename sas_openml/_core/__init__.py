"""The types, errors and seeds that every other package shares."""
