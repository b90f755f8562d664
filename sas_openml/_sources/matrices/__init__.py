"""Sources that bring their own costs or predictions."""
