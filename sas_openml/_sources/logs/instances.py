"""What a log knows of its instances: their names, and the columns of a second table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._sources.logs.calls import Calls, joined_names
from sas_openml._sources.logs.features import is_written
from sas_openml._sources.logs.names import PROMPT, among, called, find_role, words
from sas_openml._sources.tables.cells import as_text

_WORDS_IN_A_NAME = 4


def id_column(keys: pd.DataFrame) -> str | None:
    """Return the key that only tells instances apart, and so is no feature.

    Of several keys, it is the one with most values: in domain+problem, the domain is a feature.
    """
    if keys.columns.empty:
        return None
    name = str(keys.nunique().idxmax())
    return None if is_prompt(keys[name]) else name


def is_prompt(key: pd.Series) -> bool:
    """Say whether a key is the text that was asked, and not a name such as p01."""
    n_words = as_text(key.head(1000)).fillna("").str.count(" ") + 1
    if called(PROMPT, [str(key.name)]):
        return bool(n_words.median() > 1) or is_written(key)
    return bool(n_words.median() > _WORDS_IN_A_NAME)


def join_instances(
    calls: Calls, known: pd.DataFrame, given: Mapping[str, str], notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the columns of `known` for each of the log's instances, and the log's keys.

    The log's keys are returned too, since a wide log has none until it is joined.
    """
    known = known.rename(columns=str)
    keys = calls.keys if len(calls.keys.columns) else _key(calls.facts, given, "it")
    if len(keys.columns) > 1 and among(keys, known):
        theirs = known[among(keys, known)]
        ours = keys[[among([name], keys)[0] for name in theirs]]
    else:
        theirs = _key(known, given, "the table of instances")
        ours = keys

    is_named = as_text(theirs.iloc[:, 0]).notna().to_numpy()
    index = pd.Index(joined_names(theirs)[is_named])
    if not index.is_unique:
        repeated = index[index.duplicated()][0]
        raise InputError(f"the table of instances has {repeated[:60]!r} twice. Keep one.")
    wanted = joined_names(ours)
    rows = index.get_indexer(pd.Index(wanted))
    lost = wanted[rows < 0]
    if len(lost):
        example = repr(lost.iloc[0])[:60]
        raise InputError(f"the table of instances lacks {len(lost):,}, such as {example}.")
    unused = len(index) - len(np.unique(rows))
    if unused:
        notes.append(f"{unused:,} rows of the table of instances are not in the log.")

    name = id_column(theirs)
    columns = known.drop(columns=[name] if name else [])
    return columns[is_named].iloc[rows].set_axis(calls.facts.index), keys


def _key(frame: pd.DataFrame, given: Mapping[str, str], where: str) -> pd.DataFrame:
    """Return the one column of a table that names its instances."""
    columns = list(frame)
    named = called(words(given.get("instance", "")), columns)
    usual = None if named else find_role("instance", columns, {})
    found = named or ([usual] if usual else called("id", columns) or called(PROMPT, columns))
    if not found:
        raise InputError(f"{where} has no 'instance' column. Name it with --columns instance=NAME.")
    return frame[found[:1]]
