"""The recipe behind one of a run's methods: what the run was told, and what its searches chose."""

import json
import math
from dataclasses import dataclass
from typing import Any

from sas_openml._config.entry import Entry
from sas_openml._config.spaces import has_space, space_defaults
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.task import task_of
from sas_openml._estimator.recipe import PROTOCOL_KEYS, Recipe
from sas_openml._portfolio import resolve_learner
from sas_openml._store import RunFolder

Params = dict[str, Any]


def recipe_of(run: RunFolder, dataset: str, label: str, notes: list[str]) -> Recipe:
    """Return the recipe of the method `label`. What the user should know goes to `notes`."""
    record = run.dataset(dataset)
    methods = run.manifest.methods
    if not record.can_be_fitted:
        raise InputError(
            f"{dataset!r} came as predictions or a frozen matrix, so there are no learners to fit "
            "and no log. Use --table or --log."
        )
    if label not in methods:
        raise InputError(f"the run has no method {label!r}. {did_you_mean(label, methods)}")

    judged = _Judged(run, dataset, notes)
    selector = judged.entry(label, methods[label].name, methods[label].params)
    experiment = run.manifest.experiment
    folders = [*experiment.get("module_folders", ()), run.directory.resolve()]
    provenance = record.provenance
    if not provenance.learners or provenance.protocol is None:
        return Recipe.of_router(selector, experiment["seed"], experiment.get("presolve"), folders)

    ever_worked = {name for fold in record.folds for name in fold.algorithms}
    portfolio = [
        judged.entry(own_label, learner["name"], learner["params"])
        for own_label, learner in provenance.learners.items()
        if own_label in ever_worked
    ]
    settings = {key: provenance.protocol[key] for key in PROTOCOL_KEYS}
    settings |= {"selector": selector, "portfolio": portfolio, "loss": record.loss}
    return Recipe(settings=settings, seed=experiment["seed"], module_folders=folders)


@dataclass(frozen=True)
class _Judged:
    """Reads from a run how a learner or a method was set on one dataset."""

    run: RunFolder
    dataset: str
    notes: list[str]

    def entry(self, label: str, name: str, recorded: Params) -> dict[str, Any]:
        """Return its entry for a recipe. `recorded` has every parameter, with the defaults."""
        record = self.run.dataset(self.dataset)
        listed = self._as_listed(label)
        if record.is_frozen and label in record.provenance.learners:
            listed = {"params": self._not_by_default(label, name, recorded)}
        # The record's value is taken, since it has a quoted number as a number.
        given = {key: recorded.get(key, value) for key, value in listed.get("params", {}).items()}
        if recorded.get("max_price"):  # the experiment's own limit is in no entry
            given["max_price"] = recorded["max_price"]
        params = self._tuned(label, name) | given
        options = {key: listed.get(key) for key in ("scale_target", "price", "presolve")}
        return {"name": name, "label": label, "params": params} | options

    def _as_listed(self, label: str) -> dict[str, Any]:
        """Return the experiment's own entry of this label, or an empty one."""
        experiment = self.run.manifest.experiment
        entries = list(experiment["selectors"])
        if not self.run.dataset(self.dataset).is_frozen:  # else the portfolio only picked
            entries += experiment.get("portfolio", ())
        entry: dict[str, Any] = next((one for one in entries if one["label"] == label), {})
        if entry.get("missing"):
            raise InputError(
                f"{label!r} was given as an object, and its record lacks {entry['missing']}. "
                "Fit a SelectorRegressor in the script that made it."
            )
        return entry

    def _not_by_default(self, label: str, name: str, recorded: Params) -> Params:
        """A matrix lists defaults too, which are adapted to the data only if left unset."""
        task = task_of(self.run.dataset(self.dataset).classes)
        defaults = resolve_learner(Entry(name=name, label=label), task).defaults
        return {
            key: value
            for key, value in recorded.items()
            if key not in defaults or defaults[key] != value
        }

    def _tuned(self, label: str, name: str) -> Params:
        """Return the settings that its searches chose, and note them."""
        tuned = self._usual_choice(label)
        if label in self.run.manifest.methods and has_space(name):
            known = space_defaults(name)  # an earlier release may have had more parameters
            tuned = {key: value for key, value in tuned.items() if key in known}
        record = self.run.dataset(self.dataset)
        if tuned:
            chosen = json.dumps(tuned)
            self.notes.append(f"{label} has the settings that its searches chose: {chosen}.")
        elif record.is_frozen and label in record.provenance.tuned:
            self.notes.append(f"{label} is untuned: a frozen matrix keeps no tuned settings.")
        return tuned

    def _usual_choice(self, label: str) -> Params:
        """Return what most folds chose, and among equals what had the lowest validation cost."""
        if not self.run.manifest.tuned:
            return {}
        path = self.run.directory / "trials.json"
        try:
            chosen = [
                trial
                for trial in json.loads(path.read_bytes())
                if trial["summary:dataset"] == self.dataset
                and trial["summary:method"] == label
                and trial["summary:chosen"]
            ]
            chosen.sort(key=_validation_cost)
        except (OSError, ValueError, LookupError, TypeError):
            raise InputError(f"{path} is damaged. Run the experiment again to mend it.") from None
        settings = [_columns_of(trial, "config:") for trial in chosen]
        return max(settings, key=settings.count, default={})


def _columns_of(trial: dict[str, Any], prefix: str) -> dict[str, Any]:
    """Return one group of a trial's columns, which amltk tells apart by a prefix."""
    return {key.removeprefix(prefix): trial[key] for key in trial if key.startswith(prefix)}


def _validation_cost(trial: dict[str, Any]) -> float:
    """A run has a column for each dataset's metric, of which a trial fills its own."""
    costs = [cost for cost in _columns_of(trial, "metric:").values() if cost is not None]
    return float(costs[0]) if costs else math.inf
