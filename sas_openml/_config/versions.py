"""The code that a result depends on."""

import hashlib
import platform
import sys
import uuid
from functools import cache
from importlib.metadata import version
from pathlib import Path

from sas_openml._core.seeds import digest

_LIBRARIES = (
    "sas-openml",
    "amltk",
    "catboost",
    "ConfigSpace",
    "lightgbm",
    "numpy",
    "openml",
    "pandas",
    "scikit-learn",
    "scipy",
    "torch",
)


@cache
def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def code_version(cls: type) -> str:
    """Hash the source of a class and its bases, so that an edit never meets a stale result."""
    parts = []
    for owner in cls.__mro__:
        package = owner.__module__.partition(".")[0]
        if package not in ("abc", "builtins", "sklearn", "typing"):
            module = sys.modules[owner.__module__]
            declared = str(getattr(sys.modules.get(package), "__version__", ""))
            file = Path(getattr(module, "__file__", None) or "")
            # A class typed into a notebook has no file to compare, so its results are not reused.
            source = (
                _hash_files(file, bool(module.__package__)) if file.is_file() else uuid.uuid4().hex
            )
            parts.append((declared, source))
    return digest(parts)


def _hash_files(file: Path, with_siblings: bool) -> str:
    files = sorted({file, *file.parent.rglob("*.py")}) if with_siblings else [file]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
