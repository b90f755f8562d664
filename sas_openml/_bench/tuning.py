"""Grid and random search over a config space, recorded as amltk Trials."""

import json
import math
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace
from ConfigSpace.hyperparameters import NumericalHyperparameter

from sas_openml._config.experiment import Tuning
from sas_openml._config.spaces import load_space, plain
from sas_openml._core.seeds import digest

Params = dict[str, Any]
VALIDATION_SHARE = 0.25
_FINEST_GRID = 100


def search(
    name: str, fixed: Collection[str], tuning: Tuning, seed: int, loss: Callable[[Params], float]
) -> tuple[Params, list[Params]]:
    """Return the parameters with the lowest loss, and one record for each trial."""
    from amltk import History, Metric, PathBucket, Trial

    history = History()
    metric: Any = Metric("validation_cost", minimize=True)
    bucket = PathBucket(".", create=False)
    for number, params in enumerate(candidates(load_space(name), fixed, tuning, seed)):
        trial: Any = Trial.create(str(number), params, metrics=metric, seed=seed, bucket=bucket)
        try:
            with trial.profile("trial"):
                cost = loss(params)
            if not math.isfinite(cost):
                raise ValueError("the validation cost is not finite")
            history.add(trial.success(validation_cost=cost))
        except Exception as error:
            history.add(trial.fail(error, "NA"))

    succeeded = [report for report in history if report.status is Trial.Status.SUCCESS]
    best = min(succeeded, key=lambda report: report.values[metric.name], default=history[0])
    records = [
        json.loads(report.df().reset_index().to_json(orient="records", date_format="iso"))[0]
        | {f"config:{key}": value for key, value in report.config.items()}  # at full precision
        | {"summary:chosen": report is best}
        for report in history
    ]
    return dict(best.config), records


def candidates(
    space: ConfigurationSpace, fixed: Collection[str], tuning: Tuning, seed: int
) -> list[Params]:
    """The defaults, then distinct others up to the budget. `fixed` parameters are left out."""
    free = {name: entry for name, entry in space.items() if name not in fixed and entry.size > 1}
    defaults = plain({name: entry.default_value for name, entry in free.items()})
    if not free:
        return [defaults]
    if tuning.search == "grid":
        drawn = _grid(free, tuning.budget, seed)
    else:
        space.seed(seed)
        drawn = [dict(sample) for sample in space.sample_configuration(4 * tuning.budget + 1)]
    completed = [defaults | plain({k: v for k, v in draw.items() if k in free}) for draw in drawn]
    distinct = {digest(params): params for params in [defaults, *completed]}
    return list(distinct.values())[: tuning.budget]


def _grid(free: dict[str, Any], budget: int, seed: int) -> list[Params]:
    """The coarsest even grid that uses up the budget, thinned at random if it exceeds it."""
    from sklearn.model_selection import ParameterGrid, ParameterSampler

    for steps in range(2, _FINEST_GRID + 1):
        axes = {name: _axis(entry, steps) for name, entry in free.items()}
        if (size := len(ParameterGrid(axes))) >= budget - 1:
            break
    return list(ParameterSampler(axes, min(size, budget), random_state=seed))


def _axis(entry: Any, steps: int) -> list[Any]:
    if isinstance(entry, NumericalHyperparameter):
        return list(np.unique(entry.to_value(np.linspace(0, 1, steps))))
    return list(getattr(entry, "choices", None) or entry.sequence)
