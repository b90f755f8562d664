"""Decide what a run has to compute, have it computed, and record the results.

`execute.py` is the place to start reading. It takes a `Plan` (`plan.py`), puts the data into the
store (`staging.py`), and gives each fold a `FoldRun` (`fold_run.py`), which goes from the learners'
jobs to the methods' jobs to `judge()`. The `Recorder` writes the tables.
"""
