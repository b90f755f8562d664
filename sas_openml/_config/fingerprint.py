"""Hash the code behind a result: source files for us and for users, versions for libraries.

Imports are read from the source, so one inside a function counts although it has not run yet.
Comments, docstrings and layout do not count.
"""

import ast
import dis
import hashlib
import platform
import sys
import uuid
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

import cloudpickle
from packaging.requirements import Requirement

_US = "sas_openml"
# Of all that our modules and other libraries import, only these bear on a number.
_NUMERICAL = {
    name: "scikit-learn" if name == "sklearn" else name
    for name in ("asf", "catboost", "lightgbm", "numpy", "pandas", "scipy", "sklearn", "torch")
}
_RECORDED = ("sas-openml", "amltk", "ConfigSpace", "openml", *_NUMERICAL.values())
_BOOKKEEPING = "__dict__ __doc__ __weakref__ __slotnames__ __firstlineno__ _abc_impl"
Import = tuple[str, str | None]


@cache
def library_versions() -> dict[str, str]:
    """Return the versions that a run records."""
    versions = {name: metadata.version(name) for name in _RECORDED if name != "asf"}
    return {"python": platform.python_version()} | versions


def code_fingerprint(*modules: str) -> str:
    return _hash(sorted(code_parts(*modules).items()))


def code_parts(*modules: str) -> dict[str, str]:
    """Return the hash of each source module that `modules` reach, and each library's version."""
    parts = {"python": "{}.{}".format(*sys.version_info)}
    pending, seen = list(modules), set()
    while pending:
        module = pending.pop()
        if module in seen or _package(module) in sys.stdlib_module_names:
            continue
        seen.add(module)
        if libraries := _libraries(_package(module)):
            parts |= libraries
        elif path := _source_file(module):
            parts[module], imports = _read(module, path)
            pending += _reached(module, imports)
        elif module == "__main__":  # typed into a notebook: nothing to compare, so never reused
            parts[module] = uuid.uuid4().hex
    return parts


def summarised(parts: dict[str, str]) -> dict[str, str]:
    """Return `parts` with one hash for all our own modules."""
    ours = [part for part in sorted(parts.items()) if _package(part[0]) == _US]
    return {_US: _hash(ours)} | dict(sorted(parts.items() - ours))


def users_files(parts: Iterable[str]) -> dict[str, str]:
    """Return the hash of each file behind `parts` that a user may edit: theirs, and selectors."""
    others = (_US, "python", "__main__")
    modules = (n for n in parts if _package(n) not in others or n.startswith(f"{_US}.selectors."))
    paths = (_source_file(name) for name in modules if not _libraries(_package(name)))
    return {str(path): file_hash(path) for path in paths if path}


def file_hash(path: Path) -> str:
    return _parse(path.read_bytes(), "")[0]


def value_hash(value: object) -> str:
    """Hash what no source file shows: which class a name stands for, and the values it holds.

    What can be imported counts by its path. What a script or a function made counts by its content,
    with the variables that it reads from around it.
    """
    found = hashlib.sha256()
    try:
        _ContentPickler(SimpleNamespace(write=found.update)).dump(value)
    except Exception:  # nothing to compare, so never reused
        return uuid.uuid4().hex
    return found.hexdigest()[:32]


def _hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]


def _package(module: str) -> str:
    return module.partition(".")[0]


def _reached(module: str, imports: list[Import]) -> Iterator[str]:
    is_ours = _package(module) == _US
    if not is_ours and "." in module:
        yield module.rpartition(".")[0]  # importing it runs its package's __init__
    for target, name in imports:
        if _package(target) == _US:
            yield _home(target, name)
        elif not is_ours:
            yield from (target, f"{target}.{name}") if name else (target,)
        elif _package(target) in _NUMERICAL:
            yield _package(target)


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
    return (_our_file if _package(module) == _US else _file)(module)


def _file(module: str) -> Path | None:
    if module == "__main__":
        origin = getattr(sys.modules[module], "__file__", None)
    else:
        origin = (spec := _find(module)) and spec.origin
    return Path(origin) if origin and Path(origin).is_file() else None


_our_file = cache(_file)  # a plugin's name may stand for another file in the next run


