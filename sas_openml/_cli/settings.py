"""Build an experiment from a file or a built-in name, with flags laid over it."""

from argparse import Namespace
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from sas_openml._cli.key_flags import TUNING_KEYS, flag_of
from sas_openml._config.entry import Entry
from sas_openml._config.experiment import LOG_KEYS, SOURCES, Experiment
from sas_openml._config.shorthands import as_names
from sas_openml._config.table_source import TableSource
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.text import slug

Settings = dict[str, Any]
_COMMA_SEPARATED = {"tasks", "suites", "fresh", "algorithms", "solved"}
"""Repeatable flags, each use of which may also list several values."""
_KINDS_OF_TABLE = ("tables", "predictions", "costs", "log")
_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".arff", ".xlsx")


def built_in_experiments() -> dict[str, Path]:
    """Return the file of each experiment that comes with the package, by its name."""
    folder = Path(str(files("sas_openml._experiments")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def given_flags(arguments: Namespace) -> Settings:
    """Return the arguments that the user gave. All others are None."""
    return {key: value for key, value in vars(arguments).items() if value is not None}


def experiment_from(arguments: Namespace) -> Experiment:
    """Return the experiment that a command describes.

    What neither the file nor a flag gives stays out of its `model_fields_set`, so that a resumed
    run can keep its own.
    """
    given = given_flags(arguments)
    file = given.get("experiment")
    base = Experiment.from_yaml(_locate(file)) if file else Experiment()
    settings = {key: getattr(base, key) for key in base.model_fields_set}
    if file:
        settings["out"] = base.out or Path("runs", slug(Path(file).stem))

    flags = _keys_from_flags(given, base)
    for key in _replaced_sources(flags):
        settings.pop(key, None)
    settings |= flags
    _check_has_log(flags, settings)
    settings |= _tables_with_flags(settings, given)
    return Experiment(**settings)


def _locate(name: str) -> Path:
    built_in = built_in_experiments()
    if name.lower() in built_in:
        return built_in[name.lower()]
    path = Path(name)
    if path.suffix.lower() in _TABLE_SUFFIXES:
        raise InputError(f"{name} is a table. Run it with: --table {name} --target COLUMN")
    if not path.suffix and not path.is_file():
        raise InputError(f"there is no experiment {name!r}. {did_you_mean(name, built_in)}")
    return path


def _keys_from_flags(given: Settings, base: Experiment) -> Settings:
    """Return the experiment's keys that flags set. Their values may name labels of `base`."""
    flags = {key: value for key, value in given.items() if key in Experiment.model_fields}
    for key in flags.keys() & {"selectors", "portfolio"}:
        flags[key] = _picked(flags[key], getattr(base, key))
    labels = {entry.label for entry in (*base.portfolio, *base.selectors)}
    for key in flags.keys() & _COMMA_SEPARATED:
        flags[key] = _split(flags[key], labels)
    tuning = {key: given[key] for key in TUNING_KEYS if key in given}
    if tuning:
        flags["tuning"] = dict(base.tuning or {}) | tuning
    return flags


def _replaced_sources(flags: Settings) -> set[str]:
    """Data that a flag names replaces the file's. Tasks only pick among the file's TabArena."""
    named = flags.keys() & SOURCES
    if not named:
        return set()
    replaced = {*SOURCES, "instances"}
    if named <= {"tasks", "suites"}:
        replaced.remove("tabarena")
    return replaced


def _picked(names: str, entries: Sequence[Entry]) -> list[Any]:
    """A label from the file keeps its parameters, and a sweep's label stands for all of it."""
    picked: list[Any] = []
    for name in as_names(names):
        labelled = [entry for entry in entries if entry.label == name]
        variants = [entry for entry in entries if entry.variant_of == name]
        picked += labelled or variants or [name]
    return picked


def _split(values: list[str], labels: set[str]) -> list[str]:
    """Split each value at its commas, unless it is a label that holds one."""
    names: list[str] = []
    for value in values:
        names += [value] if value in labels else as_names(value)
    return names


def _check_has_log(flags: Settings, settings: Settings) -> None:
    """Refuse a flag such as --cutoff where there is no log, since it would be ignored."""
    if settings.get("log") or settings.get("costs"):
        return
    idle = [key for key in LOG_KEYS if key in flags]
    if settings.get("aslib") and "penalty" in idle:
        idle.remove("penalty")
    if idle:
        raise InputError(f"{flag_of(idle[0])} describes a log, but no --log or --costs is given.")


def _tables_with_flags(settings: Settings, given: Settings) -> dict[str, list[Settings]]:
    """Return the tables of each kind, with the flags that say how to read a file laid over them."""
    options = {key: given[key] for key in TableSource.model_fields if key in given}
    kinds = [kind for kind in _KINDS_OF_TABLE if settings.get(kind)]
    if options and not kinds:
        flag = flag_of(next(iter(options)))
        raise InputError(f"{flag} describes a table, but no --table is given.")
    targets = options.pop("target", [])
    tables = {kind: [_fields_of(table) | options for table in settings[kind]] for kind in kinds}
    if targets:
        _set_targets(tables.get("tables") or tables.get("predictions"), targets)
    return tables


def _fields_of(table: str | TableSource) -> Settings:
    """A flag gives a table as its path, and a file as a `TableSource`."""
    return {"path": table} if isinstance(table, str) else dict(table)


def _set_targets(tables: list[Settings] | None, targets: list[str]) -> None:
    if not tables:
        raise InputError("a log or a cost table has no target. Leave a column out with --drop.")
    if len(targets) == 1:
        targets = targets * len(tables)
    if len(targets) != len(tables):
        raise InputError(
            f"there are {len(tables)} tables and {len(targets)} targets. "
            "Give one --target for all, or one for each."
        )
    for table, target in zip(tables, targets, strict=True):
        table["target"] = target
