"""`run` and `Results`, which tie the other packages together for Python users."""
