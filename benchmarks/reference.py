"""Write the keys, the flags and the Python names into docs/reference.md, from the code itself.

    python benchmarks/reference.py

A test fails if the page is out of date.
"""

import argparse
import ast
import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

import sas_openml
from sas_openml import selectors, testing
from sas_openml._analysis import Findings
from sas_openml._analysis.comparison import Comparison
from sas_openml._cli.key_flags import TUNING_KEYS
from sas_openml._cli.parser import build_parser
from sas_openml._config.entry import Entry
from sas_openml._config.experiment import Experiment, Tuning
from sas_openml._config.table_source import TableSource
from sas_openml.selectors._base import Method

PAGE = Path(__file__).parents[1] / "docs/reference.md"
INTERNAL = {(Entry, "missing"), (Entry, "instance")}
# No field, since it is replaced by its entries before they are validated.
SWEEP = "- `sweep`: Parameters with lists of values. Each combination becomes an entry."

FIRST = [
    *("run", "Experiment", "Results", "enter", "Placing", "Matrix", "Loss", "compare"),
    *("SelectorRegressor", "SelectorClassifier", "Router", "get_selector", "Selector", "Combiner"),
]
"""The order in which a reader meets them. Any other public name follows."""
UNEXPORTED = {"Results": Findings, "compare": Comparison, "get_selector": Method}
"""Types that nobody imports, each shown after the public name that leads to it."""
ONLY = {
    Experiment: ["from_yaml"],
    Findings: ["leaderboard", "duels", "ablation", "routing"],
    Method: ["fit", "explain"],
}
"""Classes whose other members are for the package's own use."""
SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
"""A heading in NumPy's style of docstring."""
LISTS = ("Parameters", "Attributes", "Returns", "Raises")


def commands() -> dict[str, argparse.ArgumentParser]:
    (action,) = [action for action in build_parser()._actions if action.dest == "command"]
    return action.choices


def spelling(action: argparse.Action) -> str:
    return ", ".join(f"`{flag}`" for flag in action.option_strings or [action.metavar])


def on_one_line(text: str) -> str:
    return " ".join(text.split())


def key_lines(model: type[BaseModel], flags: dict[str, str]) -> Iterator[str]:
    for key, field in model.model_fields.items():
        if (model, key) in INTERNAL:
            continue
        names = f"`{key}`, {flags[key]}" if key in flags else f"`{key}`"
        line = f"- {names}: {on_one_line(field.description)}"
        if isinstance(field.default, str | int | float):
            as_in_yaml = json.dumps(field.default).strip('"')
            line += f" Default: `{as_in_yaml}`."
        yield line


def command_lines() -> Iterator[str]:
    """Yield each command's own flags, and the names of those that it shares with `run`."""
    parsers = commands()
    of_run = {(action.dest, action.help) for action in parsers["run"]._actions}
    for name, parser in parsers.items():
        actions = [action for action in parser._actions if action.dest != "help"]
        positionals = [action.metavar for action in actions if not action.option_strings]
        summary = parser.description[0].upper() + parser.description[1:]
        yield f"- `{' '.join([name, *positionals])}`: {summary}."
        shared = [action for action in actions if (action.dest, action.help) in of_run]
        for action in actions:
            if action.option_strings and action not in shared:
                yield f"    - {spelling(action)}: {action.help or ', '.join(action.choices)}"
        if shared and name not in ("run", "fetch"):
            yield f"    - {', '.join(map(spelling, shared))}: As for `run`."


def keys_and_flags() -> Iterator[str]:
    """Yield the blocks of the first generated part."""
    flags = {action.dest: spelling(action) for action in commands()["run"]._actions}
    sections: dict[str, Iterable[str]] = {
        "The experiment": key_lines(Experiment, flags),
        "A table": key_lines(TableSource, flags),
        "A learner or a method": [*key_lines(Entry, {}), SWEEP],
        "Tuning": key_lines(Tuning, {key: flags[key] for key in TUNING_KEYS}),
        "Commands": command_lines(),
    }
    for title, lines in sections.items():
        yield f"### {title}"
        yield "\n".join(lines)


def plain_default(default: object) -> object:
    """Return a default whose text is short, and the same under every version of a library."""
    if isinstance(default, str):
        return str(default)  # an enum's value
    is_plain = default is inspect.Parameter.empty or isinstance(default, int | float | tuple | None)
    return default if is_plain else ...


