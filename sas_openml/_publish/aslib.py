"""Our cost matrices as ASlib scenarios, one for each outer fold.

Pooling the folds would give a training row errors from learners that saw the test rows' targets.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from math import isnan
from pathlib import Path
from typing import Any

import arff
import numpy as np
import yaml

from sas_openml._core.files import replacing
from sas_openml._core.scenario import Scenario
from sas_openml._core.text import slug
from sas_openml._sources.tables.columns import unique_names
from sas_openml._store import RunFolder

_KEYS = [("instance_id", "STRING"), ("repetition", "NUMERIC")]
_RUN_STATUS = ["ok", "timeout", "memout", "not_applicable", "crash", "other"]
_STEP_STATUS = ["ok", "timeout", "memout", "presolved", "crash", "unknown", "other"]
_STEP = "all"
_README = """\
Written by sas-openml from the dataset {dataset!r}, repeat {repeat}, outer fold {fold}.

In cv.arff, fold 1 holds that outer fold's test rows and fold 2 its training rows. Train on fold 2
and test on fold 1. Where learners were fitted on fold 2's targets, the reverse is not a fair test.

Categorical features are label-encoded. The cutoff is a placeholder above every value, so that a
reader that applies PAR10 changes nothing.
"""


def write_aslib(run: RunFolder, to: Path) -> None:
    for dataset, record in run.manifest.datasets.items():
        for fold in record.folds:
            if fold.scenario:
                suffix = f"-repeat{fold.repeat}-fold{fold.fold}"
                _write_scenario(
                    run.scenario(fold), dataset, suffix, to / f"{slug(dataset)}{suffix}"
                )


def _write_scenario(scenario: Scenario, dataset: str, suffix: str, folder: Path) -> None:
    sides = (scenario.test, scenario.train)
    ids = [str(row_id) for side in sides for row_id in side.row_ids]
    X = np.vstack([side.X for side in sides])
    scores = np.vstack([side.costs for side in sides]) * (-1 if scenario.measure.maximize else 1)
    measure = _attribute(scenario.measure.cost_name)
    if scenario.has_predictions:
        measure = measure.replace(" ", "_")
    features = unique_names([*dict(_KEYS), *map(_attribute, scenario.feature_names)])[len(_KEYS) :]

    runs = (
        (instance, 1, algorithm, score, "ok")
        for instance, row in zip(ids, scores, strict=True)
        for algorithm, score in zip(scenario.algorithms, row.tolist(), strict=True)
    )
    columns = [("algorithm", "STRING"), (measure, "NUMERIC"), ("runstatus", _RUN_STATUS)]
    _write_arff(folder / "algorithm_runs.arff", columns, runs)
    values = ((instance, 1, *row.tolist()) for instance, row in zip(ids, X, strict=True))
    _write_arff(folder / "feature_values.arff", [(name, "NUMERIC") for name in features], values)
    statuses = ((instance, 1, "ok") for instance in ids)
    _write_arff(folder / "feature_runstatus.arff", [(_STEP, _STEP_STATUS)], statuses)
    n_test = len(scenario.test.row_ids)
    folds = ((instance, 1, 1 if row < n_test else 2) for row, instance in enumerate(ids))
    _write_arff(folder / "cv.arff", [("fold", "NUMERIC")], folds)

    description = {
        "scenario_id": dataset + suffix,
        "performance_measures": [measure],
        "maximize": [scenario.measure.maximize],
        "performance_type": ["solution_quality"],
        "algorithm_cutoff_time": float(np.ceil(2 * np.abs(scores).max()) + 1),
        "algorithm_cutoff_memory": "?",
        "features_cutoff_time": "?",
        "features_cutoff_memory": "?",
        "number_of_feature_steps": 1,
        "feature_steps": {_STEP: {"provides": list(features)}},
        "default_steps": [_STEP],
        "features_deterministic": features,
        "features_stochastic": [],
        "metainfo_algorithms": {
            name: {"configuration": "", "deterministic": True} for name in scenario.algorithms
        },
    }
    readme = _README.format(dataset=dataset, repeat=scenario.repeat, fold=scenario.fold)
    _write_lines(folder / "readme.txt", [readme])
    _write_lines(folder / "description.txt", [yaml.safe_dump(description, sort_keys=False)])


def _attribute(name: str) -> str:
    """liac-arff escapes nothing in a name, so quotes and line breaks cannot stay."""
    plain = "".join(sign if sign.isprintable() and sign not in "\"'\\" else "_" for sign in name)
    return " ".join(plain.split()) or "_"


def _write_arff(path: Path, columns: Sequence[tuple[str, Any]], rows: Iterable[Any]) -> None:
    """`arff.dump` needs all rows in a list, so the header and the rows are encoded apart."""
    header = arff.dumps({"relation": path.stem, "attributes": [*_KEYS, *columns]}).rstrip()
    _write_lines(path, chain([header], (",".join(map(_cell, row)) for row in rows)))


def _cell(value: str | float) -> str:
    """liac-arff leaves `?` and braces unquoted, and then reads them as a gap or a sparse row."""
    if not isinstance(value, str):
        return "?" if isnan(value) else str(value)
    text: str = arff.encode_string(value)
    return f"'{text}'" if text == value and not set(text).isdisjoint("?{}") else text


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)
