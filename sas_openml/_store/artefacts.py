"""Results of units of work, each in one file named by a hash of all that determines it."""

import json
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sas_openml._core.files import replacing

_META = "meta.json"


class DamagedArtefact(Exception):
    """An artefact is missing, or is not as it was written."""


@dataclass(frozen=True)
class Artefact:
    """Plain values that JSON can hold, and named arrays. It holds no code and no pickle."""

    meta: dict[str, Any]
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Store:
    """An artefact is a zip of `meta.json` and NumPy arrays. Zip's checksums reveal damage."""

    directory: Path

    def path(self, key: str) -> Path:
        """Return an artefact's file. Subfolders keep any one folder from growing large."""
        return self.directory / key[:2] / f"{key}.npz"

    def put(self, key: str, artefact: Artefact) -> None:
        """Write an artefact, whole or not at all."""
        with replacing(self.path(key)) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            # The list of names is checksummed here, which the zip's own directory is not.
            header = {"key": key, "arrays": list(artefact.arrays), "meta": artefact.meta}
            archive.writestr(_META, json.dumps(header))
            for name, array in artefact.arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)

    def get(self, key: str, only: Collection[str] | None = None) -> Artefact:
        """Read all of an artefact's arrays, or `only` those named."""
        try:
            with zipfile.ZipFile(self.path(key)) as archive:
                header = json.loads(archive.read(_META))
                if header["key"] != key:
                    raise ValueError("it holds another unit's result")
                names = header["arrays"] if only is None else only
                arrays = {name: _read_array(archive, name) for name in names}
        except MemoryError:
            raise
        except Exception as error:  # a flipped byte can surface as almost any exception
            raise DamagedArtefact(f"{self.path(key)} is missing or damaged ({error})") from error
        return Artefact(header["meta"], arrays)

    def find(self, key: str) -> Artefact | None:
        """Return the artefact, or None if it has to be computed (again)."""
        try:
            return self.get(key)
        except DamagedArtefact:
            return None


def _read_array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(f"{name}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read():  # the checksum is verified on reaching the end
            raise ValueError(f"{name} is longer than its header says")
        return array
