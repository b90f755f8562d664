"""Methods that blend the predictions of several learners, in place of choosing one."""
