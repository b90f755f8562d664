"""Keep artefacts, and read run folders."""

from sas_openml._store.artefacts import Artefact, DamagedArtefact, Store
from sas_openml._store.run_folder import RunFolder

__all__ = ["Artefact", "DamagedArtefact", "RunFolder", "Store"]
