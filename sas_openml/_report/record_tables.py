"""Describe the tables of what was run: the datasets, the settings and the failures."""

import json
from collections.abc import Callable
from typing import Any

import pandas as pd

from sas_openml._analysis import Study
from sas_openml._analysis.wording import MISSING
from sas_openml._core.kinds import Kind, Status
from sas_openml._report.shared_columns import name_column
from sas_openml._report.table import Table, TableColumn
from sas_openml._store.manifest import MethodRecord

_ID_COLUMNS = ("task", "suite")
_PROSE_COLUMNS = ("methods", "cause", "parameters")


def fitted_learners(study: Study) -> dict[str, MethodRecord]:
    """Return the learners that were fitted, which ready-made predictions and costs were not."""
    learners = {}
    for dataset in study.datasets.values():  # A frozen matrix names the learners that filled it.
        for label, made in dataset.record.provenance.learners.items():
            record = MethodRecord(name=made["name"], kind=Kind.LEARNER, params=made["params"])
            learners[label] = record
    for run in study.runs:
        learners |= run.manifest.learners
    return learners


def inputs_used(study: Study) -> dict[str, list[str]]:
    """Return which of `target` and `predictions` each method read. Format 1 does not say."""
    used: dict[str, list[str]] = {}
    for run in study.runs:
        used |= run.manifest.used
    return {label: inputs for label, inputs in used.items() if label in study.question.methods}


def searches(study: Study) -> dict[str, dict[str, Any]]:
    """Return the tuning settings of each learner and method for which a search really ran."""
    found = {}
    for dataset in study.datasets.values():
        provenance = dataset.record.provenance
        if provenance.protocol:
            for label in provenance.tuned:
                found[label] = provenance.protocol["tuning"]
    for run in study.runs:
        for label in run.manifest.tuned:
            if label in study.question.methods:
                found[label] = run.manifest.experiment["tuning"]
    return found


def record_tables(study: Study, anonymous: Callable[[str], str]) -> list[Table]:
    """Return the tables. `anonymous` takes the author's folders out of a text."""
    tables = [_datasets(study), _settings(study, anonymous)]
    failed = study.results[study.results["status"] != Status.OK]
    if len(failed):
        tables.append(_failures(failed, anonymous))
    return tables


def _datasets(study: Study) -> Table:
    rows = []
    for name, dataset in study.datasets.items():
        record = dataset.record
        row = {
            "dataset": name,
            "task": record.origin.task_id if record.origin else None,
            "suite": record.origin.suite_id if record.origin else None,
            "rows": record.n_rows,
            "features": record.n_features,
            "folds": len(record.folds),
            "single_best": ", ".join(dataset.single_best),
            "measure": None if record.error else record.measure,
            "learners": len(dataset.algorithms),
            "folds_finished": dataset.n_finished,
            "source": record.origin.kind if record.origin else None,
            "matrix": record.matrix,
        }
        rows.append(row)
    data = pd.DataFrame(rows).set_index("dataset").astype(dict.fromkeys(_ID_COLUMNS, "Int64"))
    title = "The datasets, as they were used."
    if data["task"].notna().any():
        title += " Tasks and suites have their ids on OpenML."
    return _plain("datasets", title, data)


def _settings(study: Study, anonymous: Callable[[str], str]) -> Table:
    tuned = searches(study)
    used = inputs_used(study)
    rows = []
    for label, record in (study.question.methods | fitted_learners(study)).items():
        parameters = [f"{key}={json.dumps(value)}" for key, value in record.params.items()]
        row = {
            "label": label,
            "name": record.name,
            "kind": record.kind,
            "parameters": anonymous(", ".join(parameters)),
            "tuned": "yes" if label in tuned else "no",
            "also_used": " and ".join(used.get(label, [])) or None,
        }
        rows.append(row)
    data = pd.DataFrame(rows).set_index("label")
    return _plain("settings", "Methods and learners, before any tuning.", data)


def _failures(failed: pd.DataFrame, anonymous: Callable[[str], str]) -> Table:
    """Give one row to the fits of a dataset that failed for the same cause."""
    failed = failed.assign(cause=failed["error"].fillna("").map(anonymous))
    causes = failed.groupby(["dataset", "status", "cause"], sort=False).agg(
        methods=("method", lambda labels: ", ".join(labels.unique())),
        fits=("method", "size"),
    )
    return _plain("failures", "Every failure.", causes.reset_index(["status", "cause"]))


def _plain(path: str, title: str, data: pd.DataFrame) -> Table:
    """Show every column under its own name. LaTeX keeps as many of the first as fit."""
    columns = []
    for key in data:
        heading = key.replace("_", " ").capitalize()
        if key in _ID_COLUMNS:
            column = TableColumn(heading, key, lambda id_: MISSING if pd.isna(id_) else str(id_))
        elif pd.api.types.is_integer_dtype(data[key]):
            column = TableColumn(heading, key, "{:,}".format)
        elif key in _PROSE_COLUMNS:
            column = name_column(heading, key)._replace(style="prose")
        else:
            column = name_column(heading, key)
        columns.append(column._replace(is_minor=True))
    return Table(path, title, data, columns)
