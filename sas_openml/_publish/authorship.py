"""Say whose code a method is, as its flow must.

All comes from the run's record and nothing from what is installed now, which may be another
version. So each copy of a run folder also gives the same flows.
"""

import re
from dataclasses import dataclass

from sas_openml._core.scores import REFERENCES
from sas_openml._core.seeds import digest
from sas_openml._store.manifest import Manifest, MethodRecord
from sas_openml.selectors._registry import is_built_in

_SOURCE_HASH = re.compile(r"[0-9a-f]{32}")
"""In `Manifest.code`, this tells a module that counts by its source from a library."""


@dataclass(frozen=True)
class Authorship:
    """Where the code behind one method is from."""

    is_ours: bool
    name: str
    """A built-in's name, or else the class with its module as far as the run recorded them."""
    release: str
    """The package and its version, or for a loose file a hash of the source."""
    credit: str
    """The words that follow "The selector" in a description."""
    dependencies: str
    """Its own package and what that requires, and then the run's libraries."""
    sources: dict[str, str]
    """The hash of each of the user's modules, which may change without a new version."""


def authorship_of(manifest: Manifest, label: str) -> Authorship:
    """Return the authorship of one of a run's methods."""
    method = manifest.methods[label]
    sources, libraries = _foreign_code(manifest, label)
    is_ours = _is_ours(method)
    name = method.name if is_ours else _class_path(method)
    plugin = method.plugin

    own: dict[str, str | None] = {}
    required = plugin.requirements if plugin else libraries
    if is_ours:
        release = f"sas-openml=={manifest.versions.get('sas-openml')}"
        credit = f"{name} of sas-openml"
    elif plugin and plugin.package:
        own = {plugin.package: plugin.version}
        release = _pinned(plugin.package, plugin.version)
        credit = f"{name} of the package {plugin.package}, version {plugin.version}"
    elif sources or plugin:
        release = f"source-{digest(sources)[:12]}"
        credit = name
    else:  # one of asf's, or an installed plugin in a folder from before `PluginRecord`
        pins = [_pinned(library, version) for library, version in libraries.items()]
        release = ",".join(pins) or "unrecorded"
        credit = f"{name} of {' and '.join(libraries)}" if libraries else name

    versions = {**own, **required, **manifest.versions}
    dependencies = " ".join(_pinned(library, version) for library, version in versions.items())
    return Authorship(is_ours, name, release, credit, dependencies, sources)


def _is_ours(method: MethodRecord) -> bool:
    """Earlier formats have no `plugin`, so there the name decides."""
    if method.plugin:
        return False
    name = method.name
    return name in REFERENCES or is_built_in(name) or name.startswith("sas_openml.")


def _class_path(method: MethodRecord) -> str:
    plugin = method.plugin
    path = f"{plugin.module}.{plugin.class_name}" if plugin else method.name.replace(":", ".")
    return path.removeprefix("__main__.")


def _foreign_code(manifest: Manifest, label: str) -> tuple[dict[str, str], dict[str, str]]:
    """Return the hashes of the user's modules, and the versions of libraries beyond the run's."""
    sources = {}
    libraries = {}
    for name, state in manifest.code.get(label, {}).items():
        if name == "sas_openml" or name in manifest.versions:
            continue
        if _SOURCE_HASH.fullmatch(state):
            sources[name] = state
        else:
            libraries[name] = state
    return sources, libraries


def _pinned(package: str, version: str | None) -> str:
    return f"{package}=={version}" if version else package
