"""Read an experiment once, and put its data in the store."""
