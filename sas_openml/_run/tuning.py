"""Try configurations on held-out training rows, and keep the best.

Trials are recorded as amltk's, so that its `History` reads them and its optimizers can search.
amltk and scikit-learn are imported late, since most runs tune nothing.
"""

import json
import math
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sas_openml._config.spaces import plain
from sas_openml._config.spec import Need, Spec
from sas_openml._core.arrays import Ints
from sas_openml._core.seeds import digest
from sas_openml._core.splits import Splitter
from sas_openml._engine import is_out_of_gpu_memory

Params = dict[str, Any]
VALIDATION_SHARE = 0.25
"""A search scores each configuration on this share of the training rows, and fits on the rest."""
_METRIC = "validation_cost"
_FINEST_GRID = 100  # values on an axis; a small space may never use up the budget
_DRAWS_PER_TRIAL = 4  # a small space gives duplicates, which are left out


@dataclass(frozen=True)
class Tuned:
    """What a search found. Without a search, both are empty."""

    params: Params = field(default_factory=dict)
    trials: list[dict[str, Any]] = field(default_factory=list)
    """One record for each configuration that was tried."""


@dataclass(frozen=True)
class Search:
    """A way to pick configurations, and how many it may try."""

    optimizer: Any
    """A subclass of amltk's `Optimizer`, or else "random" or "grid"."""
    budget: int
    id: str
    """Changes with the optimizer, its code and the budget."""

    def run(self, spec: Spec, seed: int, cost: Callable[[Params], float]) -> Tuned:
        """Return the parameters with the lowest cost. The defaults are always tried first."""
        trials = _Trials(spec, seed, cost)
        if isinstance(self.optimizer, str):
            self._try_listed(trials, spec, seed)
        else:
            self._ask_and_tell(trials, spec)
        return trials.result()

    def _try_listed(self, trials: "_Trials", spec: Spec, seed: int) -> None:
        listed = self._random(spec, seed) if self.optimizer == "random" else self._grid(spec, seed)
        candidates = [trials.defaults, *map(trials.completed, listed)]
        distinct = {digest(params): params for params in candidates}
        for params in list(distinct.values())[: self.budget]:
            trials.attempt(params)

    def _ask_and_tell(self, trials: "_Trials", spec: Spec) -> None:
        from amltk import PathBucket

        trials.attempt(trials.defaults)
        with tempfile.TemporaryDirectory() as scratch:
            options = trials.options | {"bucket": PathBucket(scratch)}
            optimizer = self.optimizer.create(space=self._searchable(spec), **options)
            while len(trials.reports) < self.budget:
                asked = optimizer.ask()
                if not asked:
                    break
                report = trials.attempt(trials.completed(asked.config))
                asked.profiler.profiles.update(report.profiles)
                optimizer.tell(asked.success(**report.values) if report.values else asked.fail())

    def _random(self, spec: Spec, seed: int) -> list[Any]:
        assert spec.space
        space = spec.space()
        space.seed(seed)
        return list(space.sample_configuration(_DRAWS_PER_TRIAL * self.budget + 1))

    def _grid(self, spec: Spec, seed: int) -> list[Any]:
        """Return the coarsest even grid that uses up the budget, thinned at random."""
        from sklearn.model_selection import ParameterGrid, ParameterSampler

        free = free_parameters(spec)
        for steps in range(2, _FINEST_GRID + 1):
            axes = {name: _axis(parameter, steps) for name, parameter in free.items()}
            size = len(ParameterGrid(axes))
            if size >= self.budget - 1:  # the defaults take one trial
                break
        return list(ParameterSampler(axes, min(size, self.budget), random_state=seed))

    def _searchable(self, spec: Spec) -> Any:
        """Return the free parameters in the form that the optimizer reads."""
        from amltk.pipeline import Searchable

        assert spec.space
        space: Any = spec.space()
        free = free_parameters(spec)
        if self.optimizer.preferred_parser() != "configspace":
            space = {name: _for_optuna(parameter) for name, parameter in free.items()}
        elif not spec.chosen.keys().isdisjoint(space):  # its conditions might dangle
            space = type(space)(free)
        return Searchable(space, name="params")


