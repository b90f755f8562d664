"""Set a run beside the published benchmark."""
