"""Made-up rows, by whose answers a stored model shows that it still works as it did."""

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._sources.tables.featurizer import Featurizer

_N_ROWS = 32  # few, since every load of a model answers them
_QUANTILES = np.linspace(0.02, 0.98, 5)
"""They stop short of a column's smallest and largest value, each of which is one real row's."""
_ROUNDING = 1e-4
"""How far another processor may move an answer, as a share of the answers' range."""


def made_up_rows(X: Floats, categorical: list[int]) -> Floats:
    """Return encoded rows that look like those of `X`, and of which none is a real one.

    Each column is drawn by itself from between its quantiles, with its own share of gaps.
    """
    random = np.random.default_rng(0)
    rows = np.full((_N_ROWS, X.shape[1]), np.nan)
    for position, column in enumerate(X.T):
        known = column[~np.isnan(column)]
        if not len(known):
            continue
        knots = np.quantile(known, _QUANTILES)
        places = random.uniform(0, len(knots) - 1, _N_ROWS)
        values = np.interp(places, range(len(knots)), knots)
        is_known = random.random(_N_ROWS) < len(known) / len(column)
        rows[is_known, position] = values[is_known]
    rows[:, categorical] = rows[:, categorical].round()
    return rows


def with_made_up_texts(probes: Floats, featurizer: Featurizer) -> Floats:
    """Add some rows whose free text is encoded now, so that a change of the encoding shows too."""
    encoding = featurizer.encoding
    if not encoding.texts:
        return probes
    from sas_openml._core.text_features import PROBE_TEXTS  # SciPy is slow to import

    n_columns = len(featurizer.gap_shares)  # of the table, before a text adds its own
    other_cells = probes[: len(PROBE_TEXTS), :n_columns].copy()
    texts = dict.fromkeys(encoding.texts, PROBE_TEXTS)
    return np.vstack([probes, encoding.with_text(other_cells, texts)])


def are_same_answers(now: Floats, then: Floats) -> bool:
    """Say whether two answers to the probes differ by no more than rounding."""
    return bool(np.allclose(now, then, rtol=1e-12, atol=_ROUNDING * np.ptp(then)))
