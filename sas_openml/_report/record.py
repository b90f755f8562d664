"""The tables of what was run: datasets, settings and failures."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from sas_openml._analysis import Study
from sas_openml._core.kinds import Kind, Status
from sas_openml._report.columns import name_column
from sas_openml._report.table import Table, TableColumn
from sas_openml._store.manifest import MethodRecord


def fitted_learners(study: Study) -> dict[str, MethodRecord]:
    """Unlike the columns of ready-made predictions or costs."""
    found = {
        label: MethodRecord(name=about["name"], kind=Kind.LEARNER, params=about["params"])
        for dataset in study.datasets.values()
        for label, about in dataset.record.provenance.learners.items()
    }
    return found | {k: record for run in study.runs for k, record in run.manifest.learners.items()}


def inputs_used(study: Study) -> dict[str, list[str]]:
    """Which of `target` and `predictions` each method read. Format 1 does not say."""
    used = (item for run in study.runs for item in run.manifest.used.items())
    return {label: inputs for label, inputs in used if label in study.question.methods}


def searches(study: Study) -> dict[str, dict[str, Any]]:
    """The search that really ran for each learner and method."""
    made = [dataset.record.provenance for dataset in study.datasets.values()]
    return {label: p.protocol["tuning"] for p in made if p.protocol for label in p.tuned} | {
        label: run.manifest.experiment["tuning"]
        for run in study.runs
        for label in run.manifest.tuned
        if label in study.question.methods
    }


def record_tables(study: Study, anonymous: Callable[[str], str]) -> Iterator[Table]:
    yield _datasets(study)
    yield _settings(study, anonymous)
    if len(failed := study.results[study.results["status"] != Status.OK]):
        failed = failed.assign(cause=failed["error"].fillna("").map(anonymous))
        causes = failed.groupby(["dataset", "status", "cause"], sort=False).agg(
            methods=("method", lambda labels: ", ".join(labels.unique())), fits=("method", "size")
        )
        yield _plain("failures", "Every failure.", causes.reset_index(["status", "cause"]))


def _datasets(study: Study) -> Table:
    data = pd.DataFrame(
        {
            "dataset": name,
            "source": dataset.record.origin and dataset.record.origin.kind,
            "measure": None if dataset.record.error else dataset.record.measure,
            "rows": dataset.record.n_rows,
            "features": dataset.record.n_features,
            "learners": len(dataset.algorithms),
            "folds_finished": dataset.n_finished,
            "folds": len(dataset.record.folds),
            "single_best": ", ".join(dataset.single_best),
            "matrix": dataset.record.matrix,
        }
        for name, dataset in study.datasets.items()
    )
    return _plain("datasets", "The datasets, as they were used.", data.set_index("dataset"))


def _settings(study: Study, anonymous: Callable[[str], str]) -> Table:
    tuned, used = searches(study), inputs_used(study)
    data = pd.DataFrame(
        {
            "label": label,
            "name": record.name,
            "kind": record.kind,
            "parameters": anonymous(
                ", ".join(f"{key}={json.dumps(value)}" for key, value in record.params.items())
            ),
            "tuned": "yes" if label in tuned else "no",
            "also_used": " and ".join(used.get(label, [])) or None,
        }
        for label, record in (study.question.methods | fitted_learners(study)).items()
    )
    return _plain("settings", "Methods and learners, before any tuning.", data.set_index("label"))


def _plain(path: str, title: str, data: pd.DataFrame) -> Table:
    """Show every column under its own name."""
    columns = []
    for key in data:
        column = name_column(key.replace("_", " ").capitalize(), key)
        if pd.api.types.is_integer_dtype(data[key]):
            column = TableColumn(column.title, key, "{:,}".format)
        elif key in ("methods", "cause", "parameters"):
            column = column._replace(style="prose")
        columns.append(column._replace(is_minor=True))
    return Table(path, title, data, columns)
