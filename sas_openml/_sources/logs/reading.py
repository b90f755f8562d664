"""Read a log of any form, with its table of instances.

The file becomes `Calls` (long.py, wide.py), those become a table of costs (outcomes.py), and each
instance gets the features that are known before a call (instances.py, features.py).
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from sas_openml._config.experiment import Experiment
from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Ints
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import SourceKind
from sas_openml._core.matrix import Matrix
from sas_openml._core.scenario import Rows
from sas_openml._sources.logs import features as known_before
from sas_openml._sources.logs.calls import Calls, codes_of, joined_names
from sas_openml._sources.logs.folds import as_matrix
from sas_openml._sources.logs.instances import id_column, join_instances
from sas_openml._sources.logs.log import Log
from sas_openml._sources.logs.long import read_long
from sas_openml._sources.logs.names import among, called, check_roles, find_role
from sas_openml._sources.logs.outcomes import Outcomes, tabulate
from sas_openml._sources.logs.rewordings import group_rewordings
from sas_openml._sources.logs.tools import is_from_tool, read_tool
from sas_openml._sources.logs.wide import read_wide
from sas_openml._sources.matrices.aslib import aslib_log, scenario_folders
from sas_openml._sources.matrix_of_log import MatrixOfLog
from sas_openml._sources.names import find_column
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.files import blaming, existing
from sas_openml._sources.tables.formats.grid import RawTable
from sas_openml._sources.tables.packaged import default_name, locate, read_source
from sas_openml._sources.tables.roles import Roles
from sas_openml._sources.tables.rows import take, usable_rows

_HEADERS = ("instance", "algorithm", "model", "score", "prompt", "split", "fold")


def load_log(e: Experiment, key: str, source: TableSource, name: str, sampling: Sampling) -> Matrix:
    log = _read_log(e, key, source, name, sampling)
    with blaming(source.path or name):
        matrix = as_matrix(log, source, sampling, e.columns.get("test") or "test")
    return MatrixOfLog.of(matrix, log)


def whole_log(e: Experiment, sampling: Sampling) -> Log:
    """Return all rows of the experiment's one log, cost table or ASlib scenario."""
    folders = [folder for path in e.aslib for folder in scenario_folders(existing(path))]
    count = len(e.log) + len(e.costs) + len(folders)
    if count != 1:
        raise InputError(f"a router needs one log, cost table or scenario, and there are {count}.")
    if folders:
        return aslib_log(folders[0], e, sampling)
    (source,) = e.log or e.costs
    name = source.name or (default_name(source.path) if source.path else "table")
    return _read_log(e, "log" if e.log else "costs", source, name, sampling)


