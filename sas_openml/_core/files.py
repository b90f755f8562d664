"""Write a file or a folder whole or not at all, and never over a user's own."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sas_openml._core.errors import InputError

_HASH_LENGTH = 64


def sha256(path: Path) -> str:
    """Return the hash of a file's contents, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_root() -> Path:
    """Return the folder for downloads and embeddings, which all runs share."""
    return Path(os.environ.get("SAS_OPENML_CACHE") or "~/.cache/sas-openml").expanduser()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _scratch_beside(path)
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` once the block has succeeded."""
    path = path.resolve()
    scratch = _scratch_beside(path)
    earlier = scratch.with_suffix(".old")
    try:
        scratch.mkdir(parents=True)
        yield scratch
        if path.exists():  # a rename cannot replace a folder that holds files
            path.rename(earlier)
        scratch.rename(path)
    finally:
        if earlier.exists() and not path.exists():  # it was stopped between the two renames
            earlier.rename(path)
        shutil.rmtree(scratch, ignore_errors=True)
        shutil.rmtree(earlier, ignore_errors=True)


def _scratch_beside(path: Path) -> Path:
    """A rename is atomic only within one file system."""
    return path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")


class _Written(NamedTuple):
    """A file that we wrote, as the hidden list in an output folder names it."""

    name: str
    """Its path within the folder."""
    sha256: str


def has_output(folder: Path, kind: str) -> bool:
    """Say whether `replacing_output` has written output of this kind into `folder`."""
    return _listing(folder, kind).exists()


@contextmanager
def replacing_output(folder: Path, kind: str, ours: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty folder whose files then replace all earlier output of `kind` in `folder`.

    Other files stay, and one that is in the way raises `InputError` before anything changes.
    Earlier output is what a hidden list in `folder` names with its present hash, and `ours`.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = _read_listing(folder, kind)
        earlier |= {_written(path, folder) for path in ours if path.is_file()}
        with TemporaryDirectory(prefix=f".{kind}-", dir=folder) as temporary:
            scratch = Path(temporary)
            yield scratch
            _move_in(scratch, folder, kind, earlier)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror or error}.") from None


def _move_in(scratch: Path, folder: Path, kind: str, earlier: set[_Written]) -> None:
    new = {_written(path, scratch) for path in scratch.rglob("*") if path.is_file()}
    new_names = {file.name for file in new}
    earlier_names = {file.name for file in earlier if _is_inside(folder, file.name)}
    _check_ours(folder, new_names | earlier_names, earlier, kind)
    _write_listing(folder, kind, earlier | new)  # so that a killed command can be repeated
    for name in earlier_names - new_names:
        _remove(folder, name)
    for name in new_names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).replace(folder / name)
    _write_listing(folder, kind, new)


def _remove(folder: Path, name: str) -> None:
    """Remove a file, and the folders within `folder` that this leaves empty."""
    (folder / name).unlink(missing_ok=True)
    with suppress(OSError):  # one still holds other files
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()


def _written(path: Path, folder: Path) -> _Written:
    return _Written(path.relative_to(folder).as_posix(), sha256(path))


def _is_inside(folder: Path, name: str) -> bool:
    """A list that someone has edited must not make us delete a file elsewhere."""
    return folder.resolve() in (folder / name).resolve().parents


def _check_ours(folder: Path, names: set[str], earlier: set[_Written], kind: str) -> None:
    for path in sorted(folder / name for name in names):
        is_ours = path.is_file() and _written(path, folder) in earlier
        if path.exists() and not is_ours:
            raise InputError(
                f"{path} would be lost: it is not from an earlier {kind.replace('-', ' ')}, or it "
                "has been changed since. Move it, or write to another folder."
            )


def _listing(folder: Path, kind: str) -> Path:
    """The list has the form that `sha256sum` prints: a hash, two spaces and a name on each line."""
    return folder / f".{kind}.sha256"


def _read_listing(folder: Path, kind: str) -> set[_Written]:
    if not has_output(folder, kind):
        return set()
    lines = _listing(folder, kind).read_text("utf-8", "replace").splitlines()
    return {_Written(name=line[_HASH_LENGTH + 2 :], sha256=line[:_HASH_LENGTH]) for line in lines}


def _write_listing(folder: Path, kind: str, files: set[_Written]) -> None:
    text = "".join(f"{file.sha256}  {file.name}\n" for file in sorted(files))
    with replacing(_listing(folder, kind)) as scratch:
        scratch.write_text(text, "utf-8")
