"""The kinds of things in a run folder. The values are what its files hold."""

from enum import StrEnum


class Kind(StrEnum):
    """What a row of the results is about."""

    LEARNER = "learner"
    SELECTOR = "selector"
    COMBINER = "combiner"
    ORACLE = "oracle"
    CONTROL = "control"
    """A selector that was trained on shuffled features, and so can have learnt nothing."""


class Status(StrEnum):
    """How a fit ended."""

    OK = "ok"
    FAILED = "failed"
    TIMEOUT = "timeout"


class Failure(StrEnum):
    """Where a fit went wrong. Its record's `error` says the same to the user."""

    FIT = "fit"
    """It raised, crashed or ran out of time or memory."""
    NOT_FINITE = "not_finite"
    """It answered, but the loss of its answers is infinite or undefined."""
    NO_MATRIX = "no_matrix"
    """It could not be tried, since every learner failed on the fold."""


class SourceKind(StrEnum):
    """What a dataset was read from."""

    OPENML = "openml"
    TABLE = "table"
    PREDICTIONS = "predictions"
    COSTS = "costs"
    ASLIB = "aslib"
    TABARENA = "tabarena"
    """An OpenML task with the predictions that TabArena stored for it."""
