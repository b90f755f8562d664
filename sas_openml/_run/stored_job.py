"""A job computes results in a worker, and stores each under a hash of all that determines it."""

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
from sas_openml._engine import is_out_of_gpu_memory, own_card
from sas_openml._run.tuning import Search
from sas_openml._store import Artefact, Store

STANDS_IN = "stands_in"
"""The entry of a result's metadata that says why the CPU computed it in place of a GPU."""
_SLOW_IMPORTS = ("amltk", "asf", "catboost", "lightgbm", "pytabkit", "sklearn", "tabm", "xgboost")


@dataclass(frozen=True)
class RunContext:
    """What holds for all jobs of a dataset."""

    store: Store
    scratch: Store
    """Holds the encoded rows of the folds under way. It is gone when the command ends."""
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
        """A hash of what it is, but for its parameters. One name may stand for many classes."""
        return digest(self.spec.name, self.code, value_hash(self.spec.build))

    @cached_property
    def _settings(self) -> str:
        spec = self.spec
        search = None
        if self.search and spec.space:
            search = (self.search.id, repr(spec.space()))
        return digest(self.identity, spec.defaults, spec.chosen, search, self.presolve)

    def key(self, context: RunContext, *inputs: object) -> str:
        """Return the store key of its result on `inputs`, which name the rows and the seed."""
        depends_on_loss = self.search or Need.LOSS in self.spec.needs
        loss = context.loss_id if depends_on_loss else None
        # Sums round differently on another device, or on another number of threads.
        device = context.device if self.device == "auto" else None
        salt = context.salts.get(self.label)
        return digest(self._settings, loss, (context.threads, device), salt, inputs)


@dataclass(eq=False)
class StoredJob:
    """It holds keys and no arrays. The worker reads and writes the store itself."""

    resolved: ResolvedSpec
    context: RunContext
    results: dict[str, str] = field(init=False)
    """The key of each result that is still to compute, with a title for the log."""

    @property
    def imports(self) -> tuple[str, ...]:
        """The slow modules that the worker loads before any clock starts."""
        spec = self.resolved.spec
        libraries = [name for name in spec.modules if name.partition(".")[0] in _SLOW_IMPORTS]
        if Need.TORCH not in spec.needs:
            return tuple(libraries)
        # torch loads its compiler with the first of its optimisers. Our selectors use none.
        is_our_selector = spec.modules[0].startswith("sas_openml.selectors.")
        compiler = [] if is_our_selector else ["torch._dynamo"]
        return ("torch", *compiler, *libraries)

    def prepare(self) -> None:
        """Store whatever the worker will read and is not there yet. The command does this."""

    def compute(self) -> Iterator[tuple[str, Artefact]]:
        """Yield each result with its key."""
        raise NotImplementedError

    def __call__(self) -> OSError | None:
        """Compute and store the results. A failed write is returned, as it is not the job's fault.

        What a GPU cannot compute, the CPU does. That is not the result which the key names, so it
        is marked as standing in for it, and the next command tries the GPU again.
        """
        asked = self.resolved.device
        if not isinstance(asked, str):
            return self._store({})
        device = self.context.device if asked == "auto" else asked
        if device == "cpu":
            return self._store_on("cpu")

        card = own_card() if device == "cuda" else device
        if card is None and asked == "auto":  # a device that was named and is missing is an error
            return self._stand_in("its worker has no GPU")
        try:
            return self._store_on(card or device)
        except Exception as error:
            if not is_out_of_gpu_memory(error):
                raise
        finally:
            sys.modules["torch"].cuda.empty_cache()  # other workers share the card
        return self._stand_in("the GPU ran out of memory")

    def _stand_in(self, reason: str) -> OSError | None:
        """Compute on the CPU, unless it has stood in for these results before."""
        earlier = [self.context.store.find(key) for key in self.results]
        if all(stored and has_succeeded(stored) for stored in earlier):
            return None
        return self._store_on("cpu", stands_in=reason)

    def _store_on(self, device: str, stands_in: str | None = None) -> OSError | None:
        spec = self.resolved.spec.with_params({"device": device})
        self.resolved = replace(self.resolved, spec=spec)
        where = {"device": device.partition(":")[0]}
        if stands_in:
            where[STANDS_IN] = stands_in
        if device.startswith("cuda") and own_card():
            where["processor"] = sys.modules["torch"].cuda.get_device_name(device)
        return self._store(where)

    def _store(self, more_meta: dict[str, str]) -> OSError | None:
        for key, artefact in self.compute():
            self._check_unedited()
            try:
                self.context.store.put(key, replace(artefact, meta=artefact.meta | more_meta))
            except OSError as error:
                return OSError(error.strerror or str(error))
        return None

    def _check_unedited(self) -> None:
        """The worker read the user's files later than the command, which made the key of them."""
        for name, known_hash in self.resolved.files.items():
            path = Path(name)
            if path.is_file() and file_hash(path) != known_hash:
                raise RuntimeError(f"{path} was edited during the run. Run the command again.")


def has_succeeded(stored: Artefact) -> bool:
    """Say whether an artefact holds a job's result, and not the record of its failure."""
    return bool(stored.meta["status"] == Status.OK)