def call(name: str, function: object) -> str:
    """Return how it is called. The types are left to the docstring, which has them in words."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name not in ("self", "cls"):
            default = plain_default(parameter.default)
            parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    return name + str(inspect.Signature(parameters)).replace("Ellipsis", "...")


def markdown(docstring: str) -> Iterator[str]:
    """Yield a docstring's blocks, with each of NumPy's sections as a list."""
    opening, *sections = SECTION.split(inspect.cleandoc(docstring))
    yield opening.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        yield f"{title}:"
        if title in LISTS:
            entries = re.split(r"\n+(?=\S)", body.strip())
            yield "\n".join(list_item(entry) for entry in entries)
        else:
            yield body.strip()


def list_item(entry: str) -> str:
    """Turn "name : type" and the indented lines under it into one line."""
    head, _, description = entry.partition("\n")
    names, _, kind = head.partition(" : ")
    item = "- " + ", ".join(f"`{name}`" for name in names.split(", "))
    if kind:
        item += f" ({kind})"
    return f"{item}: {on_one_line(description)}" if description else item


def field_docstrings(cls: type) -> dict[str, str]:
    """Return the string under each field of a class, which only its source still has."""
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(cls))).body
    found = {}
    for statement, following in pairwise([*definition.body, None]):
        match statement, following:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = text
            case ast.AnnAssign(ast.Name(name)), _ if cls is Comparison:  # its names say it all
                found[name] = ""
    return found


def is_our_function(member: object) -> bool:
    """scikit-learn adds methods of its own to each estimator's class."""
    function = inspect.unwrap(member)  # from a static or a class method
    return inspect.isfunction(function) and function.__module__.startswith("sas_openml")


def members(cls: type, shown: list[type]) -> Iterator[str]:
    """Yield the blocks of what a class adds to those that are `shown` already."""
    known = [base for base in cls.__mro__ if any(issubclass(one, base) for one in shown)]
    taken = {name for base in known for name in dir(base)}
    attributes = []
    functions = []
    for owner in cls.__mro__:
        if owner in known or not owner.__module__.startswith("sas_openml"):
            continue
        # A method's fields are its parameters, which its docstring describes.
        fields = {} if issubclass(cls, Method) else field_docstrings(owner)
        for name, member in (vars(owner) | fields).items():
            if name.startswith("_") or name in taken or name not in ONLY.get(cls, [name]):
                continue
            taken.add(name)
            if name in fields:
                attributes.append(list_item(f"{name}\n{member}".strip()))
            elif isinstance(member, property | cached_property) and member.__doc__:
                attributes.append(list_item(f"{name}\n{member.__doc__}"))
            elif is_our_function(member) and member.__doc__:
                functions.append(f"**`{call(f'{cls.__name__}.{name}', getattr(cls, name))}`**")
                functions += markdown(member.__doc__)
    if attributes:
        yield "\n".join(attributes)
    yield from functions


def entry(name: str, value: object, shown: list[type]) -> Iterator[str]:
    """Yield the blocks of one public name."""
    yield f"#### {name}"
    if is_called_by_users(value):
        lines = textwrap.wrap(call(name, value), 100, subsequent_indent="    ")
        yield "\n".join(["```text", *lines, "```"])
    yield from markdown(value.__doc__)
    if inspect.isclass(value):
        yield from members(value, shown)
        shown.append(value)


def is_called_by_users(value: object) -> bool:
    """Other classes are only returned, raised or derived from. `Experiment` has its own list."""
    if not inspect.isclass(value) or value is sas_openml.Loss:
        return True
    return hasattr(value, "fit") and value not in (Method, selectors.Selector, selectors.Combiner)


def python_names() -> Iterator[str]:
    """Yield the blocks of the second generated part."""
    shown: list[type] = []
    for package in (sas_openml, selectors, testing):
        yield f"### {package.__name__}"
        first = [name for name in FIRST if name in package.__all__]
        for name in dict.fromkeys([*first, *package.__all__]):
            yield from entry(name, getattr(package, name), shown)
            if name in UNEXPORTED:
                yield from entry(UNEXPORTED[name].__name__, UNEXPORTED[name], shown)


def refreshed() -> str:
    """Return the page with both generated parts written anew."""
    start = "<!-- generated by benchmarks/reference.py -->"
    end = "<!-- end -->"
    before, between, after = re.split(f"{start}.*?{end}", PAGE.read_text("utf-8"), flags=re.DOTALL)
    keys = "\n\n".join([start, *keys_and_flags(), end])
    names = "\n\n".join([start, *python_names(), end])
    return before + keys + between + names + after


if __name__ == "__main__":
    PAGE.write_text(refreshed(), encoding="utf-8")
