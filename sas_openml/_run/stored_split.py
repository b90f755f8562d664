"""A fold of a table as the store holds it, and its rows encoded once for all learners."""

from dataclasses import dataclass

from sas_openml._core.matrix import Fold
from sas_openml._core.seeds import digest
from sas_openml._portfolio.fill import encode_fold
from sas_openml._run.stored_job import RunContext
from sas_openml._store import Artefact
from sas_openml._store.codecs import pack_scenario, unpack_dataset, unpack_scenario, unpack_split


@dataclass(frozen=True)
class StoredSplit:
    """The store keys of a dataset and of one of its splits, with that fold's seed.

    The encoded rows lie in the scratch store only while the fold is under way. After that its
    matrix has the same numbers, and a second copy would double the run folder.
    """

    rows: str
    split: str
    seed: int

    def encoded(self, context: RunContext) -> Fold:
        """Return the fold without algorithms, which is encoded now unless it has been shared."""
        if self._is_shared(context):
            shared = context.scratch.get(self._encoded_key)
            scenario = unpack_scenario(Artefact(shared.meta["scenario"], shared.arrays))
            return Fold(scenario, encode_seconds=shared.meta["encode_seconds"])
        dataset = unpack_dataset(context.store.get(self.rows))
        return encode_fold(dataset, unpack_split(context.store.get(self.split)))

    def share_encoded(self, context: RunContext) -> None:
        """Put the encoded rows where workers can read them, unless they are there."""
        if self._is_shared(context):
            return
        fold = self.encoded(context)
        packed = pack_scenario(fold.scenario)
        meta = {"scenario": packed.meta, "encode_seconds": fold.encode_seconds}
        context.scratch.put(self._encoded_key, Artefact(meta, packed.arrays))

    def discard_encoded(self, context: RunContext) -> None:
        """Free the disk space of the encoded rows."""
        context.scratch.path(self._encoded_key).unlink(missing_ok=True)

    def _is_shared(self, context: RunContext) -> bool:
        return context.scratch.path(self._encoded_key).exists()

    @property
    def _encoded_key(self) -> str:
        return digest(self.rows, self.split)
