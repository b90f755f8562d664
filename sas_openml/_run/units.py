"""What every unit of work has in common."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol

from sas_openml._config.fingerprint import file_hash
from sas_openml._config.spec import Need, Spec
from sas_openml._config.values import value_hash
from sas_openml._core.loss import Loss
from sas_openml._core.seeds import digest
from sas_openml._run.tuning.search import Search
from sas_openml._store import Artefact, Store


@dataclass(frozen=True)
class Terms:
    """What holds for all units of a run."""

    loss: Loss
    loss_id: str
    threads: int
    salts: dict[str, str] = field(default_factory=dict)
    """For each label that `--fresh` has ever named, a word that changes its keys."""


@dataclass(frozen=True)
class Entrant:
    """A learner or a method, as this run fits it."""

    spec: Spec
    search: Search | None
    code: dict[str, str]
    """A hash or a version of each module and library behind it."""
    files: dict[str, str]
    """The hash of each of the user's files among those."""
    presolve: bool | None = None

    @property
    def label(self) -> str:
        return self.spec.label

    def key(self, terms: Terms, *circumstances: object) -> str:
        """Hash all that determines its result, given the unit's `circumstances`."""
        loss = terms.loss_id if self.search or Need.LOSS in self.spec.needs else None
        return digest(self._own, loss, terms.threads, terms.salts.get(self.label), circumstances)

    def check_unchanged(self) -> None:
        """A worker reads the user's files later than the keys were made from them."""
        for path, known in self.files.items():
            if Path(path).is_file() and file_hash(Path(path)) != known:
                raise RuntimeError(f"{path} was edited during the run. Run the command again.")

    @cached_property
    def identity(self) -> str:
        """Hash what it is, but for its parameters. A name and a file may stand for many classes."""
        return digest(self.spec.name, self.code, value_hash(self.spec.build))

    @cached_property
    def _own(self) -> str:
        spec = self.spec
        search = self.search and spec.space and (self.search.id, repr(spec.space()))
        return digest(self.identity, spec.defaults, spec.chosen, search, self.presolve)


class Unit(Protocol):
    """Small enough to send to a worker, which reads the data from the store."""

    @property
    def entrant(self) -> Entrant: ...

    @property
    def results(self) -> dict[str, str]:
        """The store key of each result that it computes, with a title for the log."""

    def narrowed(self, keys: set[str]) -> "Unit":
        """Return the part of it that computes these results."""

    def compute(self, store: Store) -> Iterator[tuple[str, Artefact]]: ...


@dataclass(frozen=True, eq=False)
class StoredUnit:
    """A unit as the engine runs it: the worker itself writes the results to the store."""

    unit: Unit
    store: Store

    @property
    def imports(self) -> tuple[str, ...]:
        spec = self.unit.entrant.spec
        # torch loads its compiler with the first optimiser, which takes seconds.
        torch = ("torch", "torch._dynamo") if Need.TORCH in spec.needs else ()
        return (*torch, *(module for module in spec.modules if _is_slow(module)))

    def __call__(self) -> OSError | None:
        """A failed write is returned: it is the disk's fault and not the unit's."""
        for key, artefact in self.unit.compute(self.store):
            self.unit.entrant.check_unchanged()
            try:
                self.store.put(key, artefact)
            except OSError as error:
                return OSError(error.strerror or str(error))
        return None


def _is_slow(module: str) -> bool:
    """Whether it is a library. Ours and the user's are loaded as the unit is unpickled."""
    return module.partition(".")[0] in ("amltk", "asf", "catboost", "lightgbm", "sklearn")
