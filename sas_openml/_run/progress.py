"""Count a run's units: for the display, the log and `sas-openml status`."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from sas_openml._core.errors import InputError
from sas_openml._core.files import replacing

_FILE = "progress.json"
_FIXED_ROWS = 2000  # what a fit costs whatever its size, as a number of rows
_SETTLED_SECONDS = 45  # until then, the workers' start would count as their pace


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
        self._sizes: dict[str, int] = {}
        self._size_left: Counter[str] = Counter()
        self._size_done: Counter[str] = Counter()
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._start = time.monotonic()

    def expect(self, dataset: str, titles: list[str], rows: int) -> None:
        self._counts(dataset).left += len(titles)
        size = self._sizes.setdefault(dataset, rows + _FIXED_ROWS)
        for title in titles:
            self._size_left[title] += size

    def cancel(self, dataset: str, titles: list[str]) -> None:
        self._counts(dataset).left -= len(titles)
        for title in titles:
            self._size_left[title] -= self._sizes[dataset]

    def count(self, dataset: str, title: str, failure: str | None, seconds: float | None) -> None:
        """`seconds` is None for a result that the store already had."""
        self.cancel(dataset, [title])
        if failure:
            self.fail(dataset, failure)
        else:
            self._counts(dataset).done += 1
        if seconds is not None:
            self._size_done[title] += self._sizes[dataset]
            self._seconds[title] += seconds

    def fail(self, dataset: str, failure: str) -> None:
        self._counts(dataset).failed += 1
        self.progress.failures.append(failure)

    def publish(self) -> None:
        self.progress.seconds_left = self._seconds_left()
        with replacing(self._directory / _FILE) as path:
            path.write_text(self.progress.model_dump_json(indent=1), encoding="utf-8")
        if self._watcher:
            self._watcher(self.progress)

    def _counts(self, dataset: str) -> Counts:
        return self.progress.datasets.setdefault(dataset, Counts())

    def _seconds_left(self) -> float | None:
        """Each learner and method has its own pace, so all must have been timed."""
        left, done = +self._size_left, sum(self._seconds.values())
        if not done or left.keys() - self._size_done.keys():
            return None
        work = sum(size * self._seconds[t] / self._size_done[t] for t, size in left.items())
        elapsed = time.monotonic() - self._start
        if elapsed < _SETTLED_SECONDS and done < work:
            return None
        return elapsed * work / done
