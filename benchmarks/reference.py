"""Print the manual's reference of keys and flags, as Markdown, from the code that reads them.

python benchmarks/reference.py
"""

import argparse
import json
from collections.abc import Iterable, Iterator

from pydantic import BaseModel

from sas_openml._cli.parser import build_parser
from sas_openml._config.entry import Entry
from sas_openml._config.experiment import Experiment, Tuning
from sas_openml._config.table_source import TableSource

INTERNAL = {(Entry, "missing"), (Entry, "instance")}
# No field, since it is replaced by its entries before they are validated.
SWEEP = "`sweep`", "", "", "Parameters with lists of values. Each combination becomes an entry."


def commands() -> dict[str, argparse.ArgumentParser]:
    (action,) = (action for action in build_parser()._actions if action.dest == "command")
    return action.choices


def spelling(action: argparse.Action) -> str:
    return ", ".join(f"`{flag}`" for flag in action.option_strings or [action.metavar])


def key_rows(model: type[BaseModel], flags: dict[str, str]) -> Iterator[tuple[str, ...]]:
    for key, field in model.model_fields.items():
        if (model, key) not in INTERNAL:
            has_default = isinstance(field.default, str | int | float)
            default = json.dumps(field.default).strip('"') if has_default else ""
            yield f"`{key}`", flags.get(key, ""), default and f"`{default}`", field.description


def table(title: str, columns: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in cells)


def keys() -> str:
    """The keys of an experiment file, each with its flag of `run` and `fetch`."""
    flags = {action.dest: spelling(action) for action in commands()["run"]._actions}
    sections = {
        "The experiment": key_rows(Experiment, flags),
        "A table": key_rows(TableSource, flags),
        "A learner or a method": [*key_rows(Entry, {}), SWEEP],
        "Tuning": key_rows(Tuning, {key: flags[key] for key in ("search", "budget")}),
    }
    columns = ("Key", "Flag", "Default", "Meaning")
    return "\n".join(table(title, columns, rows) for title, rows in sections.items())


def other_flags() -> str:
    """Each command's own flags, and the names of those that it shares with `run`."""
    parsers, rows = commands(), []
    of_run = {(action.dest, action.help) for action in parsers["run"]._actions}
    for name, parser in parsers.items():
        actions = [action for action in parser._actions if action.dest != "help"]
        shared = [action for action in actions if (action.dest, action.help) in of_run]
        rows.append((f"`{name}`", "", f"{parser.description[0].upper()}{parser.description[1:]}."))
        rows += [
            ("", spelling(a), a.help or ", ".join(a.choices)) for a in actions if a not in shared
        ]
        if shared and name not in ("run", "fetch"):
            rows.append(("", ", ".join(map(spelling, shared)), "As for `run`."))
    return table("Commands", ("Command", "Argument", "Meaning"), rows)


if __name__ == "__main__":
    print(keys(), other_flags(), sep="\n", end="")
