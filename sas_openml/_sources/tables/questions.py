"""Stop where a table can be read in two ways that could name different winners.

Each question gives the flag for each reading. An OpenML task is never asked one, since its folds
and features are declared, and the estimators only warn.
"""

import warnings
from collections.abc import Collection
from shlex import quote

import numpy as np
import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._sources.tables.column_kinds import FEW_LABELS, Labels, Numbers
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.evidence import Target
from sas_openml._sources.tables.gaps import ask_about_codes, feature_gap_code
from sas_openml._sources.tables.ids import Reading, names_units, reading_of

_MANY_NUMBERS = 20
"""Fewer distinct numbers than this lose little by being labels."""
_FEW_FORMS = 3
"""A form is a cell without its digits, such as "0 kg". Codes have many, and quantities few."""
_NUMERAL = r"[-+]?\d[\d.,:' ]*"


def ask_about_features(
    types: ColumnTypes, features: pd.DataFrame, target: Target, settled: Collection[str]
) -> None:
    """Stop at a code for a gap or a possible id. The user has called the `settled` features."""
    ask_about_gap_codes(types, features)
    names = _unclear_ids(types, features, target, settled)
    if names:
        flag = quote(names[0])
        raise InputError(
            f"column {names[0]!r} has another whole number in nearly every row, and the target "
            f"goes with it. If it only numbers the rows, it gives the target away: pass --drop "
            f"{flag}. If it is their time, pass --time {flag}. If it measures something, pass "
            f"--feature {flag}."
        )


def ask_about_gap_codes(types: ColumnTypes, features: pd.DataFrame) -> None:
    """Stop at a code such as -999 in a column whose numbers the user has not vouched for."""
    codes = {}
    for column in types.kept:
        if isinstance(column, Numbers) and not column.has_no_codes:
            code = feature_gap_code(features[column.name].to_numpy())
            if code:
                codes[column.name] = code
    if codes:
        raise InputError(ask_about_codes(codes))


def ask_about_mixed(name: str, cells: pd.Series) -> None:
    """Stop at many numbers beside a few words, or in two units. As labels they lose order."""
    distinct = cells.dropna().drop_duplicates()
    is_number = distinct.str.match(rf"[<>~$€£ ]*{_NUMERAL}")
    words = distinct[~is_number]
    forms = distinct[is_number].str.replace(_NUMERAL, "0", regex=True)
    if is_number.sum() <= _MANY_NUMBERS or len(words) > FEW_LABELS or forms.nunique() > _FEW_FORMS:
        return
    if forms.str.count("0").max() > 1 or (forms.nunique() == 1 and words.empty):
        return  # codes, such as 1998 Q1
    flag = quote(name)
    if forms.nunique() > 1:
        examples = distinct[is_number][~forms.duplicated()]
        fix = "If they are quantities, write them as plain numbers in one unit."
    else:
        examples = pd.concat([distinct[is_number][:1], words])
        gaps = " ".join(f"--missing {quote(f'{name}={word}')}" for word in words)
        fix = f"If the words stand for gaps, pass {gaps}."
    raise InputError(
        f"column {name!r} mixes numbers and text ({', '.join(repr(e[:20]) for e in examples)}). "
        f"{fix} If they are labels, pass --categorical {flag}, or else --drop {flag}."
    )


def ask_about_units(
    types: ColumnTypes, features: pd.DataFrame, target: Target, settled: Collection[str]
) -> None:
    """Stop at a column that names units, such as patients, with several rows each.

    With a patient's rows on both sides of a split, the error on new patients stays hidden.
    """
    name = _unit_column(types, features, target, settled)
    if name:
        flag = quote(name)
        is_number = features[name].dtype != "category"
        raise InputError(
            f"column {name!r} looks like an id with several rows for each of its "
            f"{features[name].nunique():,} values, and those rows have like targets. If new rows "
            f"will have new values, pass --group {flag}. If they will have these, pass "
            f"--categorical {flag}."
            + (f" If it measures something, pass --feature {flag}." if is_number else "")
        )


def ask_about_few_values(name: str, features: pd.DataFrame, target: Target) -> None:
    """Stop at a target of a few whole numbers, if the features contradict their order."""
    known = target.values[np.isfinite(target.values)]
    if len(pd.unique(known[:1000])) > FEW_LABELS:
        return
    values = np.unique(known)
    if len(values) <= FEW_LABELS and not (values % 1).any() and target.is_out_of_order(features):
        raise InputError(
            f"the target {name!r} has {len(values)} whole values, and their rows do not lie in "
            "that order. If they are codes for classes, pass --loss log_loss. If they measure "
            "something, pass --loss absolute."
        )


def warn_of_ids(
    frame: pd.DataFrame,
    types: ColumnTypes,
    features: pd.DataFrame,
    target: Target,
    *,
    grouped: bool,
) -> None:
    """Tell an estimator's user the same doubts. The columns stay features, as they were passed."""
    if not types.is_named:
        return
    doubts = [
        f"Column {name!r} has another whole number in nearly every row, and y goes with it. If it "
        "only numbers the rows, leave it out. A name such as x1 says that it measures something."
        for name in _unclear_ids(types, features, target, ())
    ]
    declared = list(map(str, frame.select_dtypes("category")))
    name = None if grouped else _unit_column(types, features, target, declared)
    if name:
        doubts.append(
            f"Column {name!r} looks like an id whose rows have like targets. If new rows will have "
            "new values, pass it as `groups` instead. If not, give it the dtype 'category'."
        )
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=5)


def _unclear_ids(
    types: ColumnTypes, features: pd.DataFrame, target: Target, settled: Collection[str]
) -> list[str]:
    """Return the columns that may be ids or features, where the choice matters."""
    if len(types.names) < 2:  # the only column is what the user means to learn from
        return []
    names = (one.name for one in types.kept if isinstance(one, Numbers) and not one.unit)
    return [
        name
        for name in names
        if name not in settled
        and reading_of(name, features[name].to_numpy(), target) is Reading.UNCLEAR
    ]


def _unit_column(
    types: ColumnTypes, features: pd.DataFrame, target: Target, settled: Collection[str]
) -> str | None:
    """Return the first column that names units, if there is one."""
    for column in types.kept:
        is_open = isinstance(column, Numbers | Labels) and column.name not in settled
        if is_open and names_units(column.name, features, target):
            return column.name
    return None
