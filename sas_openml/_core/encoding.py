"""From typed columns to numbers, by what is learnt on training rows only."""

import time
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats

Categories = dict[str, list[str]]
"""For each categorical column, the label behind each code."""


class Encoding:
    """Numbers stay, labels become codes, and free text becomes `TextFeatures`.

    Every column keeps its position. A text has its length there, and its other features come after
    the last column.
    """

    def __init__(self, train: pd.DataFrame, encoder: str | None = None) -> None:
        self.names = list(train.columns)
        self.categories = learn_categories(train)
        self.categorical = [self.names.index(name) for name in self.categories]
        self.texts = {}
        for position, cells in texts_of(train).items():
            from sas_openml._core.text_features import TextFeatures  # SciPy is slow to import

            self.texts[position] = TextFeatures(cells, encoder)
            column = self.names[position]
            parts = [f"{column} ({part})" for part in TextFeatures.names]
            self.names[position] = parts[0]
            self.names += parts[1:]

    def __call__(self, features: pd.DataFrame, are_training: bool = False) -> Floats:
        """Return the rows as numbers. `TextFeatures` says what `are_training` does to a text."""
        matrix = encode(features, self.categories)
        return self.with_text(matrix, texts_of(features), are_training)

    def with_text(
        self, matrix: Floats, texts: Mapping[int, Sequence[str]], are_training: bool = False
    ) -> Floats:
        """Add the features of `texts` to a matrix in which the other columns are encoded."""
        for position, features_of in self.texts.items():
            encoded = features_of(texts[position], are_training)
            matrix[:, position] = encoded[:, 0]
            matrix = np.hstack([matrix, encoded[:, 1:]])
        return matrix

    def timed(self, features: pd.DataFrame) -> tuple[Floats, float]:
        """Return the rows as numbers, and the CPU time that this would take without a cache."""
        cached_seconds = sum(
            self.texts[position].recorded_seconds(cells)
            for position, cells in texts_of(features).items()
        )
        start = time.process_time()
        matrix = self(features)
        return matrix, cached_seconds + time.process_time() - start


def texts_of(features: pd.DataFrame) -> dict[int, list[str]]:
    """Return the cells of each column of free text, by its position."""
    return {
        position: features.iloc[:, position].fillna("").tolist()
        for position, dtype in enumerate(features.dtypes)
        if dtype == "str"
    }


def encoded_texts(feature_names: Sequence[str]) -> list[str]:
    """Return the columns of free text behind an `Encoding`'s names."""
    from sas_openml._core.text_features import TextFeatures  # SciPy is slow to import

    ending = f" ({TextFeatures.names[-1]})"
    return [name.removesuffix(ending) for name in feature_names if name.endswith(ending)]


def learn_categories(train: pd.DataFrame) -> Categories:
    """Return the labels that each categorical column holds in `train`, sorted."""
    return {name: sorted(train[name].dropna().unique()) for name in train.select_dtypes("category")}


def encode(features: pd.DataFrame, categories: Categories) -> Floats:
    """Return a numeric matrix in which a gap, an unseen label or free text is NaN."""
    matrix = np.empty(features.shape)
    for position, (name, column) in enumerate(features.items()):
        if name in categories:
            labels = column.astype("category").cat.set_categories(categories[name])
            codes = labels.cat.codes
            matrix[:, position] = np.where(codes < 0, np.nan, codes)
        elif column.dtype == "str":
            matrix[:, position] = np.nan
        else:
            matrix[:, position] = column
    return matrix
