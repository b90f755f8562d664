"""The learners of the `strong` portfolio. Each module loads its own library alone."""
