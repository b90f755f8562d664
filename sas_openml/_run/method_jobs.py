"""Jobs that fit one method on one fold and seed."""

import platform
import re
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sas_openml._config.spec import Need
from sas_openml._core.kinds import Status
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._run.jobs import ResolvedSpec, StoredJob
from sas_openml._run.tuning import Params, validation_split
from sas_openml._store import Artefact
from sas_openml._store.codecs import unpack_scenario
from sas_openml.selectors._calls import TrainingData, decide, inputs_used, train
from sas_openml.selectors._pricing import CostScale
from sas_openml.selectors._runtimes import data_for, schedule_for


@dataclass(eq=False)
class MethodJob(StoredJob):
    variants: list[ResolvedSpec]
    """Methods that differ only in how they predict, such as SAS at several k, share the fit."""
    scenario: str
    prices: tuple[float, ...] | None
    seed: int
    is_control: bool = False
    has_diagnostics: bool = False

    def __post_init__(self) -> None:
        self.keys = {method.label: self._key(method) for method in self.variants}
        self.results = {key: label for label, key in self.keys.items()}

    def _key(self, method: ResolvedSpec) -> str:
        # Whether there are prices decides if the scores are kept for a price curve.
        prices = self.prices if Need.PRICES in method.spec.needs else bool(self.prices)
        flags = self.is_control, self.has_diagnostics
        return method.key(self.context, self.scenario, self.seed, prices, flags)

    def compute(self) -> Iterator[tuple[str, Artefact]]:
        scenario = unpack_scenario(self.context.store.get(self.scenario))
        prices = np.array(self.prices) if self.prices else None
        data, test = TrainingData.of(scenario.train, self.context.loss, prices), scenario.test
        if self.is_control:
            data = replace(data, X=np.random.default_rng(self.seed).permutation(data.X))

        start = time.perf_counter()
        tuned, trials = self._tune(data, scenario)
        method = self._trained(tuned, data, scenario)
        meta: Params = {"status": Status.OK, "trials": trials, "used": inputs_used(method)}
        meta["uses_features"] = getattr(method, "uses_features", True)
        fit_seconds = time.perf_counter() - start
        if Need.TORCH in self.resolved.spec.needs:
            meta["processor"] = processor()

        for variant in (one for one in self.variants if self.keys[one.label] in self.results):
            settings = self._build(variant, tuned)
            for name in variant.spec.predict_params:
                setattr(method, name, getattr(settings, name))
            start, cpu = time.perf_counter(), time.process_time()
            decision = decide(method, test.X, test.predictions, test.segments)
            own: dict[str, Any] = {
                "serve_seconds": time.process_time() - cpu,
                "predict_seconds": time.perf_counter() - start,
                "fit_seconds": fit_seconds,
            }
            arrays = {name: getattr(decision, name) for name in ("ran", "choices", "predictions")}
            is_pair = test.target is None and test.costs.shape[1] == 2  # for APGR and CPT
            if decision.scores is not None and (self.prices or is_pair):
                arrays["scores"] = CostScale(method, data.X, data.costs)(decision.scores)
            if scenario.cutoff:
                start = time.perf_counter()
                own["schedule"] = schedule_for(method, scenario, variant.presolve, self.seed)
                own["fit_seconds"] += time.perf_counter() - start
            if self.has_diagnostics and hasattr(method, "diagnostics"):
                own["diagnostics"] = method.diagnostics(test.X)
            if self.prices and getattr(method, "curve_budgets", ()) and not self.is_control:
                own["curve"], points = _budget_curve(method, data, test)
                arrays |= points
            known = {name: array for name, array in arrays.items() if array is not None}
            yield self.keys[variant.label], Artefact(meta | own, known)

    def _build(self, method: ResolvedSpec, tuned: Params) -> Any:
        return method.spec.build(**{"random_state": self.seed} | tuned | method.spec.chosen)

    def _trained(self, tuned: Params, data: TrainingData, scenario: Scenario) -> Any:
        method = self._build(self.resolved, tuned)
        train(method, data_for(method, data, scenario))
        return method

    def _tune(self, data: TrainingData, scenario: Scenario) -> tuple[Params, list[Params]]:
        if self.resolved.search is None:
            return {}, []
        fitted, held_out = map(data.take, validation_split(data.splitter, self.seed))

        def cost(params: Params) -> float:
            method = self._trained(params, fitted, scenario)
            found = decide(method, held_out.X, held_out.predictions, held_out.segments)
            if found.predictions is None:
                return float(held_out.costs[found.ran].mean())
            assert data.loss and held_out.target is not None
            return float(data.loss.costs(held_out.target, found.predictions).mean())

        return self.resolved.search.run(self.resolved.spec, self.seed, cost)


def _budget_curve(method: Any, data: TrainingData, test: Rows) -> tuple[Params, dict[str, Any]]:
    """Return how much more time of its own each budget takes, and the decisions in that order."""
    seconds, decisions = {}, []
    for budget in method.curve_budgets:
        if (other := method).budget != budget:
            train(other := replace(method, budget=budget), data)
        decisions.append(decide(other, test.X, test.predictions))
        seconds[str(budget)] = len(test.X) * (other.own_seconds_ - method.own_seconds_)
    names = ("ran", "predictions")
    return seconds, {f"curve_{k}": np.stack([getattr(one, k) for one in decisions]) for k in names}


def processor() -> str:
    """Name what decides how a network's sums are rounded."""
    listing = Path("/proc/cpuinfo")
    model = listing.is_file() and re.search(r"model name\s*: (.*)", listing.read_text())
    torch = sys.modules.get("torch")
    kernels = f", {torch.backends.cpu.get_cpu_capability()}" if torch else ""
    return (model[1] if model else platform.machine()) + kernels
