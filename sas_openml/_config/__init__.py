"""An experiment, its file, and the learners and methods that it names."""
