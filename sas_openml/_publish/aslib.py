"""Our cost matrices as ASlib scenarios, one for each outer fold.

Pooling the folds would give a training row errors from learners that saw the test rows' targets.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from sas_openml._core.scenario import Scenario
from sas_openml._core.text import slug
from sas_openml._publish.arff_text import Attributes, arff_lines
from sas_openml._sources.tables.columns import unique_names
from sas_openml._store import RunFolder

_KEYS = [("instance_id", "STRING"), ("repetition", "NUMERIC")]
_RUN_STATUS = ["ok", "timeout", "memout", "not_applicable", "crash", "other"]
_STEP_STATUS = ["ok", "timeout", "memout", "presolved", "crash", "unknown", "other"]
_SIGNATURE = "Written by sas-openml from the dataset"
_README = """
In cv.arff, fold 1 holds that outer fold's test rows and fold 2 its training rows. Train on fold 2
and test on fold 1. Where learners were fitted on fold 2's targets, the reverse is not a fair test.

Categorical features are label-encoded. Unless the measure is a runtime, the cutoff is a placeholder
above every value, so that a reader that applies PAR10 changes nothing.
"""


def write_aslib(run: RunFolder, to: Path) -> None:
    for dataset, record in run.manifest.datasets.items():
        for fold in (fold for fold in record.folds if fold.scenario):
            suffix = f"-repeat{fold.repeat}-fold{fold.fold}"
            (folder := to / f"{slug(dataset)}{suffix}").mkdir()
            source = f"{_SIGNATURE} {dataset!r}, repeat {fold.repeat}, outer fold {fold.fold}.\n"
            (folder / "readme.txt").write_text(source + _README, "utf-8")
            _write_scenario(run.scenario(fold), dataset + suffix, folder)


def unlisted_aslib(run: RunFolder, to: Path) -> Iterator[Path]:
    tables = ("algorithm_runs.arff", "feature_values.arff", "feature_runstatus.arff", "cv.arff")
    for readme in to.glob("*-repeat*-fold*/readme.txt"):
        if readme.read_bytes().startswith(_SIGNATURE.encode()):
            yield from map(readme.with_name, (readme.name, "description.txt", *tables))


def _write_scenario(scenario: Scenario, name: str, folder: Path) -> None:
    test, train, cutoff = scenario.test.arrays(), scenario.train.arrays(), scenario.cutoff
    rows = {key: np.concatenate([test[key], train[key]]) for key in test}
    ids = rows["row_ids"].astype(str)
    scores = -rows["costs"] if scenario.measure.maximize else rows["costs"]
    measure = _attribute(scenario.measure.cost_name).replace(" ", "_")
    features = unique_names([*dict(_KEYS), *map(_attribute, scenario.feature_names)])[len(_KEYS) :]

    def write(file: str, columns: Attributes, *values: Iterable[Any], each: int = 1) -> None:
        cells = zip(ids.repeat(each), [1] * len(ids) * each, *values, strict=True)
        with (folder / f"{file}.arff").open("w", encoding="utf-8", newline="\n") as stream:
            stream.writelines(arff_lines(file, [*_KEYS, *columns], cells))

    columns: Attributes = [
        ("algorithm", "STRING"),
        (measure, "NUMERIC"),
        ("runstatus", _RUN_STATUS),
    ]
    statuses = np.where(scores >= scenario.penalty * (cutoff or np.nan), "timeout", "ok")
    runs = scenario.algorithms * len(ids), scores.flat, statuses.flat
    write("algorithm_runs", columns, *runs, each=len(scenario.algorithms))
    write("feature_values", [(feature, "NUMERIC") for feature in features], *rows["X"].T)
    presolved = rows.get("presolved", np.zeros(len(ids), bool))
    write("feature_runstatus", [("all", _STEP_STATUS)], np.where(presolved, "presolved", "ok"))
    if "feature_seconds" in rows:
        write("feature_costs", [("all", "NUMERIC")], rows["feature_seconds"])
    write("cv", [("fold", "NUMERIC")], [1] * len(test["X"]) + [2] * len(train["X"]))

    description = {
        "scenario_id": name,
        "performance_measures": [measure],
        "maximize": [scenario.measure.maximize],
        "performance_type": ["runtime" if cutoff else "solution_quality"],
        "algorithm_cutoff_time": cutoff or float(np.ceil(2 * np.abs(scores).max()) + 1),
        "algorithm_cutoff_memory": "?",
        "features_cutoff_time": "?",
        "features_cutoff_memory": "?",
        "number_of_feature_steps": 1,
        "feature_steps": {"all": {"provides": list(features)}},
        "default_steps": ["all"],
        "features_deterministic": features,
        "features_stochastic": [],
        "metainfo_algorithms": {
            label: {"configuration": "", "deterministic": True} for label in scenario.algorithms
        },
    }
    (folder / "description.txt").write_text(yaml.safe_dump(description, sort_keys=False), "utf-8")


def _attribute(name: str) -> str:
    """ASlib's readers use liac-arff, which undoes no escape in a name."""
    return " ".join(re.sub(r"""["'\\\x00-\x1f]""", "_", name).split()) or "_"
