"""The kinds of things in a run folder. The values are what its files hold."""

from enum import StrEnum


class Kind(StrEnum):
    LEARNER = "learner"
    SELECTOR = "selector"
    COMBINER = "combiner"
    ORACLE = "oracle"
    CONTROL = "control"


class Status(StrEnum):
    OK = "ok"
    FAILED = "failed"
    TIMEOUT = "timeout"


class SourceKind(StrEnum):
    OPENML = "openml"
    TABLE = "table"
    PREDICTIONS = "predictions"
    COSTS = "costs"
    ASLIB = "aslib"
