"""Draw each figure from findings. Sizes are in inches, and fit the columns of a paper."""
