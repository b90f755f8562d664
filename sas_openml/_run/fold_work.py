"""The order of one fold's work: fill its matrix, then judge the methods on it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS
from sas_openml._run.filling.fillers import Filled, Filler
from sas_openml._run.judging.panel import Hearing, Panel, Place
from sas_openml._run.units import Terms, Unit
from sas_openml._store import Store


@dataclass(eq=False)
class FoldWork:
    """Holds store keys and never arrays, so that any number of folds can wait at once."""

    place: Place
    n_train: int
    n_test: int
    filler: Filler
    panel: Panel
    terms: Terms
    store: Store
    filled: Filled = field(default_factory=lambda: Filled({}))
    hearing: Hearing = field(default_factory=Hearing)

    @property
    def titles(self) -> list[str]:
        return [*self.filler.titles, *self.panel.titles]

    def stages(self) -> Iterator[list[Unit]]:
        """Yield lists of units. Each list must be in the store before the next is asked for."""
        yield self.filler.units
        self.filled = self.filler.assemble(self.store)
        if self.filled.scenario:
            self.hearing = self.panel.hearing(self.place, self.filled, self.terms)
            key, refitting = self.filler.refit(self.filled.single_best)
            if key:
                self.hearing.keys[SINGLE_BEST_ALL_ROWS] = [key] * len(self.panel.seeds)
            yield [*self.hearing.units, *refitting]

    def identity(self, seed: int, label: str) -> dict[str, Any]:
        """Return the columns that name a row of the results."""
        names = ("dataset", "repeat", "fold", "seed", "method")
        return dict(zip(names, (*self.place, seed, label), strict=True))

    def describe(self, title: str) -> str:
        dataset, repeat, fold = self.place
        return f"{dataset}{f' repeat {repeat}' if repeat else ''} fold {fold}, {title}"
