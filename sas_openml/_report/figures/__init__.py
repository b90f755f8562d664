"""Each figure, drawn from findings."""
