"""Hash what no source file shows: which class a name stands for, and the values that it holds."""

import dis
import hashlib
import uuid
from collections.abc import Iterator
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

import cloudpickle

_BOOKKEEPING = {
    "__dict__",
    "__doc__",
    "__weakref__",
    "__slotnames__",
    "__firstlineno__",
    "_abc_impl",
}
"""What Python adds to a class, and what cannot change a number."""


def value_hash(value: object) -> str:
    """Return a hash of any value that is the same in every process.

    What can be imported counts by its path. What a script or a function made counts by its content,
    with the variables that it reads from around it.
    """
    hashed = hashlib.sha256()
    try:
        _ContentPickler(SimpleNamespace(write=hashed.update)).dump(value)
    except Exception:  # nothing to compare, so never reused
        return uuid.uuid4().hex
    return hashed.hexdigest()[:32]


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
        """Write code that no import path names as the list of its contents."""
        if isinstance(value, CodeType) or _is_unimportable(value):
            return list, (), None, iter(_contents(value))
        return super().reducer_override(value)


def _is_unimportable(value: object) -> bool:
    if not isinstance(value, type | FunctionType):
        return False
    return value.__module__ == "__main__" or "<" in value.__qualname__  # <locals> or <lambda>


def _contents(value: type | FunctionType | CodeType) -> list[Any]:
    if isinstance(value, CodeType):
        # Unlike the raw bytes, an instruction has a constant's value and not its place in a list.
        return [(step.opname, step.argval) for step in dis.get_instructions(value)]
    if isinstance(value, type):
        own = {name: item for name, item in vars(value).items() if name not in _BOOKKEEPING}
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
