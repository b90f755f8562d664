"""Every number that compares methods."""
