"""What to compute: plan the units of an experiment, and record their results."""
