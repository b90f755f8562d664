"""Decide which of an instance's columns are known before a call, and so may be features."""

import numpy as np
import pandas as pd

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._sources.logs.names import PROMPT, REPLY, SCORE, among, called, listed
from sas_openml._sources.logs.outcomes import Outcomes
from sas_openml._sources.logs.results import FAILURE
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.columns import as_notes
from sas_openml._sources.tables.roles import Roles

_ANSWER = (
    rf"((gold|correct|true|expected|reference|model)_)?({REPLY}|label|target|solution)s?"
    r"(_(key|index|idx|text|letter))?|gold|expected|reference|ideal|ground_truth|winner|vbs"
    rf"|oracle(_.*)?|best_(model|algorithm|solver)|((n|num|mean|avg|max|best)_)?({SCORE})"
)
_SAMPLE = 1000
_FEW_TEXTS = 20
_WORDS_IN_A_SENTENCE = 5


def find_prompts(facts: pd.DataFrame, source: TableSource, named: list[str]) -> list[str]:
    """Return the columns that hold what was asked. `named` are the user's features."""
    labels = among(source.categorical, facts)
    written = [name for name in facts if name not in labels and _is_written(facts[name])]
    prompts = called(PROMPT, written) or among(source.text, facts)
    if prompts:
        return prompts
    sentences = [name for name in written if _are_sentences(facts[name])]
    sentences = [name for name in sentences if name in named or not called(_ANSWER, [name])]
    if len(sentences) > 1 and not among(named, sentences):
        raise InputError(
            f"{listed(sentences)} all hold sentences, and one may be the answer. Name the prompt "
            "with --text COLUMN."
        )
    return among(named, sentences) or sentences


def drop_unknown(table: Roles, own: list[str], spared: list[str]) -> None:
    """Leave out those of a log's `own` columns that the user has not said are known beforehand."""
    unknown = [name for name in table.unused if name in own and name not in spared]
    why = "may not be known before a call, so is no feature. If it is, pass --feature"
    _drop(table, unknown, why)


def drop_giveaways(
    table: Roles,
    facts: pd.DataFrame,
    outcomes: Outcomes,
    algorithms: tuple[str, ...],
    spared: list[str],
    by_name: bool,
) -> None:
    """Leave out what is made from the results, and with `by_name` what is called like an answer."""
    doubted = [name for name in table.unused if name not in spared]
    results = pd.DataFrame(np.abs(outcomes.costs[:_SAMPLE]))
    summaries = [
        results.min(axis=1),
        results.max(axis=1),
        results.mean(axis=1),
        results.sum(axis=1),
    ]
    derived = np.column_stack([results, *summaries])
    giveaways = [
        name
        for name in doubted
        if (by_name and called(_ANSWER, [name]))
        or facts[name].head(_SAMPLE).isin(algorithms).mean() > 0.5
        or _is_among(facts[name].head(_SAMPLE), derived)
    ]
    _drop(table, giveaways, "may give the answer away, so is no feature. If not, pass --feature")


def check_no_algorithm_is_left(facts: pd.DataFrame, columns: list[str], values: Floats) -> None:
    """Beside plain columns of results, stop at a column that may be one more algorithm's."""
    low, high = np.nanmin(values), np.nanmax(values)
    for name in columns:
        cells = facts[name].head(_SAMPLE)
        numbers = pd.to_numeric(cells, errors="coerce")
        is_like_results = numbers.between(low / 2 if low > 0 else low, 2 * abs(high)).mean() > 0.9
        if is_like_results or as_text(cells).str.fullmatch(FAILURE).any():
            raise InputError(
                f"{name!r} may be another algorithm's results, which a selector must not see. "
                f"Add it to --algorithms, pass --drop {name}, or name the features with --feature."
            )


def _drop(table: Roles, columns: list[str], why: str) -> None:
    for name in columns:
        table.take(name, "dropped")
    table.notes += as_notes((name, why) for name in columns)


def _is_among(column: pd.Series, derived: Floats) -> bool:
    """Say whether a column repeats one of the `derived` ones, up to rounding."""
    numbers = np.abs(pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan))
    if len(numbers) < _FEW_TEXTS or len(np.unique(numbers[~np.isnan(numbers)])) < 2:
        return False
    is_close = np.abs(derived - numbers[:, None]) <= 0.01 * np.nanstd(numbers)
    return bool((is_close.mean(axis=0) > 0.99).any())


def _is_written(column: pd.Series) -> bool:
    """A prompt is free text however short or repeated, unless it is a code or one of a few."""
    if column.dtype.kind in "biufM":
        return False
    distinct = as_text(column).dropna().drop_duplicates()
    return len(distinct) > _FEW_TEXTS and bool(distinct.str.contains(r"\s|[^ -~]").mean() > 0.5)


def _are_sentences(column: pd.Series) -> bool:
    n_words = as_text(column.head(_SAMPLE)).str.count(r"\s+") + 1
    return bool(n_words.median() >= _WORDS_IN_A_SENTENCE)
