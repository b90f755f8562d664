"""One learner or method, described alike whether it is built in or a plugin."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Self

from sas_openml._core.kinds import Kind

if TYPE_CHECKING:
    from ConfigSpace import ConfigurationSpace


class Need(Enum):
    """What a run must know of a learner or a method before it fits one."""

    TORCH = auto()
    """It trains a network: kept apart from LightGBM on macOS, and exact on one processor only."""
    LOSS = auto()
    """What it fits depends on the run's loss."""
    SEGMENTS = auto()
    """It has nothing to go by where rows have no known kind."""
    PREDICTIONS = auto()
    """It cannot work from costs alone."""
    PRICES = auto()
    """What it chooses depends on the algorithms' prices."""


@dataclass(frozen=True)
class Spec:
    """How to make one learner or method.

    It is small and can be sent to a worker. Nothing heavy is imported until `build` is called.
    """

    name: str
    label: str
    kind: Kind
    build: Callable[..., Any]
    """Makes an unfitted one from keyword parameters, among which may be `random_state`."""
    modules: tuple[str, ...]
    """Where its code is. Workers import these before any clock starts."""
    defaults: dict[str, Any] = field(default_factory=dict)
    chosen: dict[str, Any] = field(default_factory=dict)
    """What the user or a search set. Unlike a default, it is never adapted to the data."""
    space: "Callable[[], ConfigurationSpace] | None" = None
    needs: frozenset[Need] = frozenset()
    predict_params: tuple[str, ...] = ()
    """Parameters that act only when predicting, so that one fit serves all their values."""
    seed_name: str = ""
    """What a method's seed follows from. It is the same however the method was spelt."""

    @property
    def params(self) -> dict[str, Any]:
        """Every parameter, chosen or by default."""
        return self.defaults | self.chosen

    def with_params(self, params: dict[str, Any]) -> Self:
        """Return a copy for which these parameters are chosen too."""
        return replace(self, chosen=self.chosen | params)
