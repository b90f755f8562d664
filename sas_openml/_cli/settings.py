"""Build an experiment from a file or a built-in name, with flags laid over it."""

from argparse import Namespace
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from sas_openml._config.entry import Entry
from sas_openml._config.experiment import LOG_KEYS, SOURCES, Experiment
from sas_openml._config.table_source import TableSource
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.text import slug


def built_in_experiments() -> dict[str, Path]:
    folder = Path(str(files("sas_openml._experiments")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def experiment_from(arguments: Namespace) -> Experiment:
    """What neither the file nor a flag gives stays out of the result's `model_fields_set`."""
    given = {key: value for key, value in vars(arguments).items() if value is not None}
    flags = {key: value for key, value in given.items() if key in Experiment.model_fields}
    file = given.get("experiment")
    base = Experiment.from_yaml(_locate(file)) if file else Experiment()
    settings = {key: getattr(base, key) for key in base.model_fields_set}
    if file:
        settings["out"] = base.out or Path("runs", slug(Path(file).stem))
    if flags.keys() & SOURCES:  # data named by flag replaces the file's
        settings = {k: value for k, value in settings.items() if k not in (*SOURCES, "instances")}
    for key in flags.keys() & {"selectors", "portfolio"}:
        flags[key] = _picked(flags[key], getattr(base, key))
    labels = {entry.label for entry in (*base.portfolio, *base.selectors)}  # one may hold a comma
    for key in flags.keys() & {"tasks", "suites", "fresh", "algorithms", "solved"}:
        flags[key] = [n for one in flags[key] for n in ([one] if one in labels else _split(one))]
    if tuning := {key: given[key] for key in ("search", "budget") if key in given}:
        flags["tuning"] = dict(base.tuning or {}) | tuning
    settings |= flags
    _check_has_log(flags, settings)
    return Experiment(**settings | _described(settings, given))


def _check_has_log(flags: dict[str, Any], settings: dict[str, Any]) -> None:
    """A flag such as --cutoff would otherwise be ignored."""
    idle = [key for key in LOG_KEYS if key in flags]
    if settings.get("aslib") and "penalty" in idle:
        idle.remove("penalty")
    if idle and not (settings.get("log") or settings.get("costs")):
        flag = idle[0].replace("_", "-")
        raise InputError(f"--{flag} describes a log, but no --log or --costs is given.")


def _locate(name: str) -> Path:
    path, built_in = Path(name), built_in_experiments()
    if name.lower() in built_in:
        return built_in[name.lower()]
    if path.suffix.lower() in (".csv", ".tsv", ".parquet", ".arff", ".xlsx"):
        raise InputError(f"{name} is a table. Run it with: --table {name} --target COLUMN")
    if not path.suffix and not path.is_file():
        raise InputError(f"there is no experiment {name!r}. {did_you_mean(name, built_in)}")
    return path


def _split(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]


def _picked(names: str, entries: Sequence[Entry]) -> list[Any]:
    """A label from the file keeps its parameters, and a sweep's label stands for all of it."""
    picked: list[Any] = []
    for name in _split(names):
        own = [entry for entry in entries if entry.label == name]
        picked += own or [entry for entry in entries if entry.variant_of == name] or [name]
    return picked


def _described(settings: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Lay the flags that say how to read a file over every table."""
    options = {key: given[key] for key in TableSource.model_fields if key in given}
    kinds = [key for key in ("tables", "predictions", "costs", "log") if settings.get(key)]
    if options and not kinds:
        flag = next(iter(options)).replace("_", "-")
        raise InputError(f"--{flag} describes a table, but no --table is given.")
    targets = options.pop("target", [])
    described = {
        kind: [({"path": t} if isinstance(t, str) else dict(t)) | options for t in settings[kind]]
        for kind in kinds
    }
    if targets:
        if not (tables := described.get("tables") or described.get("predictions")):
            raise InputError("a log or a cost table has no target. Leave a column out with --drop.")
        if len(targets) not in (1, len(tables)):
            raise InputError(
                f"there are {len(tables)} tables and {len(targets)} targets. "
                "Give one --target for all, or one for each."
            )
        for number, table in enumerate(tables):
            table["target"] = targets[number % len(targets)]
    return described
