"""Read a log of any form. `read_log` has the steps, and names the module of each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sas_openml._config.experiment import Experiment
from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Ints
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import SourceKind
from sas_openml._core.matrix import Matrix
from sas_openml._core.scenario import Rows
from sas_openml._sources.logs import known_before
from sas_openml._sources.logs.calls import Calls, codes_of
from sas_openml._sources.logs.column_names import (
    Given,
    among,
    called,
    check_roles,
    find_role,
    given_names,
)
from sas_openml._sources.logs.cost_table import CostTable, tabulate
from sas_openml._sources.logs.folds import as_matrix
from sas_openml._sources.logs.instances import Instances, gather_instances
from sas_openml._sources.logs.long_form import read_long
from sas_openml._sources.logs.matrix_of_log import MatrixOfLog
from sas_openml._sources.logs.rewordings import group_rewordings
from sas_openml._sources.logs.tools import is_from_tool, read_tool
from sas_openml._sources.logs.wide_form import read_wide
from sas_openml._sources.names import find_column
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.formats.grid import RawTable
from sas_openml._sources.tables.opening import blaming
from sas_openml._sources.tables.packaged import locate, read_source
from sas_openml._sources.tables.roles import Roles
from sas_openml._sources.tables.rows import sample_rows, take

_USUAL_HEADERS = ("instance", "algorithm", "model", "score", "prompt", "split", "fold")
"""A row with one of these names is a file's header, and no title above it."""
_NO_CODES_FOR_GAPS = ("=",)
"""As `--missing =` does, this says that every number is a real result, even one like -999."""


@dataclass(frozen=True)
class _Segments:
    """A known kind of each instance, such as its task. By default it is no feature."""

    column: str | None = None
    codes: Ints | None = None
    labels: tuple[str, ...] = ()


def load_log(
    experiment: Experiment, key: str, source: TableSource, name: str, sampling: Sampling
) -> Matrix:
    """Read a log as `read_log` does, and split it into folds (folds.py)."""
    log = read_log(experiment, key, source, name, sampling)
    test_label = experiment.columns.get("test") or "test"
    with blaming(source.path or name):
        matrix = as_matrix(log, source, sampling, test_label)
    return MatrixOfLog.of(matrix, log)


def read_log(
    experiment: Experiment, key: str, source: TableSource, name: str, sampling: Sampling
) -> Dataset:
    """Return a log's instances, with their features and each algorithm's cost.

    `key` is the experiment's key that lists the source. Under `costs` it has the wide form, and
    under `log` its columns show its form.
    """
    given = _given_roles(experiment, key)
    instance_table = None
    if experiment.instances:
        with blaming(experiment.instances.path or "instances"):
            instance_table = _read_table(experiment.instances, given, ())

    with blaming(source.path or name):
        # 1. The file becomes a list of calls (tools/, long_form.py, wide_form.py).
        all_calls, raw = _read_calls(experiment, key, source, given)
        calls = _in_portfolio(all_calls, experiment)
        notes = list(raw.notes)

        # 2. The calls become a table of instances by algorithms (cost_table.py).
        cost_table = tabulate(calls, experiment, notes)

        # 3. The instances' own columns become a second table (instances.py).
        to_join = instance_table.frame if instance_table else None
        instances = gather_instances(calls, to_join, given, source, notes)
        _check_named(source, instances, raw)
        table = _open_instances(instances, source, raw, instance_table, notes)
        # The table has taken over the notes.
        rows = _usable_rows(cost_table, name, sampling, table.notes)

        # 4. The columns that decide the splits are taken from it.
        split = _split_labels(table, given, instances, rows)
        segments = _segments(table, given, instances, source, rows)
        groups = table.groups(rows)
        times = table.times(rows)

        # 5. Of the rest, those that are known before a call are the features (known_before.py).
        prompts, sure_features = _drop_unknown(table, instances, raw, source, experiment)
        # A table of costs has no column of answers, but a log may.
        known_before.drop_giveaways(
            table, instances.columns, all_calls, sure_features, has_answers=key == "log"
        )
        if experiment.algorithms:
            left_in_log = [one for one in table.unused if one in instances.from_log]
            unnamed = [one for one in left_in_log if one not in sure_features]
            known_before.check_no_algorithm_is_left(instances.columns, unnamed, calls.values)
        features = take(table.features(prompts), rows)

    measured = Rows.unencoded(
        costs=cost_table.costs[rows],
        row_ids=_row_ids(instances)[rows],
        groups=groups,
        times=times,
        prices=None if cost_table.prices is None else cost_table.prices[rows],
        segments=segments.codes,
    )
    if cost_table.cutoff:
        measured = measured.with_free_features()
    origin = table.origin(SourceKind.COSTS, rows)
    ids = None if instances.ids is None else instances.ids.iloc[rows]
    return Dataset(
        name=name,
        origin=origin.model_copy(update={"all_rows": len(rows) == len(cost_table.measured)}),
        algorithms=calls.algorithms,
        measure=cost_table.measure,
        encoder=table.types.encoder,
        features=features,
        rows=measured,
        segments=segments.labels,
        segment_column=segments.column,
        prompts=_same_questions(features, prompts, ids),
        split_labels=split,
        cutoff=cost_table.cutoff,
        penalty=experiment.penalty,
    )


