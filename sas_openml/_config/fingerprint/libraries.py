"""Installed libraries count by their versions, since nobody edits them."""

import platform
import re
from functools import cache
from importlib import metadata
from pathlib import Path

from sas_openml._config.fingerprint.plugins import find_module, source_file
from sas_openml._version import __version__

NUMERICAL = {
    "asf": "asf",
    "catboost": "catboost",
    "lightgbm": "lightgbm",
    "numpy": "numpy",
    "pandas": "pandas",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "torch": "torch",
}
"""Of all that a library requires, only these bear on a number. Each has its distribution's name."""
_RECORDED = (
    *("amltk", "ConfigSpace", "openml"),
    *("catboost", "lightgbm", "numpy", "pandas", "scipy", "scikit-learn", "torch"),
)
_REQUIREMENTS_NAME = re.compile(r"[\w.-]+")
_distributions_by_package = cache(metadata.packages_distributions)


@cache
def library_versions() -> dict[str, str]:
    """Return the versions that a run records."""
    # An editable install's metadata keeps the version that it was installed at, so ours is read
    # from the source.
    ours = {"python": platform.python_version(), "sas-openml": __version__}
    return ours | {name: metadata.version(name) for name in _RECORDED}


def versions_behind(package: str) -> dict[str, str]:
    """Return the versions behind a library, or nothing if it is a plugin, whose source counts."""
    # Looking up a package's distribution takes most of a second, so the usual ones are listed.
    if package in NUMERICAL or package == "amltk":
        return _with_requirements(NUMERICAL.get(package, package))
    if package == "__main__" or not find_module(package):
        return {}
    path = source_file(package)
    if path and not _is_installed(path):
        return {}
    versions: dict[str, str] = {}
    for name in _distributions_by_package().get(package, []):
        # One installed from a folder or a URL may change without a new version.
        if not metadata.distribution(name).read_text("direct_url.json"):
            versions |= _with_requirements(name)
    return versions


def _is_installed(path: Path) -> bool:
    return "site-packages" in path.parts or "dist-packages" in path.parts


@cache
def _with_requirements(distribution: str) -> dict[str, str]:
    try:
        about = metadata.metadata(distribution)
    except metadata.PackageNotFoundError:
        return {}
    versions = {distribution: about["Version"]}
    for requirement in about.get_all("Requires-Dist") or ():
        name = _REQUIREMENTS_NAME.findall(requirement)[0]
        if name in NUMERICAL.values() and "extra" not in requirement:
            versions |= _with_requirements(name)
    return versions