def _read_log(e: Experiment, key: str, source: TableSource, name: str, sampling: Sampling) -> Log:
    """Under the key `costs` it is wide, and under `log` its columns tell."""
    given = _given_roles(e, key)
    known = None
    if e.instances:
        with blaming(e.instances.path or "instances"):
            known = _read_table(e.instances, given, ())

    with blaming(source.path or name):
        all_calls, raw = _read_calls(e, key, source, given)
        calls = _in_portfolio(all_calls, e)
        notes = list(raw.notes)
        outcomes = tabulate(calls, e, notes)

        facts, ids, own = _instance_columns(calls, known, given, source, notes)
        dropped_earlier = among(source.drop, map(str, raw.frame))
        still_to_drop = [one for one in source.drop if not among([one], dropped_earlier)]
        _check_named(source, facts, raw)
        cells = replace(known or raw, frame=facts.reset_index(drop=True), notes=tuple(notes))
        table = Roles(cells, source.model_copy(update={"drop": still_to_drop}), None, None)

        rows = _usable_rows(outcomes, name, sampling, table.notes)
        split = _split_labels(table, given, facts.index, rows)
        named = among([*source.feature, *source.categorical, *source.text], facts)
        segment, segments, segment_names = _segments(table, given, facts, named, rows)
        groups = table.groups(rows)
        times = table.times(rows)

        prompts = known_before.find_prompts(facts[table.unused], source, named)
        spared = [*named, *prompts]
        # Beside a prompt or a list of features, the log's other columns may be anything.
        has_own_features = source.feature or (e.algorithms and known)
        if prompts or has_own_features or known_before.has_prompt(raw.frame):
            known_before.drop_unknown(table, own, spared)
        else:
            spared += among([source.time], facts)
        known_before.drop_giveaways(table, facts, all_calls, spared, has_answers=key == "log")
        if e.algorithms:
            unnamed = [one for one in table.unused if one in own and one not in spared]
            known_before.check_no_algorithm_is_left(facts, unnamed, calls.values)
        features = take(table.features(prompts), rows)

    origin = table.origin(SourceKind.COSTS, rows)
    n_measured = int((~np.isnan(outcomes.costs).all(axis=1)).sum())
    row_ids = facts.index if ids is None or not ids.is_unique else ids
    measured = Rows(
        np.empty(len(rows)),
        outcomes.costs[rows],
        row_ids.to_numpy()[rows],
        groups=groups,
        times=times,
        prices=None if outcomes.prices is None else outcomes.prices[rows],
        segments=segments,
    )
    if outcomes.cutoff:
        measured = measured.with_free_features()
    return Log(
        name=name,
        origin=origin.model_copy(update={"all_rows": len(rows) == n_measured}),
        algorithms=calls.algorithms,
        measure=outcomes.measure,
        types=ColumnTypes.from_json(dict(origin.column_types or {})),
        features=features,
        rows=measured,
        segments=segment_names,
        segment_column=segment,
        prompts=_same_prompts(features, prompts, None if ids is None else ids.iloc[rows]),
        split=split,
        cutoff=outcomes.cutoff,
        penalty=e.penalty,
    )


def _given_roles(e: Experiment, key: str) -> dict[str, str]:
    """Return the column that the user gave for each role. An empty name is no column."""
    check_roles(e.columns)
    given = dict(e.columns)
    if e.segment is not None:
        given["segment"] = e.segment
    elif key == "costs":  # where `task` is an ordinary feature
        given.setdefault("segment", "")
    return given


def _in_portfolio(calls: Calls, e: Experiment) -> Calls:
    """An instance is complete if it has the algorithms in use. The run refuses an unknown name."""
    subset = e.subset(calls.algorithms)
    if subset and {*subset} <= {*calls.algorithms}:
        return calls.only(subset)
    return calls


def _read_table(source: TableSource, given: Mapping[str, str], more: tuple[str, ...]) -> RawTable:
    """Read a file, whose header is known by any name that a log's columns may have."""
    parts = [part for name in given.values() for part in (name, *name.split("+"))]
    keys = [*filter(None, parts), *more, *_HEADERS]
    raw = read_source(source, source.path and locate(source.path), keys)
    return replace(raw, frame=raw.columns(list(filter(None, raw.frame.index.names))))


def _read_calls(
    e: Experiment, key: str, source: TableSource, given: Mapping[str, str]
) -> tuple[Calls, RawTable]:
    """Return the calls, and the table that they came from with all notes so far."""
    path = source.path and locate(source.path)
    is_tools_own = path is not None and is_from_tool(path)
    if path and is_tools_own:
        raw = read_tool(path, given)
        # The tool's reader has settled every role.
        roles = {role: role for role in ("score", "cost", "error") if role in raw.frame}
        given = {role: name for role, name in given.items() if role not in ("score", "cost")}
        given |= roles
    else:
        raw = _read_table(source, given, e.algorithms)
    columns = list(map(str, raw.frame))
    # The other columns that the user names may be in the table of instances.
    own = {"feature": (), "categorical": (), "text": (), "drop": among(source.drop, columns)}
    table = Roles(raw, source.model_copy(update=own), None, None)
    has_wide_names = any(len(called(f"{role}_.+", columns)) > 1 for role in ("score", "cost"))
    is_long = "algorithm" in given or not has_wide_names or find_role("algorithm", columns, given)
    if e.higher_is_better is not None and not e.algorithms:
        raise InputError(
            "--higher-is-better goes with --algorithms. Elsewhere, say --columns score=NAME."
        )
    if is_tools_own:  # none of its numbers is a code for a gap
        source = source.model_copy(update={"missing": ("=",)})
    read = read_long if key == "log" and is_long and not e.algorithms else read_wide
    calls = read(table, given, source, e)
    return calls, replace(raw, notes=tuple(table.notes))


