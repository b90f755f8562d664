"""Try configurations on held-out training rows, and keep the best."""

import json
import math
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sas_openml._config.spec import Spec
from sas_openml._core.arrays import Ints
from sas_openml._core.splits import Splitter

Params = dict[str, Any]
_VALIDATION_SHARE = 0.25


@dataclass(frozen=True)
class Search:
    optimizer: Any
    """A subclass of amltk's `Optimizer`."""
    budget: int
    id: str
    """Changes with the optimizer, its code and the budget."""

    def run(
        self, spec: Spec, seed: int, cost: Callable[[Params], float]
    ) -> tuple[Params, list[Params]]:
        """Return the parameters with the lowest cost, and one record for each trial."""
        from amltk import Metric, PathBucket, Trial

        from sas_openml._run.tuning.optimizers import Proposals

        metric: Any = Metric("validation_cost", minimize=True)
        here, reports = PathBucket(".", create=False), []
        with tempfile.TemporaryDirectory() as scratch:
            proposals = Proposals(self.optimizer, spec, self.budget, metric, seed, Path(scratch))
            for number, params in enumerate(proposals):
                trial: Any = Trial.create(
                    str(number), params, metrics=metric, seed=seed, bucket=here
                )
                try:
                    with trial.profile("trial"):
                        value = cost(params)
                    if not math.isfinite(value):
                        raise ValueError("the validation cost is not finite")
                    reports.append(trial.success(validation_cost=value))
                except Exception as error:
                    reports.append(trial.fail(error, "NA"))
                proposals.tell(reports[-1])

        succeeded = [report for report in reports if report.status is Trial.Status.SUCCESS]
        best = min(succeeded, key=lambda report: report.values[metric.name], default=reports[0])
        records = [
            json.loads(report.df().reset_index().to_json(orient="records", date_format="iso"))[0]
            | {f"config:{key}": value for key, value in report.config.items()}  # at full precision
            | {"summary:chosen": report is best}
            for report in reports
        ]
        return dict(best.config), records


def free_parameters(spec: Spec) -> dict[str, Any]:
    """Return what a search may vary: the config space, less what the user has set."""
    space = spec.space().items() if spec.space else ()
    return {name: entry for name, entry in space if name not in spec.chosen and entry.size > 1}


def validation_split(splitter: Splitter, seed: int) -> tuple[Ints, Ints]:
    return splitter.cut(round(splitter.n_rows * (1 - _VALIDATION_SHARE)), seed)
