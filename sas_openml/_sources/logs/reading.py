"""Read a log of either form, with its table of instances."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from sas_openml._config.experiment import Experiment
from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Ints
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import SourceKind
from sas_openml._core.loss import Measure
from sas_openml._core.matrix import Matrix
from sas_openml._core.scenario import Rows
from sas_openml._sources.logs import names
from sas_openml._sources.logs.folds import as_matrix
from sas_openml._sources.logs.log import Log
from sas_openml._sources.logs.long import codes_of, read_long
from sas_openml._sources.logs.names import called, find_role
from sas_openml._sources.logs.tools import is_from_tool, read_tool
from sas_openml._sources.logs.wide import Outcomes, read_wide
from sas_openml._sources.matrices.aslib import aslib_log, scenario_folders
from sas_openml._sources.matrix_of_log import MatrixOfLog
from sas_openml._sources.names import loosely
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.columns import ColumnTypes, as_notes
from sas_openml._sources.tables.files import blaming, existing
from sas_openml._sources.tables.formats.grid import RawTable
from sas_openml._sources.tables.packaged import default_name, locate, read_source
from sas_openml._sources.tables.roles import Roles
from sas_openml._sources.tables.rows import take, usable_rows

_HEADERS = ("instance", "algorithm", "model", "score", "prompt", "split", "fold")
_MEASURES = Measure("mean cost", cost_name="cost"), Measure("mean score", True, "score")


def load_log(e: Experiment, key: str, source: TableSource, name: str, sampling: Sampling) -> Matrix:
    log = _read_log(e, key, source, name, sampling)
    with blaming(source.path or name):
        matrix = as_matrix(log, source, sampling, e.columns.get("test") or "test")
    return MatrixOfLog.of(matrix, log)


def whole_log(e: Experiment, sampling: Sampling) -> Log:
    """Return all rows of the experiment's one log, cost table or ASlib scenario."""
    folders = [folder for path in e.aslib for folder in scenario_folders(existing(path))]
    if (count := len(e.log) + len(e.costs) + len(folders)) != 1:
        raise InputError(f"a router needs one log, cost table or scenario, and there are {count}.")
    if folders:
        return aslib_log(folders[0], e.feature_costs, sampling)
    (source,) = e.log or e.costs
    name = source.name or (default_name(source.path) if source.path else "table")
    return _read_log(e, "log" if e.log else "costs", source, name, sampling)


def _read_log(e: Experiment, key: str, source: TableSource, name: str, sampling: Sampling) -> Log:
    """Under the key `costs` it is wide, and under `log` its columns tell."""
    given = e.columns | ({} if e.segment is None else {"segment": e.segment})
    names.check_roles(given)
    path, known = source.path and locate(source.path), None
    if e.instances:
        with blaming(e.instances.path or "instances"):
            known = _read(e.instances, given)
    with blaming(source.path or name):
        if path and is_from_tool(path):  # which knows the direction of the metric that was named
            raw = read_tool(path, given)
            given = {role: one for role, one in given.items() if role not in ("score", "cost")}
        else:
            raw = _read(source, given)
        columns = list(map(str, raw.frame))
        dropped = [one for one in source.drop if loosely(one) in map(loosely, columns)]
        own = {"categorical": (), "text": (), "drop": dropped}  # the rest may be the instances'
        table = Roles(raw, source.model_copy(update=own), None, None)
        is_wide = len(called("score_.+", columns)) > 1 or len(called("cost_.+", columns)) > 1
        if key == "costs" or (is_wide and not find_role("algorithm", table.unused, given)):
            found = read_wide(table, given, raw.frame)
        else:
            found = read_long(table, given, source)
        if known:
            found, raw = _joined(found, known.frame, given, table.notes), known
        found = _picked(found, e.subset(found.algorithms))
        cells = replace(raw, frame=found.facts.reset_index(drop=True), notes=tuple(table.notes))
        rest = {"drop": [one for one in source.drop if one not in dropped]}
        table = Roles(cells, source.model_copy(update=rest), None, None)
        suspects = called(names.GIVEAWAY, table.unused)
        if key == "costs":  # all its other columns are features, whatever their names
            given, suspects = {"segment": ""} | given, []
        _drop_giveaways(
            table, found, suspects, {*source.categorical, *source.text, *given.values()}
        )
        return _log(table, found, given, name, sampling, source)


def _read(source: TableSource, given: Mapping[str, str]) -> RawTable:
    keys = [*filter(None, given.values()), *_HEADERS]
    raw = read_source(source, source.path and locate(source.path), keys)
    return replace(raw, frame=raw.columns(list(filter(None, raw.frame.index.names))))


def _joined(
    found: Outcomes, known: pd.DataFrame, given: Mapping[str, str], notes: list[str]
) -> Outcomes:
    def keys(frame: pd.DataFrame, where: str) -> pd.Series:
        columns = list(map(str, frame))
        named = called(names.words(given.get("instance", "")), columns)
        usual = [find_role("instance", columns, {})] if not named else []
        for name in filter(None, [*named, *usual, *called(f"id|{names.PROMPT}", columns)]):
            return frame[name]
        raise InputError(f"{where} has no 'instance' column. Name it with --columns instance=NAME.")

    ours = keys(found.facts, "it") if found.ids is None else found.ids
    theirs = keys(known, "the table of instances")
    ids, index = as_text(ours), pd.Index(as_text(theirs))
    for repeated in index[index.duplicated()].dropna():
        raise InputError(f"the table of instances has {repeated[:60]!r} twice. Keep one.")
    known, index = known[index.notna()], index.dropna()
    if len(lost := ids[(at := index.get_indexer(pd.Index(ids))) < 0]):
        example = repr(lost.iloc[0])[:60]
        raise InputError(f"the table of instances lacks {len(lost):,}, such as {example}.")
    if unused := len(index) - len(np.unique(at)):
        notes.append(f"{unused:,} rows of the table of instances are not in the log.")
    is_text = bool(called(names.PROMPT, [str(theirs.name)]))
    known = (known if is_text else known.drop(columns=theirs.name)).iloc[at]
    taken = {loosely(name) for name in (ours.name, *known)}
    own = found.facts[[name for name in found.facts if loosely(name) not in taken]]
    facts = pd.concat([known.set_axis(own.index), own], axis="columns")
    return replace(found, facts=facts, ids=None if is_text else ids)


