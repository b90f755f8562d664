"""Count a run's units: for the display, the log and `sas-openml status`."""

import time
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from sas_openml._core.errors import InputError
from sas_openml._core.files import replacing

_FILE = "progress.json"


class Counts(BaseModel):
    done: int = 0
    failed: int = 0
    left: int = 0


class Progress(BaseModel):
    datasets: dict[str, Counts] = {}
    failures: list[str] = []
    seconds_left: float | None = None

    @property
    def total(self) -> Counts:
        datasets = self.datasets.values()
        return Counts(
            **{key: sum(getattr(c, key) for c in datasets) for key in Counts.model_fields}
        )

    @classmethod
    def read(cls, directory: Path) -> "Progress":
        try:
            return cls.model_validate_json((directory / _FILE).read_bytes())
        except (OSError, ValidationError):
            raise InputError(
                f"{directory} has no readable {_FILE}: it is not a run folder, or its run has "
                "not finished loading the data."
            ) from None


Watcher = Callable[[Progress], None]


class Tracker:
    def __init__(self, directory: Path, watcher: Watcher | None) -> None:
        self.progress = Progress()
        self._directory, self._watcher = directory, watcher
        self._rows_per_unit: dict[str, int] = {}
        self._rows_computed = 0
        self._start = time.monotonic()

    def expect(self, dataset: str, units: int, rows: int) -> None:
        self.progress.datasets.setdefault(dataset, Counts()).left += units
        self._rows_per_unit[dataset] = rows

    def cancel(self, dataset: str, units: int) -> None:
        self.progress.datasets[dataset].left -= units

    def count(self, dataset: str, failure: str | None, computed: bool) -> None:
        counts = self.progress.datasets[dataset]
        counts.left -= 1
        if failure:
            counts.failed += 1
            self.progress.failures.append(failure)
        else:
            counts.done += 1
        self._rows_computed += computed * self._rows_per_unit[dataset]

    def publish(self) -> None:
        progress = self.progress
        if self._rows_computed:  # a unit's time is taken to grow with its training rows
            rows_left = sum(c.left * self._rows_per_unit[d] for d, c in progress.datasets.items())
            progress.seconds_left = (
                (time.monotonic() - self._start) * rows_left / self._rows_computed
            )
        with replacing(self._directory / _FILE) as path:
            path.write_text(progress.model_dump_json(indent=1), encoding="utf-8")
        if self._watcher:
            self._watcher(progress)
