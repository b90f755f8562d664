"""Find the package that a plugin came from, while the code that runs is still at hand.

By the time of an upload it may have another version, or be gone.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sas_openml._config.fingerprint.libraries import versions_behind
from sas_openml._config.fingerprint.plugins import imported_by, source_file
from sas_openml._config.spec import Spec
from sas_openml._core.kinds import Kind
from sas_openml._store.manifest import PluginRecord

_US = "sas_openml"


def plugin_record(spec: Spec) -> PluginRecord | None:
    """Return where a method's class is from, or None for one of ours and for a learner."""
    if spec.kind is Kind.LEARNER:
        return None
    module = spec.modules[0]  # that of the class itself, before those of its bases
    if module.partition(".")[0] == _US:
        return None
    record = PluginRecord(module=module, class_name=spec.seed_name)
    distribution = _distribution_of(module)
    if distribution:
        record.package = distribution.name
        record.version = distribution.version
        record.requirements.update(_requirements(distribution))
    record.requirements.update(_imported_libraries(spec.modules))
    return record


def _imported_libraries(modules: Iterable[str]) -> dict[str, str]:
    """Return the version of each library that these modules are of, or lead to by their imports.

    A job's key takes in every library that a built-in may call, which is too many to publish.
    """
    versions: dict[str, str] = {}
    pending = list(modules)
    seen = set()
    while pending:
        module = pending.pop()
        package = module.partition(".")[0]
        if module in seen or package == _US or package in sys.stdlib_module_names:
            continue
        seen.add(module)
        if of_library := versions_behind(package):
            versions |= of_library
        elif file := source_file(module):
            pending += imported_by(module, file)
    return dict(sorted(versions.items()))


def _distribution_of(module: str) -> metadata.Distribution | None:
    """Go by the module's file, since a loose file may have the name of an installed one."""
    file = source_file(module)
    if file is None:
        return None
    package = module.partition(".")[0]
    for distribution in metadata.distributions():
        if _provides(distribution, package, file.resolve()):
            return distribution
    return None


def _provides(distribution: metadata.Distribution, package: str, file: Path) -> bool:
    project = _editable_project(distribution)
    home = project or Path(str(distribution.locate_file("")))
    home = home.resolve()
    if not file.is_relative_to(home):
        return False
    installed_files = distribution.read_text("RECORD")
    if installed_files and not project:
        return f"\n{file.relative_to(home).as_posix()}," in f"\n{installed_files}"
    return package in _declared_packages(distribution)


def _editable_project(distribution: metadata.Distribution) -> Path | None:
    """Return the folder that `pip install -e` was given, if it was installed so."""
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    if not origin.get("dir_info", {}).get("editable"):
        return None
    return Path(url2pathname(urlsplit(origin["url"]).path))


def _declared_packages(distribution: metadata.Distribution) -> set[str]:
    """Return the top-level names of a distribution that does not list its files."""
    packages = {entry.module.partition(".")[0] for entry in distribution.entry_points}
    packages.update((distribution.read_text("top_level.txt") or "").split())
    packages.add(re.sub(r"[-.]", "_", distribution.name or "").lower())
    return packages


def _requirements(distribution: metadata.Distribution) -> Iterator[tuple[str, str | None]]:
    """Yield each requirement's name, with its version if it is installed."""
    for line in distribution.requires or ():
        requirement, _, condition = line.partition(";")
        if "extra" in condition:
            continue
        name = re.findall(r"[\w.-]+", requirement)[0]
        try:
            yield name, metadata.version(name)
        except metadata.PackageNotFoundError:
            if not condition:  # or else it is one for another platform
                yield name, None
