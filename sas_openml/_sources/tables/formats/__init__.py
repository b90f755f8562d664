"""One reader for each file format. Each yields the cells a chunk at a time, not yet typed."""
