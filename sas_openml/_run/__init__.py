"""Plan and schedule work."""
