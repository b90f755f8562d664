"""Right of the hinge: run and score the methods, wherever the matrix came from."""
