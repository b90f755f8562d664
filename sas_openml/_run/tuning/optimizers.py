"""Random and grid search as amltk Optimizers, and the way to any other."""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
from amltk import PathBucket, Trial
from amltk.optimization import Optimizer
from amltk.pipeline import Searchable
from ConfigSpace import ConfigurationSpace
from ConfigSpace.hyperparameters import IntegerHyperparameter, NumericalHyperparameter

from sas_openml._config.spaces import plain
from sas_openml._config.spec import Spec
from sas_openml._core.seeds import digest
from sas_openml._run.tuning.search import Params, free_parameters

_FINEST_GRID = 100
_NODE = "params"


class Proposals:
    """Iterates over the defaults, and then over an optimizer's configurations up to the budget."""

    def __init__(
        self, optimizer: Any, spec: Spec, budget: int, metric: Any, seed: int, scratch: Path
    ) -> None:
        self._free, self._budget = free_parameters(spec), budget
        self._defaults = plain({name: entry.default_value for name, entry in self._free.items()})
        self._asked: Any = None
        assert spec.space is not None
        space: Any = spec.space()
        options = {"metrics": metric, "bucket": PathBucket(scratch), "seed": seed}
        if issubclass(optimizer, _Listing):
            options |= {"free": self._free, "defaults": self._defaults, "budget": budget}
        elif optimizer.preferred_parser() != "configspace":
            space = Searchable(_for_optuna(self._free), name=_NODE)
        else:
            is_whole = spec.chosen.keys().isdisjoint(space)  # else its conditions may dangle
            space = Searchable(space if is_whole else ConfigurationSpace(self._free), name=_NODE)
        self._optimizer = optimizer.create(space=space, **options)

    def __iter__(self) -> Iterator[Params]:
        yield self._defaults
        for _ in range(self._budget - 1):
            if (asked := self._optimizer.ask()) is None:
                return
            self._asked = asked
            config = {key.removeprefix(f"{_NODE}:"): value for key, value in asked.config.items()}
            yield self._defaults | plain({k: v for k, v in config.items() if k in self._free})

    def tell(self, report: Any) -> None:
        if asked := self._asked:
            asked.profiler.profiles.update(report.profiles)
            is_success = report.status is Trial.Status.SUCCESS
            self._optimizer.tell(asked.success(**report.values) if is_success else asked.fail())


class _Listing(Optimizer[None]):
    """Knows all its configurations at the start. `ask` returns None once they are used up."""

    def __init__(self, configurations: list[Params], metrics: Any, bucket: PathBucket) -> None:
        super().__init__([metrics], bucket)
        self._left = iter(configurations)

    @classmethod
    def create(
        cls, *, space: Any, metrics: Any, bucket: Any = None, seed: Any = None, **known: Any
    ) -> Self:
        free, defaults = known["free"], known["defaults"]
        drawn = cls.draw(space, free, known["budget"], seed)
        whole = [defaults | plain({k: v for k, v in one.items() if k in free}) for one in drawn]
        distinct = {digest(params): params for params in [defaults, *whole]}
        return cls(list(distinct.values())[1:], metrics, bucket)

    @staticmethod
    @abstractmethod
    def draw(space: ConfigurationSpace, free: Params, budget: int, seed: int) -> list[Params]: ...

    def ask(self, n: Any = None) -> Any:
        config = next(self._left, None)
        return config and Trial.create("next", config, metrics=self.metrics, bucket=self.bucket)

    def tell(self, report: Any) -> None:
        """No result changes what is tried next."""


class RandomSearch(_Listing):
    @staticmethod
    def draw(space: ConfigurationSpace, free: Params, budget: int, seed: int) -> list[Params]:
        space.seed(seed)
        return [dict(sample) for sample in space.sample_configuration(4 * budget + 1)]


class GridSearch(_Listing):
    @staticmethod
    def draw(space: ConfigurationSpace, free: Params, budget: int, seed: int) -> list[Params]:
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


def _for_optuna(free: Params) -> Params:
    """amltk's parser for Optuna cannot read ConfigSpace's parameters."""

    def distribution(entry: Any) -> Any:
        if not isinstance(entry, NumericalHyperparameter):
            return _axis(entry, 0)
        from optuna.distributions import FloatDistribution, IntDistribution

        kind: Any = (
            IntDistribution if isinstance(entry, IntegerHyperparameter) else FloatDistribution
        )
        return kind(entry.lower, entry.upper, log=entry.log)

    return {name: distribution(entry) for name, entry in free.items()}