def _given_roles(experiment: Experiment, key: str) -> Given:
    check_roles(experiment.columns)
    given = dict(experiment.columns)
    if experiment.segment is not None:
        given["segment"] = experiment.segment
    elif key == "costs":  # where `task` is an ordinary feature
        given.setdefault("segment", "")
    return given


def _read_table(source: TableSource, given: Given, algorithms: tuple[str, ...]) -> RawTable:
    """Return a file's cells. Its header is known by any name that a log's columns may have."""
    names = [name for name in given_names(given) if name]
    path = source.path and locate(source.path)
    raw = read_source(source, path, [*names, *algorithms, *_USUAL_HEADERS])
    # A frame's index may well hold the instance or the algorithm.
    index_names = [name for name in raw.frame.index.names if name]
    return replace(raw, frame=raw.columns(index_names))


def _read_calls(
    experiment: Experiment, key: str, source: TableSource, given: Given
) -> tuple[Calls, RawTable]:
    """Return the calls, and the table that they came from with all notes so far."""
    path = source.path and locate(source.path)
    if path is not None and is_from_tool(path):
        raw = read_tool(path, given)
        given = _roles_of_tool(raw, given)
        table = _open_log(raw, source)
        source = source.model_copy(update={"missing": _NO_CODES_FOR_GAPS})
    else:
        raw = _read_table(source, given, experiment.algorithms)
        table = _open_log(raw, source)

    has_long_columns = _has_long_columns(list(map(str, raw.frame)), given)
    if experiment.higher_is_better is not None and not experiment.algorithms:
        raise InputError(
            "--higher-is-better goes with --algorithms. Elsewhere, say --columns score=NAME."
        )
    if key == "log" and has_long_columns and not experiment.algorithms:
        calls = read_long(table, given, source, experiment)
    else:
        calls = read_wide(table, given, source, experiment)
    return calls, replace(raw, notes=tuple(table.notes))


def _roles_of_tool(raw: RawTable, given: Given) -> Given:
    """Return the roles in the table of a tool's calls, whose columns are named after them."""
    # The user's score or cost named one of the tool's metrics, which has been picked by now.
    roles = {role: name for role, name in given.items() if role not in ("score", "cost")}
    return roles | {role: role for role in ("score", "cost", "error") if role in raw.frame}


def _open_log(raw: RawTable, source: TableSource) -> Roles:
    """Open the log's own table. The user's features may be in another, so they wait."""
    own_drops = among(source.drop, map(str, raw.frame))
    for_now = {"feature": (), "categorical": (), "text": (), "drop": own_drops}
    return Roles(raw, source.model_copy(update=for_now))


def _has_long_columns(columns: list[str], given: Given) -> bool:
    """Say whether a log is long. A wide one has names like score_a, and no column of algorithms."""
    has_wide_names = any(len(called(f"{role}_.+", columns)) > 1 for role in ("score", "cost"))
    if "algorithm" in given or not has_wide_names:
        return True
    return find_role("algorithm", columns, given) is not None


def _in_portfolio(calls: Calls, experiment: Experiment) -> Calls:
    """Keep the calls of the algorithms in use, so that no other makes an instance incomplete."""
    subset = experiment.subset(calls.algorithms)
    if subset and set(subset) <= set(calls.algorithms):  # the run refuses an unknown name
        return calls.only(subset)
    return calls


def _check_named(source: TableSource, instances: Instances, raw: RawTable) -> None:
    """Check that each feature and the group that the user names has one value for an instance."""
    for name in filter(None, [*source.feature, source.group]):
        is_in_log = among([name], map(str, raw.frame))
        if is_in_log and not among([name], instances.columns):
            raise InputError(
                f"{name!r} differs between the calls on one instance or has another role, so it "
                "cannot be a feature or a group."
            )
        role = "feature" if name in source.feature else "group"
        find_column(list(instances.columns), name, role)


