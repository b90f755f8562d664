"""Units that fit one method on one scenario and seed."""

import platform
import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from sas_openml._config.spec import Need, Spec
from sas_openml._core.arrays import Floats
from sas_openml._core.kinds import Status
from sas_openml._core.scenario import Rows
from sas_openml._core.splits import Splitter
from sas_openml._run.tuning.search import Params, validation_split
from sas_openml._run.units import Entrant, Terms
from sas_openml._store import Artefact, Store
from sas_openml._store.codecs import unpack_scenario
from sas_openml.selectors._calls import answer, fit_method, inputs_used
from sas_openml.selectors._pricing import CostScale
from sas_openml.selectors._runtimes import censored, is_for_runtimes, learn_schedule


@dataclass(frozen=True)
class MethodUnit:
    variants: tuple[Entrant, ...]
    """Methods that differ only in how they predict, such as SAS at several k."""
    scenario: str
    prices: tuple[float, ...] | None
    seed: int
    terms: Terms
    shuffle_features: bool = False

    @property
    def entrant(self) -> Entrant:
        return self.variants[0]

    def key(self, method: Entrant) -> str:
        # Whether there are prices decides if the scores are kept for a price curve.
        prices = self.prices if Need.PRICES in method.spec.needs else bool(self.prices)
        return method.key(self.terms, self.scenario, self.seed, self.shuffle_features, prices)

    @cached_property
    def results(self) -> dict[str, str]:
        return {self.key(method): method.label for method in self.variants}

    def narrowed(self, keys: set[str]) -> Self:
        return replace(self, variants=tuple(m for m in self.variants if self.key(m) in keys))

    def compute(self, store: Store) -> Iterator[tuple[str, Artefact]]:
        scenario = unpack_scenario(store.get(self.scenario))
        train, test = scenario.train, scenario.test
        if self.shuffle_features:
            train = replace(train, X=np.random.default_rng(self.seed).permutation(train.X))

        start, cutoff = time.perf_counter(), scenario.cutoff
        # Without ASlib's rules, every selector learns from the plain costs and runs no schedule.
        is_racing = train.presolved is not None and is_for_runtimes(
            self._build(self.entrant.spec, {})
        )
        reading = partial(censored, cutoff=cutoff) if is_racing and cutoff else np.asarray
        tuned, trials = self._tune(train, reading)
        method = self._fitted(tuned, replace(train, costs=reading(train.costs)))
        meta: dict[str, Any] = {
            "status": Status.OK,
            "fit_seconds": time.perf_counter() - start,
            "trials": trials,
        }
        meta["used"] = inputs_used(method)
        if Need.TORCH in self.entrant.spec.needs:
            meta["processor"] = processor()

        for variant in self.variants:
            settings = self._build(variant.spec, tuned)
            for name in variant.spec.predict_params:
                setattr(method, name, getattr(settings, name))
            start, cpu = time.perf_counter(), time.process_time()
            arrays = answer(method, test)
            extras: dict[str, Any] = {
                "serve_seconds": time.process_time() - cpu,
                "predict_seconds": time.perf_counter() - start,
            }
            if (scores := arrays.pop("scores", None)) is not None and self.prices:
                arrays["expected"] = CostScale(method, train.X, train.costs)(scores)
            if cutoff and (is_racing if variant.presolve is None else variant.presolve):
                start = time.perf_counter()
                extras["schedule"] = learn_schedule(train, cutoff, self.seed)
                extras["fit_seconds"] = meta["fit_seconds"] + time.perf_counter() - start
            if hasattr(method, "diagnostics"):
                extras["diagnostics"] = method.diagnostics(test.X)
            yield self.key(variant), Artefact(meta | extras, arrays)

    def _build(self, spec: Spec, tuned: Params) -> Any:
        return spec.build(**{"random_state": self.seed} | tuned | spec.chosen)

    def _fitted(self, tuned: Params, rows: Rows) -> Any:
        method = self._build(self.entrant.spec, tuned)
        loss = None if rows.predictions is None else self.terms.loss
        fit_method(method, rows, loss, prices=np.array(self.prices) if self.prices else None)
        return method

    def _tune(
        self, train: Rows, reading: Callable[[Floats], Floats]
    ) -> tuple[Params, list[Params]]:
        if self.entrant.search is None:
            return {}, []
        has_classes = train.target is not None and self.terms.loss.is_for_classes
        strata = np.asarray(train.target, int) if has_classes else None
        splitter = Splitter(len(train.X), train.groups, train.times, strata)
        fitted, held_out = map(train.take, validation_split(splitter, self.seed))
        fitted = replace(fitted, costs=reading(fitted.costs))

        def cost(params: Params) -> float:
            found = answer(self._fitted(params, fitted), held_out)
            if held_out.target is not None and "predictions" in found:
                return float(self.terms.loss.costs(held_out.target, found["predictions"]).mean())
            return float(held_out.costs[np.arange(len(held_out.X)), found["choices"]].mean())

        return self.entrant.search.run(self.entrant.spec, self.seed, cost)


def processor() -> str:
    """Name what decides how a network's sums are rounded."""
    listing = Path("/proc/cpuinfo")
    model = listing.is_file() and re.search(r"model name\s*: (.*)", listing.read_text())
    torch = sys.modules.get("torch")
    kernels = f", {torch.backends.cpu.get_cpu_capability()}" if torch else ""
    return (model[1] if model else platform.machine()) + kernels
