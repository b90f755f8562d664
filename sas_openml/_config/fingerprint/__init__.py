"""Tell whether the code behind a stored result has changed.

Three kinds of code count, each in its own way: ours by its version and a stated revision
(`revisions`), a library by its version (`libraries`), and a plugin by its source (`plugins`).
"""

import sys
import uuid
from collections.abc import Iterable

from sas_openml._config.fingerprint.libraries import NUMERICAL, library_versions, versions_behind
from sas_openml._config.fingerprint.plugins import file_hash, imported_by, source_file
from sas_openml._config.fingerprint.revisions import REVISIONS
from sas_openml._config.fingerprint.values import value_hash
from sas_openml._core.seeds import digest
from sas_openml._version import __version__

__all__ = [
    "code_fingerprint",
    "code_parts",
    "file_hash",
    "library_versions",
    "users_files",
    "value_hash",
]

_US = "sas_openml"
_HOMES = {"learners": "sas_openml._portfolio", "methods": "sas_openml.selectors"}
_BEHIND_EVERY_BUILT_IN = ("numpy", "pandas", "scipy", "sklearn")
"""A built-in names any other library among its `Spec.modules`."""


def code_fingerprint(*modules: str) -> str:
    """Return one hash of `code_parts`."""
    return digest(code_parts(*modules))


def code_parts(*modules: str) -> dict[str, str]:
    """Return a version or a hash for each library and plugin module that `modules` rest on."""
    parts = {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    kinds: set[str] = set()
    pending = list(modules)
    seen = set()
    while pending:
        module = pending.pop()
        package = _package(module)
        if module in seen or package in sys.stdlib_module_names:
            continue
        seen.add(module)
        if package == _US:
            kinds.update(_revisions_for(module))
            pending += _BEHIND_EVERY_BUILT_IN
        elif versions := versions_behind(package):
            parts |= versions
        elif path := source_file(module):
            parts[module] = file_hash(path)
            imported = list(imported_by(module, path))
            if any(_package(name) == _US for name in imported):  # it may call any built-in
                imported += [_US, *NUMERICAL]
            pending += imported
        elif module == "__main__":  # typed into a notebook: nothing to compare, so never reused
            parts[module] = uuid.uuid4().hex
    if kinds:
        revisions = [f"{kind} {REVISIONS[kind]}" for kind in sorted(kinds)]
        parts[_US] = ", ".join([__version__, *revisions])
    return dict(sorted(parts.items()))


def users_files(modules: Iterable[str]) -> dict[str, str]:
    """Return the hash of each plugin's file among `modules`, to notice an edit during a run."""
    hashes = {}
    for module in modules:
        package = _package(module)
        if package in (_US, "python", "__main__") or versions_behind(package):
            continue
        path = source_file(module)
        if path:
            hashes[str(path)] = file_hash(path)
    return hashes


def _package(module: str) -> str:
    return module.partition(".")[0]


def _revisions_for(module: str) -> list[str]:
    """Return which of `REVISIONS` one of our modules answers to. In doubt, it is all."""
    own = [kind for kind, home in _HOMES.items() if module.startswith(home)]
    return own or list(REVISIONS)
