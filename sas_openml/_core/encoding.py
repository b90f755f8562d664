"""From typed columns to numbers, by what is learnt on training rows only."""

import time
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats

Categories = dict[str, list[str]]


class Encoding:
    """Numbers stay, labels become codes, and free text becomes `TextFeatures`.

    Every column keeps its position. A text has its length there, and the rest after the last.
    """

    def __init__(self, train: pd.DataFrame, encoder: str | None = None) -> None:
        self.names, self.categories = list(train.columns), learn_categories(train)
        self.categorical = [self.names.index(name) for name in self.categories]
        self.texts = {}
        for at, cells in texts_of(train).items():
            from sas_openml._core.text_features import TextFeatures  # SciPy is slow to import

            self.texts[at] = TextFeatures(cells, encoder)
            self.names[at], *rest = (f"{self.names[at]} ({part})" for part in TextFeatures.names)
            self.names += rest

    def __call__(self, features: pd.DataFrame, are_training: bool = False) -> Floats:
        return self.with_text(encode(features, self.categories), texts_of(features), are_training)

    def with_text(
        self, matrix: Floats, texts: Mapping[int, Sequence[str]], are_training: bool = False
    ) -> Floats:
        for at, encoded in ((at, own(texts[at], are_training)) for at, own in self.texts.items()):
            matrix[:, at] = encoded[:, 0]
            matrix = np.hstack([matrix, encoded[:, 1:]])
        return matrix

    def timed(self, features: pd.DataFrame) -> tuple[Floats, float]:
        """Return the CPU time too, as it would be without a cache."""
        seconds = sum(self.texts[at].recorded_seconds(t) for at, t in texts_of(features).items())
        start = time.process_time()
        return self(features), seconds + time.process_time() - start


def texts_of(features: pd.DataFrame) -> dict[int, list[str]]:
    """Return the cells of each column of free text, by its position."""
    positions = (at for at, kind in enumerate(features.dtypes) if kind == "str")
    return {at: features.iloc[:, at].fillna("").tolist() for at in positions}


def learn_categories(train: pd.DataFrame) -> Categories:
    """Return the labels that each categorical column holds in `train`, sorted."""
    return {name: sorted(train[name].dropna().unique()) for name in train.select_dtypes("category")}


def encode(features: pd.DataFrame, categories: Categories) -> Floats:
    """Return a numeric matrix in which a gap, an unseen label or free text is NaN."""
    matrix = np.empty(features.shape)
    for position, (name, column) in enumerate(features.items()):
        if name in categories:
            codes = column.astype("category").cat.set_categories(categories[name]).cat.codes
            matrix[:, position] = np.where(codes < 0, np.nan, codes)
        else:
            matrix[:, position] = np.nan if column.dtype == "str" else column
    return matrix
