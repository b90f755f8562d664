"""Gather what is known of a log's instances, from the log and from a second table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sas_openml._config.table_source import TableSource
from sas_openml._core.errors import InputError
from sas_openml._sources.logs.calls import Calls, joined_names
from sas_openml._sources.logs.column_names import PROMPT, Given, among, called, find_role, words
from sas_openml._sources.logs.known_before import is_written
from sas_openml._sources.tables.cells import as_text

_WORDS_IN_A_NAME = 4
"""A key with more words than this is taken for a prompt."""


@dataclass(frozen=True)
class Instances:
    """A row for each instance. The index is its first data row in the log."""

    columns: pd.DataFrame
    """All that may become a feature, a split, a group, a time or a segment."""
    from_log: list[str]
    """Those of the columns that the log itself has, and not the table of instances."""
    ids: pd.Series | None
    """Each instance's name, unless its prompt is all that names it."""


def gather_instances(
    calls: Calls,
    instance_table: pd.DataFrame | None,
    given: Given,
    source: TableSource,
    notes: list[str],
) -> Instances:
    """Put the columns of the table of instances, if there is one, beside the log's own."""
    joined = calls.instances[[]]  # the same rows, with no column yet
    keys = calls.keys
    if instance_table is not None:
        if keys.columns.empty:  # a wide log needs none until it is joined
            keys = _key(calls.instances, given, "it")
        joined = _matching_rows(instance_table.rename(columns=str), keys, given, notes)

    id_name = _id_column(keys)
    own = calls.instances.drop(columns=among([*joined, id_name], calls.instances))
    if id_name and among(source.feature, [id_name]):
        own = own.assign(**{id_name: keys[id_name]})
    return Instances(
        columns=pd.concat([joined, own], axis="columns"),
        from_log=list(own),
        ids=joined_names(keys) if id_name else None,
    )


def _id_column(keys: pd.DataFrame) -> str | None:
    """Return the key that only tells instances apart, and so is no feature.

    Of several keys, it is the one with most values: in domain+problem, the domain is a feature.
    """
    if keys.columns.empty:
        return None
    name = str(keys.nunique().idxmax())
    return None if _is_prompt(keys[name]) else name


def _is_prompt(key: pd.Series) -> bool:
    """Say whether a key is the text that was asked, and not a name such as p01."""
    n_words = as_text(key.head(1000)).fillna("").str.count(" ") + 1
    if called(PROMPT, [str(key.name)]):
        return bool(n_words.median() > 1) or is_written(key)
    return bool(n_words.median() > _WORDS_IN_A_NAME)


def _matching_rows(
    table: pd.DataFrame, keys: pd.DataFrame, given: Given, notes: list[str]
) -> pd.DataFrame:
    """Return the row of the table of instances for each row of the log's `keys`."""
    shared_keys = among(keys, table)
    if len(keys.columns) > 1 and shared_keys:
        table_keys = table[shared_keys]
        log_keys = keys[[among([name], keys)[0] for name in table_keys]]
    else:
        table_keys = _key(table, given, "the table of instances")
        log_keys = keys

    is_named = as_text(table_keys.iloc[:, 0]).notna().to_numpy()
    index = pd.Index(joined_names(table_keys)[is_named])
    if not index.is_unique:
        repeated = index[index.duplicated()][0]
        raise InputError(f"the table of instances has {repeated[:60]!r} twice. Keep one.")
    wanted = joined_names(log_keys)
    rows = index.get_indexer(pd.Index(wanted))
    lost = wanted[rows < 0]
    if len(lost):
        example = repr(lost.iloc[0])[:60]
        raise InputError(f"the table of instances lacks {len(lost):,}, such as {example}.")
    n_unused = len(index) - len(np.unique(rows))
    if n_unused:
        notes.append(f"{n_unused:,} rows of the table of instances are not in the log.")

    id_name = _id_column(table_keys)
    columns = table.drop(columns=[id_name] if id_name else [])
    return columns[is_named].iloc[rows].set_axis(keys.index)


def _key(frame: pd.DataFrame, given: Given, where: str) -> pd.DataFrame:
    """Return the one column of a table that names its instances."""
    columns = list(frame)
    found = called(words(given.get("instance", "")), columns)
    if not found:
        usual = find_role("instance", columns, {})
        found = [usual] if usual else called("id", columns) or called(PROMPT, columns)
    if not found:
        raise InputError(f"{where} has no 'instance' column. Name it with --columns instance=NAME.")
    return frame[found[:1]]
