"""Whether a target holds classes, and which. A class keeps the label that the user wrote."""

import re
from collections.abc import Iterable, Sequence
from shlex import quote

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._sources.names import loosely
from sas_openml._sources.tables.cells import as_text, plain_numbers, spell

MAX_CLASSES = 100
_FEW = 10
"""So few distinct values may be classes, whatever they look like."""
_NO_CLASS = ("?", "nan", "#n/a")
"""These always stand for a gap, and those of `_CLASS_OR_GAP` may."""
_CLASS_OR_GAP = ("na", "n/a")
Classes = tuple[Floats, tuple[str, ...]]
"""Each row's position among the classes, or NaN, and their labels."""


def are_classes(column: pd.Series, numbers: Floats) -> bool:
    """Say whether a column's numbers are classes: there are two, or they are written as labels."""
    is_known = np.isfinite(numbers)
    first_numbers = numbers[:1000][is_known[:1000]]
    if len(np.unique(first_numbers)) > MAX_CLASSES:  # most numeric targets end here, at little cost
        return False
    n_values = len(np.unique(numbers[is_known]))
    if n_values == 2:
        return True
    labels = set(map(_key, column[is_known].unique()))
    is_padded = any(re.fullmatch(r"0\d+", label) for label in labels)
    has_equal_numbers = n_values < len(labels) <= _FEW  # such as the versions 1.1 and 1.10
    is_coded = is_padded or has_equal_numbers or column.dtype == "category"
    return is_coded and n_values <= min(MAX_CLASSES, is_known.sum() / 2)


def gap_words(
    column: pd.Series, named: Sequence[str], others: Iterable[pd.Series], *, has_types: bool
) -> tuple[str, ...]:
    """Return the words that are gaps in a column of classes, beside those that the user `named`.

    NA may be a gap, North America or "not applicable". Where the file does not show which, ask.
    """
    text = as_text(column)
    spelt = text.dropna().drop_duplicates()
    keys = spelt.str.lower()
    is_named = keys.isin(list(map(loosely, named)))
    doubtful = spelt[keys.isin(_CLASS_OR_GAP) & ~is_named]
    classes = spelt[~keys.isin([*_NO_CLASS, *_CLASS_OR_GAP]) & ~is_named]
    if doubtful.empty:
        return _NO_CLASS
    if classes.str.fullmatch(r"(?i)[-\d.,]+|true|false").all():
        return (*_NO_CLASS, *_CLASS_OR_GAP)
    if has_types or text.hasnans:  # the file has another way to write a gap
        return _NO_CLASS

    # Beside codes such as EU it is a class, and if numeric columns use it, a gap.
    word = doubtful.iloc[0]
    is_like_the_rest = word == "NA" and classes.str.fullmatch(r"(?!NO$|OK$)[A-Z]{2}").all()
    is_gap_elsewhere = any(_is_gap_among_numbers(word, other) for other in others)
    if is_like_the_rest != is_gap_elsewhere:
        return _NO_CLASS if is_like_the_rest else (*_NO_CLASS, word)
    name = str(column.name)
    raise InputError(
        f"the target {name!r} has {word!r} in {(text == word).sum():,} rows. If that stands for a "
        f"gap, pass --missing {quote(f'{name}={word}')}. If it is a class, pass --categorical "
        f"{quote(name)}."
    )


def _is_gap_among_numbers(word: str, column: pd.Series) -> bool:
    is_word = column.isin([word])
    if not is_word.any() or is_word.all():
        return False
    text = as_text(column)
    return any(plain_numbers(text, mark) is not None for mark in (".", ","))


def read_classes(column: pd.Series, gaps: Sequence[str], notes: list[str]) -> Classes:
    """Read a column of classes, in which the words in `gaps` are no class.

    `1` and `1.0` are one class, and so are `Yes` and `yes`. `1.1` and `1.10` are two. A class is
    called by its commonest spelling.
    """
    name = str(column.name)
    codes, cells = column.factorize()
    # This has a row for each spelling. Those of one class share a key.
    labels = pd.DataFrame({"label": [spell(cell).strip() for cell in cells]}, dtype="str")
    labels["key"] = labels["label"].map(_key)
    labels["rows"] = np.bincount(codes + 1)[1:]  # without the gaps, whose code is -1
    kept = labels[~labels["key"].isin(["", *map(_key, gaps)])]
    usual = kept.sort_values(["rows", "label"], ascending=[False, True]).drop_duplicates("key")
    numbers = pd.to_numeric(usual["key"].str.replace(",", "."), errors="coerce")
    order = ["label"] if numbers.hasnans else ["number", "label"]
    usual = usual.assign(number=numbers).sort_values(order)
    classes = tuple(usual["label"])

    has_fractions = not numbers.hasnans and (numbers % 1).any()
    if len(classes) > _FEW and (has_fractions or 2 * len(classes) > len(column)):
        raise InputError(
            f"the target {name!r} has {len(classes):,} distinct values in {len(column):,} rows, "
            "so it holds no classes. For numbers, use --loss absolute or squared."
        )
    keys = set(usual["key"])
    if keys & {"true", "false"} and keys & {"0", "1"}:
        raise InputError(
            f"the target {name!r} mixes true or false with 0 or 1. Spell its classes one way."
        )

    respelt = kept[~kept["label"].isin(classes)]
    # Many pairs such as a and A may well be classes of their own, so those are asked about.
    n_letter_pairs = (respelt["key"].str.len() == 1).sum()
    check_classes(name, list(kept["label"]) if n_letter_pairs > 4 else classes)
    if len(respelt):
        notes.append(f"Spellings of one class, such as {respelt['label'].iloc[0]!r}, were merged.")
    positions = labels["key"].map({key: at for at, key in enumerate(usual["key"])})
    return np.append(positions.to_numpy(float), np.nan)[codes], classes  # -1 picks the NaN


def declared_classes(column: pd.Series) -> Classes:
    """Keep the labels exactly as a file declares them, since an upload must repeat them."""
    labels = column.astype("category").cat
    classes = tuple(map(str, labels.categories))
    check_classes(str(column.name), classes)
    return np.where(labels.codes < 0, np.nan, labels.codes), classes


def find_class(classes: Sequence[str], written: str) -> int | None:
    """Return the position of the class that `written` is a spelling of."""
    positions = {_key(label): at for at, label in enumerate(classes)}
    return positions.get(_key(written))


def check_classes(name: str, classes: Sequence[object]) -> None:
    """Refuse too many classes, and two that differ only in letter case or spacing."""
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"the target {name!r} has {len(classes):,} classes, and the limit is {MAX_CLASSES}. "
            "Merge the rare ones or, if it is a number, use --loss absolute."
        )
    first: dict[str, object] = {}
    for label in classes:
        other = first.setdefault(loosely(label), label)
        if other != label:
            raise InputError(
                f"the target {name!r} has the labels {other!r} and {label!r}. Spell them alike if "
                "they are one class, and rename one if they are two."
            )


def _key(label: object) -> str:
    """Return what all spellings of one class have in common: 1 for +1, 1.0 and 1,00."""
    return re.sub(r"^\+?(-?\d+)(?:[.,]00?)?$", r"\1", loosely(label))
