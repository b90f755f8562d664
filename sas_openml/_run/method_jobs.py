"""Jobs that fit one method on one fold under one seed, and store its decision on the test rows."""

import platform
import re
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sas_openml._config.spec import Need, Spec
from sas_openml._core.kinds import Status
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._core.seeds import derive_seed
from sas_openml._run.answers import pack_answer
from sas_openml._run.stored_job import ResolvedSpec, StoredJob
from sas_openml._run.tuning import Params, Tuned, validation_split
from sas_openml._store import Artefact
from sas_openml._store.codecs import unpack_scenario
from sas_openml.selectors._base import Method
from sas_openml.selectors._calls import budget_curve, decide, inputs_used, train
from sas_openml.selectors._pricing import CostScale
from sas_openml.selectors._runtimes import rows_for, schedule_for


@dataclass(eq=False)
class MethodJob(StoredJob):
    """Fits one method, and asks it for the answer of each of its variants."""

    variants: list[ResolvedSpec]
    """Methods that differ only in how they predict, such as SAS at several k, share the fit."""
    scenario: str
    """The store key of the fold's scenario."""
    prices: tuple[float, ...] | None
    """Each algorithm's mean price for a row, in money or else in CPU seconds."""
    seed: int
    is_control: bool = False
    """Whether its features are shuffled among the training rows, so that they tell it nothing."""
    has_diagnostics: bool = False
    """Whether to keep what the report draws of its insides."""

    def __post_init__(self) -> None:
        self.keys = {method.label: self._key(method) for method in self.variants}
        self.results = {key: label for label, key in self.keys.items()}

    def compute(self) -> Iterator[tuple[str, Artefact]]:
        scenario = unpack_scenario(self.context.store.get(self.scenario))
        rows = self._training_rows(scenario)

        start = time.perf_counter()
        tuned = self._tune(rows, scenario)
        method = self._trained(tuned.params, rows, scenario)
        of_the_fit = {
            "status": Status.OK,
            "fit_seconds": time.perf_counter() - start,
            "trials": tuned.trials,
            "used": inputs_used(method, rows),
            "uses_features": method.uses_features,
        }
        if Need.TORCH in self.resolved.spec.needs:
            of_the_fit["processor"] = _processor()

        for variant in self.variants:
            key = self.keys[variant.label]
            if key not in self.results:  # the store has it
                continue
            unfitted = _unfitted(variant.spec, self.seed, tuned.params)
            for name in variant.spec.predict_params:
                setattr(method, name, getattr(unfitted, name))
            yield key, self._answer(method, variant, rows, scenario, of_the_fit)

    def _key(self, method: ResolvedSpec) -> str:
        # Even if it ignores prices, having any decides whether its scores are kept for a curve.
        prices = self.prices if Need.PRICES in method.spec.needs else bool(self.prices)
        flags = (self.is_control, self.has_diagnostics)
        return method.key(self.context, self.scenario, self.seed, prices, flags)

    def _training_rows(self, scenario: Scenario) -> Rows:
        prices = np.array(self.prices) if self.prices else None
        rows = scenario.train.for_training(self.context.loss, prices)
        if self.is_control:
            return replace(rows, X=np.random.default_rng(self.seed).permutation(rows.X))
        return rows

    def _trained(self, tuned: Params, rows: Rows, scenario: Scenario) -> Method:
        return trained_method(self.resolved.spec, self.seed, tuned, rows, scenario)

    def _tune(self, rows: Rows, scenario: Scenario) -> Tuned:
        if self.resolved.search is None:
            return Tuned()
        fitted, held_out = map(rows.take, validation_split(rows.splitter, self.seed))

        def cost(params: Params) -> float:
            method = self._trained(params, fitted, scenario)
            decision = decide(method, held_out.X, held_out.predictions, held_out.segments)
            if decision.predictions is None:
                return float(held_out.costs[decision.ran].mean())
            assert rows.loss and held_out.target is not None
            return float(rows.loss.costs(held_out.target, decision.predictions).mean())

        return self.resolved.search.run(self.resolved.spec, self.seed, cost)

    def _answer(
        self,
        method: Any,
        variant: ResolvedSpec,
        rows: Rows,
        scenario: Scenario,
        of_the_fit: dict[str, Any],
    ) -> Artefact:
        """Ask the trained method about the test rows, and time that."""
        test = scenario.test
        meta = dict(of_the_fit)
        start = time.perf_counter()
        cpu_start = time.process_time()
        decision = decide(method, test.X, test.predictions, test.segments)
        meta["serve_seconds"] = time.process_time() - cpu_start
        meta["predict_seconds"] = time.perf_counter() - start

        expected_costs = None
        if decision.scores is not None and self._keeps_scores(test):
            expected_costs = CostScale(method, rows.X, rows.costs)(decision.scores)
        decision = replace(decision, scores=expected_costs)
        if scenario.cutoff:
            start = time.perf_counter()
            schedule = schedule_for(method, scenario, variant.presolve, self.seed)
            meta["fit_seconds"] += time.perf_counter() - start
            decision = replace(decision, schedule=schedule)
        if self.has_diagnostics:
            meta["diagnostics"] = method.diagnostics(test.X)
        budget_points = budget_curve(method, rows, test) if self.prices else []
        return pack_answer(meta, decision, budget_points)

    def _keeps_scores(self, test: Rows) -> bool:
        """Scores make the price curves, and the curves of a router between two algorithms."""
        is_routed_pair = test.target is None and test.costs.shape[1] == 2
        return bool(self.prices) or is_routed_pair


def method_seed(spec: Spec, seed: int, dataset: str, repeat: int, fold: int) -> int:
    """Return a method's own seed on a fold, under one of the run's seeds."""
    fold_seed = derive_seed(seed, dataset, repeat, fold)
    return derive_seed(fold_seed, spec.seed_name)


def trained_method(spec: Spec, seed: int, tuned: Params, rows: Rows, scenario: Scenario) -> Method:
    """Build a method with what a search chose, and train it on some of the scenario's rows."""
    method = _unfitted(spec, seed, tuned)
    train(method, rows_for(method, rows, scenario))
    return method


def _unfitted(spec: Spec, seed: int, tuned: Params) -> Method:
    params = {"random_state": seed} | tuned | spec.chosen
    method: Method = spec.build(**params)
    return method


def _processor() -> str:
    """Name what decides how a network's sums are rounded: the CPU, and torch's kernels for it."""
    listing = Path("/proc/cpuinfo")
    text = listing.read_text() if listing.is_file() else ""
    model = re.search(r"model name\s*: (.*)", text)
    name = model[1] if model else platform.machine()
    torch = sys.modules.get("torch")
    return f"{name}, {torch.backends.cpu.get_cpu_capability()}" if torch else name
