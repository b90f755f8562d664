"""Write a file or a folder whole or not at all, and never over a user's own."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sas_openml._core.errors import InputError


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` once the block has succeeded."""
    path = path.resolve()
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    earlier = scratch.with_suffix(".old")
    try:
        scratch.mkdir(parents=True)
        yield scratch
        if path.exists():
            path.rename(earlier)
        scratch.rename(path)
    finally:
        if earlier.exists() and not path.exists():
            earlier.rename(path)
        for left in (scratch, earlier):
            shutil.rmtree(left, ignore_errors=True)


def has_output(folder: Path, kind: str) -> bool:
    return (folder / f".{kind}.sha256").exists()


@contextmanager
def replacing_output(folder: Path, kind: str, ours: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty folder whose files then replace all earlier output of `kind` in `folder`.

    Other files stay, and one that is in the way raises `InputError` before anything changes.
    Earlier output is what a hidden list in `folder` names with its present hash, and `ours`.
    """
    listing = folder / f".{kind}.sha256"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        text = listing.read_text("utf-8", "replace") if has_output(folder, kind) else ""
        lines = {(line[66:], line[:64]) for line in text.splitlines()}
        lines |= {_line(path, folder) for path in ours if path.is_file()}
        with TemporaryDirectory(prefix=f".{kind}-", dir=folder) as temporary:
            yield (scratch := Path(temporary))
            new = dict(_line(path, scratch) for path in scratch.rglob("*") if path.is_file())
            earlier = {name for name, _ in lines if _is_inside(folder, name)}
            _check_ours(folder, {*new, *earlier}, lines, kind)
            _write_lines(listing, lines | new.items())  # so that a killed command can be repeated
            for name in earlier - new.keys():
                (folder / name).unlink(missing_ok=True)
                with suppress(OSError):  # it still holds other files
                    for parent in Path(name).parents[:-1]:
                        (folder / parent).rmdir()
            for name in new:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (scratch / name).replace(folder / name)
            _write_lines(listing, new.items())
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror or error}.") from None


def _line(path: Path, folder: Path) -> tuple[str, str]:
    return path.relative_to(folder).as_posix(), sha256(path)


def _is_inside(folder: Path, name: str) -> bool:
    return folder.resolve() in (folder / name).resolve().parents


def _check_ours(folder: Path, names: set[str], lines: set[tuple[str, str]], kind: str) -> None:
    for path in sorted(folder / name for name in names):
        if path.exists() and not (path.is_file() and _line(path, folder) in lines):
            raise InputError(
                f"{path} would be lost: it is not from an earlier {kind.replace('-', ' ')}, or it "
                "has been changed since. Move it, or write to another folder."
            )


def _write_lines(listing: Path, lines: Iterable[tuple[str, str]]) -> None:
    with replacing(listing) as scratch:
        scratch.write_text("".join(f"{sha}  {name}\n" for name, sha in sorted(lines)), "utf-8")


def cache_root() -> Path:
    return Path(os.environ.get("SAS_OPENML_CACHE") or "~/.cache/sas-openml").expanduser()
