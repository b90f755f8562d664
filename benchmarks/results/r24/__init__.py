"""The predictions and the published results of the r24 suite, which `enter` reads."""
