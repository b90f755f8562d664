"""Checks on the arrays that callers hand to a method."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError, describe


def feature_matrix(X: ArrayLike) -> Floats:
    """Return `X` as rows x features floats, without copying a float array. Gaps are allowed."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in (np.float64, np.float32):
        return X  # `check_array` takes longer than sas_fast needs for a row.
    try:
        features: Floats = check_array(X, dtype=[np.float64, np.float32], ensure_all_finite=False)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"X must be a numeric matrix of rows x features, with categories encoded as numbers "
            f"({describe(error)})"
        ) from error
    return features


def finite_array(name: str, values: ArrayLike, shape: tuple[int | None, ...]) -> Floats:
    """Return finite float64 values of the given shape, where None is any size above zero."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only ({describe(error)})") from error
    if array.ndim != len(shape) or any(
        size == 0 or wanted not in (None, size)
        for size, wanted in zip(array.shape, shape, strict=True)
    ):
        axes = zip(shape, ("rows", "algorithms", "classes"), strict=False)
        expected = " x ".join(axis if size is None else f"{size} {axis}" for size, axis in axes)
        raise InputError(f"{name} has shape {array.shape}, but must be {expected}.")
    if (bad := ~np.isfinite(array)).any():
        raise InputError(
            f"{name} holds {bad.sum()} NaN or infinite values, the first in row "
            f"{np.argwhere(bad)[0, 0]}. Drop those rows or fill in finite values."
        )
    return array


def row_codes(name: str, values: ArrayLike | None, n_rows: int) -> Ints | None:
    """Number the distinct groups or times from 0, in their own order."""
    if values is None:
        return None
    if np.shape(values) != (n_rows,) or pd.isna(np.asarray(values)).any():
        raise InputError(f"{name} must hold one value for each of the {n_rows} rows, and no gap.")
    codes: Ints = pd.factorize(np.asarray(values), sort=True)[0]
    return codes
