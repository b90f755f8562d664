"""Turn the neighbours' weights into each algorithm's mean cost, once for each ballot."""

import numpy as np
from scipy.sparse import csr_array

from sas_openml._core.arrays import Floats
from sas_openml.selectors._plus.outcomes import Outcomes

_CHUNK_ROWS = 64


def vote(weights: csr_array, outcomes: Outcomes, at_training: Floats, at_queries: Floats) -> Floats:
    """Return ballots x queries x algorithms mean costs, given the head's predictions."""
    means = []
    for start in range(0, len(at_queries), _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        chunk = weights[rows]
        repeated = np.repeat(at_queries[rows], np.diff(chunk.indptr), axis=0)
        ballots = outcomes.read(chunk.indices, at_training.take(chunk.indices, axis=0), repeated)
        total = csr_array((chunk.data, np.arange(chunk.nnz), chunk.indptr))
        means.append(np.stack([total @ costs for costs in ballots]))
    return np.concatenate(means, axis=1)