def _find(module: str) -> ModuleSpec | None:
    """Find a module without importing its package."""
    parent, _, name = module.rpartition(".")
    if module in sys.modules:
        return getattr(sys.modules[module], "__spec__", None)
    if not parent:
        return find_spec(module)
    folders = getattr(_find(parent), "submodule_search_locations", None)
    return PathFinder.find_spec(name, list(folders)) if folders else None


def _read(module: str, path: Path) -> tuple[str, list[Import]]:
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    return _parse(path.read_bytes(), package)


@cache
def _parse(source: bytes, package: str) -> tuple[str, list[Import]]:
    """Return the hash of a module's syntax tree, and its imports, from one walk."""
    try:
        pending: list[Any] = [ast.parse(source)]
    except (SyntaxError, ValueError):  # a compiled module, or one that is never really imported
        return _hash(source), []
    words, imports = [], []
    while pending:
        if isinstance(node := pending.pop(), list):
            items = [item for item in node if not _is_docstring(item)]
            words.append(str(len(items)))
            pending += items
        elif isinstance(node, ast.AST):
            words.append(type(node).__name__)
            pending += [getattr(node, field, None) for field in node._fields]
            if isinstance(node, (ast.Import, ast.ImportFrom, ast.Call)):
                imports += _imports(node, package)
        else:
            words.append(repr(node))
    return _hash(words), imports


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _imports(node: ast.AST, package: str) -> list[Import]:
    match node:
        case ast.Import():
            return [(alias.name, None) for alias in node.names]
        case ast.ImportFrom() if node.level <= (package.count(".") + 1 if package else 0):
            target = resolve_name("." * node.level + (node.module or ""), package)
            return [(target, alias.name) for alias in node.names]
        case ast.Call(
            func=ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
            args=[ast.Constant(str() as target), *_],
        ) if target[:1].isalpha():
            return [(target, None)]
    return []


def _libraries(package: str) -> dict[str, str]:
    """Return the versions behind a library, or nothing if it is source to be read."""
    if package in _NUMERICAL or package == "amltk":  # to look a name up takes most of a second
        return _with_requirements(_NUMERICAL.get(package, package))
    if package in (_US, "__main__") or not _find(package):
        return {}
    if (path := _file(package)) and not {"site-packages", "dist-packages"} & set(path.parts):
        return {}
    versions: dict[str, str] = {}
    for name in _distributions().get(package, []):
        # One installed from a folder or a URL may change without a new version.
        if not metadata.distribution(name).read_text("direct_url.json"):
            versions |= _with_requirements(name)
    return versions


@cache
def _with_requirements(distribution: str) -> dict[str, str]:
    try:
        found = metadata.metadata(distribution)
    except metadata.PackageNotFoundError:
        return {}
    versions = {distribution: found["Version"]}
    for line in found.get_all("Requires-Dist") or ():
        if "extra" not in line and (name := Requirement(line).name) in _NUMERICAL.values():
            versions |= _with_requirements(name)
    return versions


_distributions = cache(metadata.packages_distributions)


class _ContentPickler(cloudpickle.Pickler):
    """Its output is never loaded. A real pickle holds line numbers, and a random id for a class."""

    def persistent_id(self, value: object) -> object:
        """Whether two equal strings are one object, and a set's order, vary between processes."""
        if type(value) is str:
            return value.encode(errors="surrogatepass")
        if isinstance(value, set | frozenset) and all(type(item) is str for item in value):
            return sorted(value)
        return None

    def reducer_override(self, value: Any) -> Any:
        is_unimportable = isinstance(value, type | FunctionType) and (
            value.__module__ == "__main__" or "<" in value.__qualname__
        )
        if is_unimportable or isinstance(value, CodeType):
            return list, (), None, iter(_contents(value))
        return super().reducer_override(value)


def _contents(value: type | FunctionType | CodeType) -> list[Any]:
    if isinstance(value, CodeType):
        return [(step.opname, step.argval) for step in dis.get_instructions(value)]
    if isinstance(value, type):
        own = {name: item for name, item in vars(value).items() if name not in _BOOKKEEPING.split()}
        return [value.__qualname__, value.__bases__, own]
    read = {name: value.__globals__.get(name) for name in _global_names(value.__code__)}
    enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, read]


def _global_names(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_GLOBAL":
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _global_names(step.argval)
