"""Count a run's units: for the display, the log and `sas-openml status`.

A unit is one result of a job: a learner on a fold, or a method on a fold under one seed. Its title
is that learner's or method's label.
"""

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
    """How many units are in each state."""

    done: int = 0
    failed: int = 0
    left: int = 0


class Progress(BaseModel):
    """The contents of `progress.json`."""

    datasets: dict[str, Counts] = {}
    failures: list[str] = []
    seconds_left: float | None = None

    @property
    def total(self) -> Counts:
        datasets = self.datasets.values()
        return Counts(
            done=sum(counts.done for counts in datasets),
            failed=sum(counts.failed for counts in datasets),
            left=sum(counts.left for counts in datasets),
        )

    @classmethod
    def read(cls, directory: Path) -> "Progress":
        """Return what the run in `directory` last published."""
        try:
            return cls.model_validate_json((directory / _FILE).read_bytes())
        except (OSError, ValidationError):
            raise InputError(
                f"{directory} has no readable {_FILE}: it is not a run folder, or its run has "
                "not finished loading the data."
            ) from None


Watcher = Callable[[Progress], None]


class Tracker:
    """Keeps the counts, and estimates the time that is left from each title's time for a row."""

    def __init__(self, directory: Path, watcher: Watcher | None) -> None:
        self.progress = Progress()
        self._directory = directory
        self._watcher = watcher
        self._sizes: dict[str, int] = {}  # by dataset: the size of one unit, in rows
        # By title: the rows still to fit, those fitted by this command, and the time they took.
        self._size_left: Counter[str] = Counter()
        self._size_done: Counter[str] = Counter()
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._start = time.monotonic()

    def expect(self, dataset: str, titles: list[str], rows: int) -> None:
        """Add the units of a fold that has so many training rows."""
        self._counts(dataset).left += len(titles)
        size = self._sizes.setdefault(dataset, rows + _FIXED_ROWS)
        for title in titles:
            self._size_left[title] += size

    def cancel(self, dataset: str, titles: list[str]) -> None:
        """Take units off those that are left."""
        self._counts(dataset).left -= len(titles)
        for title in titles:
            self._size_left[title] -= self._sizes[dataset]

    def count(self, dataset: str, title: str, failure: str | None, seconds: float | None) -> None:
        """Count a unit that has ended. `seconds` is None for one that the store already had."""
        self.cancel(dataset, [title])
        if failure:
            self.fail(dataset, failure)
        else:
            self._counts(dataset).done += 1
        if seconds is not None:
            self._size_done[title] += self._sizes[dataset]
            self._seconds[title] += seconds

    def fail(self, dataset: str, failure: str) -> None:
        """Count a failure, whether or not it is that of an expected unit."""
        self._counts(dataset).failed += 1
        self.progress.failures.append(failure)

    def publish(self) -> None:
        """Write `progress.json`, and tell the watcher."""
        self.progress.seconds_left = self._seconds_left()
        with replacing(self._directory / _FILE) as path:
            path.write_text(self.progress.model_dump_json(indent=1), encoding="utf-8")
        if self._watcher:
            self._watcher(self.progress)

    def _counts(self, dataset: str) -> Counts:
        return self.progress.datasets.setdefault(dataset, Counts())

    def _seconds_left(self) -> float | None:
        """Each learner and method has its own pace, so all must have been timed."""
        left = {title: size for title, size in self._size_left.items() if size > 0}
        work_done = sum(self._seconds.values())
        if not work_done or left.keys() - self._size_done.keys():
            return None
        work_left = sum(
            size * self._seconds[title] / self._size_done[title] for title, size in left.items()
        )
        elapsed = time.monotonic() - self._start
        if elapsed < _SETTLED_SECONDS and work_done < work_left:
            return None
        return elapsed * work_left / work_done
