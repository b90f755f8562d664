"""Take in new algorithms after training, which only a vote among stored rows can do."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml.selectors._parts.inputs import finite_array
from sas_openml.selectors._siamese.inspection import EmbeddingSelector


def cost_totals(costs: Floats) -> Floats:
    """Return a total for each algorithm, which another order of the rows would change."""
    totals: Floats = np.random.default_rng(0).random(len(costs)) @ costs
    return totals


class NeighbourVote(EmbeddingSelector):
    """A selector whose training rows vote."""

    n_rows_: int
    cost_totals_: Floats

    def add_algorithms(self, costs: ArrayLike) -> Self:
        """Let the vote choose further algorithms, without training again.

        Parameters
        ----------
        costs : array of shape (rows, algorithms)
            The costs given to `fit`, in the same order, followed by a column for each new one.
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
