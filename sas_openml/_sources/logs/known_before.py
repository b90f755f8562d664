"""Decide which of an instance's columns are known before a call, and so may be features.

A selector that saw the right answer, or the name of the best algorithm, would seem far better than
it can be in use. `read_log` applies these rules, as its last step.
"""

import numpy as np
import pandas as pd

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._sources.logs.calls import Calls
from sas_openml._sources.logs.column_names import PROMPT, REPLY, SCORE, among, called, listed
from sas_openml._sources.logs.result_cells import FAILURE
from sas_openml._sources.names import loosely
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.roles import Roles

_WINNER = r"winner|vbs|virtual_best(_.*)?|oracle(_.*)?|best_(model|algorithm|solver|time|cost)"
_ANSWER = (
    rf"((gold|correct|true|expected|reference|model)_)?({REPLY}|label|target|solution)s?"
    r"(_(key|index|idx|text|letter))?|gold|expected|reference|ideal|ground_truth"
    rf"|{_WINNER}|((n|num|mean|avg|max|best)_)?({SCORE})"
)
_PLAINLY_A_PROMPT = r"(user_|input_)?(prompt|question|instruction|messages)(_text)?"
_SAMPLE = 1000
"""A column is judged by this many of its first cells."""
_FEW_TEXTS = 20
"""A column with no more distinct texts than this holds labels."""
_FEWEST_MATCHES = 20
"""A column may agree with a summary in fewer rows by chance."""
_WORDS_IN_A_SENTENCE = 5  # labels and names are seldom this long


def find_prompts(instances: pd.DataFrame, source: TableSource, named: list[str]) -> list[str]:
    """Return the columns that hold what was asked. `named` are the user's features."""
    labels = among(source.categorical, instances)
    written = [name for name in instances if name not in labels and is_written(instances[name])]
    prompts = called(PROMPT, written) or among(source.text, instances)
    if prompts:
        return prompts

    # No name shows the prompt, so it is the one column of sentences that is not called an answer.
    sentences = [name for name in written if _are_sentences(instances[name])]
    sentences = [name for name in sentences if name in named or not called(_ANSWER, [name])]
    if not sentences:
        return []
    others = [name for name in written if not called(_ANSWER, [name])] + called(PROMPT, instances)
    rivals = list(dict.fromkeys(sentences + others))
    chosen = among(named, rivals)
    if len(rivals) > 1 and not chosen:
        raise InputError(
            f"any of {listed(rivals)} may be the prompt, and another the answer. Name the prompt "
            "with --text COLUMN."
        )
    return chosen or sentences


def has_prompt(frame: pd.DataFrame) -> bool:
    """Say whether a log has prompts, even if they are few or differ between algorithms."""
    columns = frame.head(20 * _SAMPLE).rename(columns=str)
    for name, column in columns.items():
        if called(_PLAINLY_A_PROMPT, [name]) and _are_no_codes(column):
            return True
        if called(PROMPT, [name]) and is_written(column):
            return True
    return False


def drop_unknown(table: Roles, own: list[str], sure_features: list[str]) -> None:
    """Leave out those of a log's `own` columns that the user has not said are known beforehand."""
    unknown = [name for name in table.unused if name in own and name not in sure_features]
    why = "may not be known before a call, so is no feature. If it is, pass --feature"
    table.leave_out(unknown, why)


def drop_giveaways(
    table: Roles,
    instances: pd.DataFrame,
    calls: Calls,
    sure_features: list[str],
    *,
    has_answers: bool,
) -> None:
    """Leave out what is made from the results and, if it may have any, what is called an answer."""
    algorithms = {loosely(name) for name in calls.algorithms}
    summaries = _summaries(calls)
    giveaways = []
    for name in table.unused:
        if name in sure_features:
            continue
        cells = instances[name].head(_SAMPLE)
        is_called_so = called(_ANSWER if has_answers else _WINNER, [name])
        is_text = cells.dtype.kind == "O"
        names_algorithms = is_text and cells.map(loosely).isin(algorithms).mean() > 0.5
        if is_called_so or names_algorithms or _is_among(cells, summaries):
            giveaways.append(name)
    why = "may give the answer away, so is no feature. If not, pass --feature"
    table.leave_out(giveaways, why)


def _summaries(calls: Calls) -> list[Floats]:
    """Return what a spreadsheet may have made of the first instances' results, such as the best."""
    is_shown = calls.instance < _SAMPLE
    cells = [calls.instance[is_shown], calls.algorithm[is_shown]]
    results = pd.Series(calls.values[is_shown]).groupby(cells).mean().unstack()
    results = results.reindex(range(min(_SAMPLE, len(calls.instances))))
    made = [results.min(axis=1), results.max(axis=1), results.mean(axis=1), results.sum(axis=1)]
    if results.shape[1] == 2 and (results.std() > 0).all():
        ratio = results.iloc[:, 0] / results.iloc[:, 1]
        made += [ratio, 1 / ratio]
    # One algorithm's cost may simply equal a feature, as the steps of a search may its size.
    own = [column for _, column in results.items()]
    return [one.to_numpy() for one in made if not any(one.equals(column) for column in own)]


def check_no_algorithm_is_left(instances: pd.DataFrame, columns: list[str], values: Floats) -> None:
    """Beside plain columns of results, stop at a column that may be one more algorithm's."""
    known = values[~np.isnan(values)]
    # Another algorithm's results would lie in about the same range, within a factor of two.
    low = min(known.min(), known.min() / 2)
    high = 2 * abs(known.max())
    for name in columns:
        cells = instances[name].head(_SAMPLE)
        numbers = pd.to_numeric(cells, errors="coerce").dropna()
        is_count = not (numbers % 1).any() and (known % 1).any()
        is_like_results = not is_count and numbers.between(low, high).mean() > 0.9
        if is_like_results or as_text(cells).str.fullmatch(FAILURE).any():
            raise InputError(
                f"{name!r} may be another algorithm's results, which a selector must not see. "
                f"Add it to --algorithms, leave it out with --drop, or name the features with "
                "--feature."
            )


def _is_among(column: pd.Series, summaries: list[Floats]) -> bool:
    """Say whether a column repeats one of the summaries, up to rounding."""
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    for summary in summaries:
        has_both = np.isfinite(numbers) & np.isfinite(summary)
        if has_both.sum() >= _FEWEST_MATCHES and np.ptp(numbers[has_both]) > 0:
            distances = np.abs(numbers - summary)[has_both]
            if (distances <= 0.01 * numbers[has_both].std()).mean() > 0.99:
                return True
    return False


def is_written(column: pd.Series) -> bool:
    """Say whether a column is free text, however short: neither codes nor a few labels."""
    return _are_no_codes(column) and column.astype("str").nunique() > _FEW_TEXTS


def _are_no_codes(column: pd.Series) -> bool:
    """Say whether most cells have a space, or a sign that an id or a file's name would not."""
    if column.dtype.kind in "biufM":
        return False
    distinct = as_text(column).dropna().drop_duplicates()
    return bool(distinct.str.contains(r"[\s=?!*]|[^ -~]").mean() > 0.5)


def _are_sentences(column: pd.Series) -> bool:
    n_words = as_text(column.head(_SAMPLE)).str.count(r"\s+") + 1
    return bool(n_words.median() >= _WORDS_IN_A_SENTENCE)