def _instance_columns(
    calls: Calls,
    known: RawTable | None,
    given: Mapping[str, str],
    source: TableSource,
    notes: list[str],
) -> tuple[pd.DataFrame, pd.Series | None, list[str]]:
    """Return the instances' columns, their ids, and which of the columns are the log's own."""
    joined = calls.facts[[]]
    keys = calls.keys
    if known:
        joined, keys = join_instances(calls, known.frame, given, notes)
    only_an_id = id_column(keys)
    left_out = among([*joined, only_an_id], calls.facts)
    own = calls.facts.drop(columns=left_out)
    if only_an_id and among(source.feature, [only_an_id]):
        own = own.assign(**{only_an_id: keys[only_an_id]})
    facts = pd.concat([joined, own], axis="columns")
    return facts, joined_names(keys) if only_an_id else None, list(own)


def _check_named(source: TableSource, facts: pd.DataFrame, raw: RawTable) -> None:
    """A column that the user names for a whole instance must be one."""
    for name in filter(None, [*source.feature, source.group]):
        if among([name], map(str, raw.frame)) and not among([name], facts):
            raise InputError(
                f"{name!r} differs between the calls on one instance or has another role, so it "
                "cannot be a feature or a group."
            )
        find_column(list(facts), name, "feature" if name in source.feature else "group")


def _usable_rows(outcomes: Outcomes, name: str, sampling: Sampling, notes: list[str]) -> Ints:
    """Return the instances that have a result, or a sample of them."""
    measured = np.flatnonzero(~np.isnan(outcomes.costs).all(axis=1))
    if not len(measured):
        raise InputError("none of its calls has a result.")
    lost = len(outcomes.costs) - len(measured)
    if lost:
        notes.append(f"{lost:,} instances have no result at all, and were left out.")
    return measured[usable_rows(np.zeros(len(measured)), name, sampling, notes)]


def _split_labels(
    table: Roles, given: Mapping[str, str], data_rows: pd.Index, rows: Ints
) -> pd.Series | None:
    """Return each instance's split or fold, in a series that has that role as its name."""
    found = {role: find_role(role, table.unused, given) for role in ("split", "fold")}
    columns = {role: name for role, name in found.items() if name}
    if len(columns) > 1:
        raise InputError("it has both a 'split' and a 'fold'. Leave one out with --drop.")
    if not columns:
        return None
    role, name = columns.popitem()
    labels = as_text(table.take(name, role)).set_axis(data_rows).iloc[rows]
    return labels.fillna("").str.lower().str.rstrip(".").rename(role)


def _segments(
    table: Roles, given: Mapping[str, str], facts: pd.DataFrame, features: list[str], rows: Ints
) -> tuple[str | None, Ints | None, tuple[str, ...]]:
    """Return the segment's column, each instance's code, and the label behind each code."""
    name = find_role("segment", table.unused, given)
    if name is None:
        return None, None, ()
    if name not in features:
        table.take(name, "segment")
        table.notes.append(
            f"{name!r} is the segment, which only best_per_segment sees. To show it to every "
            f"selector, pass --feature {name}."
        )
    codes, labels = codes_of(facts[name].iloc[rows])
    return name, codes, tuple(labels)


def _same_prompts(features: pd.DataFrame, prompts: list[str], ids: pd.Series | None) -> Ints | None:
    """Number the rows by their question, or else by their id and features if an id recurs."""
    texts = [name for name, column in features.items() if column.dtype == "str"]
    keys = [name for name in prompts if name in texts] or texts
    if not keys:
        if ids is None or ids.is_unique:
            return None
        return np.asarray(features.groupby([ids.to_numpy(), *features], dropna=False).ngroup())
    cells = features[keys].fillna("")
    wordings = cells.groupby(keys).ngroup()
    questions = group_rewordings(["\n".join(row) for row in cells.itertuples(index=False)])
    codes = wordings.groupby(questions).transform("min").to_numpy()
    is_blank = (cells == "").all(axis="columns")  # which makes no two rows alike
    return np.where(is_blank, len(codes) + np.arange(len(codes)), codes)
