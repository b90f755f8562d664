"""The two ways in which a fold gets its matrix: by fitting learners, or ready-made."""

import typing
from dataclasses import dataclass, field, replace
from functools import cached_property

from sas_openml._core.kinds import Status
from sas_openml._core.loss import Loss
from sas_openml._core.matrix import FitRecord, Fold
from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS
from sas_openml._portfolio import Protocol, ProtocolName
from sas_openml._run.filling.data import FoldData, FoldKeys
from sas_openml._run.filling.units import CurveUnit, LearnerUnit
from sas_openml._run.units import Entrant, Terms, Unit
from sas_openml._store import Store
from sas_openml._store.codecs import keep, pack_scenario, unpack_scenario


@dataclass(frozen=True)
class Filled:
    """A fold's matrix under the run's loss. Without a `scenario`, every learner failed."""

    learners: dict[str, FitRecord]
    scenario: str | None = None
    id: str | None = None
    single_best: str = ""
    prices: tuple[float, ...] | None = None
    """Each algorithm's mean on the training rows: in money if that is known, else in seconds."""
    unscorable: tuple[str, ...] = ()
    """The learners that answered, but whose costs are not finite."""

    @classmethod
    def of(cls, given: Fold, loss: Loss, store: Store) -> "Filled":
        fold = given.under(loss)
        scenario = fold.scenario
        lost = tuple(name for name in given.scenario.algorithms if name not in scenario.algorithms)
        if not scenario.algorithms:
            return cls(fold.learners, unscorable=lost)
        prices: typing.Any = [fold.learners[name].row_seconds for name in scenario.algorithms]
        if scenario.train.prices is not None:
            prices = scenario.train.prices.mean(axis=0).tolist()
        key, best = keep(store, pack_scenario(scenario)), scenario.algorithms[scenario.single_best]
        return cls(fold.learners, key, fold.id, best, None if None in prices else (*prices,), lost)


class Filler(typing.Protocol):
    has_predictions: bool

    @property
    def units(self) -> list[Unit]:
        """What must be in the store before `assemble`."""

    @property
    def titles(self) -> list[str]:
        """Those of all the results that it will ask for."""

    def assemble(self, store: Store) -> Filled: ...

    def refit(self, learner: str) -> tuple[str | None, list[Unit]]:
        """Return the key of `learner` fitted on all rows, if there is to be one, and its units."""


@dataclass(frozen=True)
class Filling:
    """How a run fits its learners."""

    learners: tuple[Entrant, ...]
    protocol: Protocol
    clip: bool
    refits: bool
    draws_curves: bool


@dataclass
class Fitted:
    filling: Filling
    keys: FoldKeys
    terms: Terms
    is_first: bool
    has_predictions: bool = True

    @cached_property
    def units(self) -> list[Unit]:
        curves = [
            self._unit(
                f"learning curve of {learner.label}", replace(learner, search=None), CurveUnit
            )
            for learner in self.filling.learners * (self.filling.draws_curves and self.is_first)
        ]
        return [*self._columns.values(), *curves]

    @property
    def titles(self) -> list[str]:
        own = [title for unit in self.units for title in unit.results.values()]
        return own + [SINGLE_BEST_ALL_ROWS] * self.filling.refits

    def assemble(self, store: Store) -> Filled:
        found = {label: store.get(unit.key) for label, unit in self._columns.items()}
        efforts = {label: FitRecord(**column.meta) for label, column in found.items()}
        columns = {label: found[label] for label in found if efforts[label].status is Status.OK}
        if not columns:
            return Filled(efforts)
        scenario = FoldData.load(store, self.keys).scenario(self.filling.protocol, columns)
        return Filled.of(Fold(scenario, efforts), self.terms.loss, store)

    def refit(self, learner: str) -> tuple[str | None, list[Unit]]:
        if not self.filling.refits:
            return None, []
        protocol = Protocol(ProtocolName.ALL_ROWS)
        unit = replace(self._columns[learner], title=SINGLE_BEST_ALL_ROWS, protocol=protocol)
        return unit.key, [unit]

    @cached_property
    def _columns(self) -> dict[str, LearnerUnit]:
        return {each.label: self._unit(each.label, each) for each in self.filling.learners}

    def _unit(
        self, title: str, learner: Entrant, kind: type[LearnerUnit] = LearnerUnit
    ) -> LearnerUnit:
        return kind(title, learner, self.keys, self.filling.protocol, self.filling.clip, self.terms)


@dataclass
class ReadyMade:
    scenario: str
    learners: dict[str, FitRecord]
    """Those to use, which may be fewer than the scenario has."""
    refitted: tuple[str, str] | None
    """A learner that was fitted on all rows, and the key of its predictions."""
    loss: Loss
    has_predictions: bool
    units: list[Unit] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)

    def assemble(self, store: Store) -> Filled:
        scenario = unpack_scenario(store.get(self.scenario)).only(self.learners)
        return Filled.of(Fold(scenario, self.learners), self.loss, store)

    def refit(self, learner: str) -> tuple[str | None, list[Unit]]:
        return self.refitted[1] if self.refitted and self.refitted[0] == learner else None, []
