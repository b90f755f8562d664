"""A target that holds classes."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._sources.tables.cells import Mark, parse_numbers
from sas_openml._sources.tables.column_kind import FEW_LABELS, Column, ColumnKind

MAX_CLASSES = 100
_GAPS = ("?", "na", "n/a", "nan", "#n/a")
Classes = tuple[Floats, tuple[str, ...]]
"""Each row's position among the classes, or NaN, and their labels."""


def read_classes(
    column: pd.Series, notes: list[str], decimal: Mark | None = ".", missing: tuple[str, ...] = ()
) -> Classes:
    """`1` and `1.0` are one class, and so are `true` and `TRUE`."""
    name = str(column.name)
    text = pd.Categorical(
        Column(name, ColumnKind.TEXT, missing=missing, gap_words=_GAPS).read(column)
    )
    labels = canonical(list(text.categories), decimal)
    if {"true", "false"} & {*labels} and {"0", "1"} & {*labels}:
        raise InputError(
            f"the target {name!r} mixes true or false with 0 or 1. Spell its classes one way."
        )
    numbers = dict(
        zip(labels, pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce"), strict=True)
    )
    is_numeric = not np.isnan([*numbers.values()]).any()
    classes = sorted(numbers, key=numbers.__getitem__ if is_numeric else None)
    has_fractions = is_numeric and any(number % 1 for number in numbers.values())
    if len(classes) > FEW_LABELS and (has_fractions or 2 * len(classes) > len(column)):
        raise InputError(
            f"the target {name!r} has {len(classes):,} distinct values in {len(column):,} rows, "
            "so it holds no classes. For numbers, use --loss absolute or squared."
        )
    check_count(name, classes)
    spellings = Counter(label.casefold() for label in classes)
    if alike := [label for label in classes if spellings[label.casefold()] > 1]:
        notes.append(
            f"Classes that differ only in letter case, such as {alike[0]!r}, are kept apart."
        )
    codes = np.append([classes.index(label) for label in labels], np.nan)[text.codes]
    if single := (np.bincount(codes[~np.isnan(codes)].astype(int)) == 1).sum():
        notes.append(
            f"{single} of {len(classes)} classes have one row, which no learner can foresee."
        )
    return codes, tuple(classes)


def canonical(labels: list[str], decimal: Mark | None = ".") -> list[str]:
    numbers = parse_numbers(pa.array(labels, pa.large_string()), decimal or ".")
    return [
        label.lower()
        if label.lower() in ("true", "false")
        else f"{number + 0:.15g}"
        if abs(number) < 1e15
        else label
        for label, number in zip(labels, numbers, strict=True)
    ]


def declared_classes(column: pd.Series) -> Classes:
    """Keep the labels exactly as a file declares them, since an upload must repeat them."""
    labels = column.astype("category").cat
    check_count(str(column.name), classes := list(map(str, labels.categories)))
    return np.where(labels.codes < 0, np.nan, labels.codes), tuple(classes)


def note_if_codes(target: Floats, name: str) -> list[str]:
    known = target[np.isfinite(target)]
    values = pd.unique(known[:1000])
    values = pd.unique(known) if len(values) <= FEW_LABELS else values
    if 1 < len(values) <= min(FEW_LABELS, len(target) / 3) and not (values % 1).any():
        return [
            f"The target {name!r} has only {len(values)} values, and is taken for a number. "
            "If they are classes, pass --loss log_loss."
        ]
    return []


def check_count(name: str, classes: list[str]) -> None:
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"the target {name!r} has {len(classes):,} classes, and the limit is {MAX_CLASSES}. "
            "Merge the rare ones or, if it is a number, use --loss absolute."
        )
