"""What `sas`, `sas_plus` and `sas_fast` show of themselves once fitted."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.printing import with_shapes
from sas_openml.selectors._base import Selector
from sas_openml.selectors._performance import best_algorithms
from sas_openml.selectors._personas import Persona
from sas_openml.selectors._scaling import thinned

Embed = Callable[[Floats], Floats]

_SNAPSHOT_ROWS = 500  # the points in a figure of the embedding
_SHARE_ROWS = 2000  # enough to show each algorithm's share of the choices
_REPORTED_K = (3, 5, 16, 32, 128)  # those of the dissertation


@dataclass(frozen=True, eq=False)
class Snapshots:
    """Some training rows, their best algorithms, and their embedding before and after training."""

    rows: Ints
    best: Ints
    first: Floats
    last: Floats

    def __repr__(self) -> str:
        return with_shapes(self)

    @classmethod
    def take(
        cls, inputs: Floats, costs: Floats, first: Embed, last: Embed, rng: np.random.Generator
    ) -> Self:
        """Embed a sample of the rows by an encoder as it was at `first` and at `last`."""
        size = min(len(inputs), _SNAPSHOT_ROWS)
        rows = np.sort(rng.choice(len(inputs), size, replace=False))
        return cls(rows, best_algorithms(costs)[rows], first(inputs[rows]), last(inputs[rows]))


class PersonaSelector(Selector):
    """A selector that trains a network and finds personas.

    Attributes
    ----------
    personas_ : list of Persona
        Groups of training rows on which the algorithms perform alike, largest first. A persona's
        `features` are those that tell on held-out rows where its `best` algorithm does better.
        On noise it has none.
    history_ : dict of lists
        The `loss` at each recorded `step`, and the `pair_accuracy` if it trains on pairs.
    """

    uses_torch: ClassVar[bool] = True
    shown_personas: ClassVar[int | None] = None

    personas_: list[Persona]
    history_: dict[str, list[float]]

    def diagnostics(self, X: ArrayLike) -> dict[str, Any]:
        """Return, as JSON, the personas that hold and the history."""
        self._known_features(X)
        described = [persona for persona in self.personas_ if persona.features]
        return {
            "personas": [_as_json(persona) for persona in described[: self.shown_personas]],
            "personas_are_checked": True,  # Those in older run folders were not.
            "history": self.history_,
        }


class EmbeddingSelector(PersonaSelector):
    """A selector that embeds rows and lets what lies near them vote.

    Attributes
    ----------
    snapshots_ : Snapshots
        The embedding of up to 500 training rows before and after training.
    """

    snapshots_: Snapshots

    def diagnostics(self, X: ArrayLike) -> dict[str, Any]:
        """Return, as JSON, the personas that hold, history, embedding and `X`'s choices by k."""
        sample = thinned(self._known_features(X), _SHARE_ROWS)
        shares_by_k = {}
        for k, choices in zip(_REPORTED_K, self._choices_by_k(sample, _REPORTED_K), strict=True):
            counts = np.bincount(choices, minlength=self.n_algorithms_)
            shares_by_k[str(k)] = (counts / len(sample)).tolist()
        embedding = {
            "first": _principal_plane(self.snapshots_.first).tolist(),
            "last": _principal_plane(self.snapshots_.last).tolist(),
            "best": self.snapshots_.best.tolist(),
        }
        return super().diagnostics(X) | {"embedding": embedding, "shares_by_k": shares_by_k}

    def _choices_by_k(self, X: Floats, ks: Sequence[int]) -> list[Ints]:
        """Return, for each k, the algorithm that k neighbours choose for each row."""
        raise NotImplementedError


def _as_json(persona: Persona) -> dict[str, Any]:
    return {
        "size": persona.size,
        "share": persona.share,
        "best": persona.best,
        "profile": persona.profile.tolist(),
        "features": [asdict(trait) for trait in persona.features],
    }


def _principal_plane(points: Floats) -> Floats:
    """Return the points' first two principal components. One that they lack is 0."""
    centred = points - points.mean(axis=0, dtype=np.float64)
    axes = np.linalg.svd(centred, full_matrices=False).Vh[:2]
    plane = np.zeros((len(points), 2))
    plane[:, : len(axes)] = centred @ axes.T
    return plane.round(5)
