"""What the reader of each tool returns: runs, which give their calls under a chosen metric."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sas_openml._core.errors import InputError
from sas_openml._core.seeds import digest


class Call(NamedTuple):
    """What one model scored on one sample."""

    instance: str
    value: float
    """NaN if it has no score."""
    has_failed: bool = False
    """Whether it has no score because it failed."""
    price: float | None = None
    size: float = 1
    """Where the tool divides the sum of values by the sum of sizes, such as a text's words."""


@dataclass(frozen=True)
class Measured:
    """A run's calls under one metric."""

    calls: list[Call]
    is_cost: bool = False
    other_summary: str | None = None
    """What the tool reports, if the mean of these values may rank the models differently."""
    meaning: str | None = None
    """What the mean of these values is, if the tool reports a function of it."""


class Run(ABC):
    """One model under one set of settings on one task."""

    file: str
    model: str
    task: str
    settings: Sequence[Mapping[str, Any]]
    """Levels of settings. A later level names an algorithm only where the earlier ones agree."""
    prompts: dict[str, str]
    """Each instance's prompt."""
    metrics: list[str]
    """The tool's main metric comes first. A name may have parts, as in exact_match/strict."""
    additions: int = 0
    """How much the run added to its prompts. They are taken from the run that added least."""

    @property
    def place(self) -> str:
        """Where a user finds the run's settings."""
        return f"the run of {self.file}"

    @abstractmethod
    def measure(self, metric: str) -> Measured:
        """Return the calls. Under a metric that the run lacks, none of them has a value."""


def instance_id(task: str, key: object, content: object) -> str:
    """Return a sample's id. It covers what was asked, as runs may number samples differently."""
    return f"{task}/{key}/{digest(content)[:8]}"


def as_number(value: Any) -> float:
    try:
        return math.nan if value is None else float(value)
    except (TypeError, ValueError):
        raise InputError(f"a sample has {str(value)[:40]!r}, which is no number.") from None


def is_mean_of(values: Sequence[float], reported: Any) -> bool:
    """Tell whether a tool's summary is the mean of those values that are known."""
    known = [value for value in values if not math.isnan(value)]
    if not known:
        return True
    mean = sum(known) / len(known)
    return isinstance(reported, int | float) and math.isclose(mean, reported, abs_tol=1e-6)
