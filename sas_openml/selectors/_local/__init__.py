"""Dynamic classifier selection: judge each learner by its hits among the nearest training rows."""
