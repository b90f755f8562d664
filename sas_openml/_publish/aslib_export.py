"""Write a run's cost matrices as ASlib scenarios, one for each outer fold.

Pooling the folds would give a training row errors from learners that saw the test rows' targets.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

from sas_openml._core.arrays import Floats
from sas_openml._core.scenario import Scenario
from sas_openml._core.text import slug
from sas_openml._publish.arff_text import Attributes, arff_lines
from sas_openml._sources.tables.columns import unique_names
from sas_openml._store import RunFolder

_KEYS = [("instance_id", "STRING"), ("repetition", "NUMERIC")]
"""Every table of a scenario starts with these columns."""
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
    """Write a folder below `to` for each finished fold."""
    for dataset, record in run.manifest.datasets.items():
        for fold in record.folds:
            if not fold.scenario:
                continue
            suffix = f"-repeat{fold.repeat}-fold{fold.fold}"
            folder = to / f"{slug(dataset)}{suffix}"
            folder.mkdir()
            source = f"{_SIGNATURE} {dataset!r}, repeat {fold.repeat}, outer fold {fold.fold}.\n"
            (folder / "readme.txt").write_text(source + _README, "utf-8")
            _write_scenario(run.scenario(fold), dataset + suffix, folder)


def unlisted_aslib(run: RunFolder, to: Path) -> Iterator[Path]:
    """Yield the files of the scenarios that an earlier release exported to `to`."""
    tables = ("algorithm_runs.arff", "feature_values.arff", "feature_runstatus.arff", "cv.arff")
    for readme in to.glob("*-repeat*-fold*/readme.txt"):
        if readme.read_bytes().startswith(_SIGNATURE.encode()):
            for name in ("readme.txt", "description.txt", *tables):
                yield readme.with_name(name)


def _write_scenario(scenario: Scenario, name: str, folder: Path) -> None:
    """Write one scenario's files, with the test rows above the training rows."""
    test = scenario.test.arrays()
    train = scenario.train.arrays()
    rows = {key: np.concatenate([test[key], train[key]]) for key in test}
    ids = rows["row_ids"].astype(str)
    scores = -rows["costs"] if scenario.measure.maximize else rows["costs"]
    measure = _attribute(scenario.measure.cost_name).replace(" ", "_")
    features = _feature_attributes(scenario.feature_names)

    _write_runs(scenario, measure, ids, scores, folder)
    attributes = [(feature, "NUMERIC") for feature in features]
    _write_table(folder / "feature_values.arff", ids, attributes, rows["X"].T)
    is_presolved = rows.get("presolved", np.zeros(len(ids), bool))
    statuses = np.where(is_presolved, "presolved", "ok")
    _write_table(folder / "feature_runstatus.arff", ids, [("all", _STEP_STATUS)], [statuses])
    if "feature_seconds" in rows:
        seconds = rows["feature_seconds"]
        _write_table(folder / "feature_costs.arff", ids, [("all", "NUMERIC")], [seconds])
    folds = [1] * len(test["X"]) + [2] * len(train["X"])
    _write_table(folder / "cv.arff", ids, [("fold", "NUMERIC")], [folds])

    above_every_score = float(np.ceil(2 * np.abs(scores).max()) + 1)
    description = {
        "scenario_id": name,
        "performance_measures": [measure],
        "maximize": [scenario.measure.maximize],
        "performance_type": ["runtime" if scenario.cutoff else "solution_quality"],
        "algorithm_cutoff_time": scenario.cutoff or above_every_score,
        "algorithm_cutoff_memory": "?",
        "features_cutoff_time": "?",
        "features_cutoff_memory": "?",
        "number_of_feature_steps": 1,
        "feature_steps": {"all": {"provides": list(features)}},  # a copy needs no YAML alias
        "default_steps": ["all"],
        "features_deterministic": features,
        "features_stochastic": [],
        "metainfo_algorithms": {
            label: {"configuration": "", "deterministic": True} for label in scenario.algorithms
        },
    }
    (folder / "description.txt").write_text(yaml.safe_dump(description, sort_keys=False), "utf-8")


def _write_runs(
    scenario: Scenario, measure: str, ids: NDArray[Any], scores: Floats, folder: Path
) -> None:
    """Write a row for each instance and algorithm."""
    if scenario.cutoff:
        is_unsolved = scores >= scenario.penalty * scenario.cutoff
    else:
        is_unsolved = np.zeros(scores.shape, bool)
    statuses = np.where(is_unsolved, "timeout", "ok")
    attributes: Attributes = [
        ("algorithm", "STRING"),
        (measure, "NUMERIC"),
        ("runstatus", _RUN_STATUS),
    ]
    id_of_run = ids.repeat(len(scenario.algorithms))
    algorithm_of_run = scenario.algorithms * len(ids)
    columns: list[Iterable[Any]] = [algorithm_of_run, scores.flat, statuses.flat]
    _write_table(folder / "algorithm_runs.arff", id_of_run, attributes, columns)


def _write_table(
    path: Path, ids: NDArray[Any], attributes: Attributes, columns: Iterable[Iterable[Any]]
) -> None:
    """Write an ARFF file whose rows each start with an instance's id and the repetition 1."""
    repetitions = [1] * len(ids)
    rows = zip(ids, repetitions, *columns, strict=True)
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(arff_lines(path.stem, [*_KEYS, *attributes], rows))


def _feature_attributes(names: Sequence[str]) -> list[str]:
    """Return a name for each feature that differs from the others' and from the keys'."""
    keys = [key for key, _ in _KEYS]
    distinct = unique_names([*keys, *map(_attribute, names)])
    return distinct[len(keys) :]


def _attribute(name: str) -> str:
    """Return a name that needs no escape. ASlib's readers use liac-arff, which undoes none."""
    plain = re.sub(r"""["'\\\x00-\x1f]""", "_", name)
    return " ".join(plain.split()) or "_"
