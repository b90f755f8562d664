"""Run an experiment: plan it, fill and judge each fold, and record the results."""
