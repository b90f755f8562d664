"""Search a config space with an amltk Optimizer."""
