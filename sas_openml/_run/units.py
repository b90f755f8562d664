"""What every unit of work has in common."""

from collections.abc import Iterator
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
