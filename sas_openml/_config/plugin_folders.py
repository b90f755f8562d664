"""Find users' modules beside the experiment file and in the current folder."""

import importlib
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_KEYS_WITH_CODE = ("portfolio", "selectors", "control", "loss", "tuning")
_PACKAGE = re.compile(r"(?<![\w.:])([^\W\d]\w*)[.:][^\W\d]")
"""Finds the first word of an import path, such as "mine" in mine.models:Tree."""


def folders_in_use(folders: Iterable[Path], settings: Mapping[str, Any]) -> list[Path]:
    """Return those of `folders` that hold a module which an import path in `settings` names."""
    # As one text, the settings show an import path however deeply it is nested in parameters.
    text = str([settings.get(key) for key in _KEYS_WITH_CODE])
    packages = set(_PACKAGE.findall(text)) - {"sas_openml"}
    distinct = dict.fromkeys(folder.resolve() for folder in folders)
    return [folder for folder in distinct if any(_holds(folder, name) for name in packages)]


def _holds(folder: Path, package: str) -> bool:
    return (folder / f"{package}.py").is_file() or (folder / package).is_dir()


@contextmanager
def importing_from(folders: Sequence[Path]) -> Iterator[None]:
    """Make the modules in `folders` importable for a while.

    The folders are searched last, so they hide no library. Their modules are forgotten afterwards,
    since the user may edit them before the next call.
    """
    added = [str(folder) for folder in folders if str(folder) not in sys.path]
    imported_before = set(sys.modules)
    sys.path += added
    importlib.invalidate_caches()
    try:
        yield
    finally:
        _forget(set(sys.modules) - imported_before, added)
        sys.path[:] = [entry for entry in sys.path if entry not in added]


def _forget(modules: set[str], folders: list[str]) -> None:
    """Remove those of `modules` from `sys.modules` whose package came from one of `folders`."""
    packages = {name for name in modules if "." not in name and _folder_of(name) in folders}
    for name in modules:
        if name.partition(".")[0] in packages:
            del sys.modules[name]


def _folder_of(package: str) -> str | None:
    """Return the folder in which an imported package or top-level module was found."""
    spec = getattr(sys.modules[package], "__spec__", None)
    if spec is None:
        return None
    own_folders = list(spec.submodule_search_locations or ())
    place = own_folders[0] if own_folders else spec.origin
    return str(Path(place).parent) if place else None
