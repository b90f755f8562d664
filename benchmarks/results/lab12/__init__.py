"""The predictions and the published results of the lab12 suite, which `enter` reads."""
