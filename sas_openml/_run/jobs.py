"""A job computes results in a worker, and stores each under a hash of all that determines it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sas_openml._config.fingerprint import file_hash, value_hash
from sas_openml._config.spec import Need, Spec
from sas_openml._core.loss import Loss
from sas_openml._core.seeds import digest
from sas_openml._run.tuning import Search
from sas_openml._store import Artefact, Store

_SLOW_IMPORTS = ("amltk", "asf", "catboost", "lightgbm", "sklearn")


@dataclass(frozen=True)
class RunContext:
    """What holds for all jobs of a dataset."""

    store: Store
    loss: Loss | None
    loss_id: str | None
    threads: int
    salts: dict[str, str]
    """For each label that `--fresh` has ever named, a word that changes its keys."""


@dataclass(frozen=True)
class ResolvedSpec:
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

    @cached_property
    def identity(self) -> str:
        """Hash what it is, but for its parameters. A name and a file may stand for many classes."""
        return digest(self.spec.name, self.code, value_hash(self.spec.build))

    @cached_property
    def _settings(self) -> str:
        spec = self.spec
        search = self.search and spec.space and (self.search.id, repr(spec.space()))
        return digest(self.identity, spec.defaults, spec.chosen, search, self.presolve)

    def key(self, context: RunContext, *inputs: object) -> str:
        loss = context.loss_id if self.search or Need.LOSS in self.spec.needs else None
        return digest(self._settings, loss, context.threads, context.salts.get(self.label), inputs)


@dataclass(eq=False)
class StoredJob:
    """It holds keys and no arrays. The worker reads and writes the store itself."""

    resolved: ResolvedSpec
    context: RunContext
    results: dict[str, str] = field(init=False)
    """The key of each result that is still to compute, with a title for the log."""

    @property
    def imports(self) -> tuple[str, ...]:
        spec = self.resolved.spec
        # torch loads its compiler with the first optimiser, which takes seconds.
        torch = ("torch", "torch._dynamo") if Need.TORCH in spec.needs else ()
        return (*torch, *(name for name in spec.modules if name.split(".")[0] in _SLOW_IMPORTS))

    def compute(self) -> Iterator[tuple[str, Artefact]]:
        raise NotImplementedError

    def __call__(self) -> OSError | None:
        """A failed write is returned: it is the disk's fault and not the job's."""
        for key, artefact in self.compute():
            for path, known in self.resolved.files.items():  # read later than the key was made
                if Path(path).is_file() and file_hash(Path(path)) != known:
                    raise RuntimeError(f"{path} was edited during the run. Run the command again.")
            try:
                self.context.store.put(key, artefact)
            except OSError as error:
                return OSError(error.strerror or str(error))
        return None
