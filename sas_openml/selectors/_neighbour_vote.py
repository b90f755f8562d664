"""What `sas` and `sas_plus` share because training rows cast their votes."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml.selectors._base import Selector
from sas_openml.selectors._checks import finite_array


class NeighbourVote(Selector):
    """A selector whose training rows vote, so that a new algorithm only needs their ballots."""

    n_rows_: int
    cost_totals_: Floats

    def add_algorithms(self, costs: ArrayLike) -> Self:
        """Let the vote choose further algorithms, without training again.

        `costs` are those given to `fit`, in the same order, and then a column for each new one.
        """
        check_is_fitted(self, "cost_totals_")
        costs = finite_array("costs", costs, (self.n_rows_, None))
        n_known = len(self.cost_totals_)
        has_new = costs.shape[1] > n_known
        totals = _cost_totals(costs[:, :n_known])
        if not has_new or not np.allclose(totals, self.cost_totals_, rtol=1e-7, atol=0):
            raise InputError(
                f"costs must hold the {n_known} columns that the selector knows, with rows and "
                "columns in the same order, and then at least one new column."
            )
        self._take_in(costs)
        self._remember(costs)
        return self

    def _remember(self, costs: Floats) -> None:
        """Keep enough of the costs to recognise them in `add_algorithms`."""
        self.n_rows_, self.n_algorithms_ = costs.shape
        self.cost_totals_ = _cost_totals(costs)

    def _take_in(self, costs: Floats) -> None:
        """Make the ballots anew from costs that have further columns."""
        raise NotImplementedError


def _cost_totals(costs: Floats) -> Floats:
    """Return a total for each algorithm, which another order of the rows would change."""
    weights = np.random.default_rng(0).random(len(costs))
    return np.asarray(weights @ costs)
