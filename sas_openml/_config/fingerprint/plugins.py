"""A plugin counts by its source, without the comments, the docstrings and the layout.

Its imports are read from the source too, so one inside a function counts although it has not run.
"""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path


def source_file(module: str) -> Path | None:
    """Return a module's file, if it has one, without importing it."""
    if module == "__main__":
        origin = getattr(sys.modules[module], "__file__", None)
    else:
        spec = find_module(module)
        origin = spec.origin if spec else None
    return Path(origin) if origin and Path(origin).is_file() else None


def find_module(module: str) -> ModuleSpec | None:
    """Find a module. Unlike `find_spec` alone, this does not import its package."""
    if module in sys.modules:
        return getattr(sys.modules[module], "__spec__", None)
    parent, _, name = module.rpartition(".")
    if not parent:
        return find_spec(module)
    package = find_module(parent)
    if package is None or not package.submodule_search_locations:
        return None
    return PathFinder.find_spec(name, list(package.submodule_search_locations))


def file_hash(path: Path) -> str:
    """Return a hash that changes with every edit that could change a number."""
    return _source_hash(path.read_bytes())


def imported_by(module: str, path: Path) -> Iterator[str]:
    """Yield every name that may be a module which this one imports."""
    parent = module.rpartition(".")[0]
    if parent:
        yield parent  # importing a module runs its package's __init__
    package = module if path.stem == "__init__" else parent
    tree = _parsed(path.read_bytes())
    if tree is None:
        return
    for node in ast.walk(tree):
        yield from _named_by(node, package)


@cache
def _parsed(source: bytes) -> ast.Module | None:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):  # a compiled module, or one that is never really imported
        return None


@cache
def _source_hash(source: bytes) -> str:
    tree = _parsed(source)
    content = source if tree is None else ascii(list(_words(tree))).encode()
    return hashlib.sha256(content).hexdigest()[:32]


def _words(tree: ast.AST) -> Iterator[str]:
    """Spell out a syntax tree. `ast.dump` would keep docstrings, and overflow on a long sum."""
    pending: list[object] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            items = [item for item in node if not _is_docstring(item)]
            yield str(len(items))
            pending += items
        elif isinstance(node, ast.AST):
            yield type(node).__name__
            pending += [getattr(node, field, None) for field in node._fields]
        else:
            yield repr(node)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _named_by(node: ast.AST, package: str) -> list[str]:
    """Return what an import statement, or a call of `import_module` with a literal, may import."""
    match node:
        case ast.Import():
            return [alias.name for alias in node.names]
        case ast.ImportFrom():
            try:
                target = resolve_name("." * node.level + (node.module or ""), package)
            except ImportError:  # it reaches above its package, and so can never run
                return []
            return [target, *(f"{target}.{alias.name}" for alias in node.names)]
        case ast.Call(
            func=ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
            args=[ast.Constant(str() as target), *_],
        ) if target[:1].isalpha():
            return [target]
    return []
