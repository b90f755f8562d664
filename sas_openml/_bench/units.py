"""What every unit of work has in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from sas_openml._store import Artefact, Store


class Unit(Protocol):
    """Small enough to send to a worker, which reads the data from the store."""

    @property
    def results(self) -> dict[str, str]:
        """The store key of each result that it computes, with a label for the log."""

    @property
    def imports(self) -> tuple[str, ...]:
        """Slow modules to load before any clock starts."""

    def compute(self, store: Store) -> Iterator[tuple[str, Artefact]]: ...


@dataclass(frozen=True, eq=False)
class StoredUnit:
    """A unit as the engine runs it: the worker itself writes the results to the store."""

    unit: Unit
    store: Store

    @property
    def imports(self) -> tuple[str, ...]:
        return self.unit.imports

    def __call__(self) -> OSError | None:
        """A failed write is returned: it is the disk's fault and not the unit's."""
        for key, artefact in self.unit.compute(self.store):
            try:
                self.store.put(key, artefact)
            except OSError as error:
                return OSError(error.strerror or str(error))
        return None
