"""The stated revisions of the built-ins' numbers.

Our own source is not hashed. A stored result is reused under the same version and revision, so
whoever changes what a built-in computes raises its revision here, and then runs

    python tests/config/built_in_numbers.py

tests/config/test_revisions.py fails until both are done. There are two revisions, so that a change
to a method leaves the learners' fits in use, which take most of a run's time.
"""

REVISIONS = {
    # The learners, with the encoding, the inner splits, the calibration and the losses behind them.
    "learners": 1,
    # The selectors and combiners, with their prices, schedules and tuning.
    "methods": 7,
}
