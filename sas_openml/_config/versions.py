"""The libraries that a run records."""

import platform
from functools import cache
from importlib.metadata import version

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
