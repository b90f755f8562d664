"""The recipe and the rows behind one of a run's methods."""

import json
from dataclasses import replace
from operator import itemgetter
from typing import Any

import pandas as pd

from sas_openml._config.entry import Entry
from sas_openml._config.spaces import has_space, space_defaults
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.matrix import Matrix
from sas_openml._core.pretrained import encoder_id
from sas_openml._core.task import Task, task_of
from sas_openml._estimator.judged_log import judged_log
from sas_openml._estimator.recipe import PROTOCOL_KEYS, Recipe
from sas_openml._portfolio import resolve_learner
from sas_openml._sources import Log
from sas_openml._store import RunFolder
from sas_openml._store.codecs import unpack_rows


def recipe_of(run: RunFolder, dataset: str, label: str, notes: list[str]) -> Recipe:
    manifest, record = run.manifest, run.dataset(dataset)
    provenance, experiment = record.provenance, manifest.experiment
    if not record.can_be_fitted:
        raise InputError(
            f"{dataset!r} came as predictions or a frozen matrix, so there are no learners to fit "
            "and no log. Use --table or --log."
        )
    if label not in manifest.methods:
        raise InputError(
            f"the run has no method {label!r}. {did_you_mean(label, manifest.methods)}"
        )

    def entry(label: str, name: str, params: dict[str, Any]) -> dict[str, Any]:
        portfolio = () if record.is_frozen else experiment.get("portfolio", ())
        listed = (*experiment["selectors"], *portfolio)
        own: dict[str, Any] = next((one for one in listed if one["label"] == label), {})
        if own.get("missing"):
            raise InputError(
                f"{label!r} was given as an object, and its record lacks {own['missing']}. "
                "Fit a SelectorRegressor in the script that made it."
            )
        if label in provenance.learners and record.is_frozen:
            own = {"params": _set_by_hand(label, name, params, task_of(record.classes))}
        # The run's record has quoted numbers as numbers.
        given = {key: params.get(key, value) for key, value in own.get("params", {}).items()}
        tuned = _usual_choice(run, dataset, label)
        if label in manifest.methods and has_space(name):  # an earlier release may have had more
            tuned = {key: tuned[key] for key in tuned.keys() & space_defaults(name).keys()}
        if tuned:
            notes.append(f"{label} has the settings that its searches chose: {json.dumps(tuned)}.")
        elif record.is_frozen and label in provenance.tuned:
            notes.append(f"{label} is untuned: a frozen matrix keeps no tuned settings.")
        given |= {"max_price": params["max_price"]} if params.get("max_price") else {}
        wish = {key: own.get(key) for key in ("scale_target", "price", "presolve")}
        return {"name": name, "label": label, "params": tuned | given} | wish

    selector = entry(label, manifest.methods[label].name, manifest.methods[label].params)
    folders = [*experiment.get("module_folders", ()), run.directory.resolve()]
    if not provenance.learners or provenance.protocol is None:
        return Recipe.of_router(selector, experiment["seed"], experiment.get("presolve"), folders)
    used = {name for fold in record.folds for name in fold.algorithms}
    learners = [(key, one) for key, one in provenance.learners.items() if key in used]
    settings = {key: provenance.protocol[key] for key in PROTOCOL_KEYS} | {
        "selector": selector,
        "portfolio": [entry(key, one["name"], one["params"]) for key, one in learners],
        "loss": record.loss,
    }
    return Recipe(settings=settings, seed=experiment["seed"], module_folders=folders)


def dataset_in(run: RunFolder, dataset: str, notes: list[str]) -> Dataset | Log:
    record = run.dataset(dataset)
    assert record.origin is not None
    if not record.provenance.learners:
        log = judged_log(run, dataset, notes)
        _check_encoder(log.types.encoder, record.encoder_id)
        return log
    if record.rows and (stored := run.store.find(record.rows)):
        data = unpack_rows(stored)
    else:
        data = _rows_in(run.matrix(dataset))
        if len(data.target) < record.n_rows:
            notes.append(f"The run folder holds {len(data.target):,} of {record.n_rows:,} rows.")
    _check_encoder(data.encoder, record.encoder_id)
    return replace(data, origin=record.origin)


def _check_encoder(encoder: str | None, judged_id: str | None) -> None:
    if encoder and judged_id and encoder_id(encoder) != judged_id:
        raise InputError(
            f"the encoder {encoder!r} has changed since the run. Restore it, or run the "
            "experiment again."
        )


def _set_by_hand(label: str, name: str, params: dict[str, Any], task: Task) -> dict[str, Any]:
    """A matrix lists defaults too, which are adapted to the data only if they are left unset."""
    defaults = resolve_learner(Entry(name=name, label=label), task).defaults
    return {key: value for key, value in params.items() if defaults.get(key, ...) != value}


def _usual_choice(run: RunFolder, dataset: str, label: str) -> dict[str, Any]:
    """What most folds chose, and among equals what had the lowest validation cost."""

    def cost(trial: dict[str, Any]) -> float:
        costs = (value for key, value in trial.items() if key.startswith("metric:"))
        return next((float(value) for value in costs if value is not None), float("inf"))

    path = run.directory / "trials.json"
    try:
        trials = json.loads(path.read_bytes()) if run.manifest.tuned else ()
        key = itemgetter("summary:dataset", "summary:method", "summary:chosen")
        chosen = sorted((one for one in trials if key(one) == (dataset, label, True)), key=cost)
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{path} is damaged. Run the experiment again to mend it.") from None
    settings = [{k[7:]: v for k, v in one.items() if k.startswith("config:")} for one in chosen]
    return max(settings, key=settings.count, default={})


def _rows_in(matrix: Matrix) -> Dataset:
    """Gather each row from the folds that hold it. One of them may not know its label."""
    tables = []
    for scenario in (fold.scenario for fold in matrix.folds):
        for rows in (scenario.train, scenario.test):
            table = pd.DataFrame(rows.X, rows.row_ids, scenario.feature_names)
            for name, labels in scenario.categories.items():
                table[name] = table[name].map(dict(enumerate(labels))).astype("str")
            extras = {key: getattr(rows, key) for key in ("target", "groups", "times")}
            known = {key: array for key, array in extras.items() if array is not None}
            tables.append(pd.concat({"X": table, "y": pd.DataFrame(known, table.index)}, axis=1))
    whole = pd.concat(tables).groupby(level=0).first()
    features = whole["X"].astype(dict.fromkeys(scenario.categories, "category"))
    arrays = {key: column.to_numpy() for key, column in whole["y"].items()}
    arrays |= {"features": features.reset_index(drop=True), "row_ids": whole.index.to_numpy()}
    return Dataset(matrix.name, splits=(), origin=matrix.origin, classes=scenario.classes, **arrays)
