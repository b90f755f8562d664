"""Units that fit one method on one scenario and seed."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sas_openml._bench.methods import Method
from sas_openml._bench.tuning import VALIDATION_SHARE, Params, search
from sas_openml._config.experiment import Tuning
from sas_openml._config.spaces import has_space
from sas_openml._core.scenario import Rows
from sas_openml._core.seeds import derive_seed, digest
from sas_openml._core.splits import Splitter
from sas_openml._store import Artefact, Store
from sas_openml._store.codecs import unpack_scenario


@dataclass(frozen=True)
class MethodUnit:
    scenario: str
    variants: tuple[Method, ...]
    """Methods that differ only in how they predict, such as SAS at several k."""
    seed: int
    tuning: Tuning | None
    threads: int
    shuffle_features: bool = False

    def key(self, method: Method) -> str:
        tuning = self.tuning and (self.tuning.search, self.tuning.budget, [*method.entry.params])
        settings = (self.seed, tuning, self.threads, self.shuffle_features)
        return digest(self.scenario, method.record.model_dump(), method.code, settings)

    @cached_property
    def results(self) -> dict[str, str]:
        return {self.key(method): method.entry.label for method in self.variants}

    @property
    def imports(self) -> tuple[str, ...]:
        # torch loads its compiler with the first optimiser, which takes seconds.
        return ("torch", "torch._dynamo") if self.variants[0].cls.uses_torch else ()

    def compute(self, store: Store) -> Iterator[tuple[str, Artefact]]:
        scenario = unpack_scenario(store.get(self.scenario))
        train, test = scenario.train, scenario.test
        if self.shuffle_features:
            train = replace(train, X=np.random.default_rng(self.seed).permutation(train.X))

        start = time.perf_counter()
        tuned, trials = self._tune(train)
        estimator = _fit(self._create(self.variants[0], tuned), train)
        meta = {"status": "ok", "fit_seconds": time.perf_counter() - start, "trials": trials}

        for method in self.variants:
            variant = self._create(method, tuned)
            for name in variant.predict_params:
                setattr(estimator, name, getattr(variant, name))
            start = time.perf_counter()
            arrays = _answer(estimator, test, method.is_combiner)
            extras = {"predict_seconds": time.perf_counter() - start}
            if hasattr(estimator, "diagnostics"):
                extras["diagnostics"] = estimator.diagnostics(test.X)
            yield self.key(method), Artefact(meta | extras, arrays)

    def _create(self, method: Method, tuned: Params) -> Any:
        params = {"random_state": self.seed} | tuned | method.entry.params
        return method.create(params)

    def _tune(self, train: Rows) -> tuple[Params, list[Params]]:
        if self.tuning is None:
            return {}, []
        (method,) = self.variants
        n_rows = len(train.X)
        fitted, held_out = (
            train.take(rows)
            for rows in Splitter(n_rows, train.groups, train.times).cut(
                round(n_rows * (1 - VALIDATION_SHARE)), self.seed
            )
        )

        def loss(params: Params) -> float:
            estimator = _fit(self._create(method, params), fitted)
            answer = _answer(estimator, held_out, method.is_combiner)
            if method.is_combiner:
                return float(np.abs(answer["predictions"] - held_out.target).mean())
            return float(held_out.costs[np.arange(len(held_out.X)), answer["choices"]].mean())

        return search(method.entry.name, method.entry.params, self.tuning, self.seed, loss)


def method_units(
    scenario: str, methods: list[Method], seed: int, tuning: Tuning | None, threads: int
) -> list[MethodUnit]:
    """One unit for each fit that `methods` need."""
    units: dict[str, MethodUnit] = {}
    for method in methods:
        name = method.entry.name
        own_tuning = tuning if tuning and tuning.selectors and has_space(name) else None
        fit = method.entry.label if own_tuning else digest(name, method.fit_params)
        variants = (*units[fit].variants, method) if fit in units else (method,)
        units[fit] = MethodUnit(scenario, variants, derive_seed(seed, name), own_tuning, threads)
    return list(units.values())


def _fit(estimator: Any, rows: Rows) -> Any:
    estimator.fit(rows.X, rows.costs, target=rows.target, predictions=rows.predictions)
    estimator.n_algorithms_ = rows.costs.shape[1]  # lets `predict` check a plugin's scores
    return estimator


def _answer(estimator: Any, rows: Rows, is_combiner: bool) -> dict[str, Any]:
    """Ask a method about `rows`, showing it neither their target nor their costs."""
    n_rows, n_algorithms = rows.costs.shape
    if is_combiner:
        predictions = np.asarray(estimator.combine(rows.X, rows.predictions), dtype=np.float64)
        if predictions.shape != (n_rows,) or not np.isfinite(predictions).all():
            raise ValueError("combine must return one number per row, and no NaN or infinity")
        return {"predictions": predictions}
    choices = np.asarray(estimator.predict(rows.X))
    if choices.shape != (n_rows,) or not np.isin(choices, np.arange(n_algorithms)).all():
        raise ValueError(f"predict must return one index below {n_algorithms} per row, and no NaN")
    return {"choices": choices.astype(np.int32)}