class _Trials:
    """The configurations that one search has tried, as amltk's reports."""

    def __init__(self, spec: Spec, seed: int, cost: Callable[[Params], float]) -> None:
        from amltk import Metric, PathBucket

        self._cost = cost
        self._free = free_parameters(spec)
        device = spec.params.get("device")
        self._is_on_gpu = Need.TORCH in spec.needs and device not in (None, "cpu")
        self.defaults = plain({name: one.default_value for name, one in self._free.items()})
        self.options: dict[str, Any] = {
            "metrics": Metric(_METRIC, minimize=True),
            "seed": seed,
            "bucket": PathBucket(".", create=False),  # amltk demands one, and nothing is written
        }
        self.reports: list[Any] = []

    def completed(self, config: Any) -> Params:
        """Return a configuration's free parameters, with the defaults for those that it lacks."""
        named = {name.removeprefix("params:"): value for name, value in config.items()}
        return self.defaults | plain({name: named[name] for name in named if name in self._free})

    def attempt(self, params: Params) -> Any:
        """Try one configuration, and return its report. One that raises is a failed trial."""
        from amltk import Trial

        trial: Any = Trial.create(str(len(self.reports)), params, **self.options)
        try:
            with trial.profile("trial"):
                cost = self._cost(params)
            if not math.isfinite(cost):
                raise ValueError("the validation cost is not finite")
            report = trial.success(**{_METRIC: cost})
        except Exception as error:
            if self._is_on_gpu and is_out_of_gpu_memory(error):
                raise  # other workers may have filled the card, which is not the trial's fault
            report = trial.fail(error, "NA")
        self.reports.append(report)
        return report

    def result(self) -> Tuned:
        best = min(self.reports, key=lambda report: report.values.get(_METRIC, math.inf))
        records = [_record(report) | {"summary:chosen": report is best} for report in self.reports]
        return Tuned(dict(best.config), records)


def free_parameters(spec: Spec) -> dict[str, Any]:
    """Return what a search may vary: the config space, less what the user has set."""
    if spec.space is None:
        return {}
    return {
        name: parameter
        for name, parameter in spec.space().items()
        if name not in spec.chosen and parameter.size > 1
    }


def chosen_params(trials: list[dict[str, Any]]) -> Params:
    """Return the parameters that a search chose, from the records of its trials, if it has any."""
    chosen = next((trial for trial in trials if trial["summary:chosen"]), {})
    prefix = "config:"
    return {key.removeprefix(prefix): chosen[key] for key in chosen if key.startswith(prefix)}


def validation_split(splitter: Splitter, seed: int) -> tuple[Ints, Ints]:
    """Return the rows on which a search fits, and those on which it scores."""
    return splitter.cut(round(splitter.n_rows * (1 - VALIDATION_SHARE)), seed)


def _record(report: Any) -> dict[str, Any]:
    as_json = report.df().reset_index().to_json(orient="records", date_format="iso")
    record: dict[str, Any] = json.loads(as_json)[0]
    # pandas has rounded the numbers, and `fit` builds a model from these.
    return record | {f"config:{name}": value for name, value in report.config.items()}


def _is_range(parameter: Any) -> bool:
    from ConfigSpace.hyperparameters import NumericalHyperparameter

    return isinstance(parameter, NumericalHyperparameter)


def _choices(parameter: Any) -> list[Any]:
    from ConfigSpace import OrdinalHyperparameter

    is_ordinal = isinstance(parameter, OrdinalHyperparameter)
    return list(parameter.sequence if is_ordinal else parameter.choices)


def _axis(parameter: Any, steps: int) -> list[Any]:
    """Return `steps` evenly spaced values of a range, or all the values of a choice."""
    if not _is_range(parameter):
        return _choices(parameter)
    values = parameter.to_value(np.linspace(0, 1, steps))
    return list(np.unique(values))  # whole numbers may come out twice


def _for_optuna(parameter: Any) -> Any:
    """Translate a parameter of ConfigSpace's, which amltk's parser for Optuna cannot read."""
    from optuna.distributions import FloatDistribution, IntDistribution

    if not _is_range(parameter):
        return _choices(parameter)
    distribution: Any = FloatDistribution if isinstance(parameter.lower, float) else IntDistribution
    return distribution(parameter.lower, parameter.upper, log=parameter.log)
