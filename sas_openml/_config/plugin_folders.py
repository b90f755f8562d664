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


def folders_in_use(folders: Iterable[Path], settings: Mapping[str, Any]) -> list[Path]:
    """Return those of `folders` that hold a module which an import path in `settings` names."""
    names = set(_PACKAGE.findall(str([settings.get(key) for key in _KEYS_WITH_CODE])))
    names.discard("sas_openml")
    return [
        folder
        for folder in dict.fromkeys(folder.resolve() for folder in folders)
        if any((folder / f"{name}.py").is_file() or (folder / name).is_dir() for name in names)
    ]


@contextmanager
def importing_from(folders: Sequence[Path]) -> Iterator[None]:
    """They come last, so hide no library. Their modules are then forgotten, as they may change."""
    added = [str(folder) for folder in folders if str(folder) not in sys.path]
    known = set(sys.modules)
    sys.path += added
    importlib.invalidate_caches()
    try:
        yield
    finally:
        new = set(sys.modules) - known
        packages = {name for name in new if "." not in name and _folder_of(name) in added}
        for name in new:
            if name.partition(".")[0] in packages:
                del sys.modules[name]
        sys.path[:] = [entry for entry in sys.path if entry not in added]


def _folder_of(module: str) -> str | None:
    spec = getattr(sys.modules[module], "__spec__", None)
    place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    return str(Path(place).parent) if place else None
