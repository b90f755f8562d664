"""A job computes results in a worker, and stores each under a hash of all that determines it."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from sas_openml._config.fingerprint import file_hash, value_hash
from sas_openml._config.spec import Need, Spec
from sas_openml._core.kinds import Status
from sas_openml._core.loss import Loss
from sas_openml._core.seeds import digest
from sas_openml._engine import own_card
from sas_openml._run.tuning import Search
from sas_openml._store import Artefact, Store

_SLOW_IMPORTS = ("amltk", "asf", "catboost", "lightgbm", "pytabkit", "sklearn", "tabm", "xgboost")
_NO_MEMORY = re.compile("out of memory|_ALLOC_FAILED")


@dataclass(frozen=True)
class RunContext:
    """What holds for all jobs of a dataset."""

    store: Store
    loss: Loss | None
    loss_id: str | None
    threads: int
    salts: dict[str, str]
    """For each label that `--fresh` has ever named, a word that changes its keys."""
    device: str = "cpu"
    """What "auto" stands for in all jobs, whatever else a worker may have."""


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

    @property
    def device(self) -> Any:
        """Where it asks to be trained, if it is a network that lets a run say."""
        return self.spec.params.get("device") if Need.TORCH in self.spec.needs else None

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
        where = context.threads, context.device if self.device == "auto" else None
        return digest(self._settings, loss, where, context.salts.get(self.label), inputs)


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
        """A failed write is returned: it is the disk's fault and not the job's.

        What a GPU cannot compute, the CPU does. That is not the result which the key names, so it
        is marked as standing in for it, and the next command tries the GPU again.
        """
        if not isinstance(asked := self.resolved.device, str):
            return self._store()
        if (device := self.context.device if asked == "auto" else asked) == "cpu":
            return self._store_on("cpu")
        card, reason = own_card() if device == "cuda" else device, "its worker has no GPU"
        if card or asked != "auto":  # a device that was named and is missing is an error
            try:
                return self._store_on(card or device)
            except Exception as error:
                if not _NO_MEMORY.search(str(error)):
                    raise
                reason = "the GPU ran out of memory"
            finally:
                sys.modules["torch"].cuda.empty_cache()  # other workers share the card
        found = map(self.context.store.find, self.results)
        if all(stored and stored.meta["status"] == Status.OK for stored in found):
            return None
        return self._store_on("cpu", stands_in=reason)

    def _store_on(self, device: str, **notes: str) -> OSError | None:
        spec = self.resolved.spec.with_params({"device": device})
        self.resolved = replace(self.resolved, spec=spec)
        if device.startswith("cuda") and own_card():
            notes["processor"] = sys.modules["torch"].cuda.get_device_name(device)
        return self._store(device=device.partition(":")[0], **notes)

    def _store(self, **notes: str) -> OSError | None:
        for key, artefact in self.compute():
            trials = str(artefact.meta.get("trials"))
            if notes.get("device", "cpu") != "cpu" and _NO_MEMORY.search(trials):
                raise MemoryError("a trial ran out of memory")  # which a search takes as a bad one
            for path, known in self.resolved.files.items():  # read later than the key was made
                if Path(path).is_file() and file_hash(Path(path)) != known:
                    raise RuntimeError(f"{path} was edited during the run. Run the command again.")
            try:
                self.context.store.put(key, replace(artefact, meta=artefact.meta | notes))
            except OSError as error:
                return OSError(error.strerror or str(error))
        return None