def _picked(found: Outcomes, subset: tuple[str, ...] | None) -> Outcomes:
    """Rows are complete if they have the algorithms in use. The run refuses an unknown name."""
    if subset is None or not {*subset} <= {*found.algorithms}:
        return found
    at = [found.algorithms.index(name) for name in subset]
    prices = None if found.prices is None else found.prices[:, at]
    return replace(found, algorithms=subset, values=found.values[:, at], prices=prices)


def _drop_giveaways(table: Roles, found: Outcomes, suspects: list[str], spared: set[str]) -> None:
    """A new instance comes without its right answer, and without the name of its best algorithm."""
    head = found.facts.head(1000).rename(columns=str)
    winners = [name for name, column in head.items() if column.isin(found.algorithms).mean() > 0.5]
    gone = [name for name in table.unused if name in (*suspects, *winners)]
    gone = [table.take(n, "dropped").name for n in gone if loosely(n) not in map(loosely, spared)]
    why = "may give the answer away, so is no feature. If it does not, rename it"
    table.notes += as_notes((str(name), why) for name in gone)


def _log(
    table: Roles,
    found: Outcomes,
    given: Mapping[str, str],
    name: str,
    sampling: Sampling,
    source: TableSource,
) -> Log:
    notes, measured = table.notes, np.flatnonzero(~np.isnan(found.values).all(axis=1))
    if not len(measured):
        raise InputError("none of its calls has a result.")
    if lost := len(found.values) - len(measured):
        notes.append(f"{lost:,} instances have no result at all, and were left out.")
    rows = measured[usable_rows(np.zeros(len(measured)), name, sampling, notes)]
    roles = {role: find_role(role, table.unused, given) for role in ("split", "fold", "segment")}
    if roles["split"] and roles["fold"]:
        raise InputError("it has both a 'split' and a 'fold'. Leave one out with --drop.")
    split = segments = None
    for role in filter(roles.get, ("split", "fold")):
        labels = as_text(table.take(str(roles[role]), role)).set_axis(found.facts.index)
        split = labels.iloc[rows].fillna("").str.lower().str.rstrip(".").rename(role)
    segment_names = pd.Index([])
    if segment := roles["segment"]:
        is_feature = loosely(segment) in map(loosely, source.categorical)
        column = found.facts[segment] if is_feature else table.take(segment, "segment")
        segments, segment_names = codes_of(column.iloc[rows])
        if not is_feature:
            notes.append(
                f"{segment!r} is the segment, which only best_per_segment sees. To show it to "
                f"every selector, pass --categorical {segment}."
            )
    groups, times = table.groups(rows), table.times(rows)
    prompts = called(names.PROMPT, table.unused)
    labels = {*map(loosely, source.categorical)}
    texts = [n for n in prompts if loosely(n) not in labels and _is_written(found.facts[n])]
    features = take(table.features(texts), rows)
    origin = table.origin(SourceKind.COSTS, rows)
    ids = found.facts.index if found.ids is None or not found.ids.is_unique else found.ids
    known = Rows(
        np.empty(len(rows)),
        (0 - found.values if found.is_score else found.values)[rows],
        ids.to_numpy()[rows],
        groups=groups,
        times=times,
        prices=None if found.prices is None else found.prices[rows],
        segments=segments,
    )
    return Log(
        name,
        origin.model_copy(update={"all_rows": len(rows) == len(measured)}),
        found.algorithms,
        _MEASURES[found.is_score],
        ColumnTypes.from_json(dict(origin.column_types or {})),
        features,
        known,
        tuple(segment_names),
        segment,
        _same_prompts(features, None if found.ids is None else found.ids.iloc[rows]),
        split,
    )


def _is_written(column: pd.Series) -> bool:
    """A prompt is free text however short or repeated, unless it is a code or one of a few."""
    distinct = as_text(column).dropna().drop_duplicates()
    return len(distinct) > 20 and bool(distinct.str.contains(r"\s|[^ -~]").mean() > 0.5)


def _same_prompts(features: pd.DataFrame, ids: pd.Series | None) -> Ints | None:
    """Number the rows by their prompt, or else by their id and features if an id recurs."""
    texts = [name for name, column in features.items() if column.dtype == "str"]
    if keys := called(names.PROMPT, texts) or texts:
        codes = features.groupby(keys).ngroup().to_numpy()
        is_blank = (features[keys] == "").all(axis="columns")  # which makes no two rows alike
        return np.where(is_blank, len(codes) + np.arange(len(codes)), codes)
    if ids is None or ids.is_unique:
        return None
    return np.asarray(features.groupby([ids.to_numpy(), *features], dropna=False).ngroup())
