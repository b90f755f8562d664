"""One ConfigSpace file per learner and per tunable selector."""
