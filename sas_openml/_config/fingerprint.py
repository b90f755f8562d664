"""Hash the code behind a result: source files for us and for users, versions for libraries.

Imports are read from the source, so one inside a function counts although it has not run yet.
"""

import ast
import json
import sys
import uuid
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from sas_openml._core.seeds import digest

_US = "sas_openml"
# Of all that our modules and other libraries import, only these bear on a number.
_NUMERICAL = {
    "asf": "asf",
    "catboost": "catboost",
    "lightgbm": "lightgbm",
    "numpy": "numpy",
    "pandas": "pandas",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "torch": "torch",
}
Import = tuple[str, str | None]


def code_fingerprint(*modules: str) -> str:
    return digest(code_parts(*modules))


def code_parts(*modules: str) -> dict[str, str]:
    """Return the hash of each source module that `modules` reach, and each library's version."""
    parts = {"python": "{}.{}".format(*sys.version_info)}
    pending, seen = list(modules), set()
    while pending:
        if (module := pending.pop()) in seen:
            continue
        seen.add(module)
        package = module.partition(".")[0]
        if package in sys.stdlib_module_names:
            continue
        if libraries := _libraries(package):
            parts |= libraries
        elif path := _source_file(module):
            parts[module], imports = _read(module, path)
            pending += _reached(module, imports)
        elif module == "__main__":  # typed into a notebook: nothing to compare, so never reused
            parts[module] = uuid.uuid4().hex
    return parts


def summarised(parts: dict[str, str]) -> dict[str, str]:
    """Return `parts` with one hash for all our own modules."""
    ours = {name: value for name, value in parts.items() if _is_ours(name)}
    return {_US: digest(ours)} | {name: parts[name] for name in sorted(parts.keys() - ours.keys())}


def users_files(parts: Iterable[str]) -> dict[str, str]:
    """Return the hash of each file behind `parts` that is neither ours nor a library's."""
    modules = (name for name in parts if not (_is_ours(name) or name in ("python", "__main__")))
    paths = (_source_file(name) for name in modules if not _libraries(name.partition(".")[0]))
    return {str(path): file_hash(path) for path in paths if path}


def file_hash(path: Path) -> str:
    return _parse(path.read_bytes(), "")[0]


def _reached(module: str, imports: tuple[Import, ...]) -> Iterator[str]:
    is_ours = _is_ours(module)
    if not is_ours and "." in module:
        yield module.rpartition(".")[0]  # importing it runs its package's __init__
    for target, name in imports:
        if _is_ours(target):
            yield _home(target, name)
        elif not is_ours:
            yield from (target, f"{target}.{name}") if name else (target,)
        elif target.partition(".")[0] in _NUMERICAL:
            yield target


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == _US


def _home(module: str, name: str | None) -> str:
    """Look through our packages' re-exports: who takes `Selector` does not depend on torch."""
    path = _source_file(module)
    if name is None or path is None or path.name != "__init__.py":
        return module
    if _source_file(f"{module}.{name}"):
        return f"{module}.{name}"
    homes = (target for target, found in _read(module, path)[1] if found == name)
    return next((_home(target, name) for target in homes), module)


def _source_file(module: str) -> Path | None:
    if module == "__main__":
        origin = getattr(sys.modules[module], "__file__", None)
    else:
        origin = (spec := _find(module)) and spec.origin
    return Path(origin) if origin and Path(origin).is_file() else None


def _find(module: str) -> ModuleSpec | None:
    """Find a module without importing its package."""
    parent, _, _ = module.rpartition(".")
    if spec := getattr(sys.modules.get(module), "__spec__", None):
        return spec  # type: ignore[no-any-return]
    if not parent:
        return None if module in sys.modules else find_spec(module)
    folders = getattr(_find(parent), "submodule_search_locations", None)
    return PathFinder.find_spec(module.rpartition(".")[2], list(folders)) if folders else None


def _read(module: str, path: Path) -> tuple[str, tuple[Import, ...]]:
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    return _parse(path.read_bytes(), package)


@cache
def _parse(source: bytes, package: str) -> tuple[str, tuple[Import, ...]]:
    """The hash is of the syntax tree, so comments and layout do not count."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # a compiled module, or one that is never really imported
        return digest(source.hex()), ()
    imports: list[Import] = []
    for node in ast.walk(tree):
        match node:
            case ast.Import():
                imports += [(alias.name, None) for alias in node.names]
            case ast.ImportFrom() if node.level <= len(package.split(".")) * bool(package):
                target = resolve_name("." * node.level + (node.module or ""), package)
                imports += [(target, alias.name) for alias in node.names]
            case ast.Call(
                func=ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(str() as target), *_],
            ) if target[:1].isalpha():
                imports.append((target, None))
    return digest(ast.dump(tree)), tuple(imports)


def _libraries(package: str) -> dict[str, str]:
    """Return the versions behind a library, or nothing if it is source to be read."""
    if package in _NUMERICAL or package == "amltk":  # to look a name up takes most of a second
        return _with_requirements(_NUMERICAL.get(package, package))
    path = None if package == _US else _source_file(package)
    if path and not {"site-packages", "dist-packages"} & set(path.parts):
        return {}
    names = [] if package == _US or not _find(package) else _distributions().get(package, [])
    found = [_with_requirements(name) for name in names if not _is_users(name)]
    return {name: version for versions in found for name, version in versions.items()}


def _is_users(distribution: str) -> bool:
    """One installed from a folder or a URL may change without a new version."""
    origin = metadata.distribution(distribution).read_text("direct_url.json")
    return origin is not None and "url" in json.loads(origin)


@cache
def _with_requirements(distribution: str) -> dict[str, str]:
    from packaging.requirements import Requirement

    try:
        found = metadata.distribution(distribution)
    except metadata.PackageNotFoundError:
        return {}
    versions = {distribution: found.version}
    for line in found.requires or ():
        if "extra" not in line and (name := Requirement(line).name) in _NUMERICAL.values():
            versions |= _with_requirements(name)
    return versions


_distributions = cache(metadata.packages_distributions)
