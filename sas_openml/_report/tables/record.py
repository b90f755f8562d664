"""The tables of what was run: datasets, settings and failures."""

import json
from collections.abc import Callable, Iterator

import pandas as pd

from sas_openml._analysis.study.merging import Study
from sas_openml._analysis.verdict.wording import MISSING
from sas_openml._core.kinds import Status
from sas_openml._report.tables.columns import name_column
from sas_openml._report.tables.table import Style, Table, TableColumn, tabulate


def record_tables(study: Study, anonymous: Callable[[str], str]) -> Iterator[Table]:
    yield _datasets(study)
    yield _settings(study, anonymous)
    if len(failed := study.results[study.results["status"] != Status.OK]):
        yield _failures(failed.assign(error=failed["error"].fillna("").map(anonymous)))


def _failures(failed: pd.DataFrame) -> Table:
    causes = failed.groupby(["dataset", "status", "error"], sort=False).agg(
        methods=("method", lambda labels: ", ".join(labels.unique())), units=("method", "size")
    )
    columns = [
        TableColumn("Learner or method", "methods", style=Style.PROSE),
        TableColumn("Units", "units"),
        name_column("Status", "status"),
        TableColumn("Cause", "error", style=Style.PROSE),
    ]
    title = "Every failure. A unit is one learner or method on one fold and seed."
    return tabulate("failures", title, causes.reset_index(["status", "error"]), columns)


def _datasets(study: Study) -> Table:
    data = pd.DataFrame(
        {
            "dataset": name,
            "source": dataset.record.origin.kind if dataset.record.origin else MISSING,
            "measure": dataset.record.measure,
            "rows": dataset.record.n_rows,
            "features": dataset.record.n_features,
            "learners": len(dataset.algorithms),
            "folds_finished": dataset.n_finished,
            "folds": len(dataset.record.folds),
            "single_best": ", ".join(dataset.single_best),
            "matrix": dataset.record.matrix,
        }
        for name, dataset in study.datasets.items()
    ).set_index("dataset")
    columns = [name_column(key.capitalize(), key) for key in ("source", "measure")]
    columns += [TableColumn(key.capitalize(), key, "{:,}".format) for key in data.columns[2:5]]
    columns.append(TableColumn("Folds finished", "folds_finished", "{} of {}".format, ("folds",)))
    for title, key in (("Single best", "single_best"), ("Matrix", "matrix")):
        columns.append(name_column(title, key)._replace(is_spare=True))
    return tabulate("datasets", "The datasets, as they were used.", data, columns)


def _settings(study: Study, anonymous: Callable[[str], str]) -> Table:
    data = pd.DataFrame(
        {
            "label": label,
            "name": record.name,
            "kind": record.kind,
            "parameters": anonymous(
                ", ".join(f"{k}={json.dumps(v)}" for k, v in record.params.items())
            ),
            "tuned": "yes" if label in study.tuned else "no",
            "also_used": " and ".join(study.used.get(label, [])),
        }
        for label, record in (study.question.methods | study.learners).items()
    ).set_index("label")
    columns = [
        *(name_column(key.capitalize(), key)._replace(is_spare=True) for key in ("name", "kind")),
        TableColumn("Parameters", "parameters", style=Style.PROSE),
        name_column("Tuned", "tuned"),
    ]
    if study.used:
        note = "Every method is offered the training rows' features, costs, target and predictions."
        columns.append(name_column("Also used", "also_used")._replace(note=note))
    return tabulate("settings", "Methods and learners, before any tuning.", data, columns)