def _open_instances(
    instances: Instances,
    source: TableSource,
    raw: RawTable,
    instance_table: RawTable | None,
    notes: list[str],
) -> Roles:
    """Open the instances' columns as a table, which hands them out by role and keeps the notes."""
    dropped_from_log = among(source.drop, map(str, raw.frame))
    still_to_drop = [name for name in source.drop if not among([name], dropped_from_log)]
    # The file that most features come from tells their decimal mark.
    file = instance_table or raw
    cells = replace(file, frame=instances.columns.reset_index(drop=True), notes=tuple(notes))
    return Roles(cells, source.model_copy(update={"drop": still_to_drop}))


def _usable_rows(cost_table: CostTable, name: str, sampling: Sampling, notes: list[str]) -> Ints:
    """Return the positions of the instances that have a result, or of a sample of them."""
    measured = cost_table.measured
    if not len(measured):
        raise InputError("none of its calls has a result.")
    n_lost = len(cost_table.costs) - len(measured)
    if n_lost:
        notes.append(f"{n_lost:,} instances have no result at all, and were left out.")
    return sample_rows(measured, name, sampling, notes)


def _split_labels(table: Roles, given: Given, instances: Instances, rows: Ints) -> pd.Series | None:
    """Return each instance's split or fold, in a series that has that role as its name."""
    split = find_role("split", table.unused, given)
    fold = find_role("fold", table.unused, given)
    if split and fold:
        raise InputError("it has both a 'split' and a 'fold'. Leave one out with --drop.")
    name = split or fold
    if not name:
        return None
    role = "split" if split else "fold"
    cells = as_text(table.take(name, role))
    labels = cells.set_axis(instances.columns.index).iloc[rows]
    return labels.fillna("").str.lower().str.rstrip(".").rename(role)


def _named_features(source: TableSource, instances: Instances) -> list[str]:
    """Return the columns that the user has said are features."""
    return among([*source.feature, *source.categorical, *source.text], instances.columns)


def _segments(
    table: Roles, given: Given, instances: Instances, source: TableSource, rows: Ints
) -> _Segments:
    name = find_role("segment", table.unused, given)
    if name is None:
        return _Segments()
    if name not in _named_features(source, instances):
        table.take(name, "segment")
        table.notes.append(
            f"{name!r} is the segment, which only best_per_segment sees. To show it to every "
            f"selector, pass --feature {name}."
        )
    codes, labels = codes_of(instances.columns[name].iloc[rows])
    return _Segments(name, codes, tuple(labels))


def _drop_unknown(
    table: Roles, instances: Instances, raw: RawTable, source: TableSource, experiment: Experiment
) -> tuple[list[str], list[str]]:
    """Find the prompt, and leave out the log's own columns if the features stand elsewhere.

    Return the columns of the prompt, and all those that are features beyond doubt.
    """
    named = _named_features(source, instances)
    prompts = known_before.find_prompts(instances.columns[table.unused], source, named)
    sure_features = [*named, *prompts]
    are_listed = source.feature or (experiment.algorithms and experiment.instances)
    # Beside a prompt or a list of features, the log's other columns may be anything.
    if prompts or are_listed or known_before.has_prompt(raw.frame):
        known_before.drop_unknown(table, instances.from_log, sure_features)
    else:
        sure_features += among([source.time], instances.columns)
    return prompts, sure_features


def _row_ids(instances: Instances) -> NDArray[Any]:
    """Return what results call each instance: its own name if all differ, and else its data row."""
    if instances.ids is not None and instances.ids.is_unique:
        return np.asarray(instances.ids.to_numpy())
    return np.asarray(instances.columns.index.to_numpy())


def _same_questions(
    features: pd.DataFrame, prompts: list[str], ids: pd.Series | None
) -> Ints | None:
    """Number the rows by their question, so that no split parts two that ask the same.

    Without any text, rows ask the same if they have the same id and features.
    """
    texts = [name for name, column in features.items() if column.dtype == "str"]
    keys = [name for name in prompts if name in texts] or texts
    if not keys:
        if ids is None or ids.is_unique:
            return None
        return np.asarray(features.groupby([ids.to_numpy(), *features], dropna=False).ngroup())

    cells = features[keys].fillna("")
    wordings = cells.groupby(keys).ngroup()
    questions = group_rewordings(["\n".join(row) for row in cells.itertuples(index=False)])
    # A question's code is that of its first wording in sorted order, whatever the rows' order.
    codes = wordings.groupby(questions).transform("min").to_numpy()
    is_blank = (cells == "").all(axis="columns")
    unused_codes = len(codes) + np.arange(len(codes))  # no text makes no two rows alike
    return np.where(is_blank, unused_codes, codes)
