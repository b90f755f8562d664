"""Try configurations on held-out training rows, and keep the best."""

import json
import math
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sas_openml._config.spaces import plain
from sas_openml._config.spec import Spec
from sas_openml._core.arrays import Ints
from sas_openml._core.seeds import digest
from sas_openml._core.splits import Splitter

Params = dict[str, Any]
_VALIDATION_SHARE = 0.25
_FINEST_GRID = 100


@dataclass(frozen=True)
class Search:
    optimizer: Any
    """A subclass of amltk's `Optimizer`, or else "random" or "grid"."""
    budget: int
    id: str
    """Changes with the optimizer, its code and the budget."""

    def run(
        self, spec: Spec, seed: int, cost: Callable[[Params], float]
    ) -> tuple[Params, list[Params]]:
        """Return the parameters with the lowest cost, and one record for each trial."""
        from amltk import Metric, PathBucket, Trial

        free, reports = free_parameters(spec), list[Any]()
        defaults = plain({name: entry.default_value for name, entry in free.items()})
        metric: Any = Metric("validation_cost", minimize=True)
        options = {"metrics": metric, "seed": seed, "bucket": PathBucket(".", create=False)}

        def whole(config: Any) -> Params:
            named = {key.removeprefix("params:"): value for key, value in config.items()}
            return defaults | plain({key: named[key] for key in named if key in free})

        def attempt(params: Params) -> Any:
            trial: Any = Trial.create(str(len(reports)), params, **options)
            try:
                with trial.profile("trial"):
                    value = cost(params)
                if not math.isfinite(value):
                    raise ValueError("the validation cost is not finite")
                reports.append(trial.success(validation_cost=value))
            except Exception as error:
                reports.append(trial.fail(error, "NA"))
            return reports[-1]

        if isinstance(self.optimizer, str):
            drawn = [defaults, *map(whole, self._listed(spec, seed))]
            for params in list({digest(one): one for one in drawn}.values())[: self.budget]:
                attempt(params)
        else:
            attempt(defaults)
            with tempfile.TemporaryDirectory() as scratch:
                own = options | {"bucket": PathBucket(scratch)}
                optimizer = self.optimizer.create(space=self._searchable(spec), **own)
                while len(reports) < self.budget and (asked := optimizer.ask()):
                    report = attempt(whole(asked.config))
                    asked.profiler.profiles.update(report.profiles)
                    optimizer.tell(
                        asked.success(**report.values) if report.values else asked.fail()
                    )

        best = min(reports, key=lambda report: report.values.get(metric.name, math.inf))
        records = [
            json.loads(report.df().reset_index().to_json(orient="records", date_format="iso"))[0]
            | {f"config:{key}": value for key, value in report.config.items()}  # at full precision
            | {"summary:chosen": report is best}
            for report in reports
        ]
        return dict(best.config), records

    def _listed(self, spec: Any, seed: int) -> list[Any]:
        """A grid is the coarsest even one that uses up the budget, thinned at random."""
        from sklearn.model_selection import ParameterGrid, ParameterSampler

        if self.optimizer == "random":
            (space := spec.space()).seed(seed)
            return list(space.sample_configuration(4 * self.budget + 1))
        for steps in range(2, _FINEST_GRID + 1):
            axes = {name: _axis(entry, steps) for name, entry in free_parameters(spec).items()}
            if (size := len(ParameterGrid(axes))) >= self.budget - 1:
                break
        return list(ParameterSampler(axes, min(size, self.budget), random_state=seed))

    def _searchable(self, spec: Any) -> Any:
        from amltk.pipeline import Searchable

        space, free = spec.space(), free_parameters(spec)
        if self.optimizer.preferred_parser() != "configspace":
            space = {name: _for_optuna(entry) for name, entry in free.items()}
        elif not spec.chosen.keys().isdisjoint(space):  # its conditions might dangle
            space = type(space)(free)
        return Searchable(space, name="params")


def free_parameters(spec: Spec) -> dict[str, Any]:
    """Return what a search may vary: the config space, less what the user has set."""
    space = spec.space().items() if spec.space else ()
    return {name: entry for name, entry in space if name not in spec.chosen and entry.size > 1}


def validation_split(splitter: Splitter, seed: int) -> tuple[Ints, Ints]:
    return splitter.cut(round(splitter.n_rows * (1 - _VALIDATION_SHARE)), seed)


def _axis(entry: Any, steps: int) -> list[Any]:
    if hasattr(entry, "lower"):
        return list(np.unique(entry.to_value(np.linspace(0, 1, steps))))
    return list(getattr(entry, "choices", None) or entry.sequence)


def _for_optuna(entry: Any) -> Any:
    """amltk's parser for Optuna cannot read ConfigSpace's parameters."""
    from optuna.distributions import FloatDistribution, IntDistribution

    if not hasattr(entry, "lower"):
        return _axis(entry, 0)
    kind: Any = FloatDistribution if isinstance(entry.lower, float) else IntDistribution
    return kind(entry.lower, entry.upper, log=entry.log)
