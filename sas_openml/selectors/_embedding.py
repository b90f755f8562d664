"""What the three Siamese selectors share, and what they show of themselves once fitted."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml.selectors._base import Selector, checked
from sas_openml.selectors._checks import finite_array
from sas_openml.selectors._personas import Persona
from sas_openml.selectors._scaling import thinned

_SNAPSHOT_ROWS = 500
_SHARE_ROWS = 20_000
_REPORTED_K = (3, 5, 16, 32, 128)


@dataclass(frozen=True, eq=False)
class Snapshots:
    """Some training rows, their best algorithms, and their embedding before and after training."""

    rows: Ints
    best: Ints
    first: Floats
    last: Floats


def snapshot_rows(n_rows: int, rng: np.random.Generator) -> Ints:
    return np.sort(rng.choice(n_rows, min(n_rows, _SNAPSHOT_ROWS), replace=False))


class EmbeddingSelector(Selector):
    """A selector that embeds rows and lets what lies near them vote.

    Attributes
    ----------
    personas_ : list of Persona
        Groups of training rows on which the algorithms perform alike, largest first.
    history_ : dict of lists
        `step`, `loss` and `pair_accuracy` in the course of training.
    snapshots_ : Snapshots
        The embedding of up to 500 training rows before and after training.
    """

    uses_torch: ClassVar[bool] = True
    shown_personas: ClassVar[int | None] = None

    personas_: list[Persona]
    history_: dict[str, list[float]]
    snapshots_: Snapshots

    def _keep_history(self, by_step: dict[int, tuple[float, float]]) -> None:
        losses, accuracies = ([point[at] for point in by_step.values()] for at in (0, 1))
        self.history_ = {"step": list(by_step), "loss": losses, "pair_accuracy": accuracies}

    @checked
    def diagnostics(self, X: Floats) -> dict[str, Any]:
        """Return personas, history, embedding and the shares of `X`'s choices by k, as JSON."""
        sample = thinned(X, _SHARE_ROWS)
        choices_by_k = zip(_REPORTED_K, self._choices_by_k(sample, _REPORTED_K), strict=True)
        return {
            "personas": [
                {
                    "size": persona.size,
                    "share": persona.share,
                    "best": persona.best,
                    "profile": persona.profile.tolist(),
                    "features": [asdict(trait) for trait in persona.features],
                }
                for persona in self.personas_[: self.shown_personas]
            ],
            "history": self.history_,
            "embedding": {
                "first": _principal_plane(self.snapshots_.first).tolist(),
                "last": _principal_plane(self.snapshots_.last).tolist(),
                "best": self.snapshots_.best.tolist(),
            },
            "shares_by_k": {
                str(k): (np.bincount(choices, minlength=self.n_algorithms_) / len(sample)).tolist()
                for k, choices in choices_by_k
            },
        }

    def _choices_by_k(self, X: Floats, ks: Sequence[int]) -> list[Ints]:
        """Return, for each k, the algorithm that k neighbours choose for each row."""
        raise NotImplementedError


def _principal_plane(points: Floats) -> Floats:
    centred = points - points.mean(axis=0, dtype=np.float64)
    axes = np.linalg.svd(centred, full_matrices=False).Vh[:2]
    return np.pad(centred @ axes.T, ((0, 0), (0, 2 - len(axes)))).round(5)


def cost_totals(costs: Floats) -> Floats:
    """Return a total for each algorithm, which another order of the rows would change."""
    return np.asarray(np.random.default_rng(0).random(len(costs)) @ costs)


class NeighbourVote(EmbeddingSelector):
    """A selector whose training rows vote."""

    n_rows_: int
    cost_totals_: Floats

    def add_algorithms(self, costs: ArrayLike) -> Self:
        """Let the vote choose further algorithms, without training again.

        `costs` are those given to `fit`, in the same order, and then a column for each new one.
        """
        check_is_fitted(self, "cost_totals_")
        costs, known = finite_array("costs", costs, (self.n_rows_, None)), len(self.cost_totals_)
        totals = cost_totals(costs[:, :known])
        if costs.shape[1] <= known or not np.allclose(totals, self.cost_totals_, rtol=1e-7, atol=0):
            raise InputError(
                f"costs must hold the {known} columns that the selector knows, with rows and "
                "columns in the same order, and then at least one new column."
            )
        self._take_in(costs)
        self.n_algorithms_, self.cost_totals_ = costs.shape[1], cost_totals(costs)
        return self

    def _take_in(self, costs: Floats) -> None:
        raise NotImplementedError
