"""Methods that blend the learners' predictions."""
