"""The work of one fold: learners first, then the methods on their matrix."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sas_openml._bench.fold_data import FoldData, FoldKeys
from sas_openml._bench.learner_units import CurveUnit, LearnerUnit
from sas_openml._bench.method_units import MethodUnit, method_units
from sas_openml._bench.methods import Lineup, Method
from sas_openml._bench.plan import FoldPlan, protocol_of
from sas_openml._bench.units import Unit
from sas_openml._config.experiment import Experiment
from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS
from sas_openml._core.seeds import derive_seed, digest
from sas_openml._portfolio import Learner, Protocol
from sas_openml._store import Store
from sas_openml._store.codecs import pack_scenario, unpack_scenario


@dataclass
class FoldWork:
    """Holds store keys and never arrays, so that any number of folds can wait at once."""

    plan: FoldPlan
    experiment: Experiment
    lineup: Lineup
    store: Store
    draws_curves: bool
    learners: dict[str, str] = field(default_factory=dict)
    curves: dict[str, str] = field(default_factory=dict)
    scenario: str | None = None
    methods: dict[str, list[str]] = field(default_factory=dict)
    """For each label, its key under each seed."""
    control: str | None = None

    @property
    def applicable_methods(self) -> list[Method]:
        """Combiners need predictions, which an ASlib scenario lacks."""
        return [m for m in self.lineup.methods if self.plan.is_regression or not m.is_combiner]

    @property
    def refits_single_best(self) -> bool:
        return SINGLE_BEST_ALL_ROWS in self.lineup.records and isinstance(
            self.plan.source, FoldKeys
        )

    @property
    def n_results(self) -> int:
        fits_learners = isinstance(self.plan.source, FoldKeys)
        return (
            fits_learners * len(self.lineup.learners) * (1 + self.draws_curves)
            + len(self.applicable_methods) * self.experiment.n_seeds
            + self.refits_single_best
            + (self.lineup.control is not None)
        )

    def stages(self) -> Iterator[list[Unit]]:
        """Yield lists of units. Each list must be in the store before the next is asked for."""
        if isinstance(self.plan.source, FoldKeys):
            yield self._learner_units(self.plan.source)
            self.scenario = self._assemble(self.plan.source)
        else:
            self.scenario = self.plan.source
        if self.scenario:
            yield self._method_units(self.scenario)

    def _learner_unit(self, keys: FoldKeys, learner: Learner, protocol: Protocol) -> LearnerUnit:
        experiment = self.experiment
        tuning = experiment.tuning
        if not (tuning and tuning.learners and learner.is_built_in):
            tuning = None
        code = self.lineup.learner_code[learner.label]
        return LearnerUnit(
            keys, learner, protocol, experiment.clip, tuning, experiment.threads, code
        )

    def _learner_units(self, keys: FoldKeys) -> list[Unit]:
        units: list[Unit] = []
        for learner in self.lineup.learners:
            unit = self._learner_unit(keys, learner, protocol_of(self.experiment))
            self.learners[learner.label] = unit.key
            units.append(unit)
            if self.draws_curves:
                curve = CurveUnit(
                    keys, learner, Protocol("all_rows"), unit.clip, None, unit.threads, unit.code
                )
                self.curves[learner.label] = curve.key
                units.append(curve)
        return units

    def _assemble(self, keys: FoldKeys) -> str | None:
        """Store the matrix of the learners that succeeded, and return its key."""
        found = {label: self.store.get(key) for label, key in self.learners.items()}
        columns = {label: item for label, item in found.items() if item.meta["status"] == "ok"}
        if not columns:
            return None
        key = digest("scenario", [self.learners[label] for label in columns])
        if self.store.find(key) is None:
            data = FoldData.load(self.store, keys)
            self.store.put(key, pack_scenario(data.scenario(protocol_of(self.experiment), columns)))
        return key

    def _method_units(self, scenario: str) -> list[Unit]:
        experiment, record = self.experiment, self.plan.record
        place = (self.plan.dataset, record.repeat, record.fold)
        units: list[Unit] = []
        self.methods = {method.entry.label: [] for method in self.applicable_methods}
        for seed in experiment.seeds:
            for unit in method_units(
                scenario,
                self.applicable_methods,
                derive_seed(seed, *place),
                experiment.tuning,
                experiment.threads,
            ):
                units.append(unit)
                for method in unit.variants:
                    self.methods[method.entry.label].append(unit.key(method))
        if control := self.lineup.control:
            seed = derive_seed(experiment.seed, *place, "control")
            unit = MethodUnit(scenario, (control,), seed, None, experiment.threads, True)
            self.control = unit.key(control)
            units.append(unit)
        if self.refits_single_best:
            units.append(self._refit_unit(scenario))
        return units

    def _refit_unit(self, scenario_key: str) -> LearnerUnit:
        assert isinstance(self.plan.source, FoldKeys)
        scenario = unpack_scenario(self.store.get(scenario_key))
        best = scenario.algorithms[scenario.single_best]
        learner = next(learner for learner in self.lineup.learners if learner.label == best)
        unit = self._learner_unit(self.plan.source, learner, Protocol("all_rows"))
        self.methods[SINGLE_BEST_ALL_ROWS] = [unit.key] * self.experiment.n_seeds
        return unit
