"""The neighbours that a training row would have if it were a new row.

A method that judges itself by them learns nothing from a row itself, nor from its group.
"""

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.splits import Splitter
from sas_openml.selectors._neighbours import NeighbourIndex

_FOLDS = 6  # Each needs an index of its own, and hides a sixth of the possible neighbours.


def unseen_neighbours(
    index: NeighbourIndex, points: Floats, splitter: Splitter, n_asking: int, k: int, seed: int
) -> Ints:
    """Return `k` neighbours, nearest first, for each of the first `n_asking` of the `points`.

    `index` holds those same points, of which there must be more than `k`.
    """
    if splitter.has_dependent_rows:
        return _from_other_folds(points, splitter, n_asking, k, seed)
    _, found = index.query(points[:n_asking], k + 1)
    # Among repeated rows, a point need not be its own first neighbour. So sort it to the end.
    is_itself = found == np.arange(n_asking)[:, None]
    others_first = np.argsort(is_itself, stable=True)
    return np.take_along_axis(found, others_first[:, :k], axis=1)


def _from_other_folds(points: Floats, splitter: Splitter, n_asking: int, k: int, seed: int) -> Ints:
    nearest = np.zeros((n_asking, k), np.intp)
    for kept, held_out in splitter.cross_folds(_FOLDS, seed):
        asking = held_out[held_out < n_asking]
        if len(asking) == 0:
            continue
        _, found = NeighbourIndex(points[kept]).query(points[asking], k)
        # Where the other folds have fewer than k points, these count more than once.
        found = found.take(np.arange(k), axis=1, mode="wrap")
        nearest[asking] = kept[found]
    return nearest
