"""Hash what no source file shows: which class a name stands for, and the values that it holds."""

import dis
import hashlib
import inspect
import uuid
from collections.abc import Iterator
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

import cloudpickle

_BOOKKEEPING = ("__dict__", "__weakref__", "__slotnames__", "__firstlineno__", "_abc_impl")


def value_hash(value: object) -> str:
    """What can be imported counts by its path, and what a script or a function made by its content.

    That includes the variables that it reads from around it, and not where it stands in its file.
    """
    found = hashlib.sha256()
    try:
        _Describer(SimpleNamespace(write=found.update)).dump(value)
    except Exception:  # nothing to compare, so never reused
        return uuid.uuid4().hex
    return found.hexdigest()[:32]


class _Describer(cloudpickle.Pickler):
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
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, type):
        own = {name: item for name, item in vars(value).items() if name not in _BOOKKEEPING}
        return [value.__qualname__, value.__bases__, own]
    read = {name: value.__globals__.get(name) for name in _global_names(value.__code__)}
    enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, read]


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _global_names(inner)
