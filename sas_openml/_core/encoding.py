"""Label encoding, learnt on training rows only."""

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats

Categories = dict[str, list[str]]


def learn_categories(train: pd.DataFrame) -> Categories:
    """Return the labels that each categorical column holds in `train`, sorted."""
    return {name: sorted(train[name].dropna().unique()) for name in train.select_dtypes("category")}


def encode(features: pd.DataFrame, categories: Categories) -> Floats:
    """Return a numeric matrix in which a gap or an unseen label is NaN."""
    matrix = np.empty(features.shape)
    for position, (name, column) in enumerate(features.items()):
        if name in categories:
            codes = column.astype("category").cat.set_categories(categories[name]).cat.codes
            matrix[:, position] = np.where(codes < 0, np.nan, codes)
        else:
            matrix[:, position] = column
    return matrix
