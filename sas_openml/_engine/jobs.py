"""What the engine is given, and what it gives back."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any, Protocol

from sas_openml._core.kinds import Status


class Job(Protocol):
    """Small enough to send to a worker. What it returns is sent back."""

    @property
    def imports(self) -> tuple[str, ...]:
        """Slow modules to load before any clock starts."""

    def __call__(self) -> object: ...


@dataclass(frozen=True)
class Outcome:
    """How a job ended, and what it returned."""

    status: Status
    error: str = ""
    traceback: str = ""
    value: Any = None


class JobQueue(Protocol):
    """Hands out jobs. Finishing one may make others ready."""

    @property
    def has_ready_jobs(self) -> bool: ...

    def take(self) -> Job: ...

    def finish(self, job: Any, outcome: Outcome, /) -> None: ...


@dataclass(frozen=True)
class Resources:
    """Where jobs run, and what each may use."""

    jobs: int | None = None
    threads: int = 1
    timeout: float | None = None
    memory_gb: float | None = None
    scheduler: str = "local"
    slurm: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Backend:
    """Where jobs are sent: threads of this process, or a Dask cluster."""

    executor: Executor
    workers: Callable[[], int]
    """Returns how many jobs can run at once, which on a cluster changes."""
    check: Callable[[], object] = lambda: None
    """Called every second or sooner. It raises if there will never be a worker."""
