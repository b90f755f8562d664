"""Get back a method as a run fitted it on one fold, from the run folder alone.

A run keeps a method's answers, and not the method. So it is fitted again on the stored matrix,
with the run's seed and settings, and handed out only if it gives the stored answers.
"""

from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from sas_openml._config.entry import Entry
from sas_openml._config.losses import resolve_loss
from sas_openml._config.plugin_folders import importing_from
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.kinds import Status
from sas_openml._core.matrix import Fold
from sas_openml._core.scenario import Scenario
from sas_openml._core.scores import REFERENCES
from sas_openml._run import resolve
from sas_openml._run.method_jobs import method_seed, trained_method
from sas_openml._run.tuning import chosen_params
from sas_openml._store import Artefact, RunFolder
from sas_openml._store.manifest import FoldRecord
from sas_openml.selectors._base import Method
from sas_openml.selectors._calls import Decision, decide
from sas_openml.selectors._personas import Persona, Personas


def fitted_again(
    run: RunFolder, dataset: str, label: str, repeat: int, fold: int, seed: int | None
) -> Method:
    """Return the method `label`, with the names of its features and algorithms."""
    experiment = run.manifest.experiment
    entry = _entry(run, label)
    record = _fold_record(run, dataset, repeat, fold)
    seeds = range(experiment["seed"], experiment["seed"] + experiment["n_seeds"])
    if seed is None:
        seed = seeds[0]
    if seed not in seeds:
        raise InputError(
            f"the run has no seed {seed!r}. Choose from: {', '.join(map(str, seeds))}."
        )

    where = f"fold {fold} of {dataset!r}"
    stored = run.answer(record, label, seeds.index(seed))
    if stored is None:
        raise InputError(f"{label!r} did not run on {where}.")
    if stored.meta["status"] != Status.OK:
        raise InputError(f"{label!r} failed on {where}: {stored.meta.get('error')}")

    scenario = run.scenario(record)
    test = scenario.test
    prices = Fold(scenario, record.learners).mean_prices
    loss_name = run.dataset(dataset).loss
    tuned = chosen_params(stored.meta.get("trials", []))
    folders = [run.directory.resolve(), *map(Path, experiment.get("module_folders", ()))]
    with importing_from(folders), threadpool_limits(experiment.get("threads", 1)):
        loss = resolve_loss(loss_name) if loss_name else None
        spec = resolve.method(entry, search=None, max_price=experiment.get("max_price")).spec
        if stored.meta.get("device") == "cpu":  # "auto" might find a GPU that the run did not have
            spec = spec.with_params({"device": "cpu"})
        own_seed = method_seed(spec, seed, dataset, repeat, fold)
        rows = scenario.train.for_training(loss, prices)
        method = trained_method(spec, own_seed, tuned, rows, scenario)
        decision = decide(method, test.X, test.predictions, test.segments)

    n_different = _count_differences(decision, stored)
    if n_different:
        raise InputError(
            f"{label!r} cannot be had as the run fitted it on {where}: a new fit answers "
            f"{n_different:,} of {len(test.X):,} test rows otherwise. Its code, a library or the "
            "processor has changed, or no seed decides its fit. "
            f"`sas-openml verify {run.directory}` names what has changed."
        )
    _add_names(method, scenario)
    return method


def _entry(run: RunFolder, label: str) -> Entry:
    if label in REFERENCES:
        raise InputError(f"{label} is a reference, with no fitted selector. See `choices`.")
    entries = {entry["label"]: entry for entry in run.manifest.experiment["selectors"]}
    if label not in entries:
        raise InputError(f"the run has no method {label!r}. {did_you_mean(label, entries)}")
    return Entry(**entries[label])


def _fold_record(run: RunFolder, dataset: str, repeat: int, fold: int) -> FoldRecord:
    filled = {(one.repeat, one.fold): one for one in run.dataset(dataset).folds if one.scenario}
    if (repeat, fold) not in filled:
        places = ", ".join(map(str, filled))
        raise InputError(
            f"{dataset!r} has no finished fold {fold!r} in repeat {repeat!r}. "
            f"As (repeat, fold), it has: {places}."
        )
    return filled[repeat, fold]


def _count_differences(decision: Decision, stored: Artefact) -> int:
    """Count the test rows on which the new fit's answer is not the stored one."""
    if decision.predictions is None:
        return int(np.count_nonzero(decision.choices != stored.arrays["choices"]))
    before = stored.arrays["predictions"]
    # Another machine may round a blend's last digits differently.
    is_close = np.isclose(decision.predictions, before, rtol=1e-12, atol=1e-6 * np.ptp(before))
    return int((~is_close.reshape(len(before), -1).all(axis=1)).sum())


def _add_names(method: Any, scenario: Scenario) -> None:
    method.feature_names_in_ = np.array(scenario.feature_names, object)
    method.algorithms_ = scenario.algorithms
    method._columns = list(scenario.feature_names)  # so that it checks a data frame's columns
    names = (scenario.feature_names, scenario.categories, scenario.algorithms)
    are_ours = all(isinstance(persona, Persona) for persona in method.personas_)
    if method.personas_ and are_ours:
        method.personas_ = Personas(persona.named(*names) for persona in method.personas_)
