"""Build an experiment from a file or a built-in name, with flags laid over it."""

from argparse import Namespace
from importlib.resources import files
from pathlib import Path
from typing import Any

from sas_openml._config.experiment import Experiment
from sas_openml._config.table_source import TableSource
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.text import slug

_SOURCES = ("tasks", "suites", "tables", "predictions", "costs", "aslib", "matrix")
Tables = list[str | TableSource]


def built_in_experiments() -> dict[str, Path]:
    folder = Path(str(files("sas_openml._experiments")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def experiment_from(arguments: Namespace) -> Experiment:
    given = {key: value for key, value in vars(arguments).items() if value is not None}
    flags = {key: value for key, value in given.items() if key in Experiment.model_fields}
    base = (
        Experiment.from_yaml(_locate(given["experiment"]))
        if "experiment" in given
        else Experiment()
    )
    settings = {key: getattr(base, key) for key in base.model_fields_set}
    if "experiment" in given:
        settings["out"] = base.out or Path("runs", slug(Path(given["experiment"]).stem))
    if flags.keys() & set(_SOURCES):
        settings |= dict.fromkeys(_SOURCES, ())  # data named by flag replaces the file's
    for key in ("selectors", "portfolio"):
        if key in flags:  # a label from the file keeps its parameters
            known: dict[str, list[Any]] = {}
            for entry in getattr(base, key):  # a sweep goes by its label, unless an entry has that
                known.setdefault(entry.variant_of or "", []).append(entry)
            known |= {entry.label: [entry] for entry in getattr(base, key)}
            names = [name.strip() for name in flags[key].split(",") if name.strip()]
            flags[key] = [entry for name in names for entry in known.get(name, [name])]
    for key in ("tasks", "suites"):
        if key in flags:
            flags[key] = ",".join(flags[key])
    if "fresh" in flags:  # a label may hold a comma
        labels = {entry.label for entry in (*base.portfolio, *base.selectors)}
        flags["fresh"] = [
            n for one in flags["fresh"] for n in ([one] if one in labels else one.split(","))
        ]
    settings |= flags
    settings |= _described(
        *(settings.get(key, []) for key in ("tables", "predictions", "costs")), given=given
    )
    tuning = {
        key: given[flag]
        for flag, key in (("tune", "search"), ("budget", "budget"))
        if flag in given
    }
    if tuning:
        settings["tuning"] = dict(base.tuning or {}) | tuning
    return Experiment(**settings)


def _locate(name: str) -> Path:
    built_in = built_in_experiments()
    if name.lower() in built_in:
        return built_in[name.lower()]
    path = Path(name)
    if path.suffix.lower() in (".csv", ".tsv", ".parquet", ".arff", ".xlsx"):
        raise InputError(f"{name} is a table. Run it with: --table {name} --target COLUMN")
    if not path.suffix and not path.is_file():
        raise InputError(f"there is no experiment {name!r}. {did_you_mean(name, built_in)}")
    return path


def _described(
    tables: Tables, predictions: Tables, costs: Tables, *, given: dict[str, Any]
) -> dict[str, Any]:
    """Lay the flags that say how to read a file over every table."""
    options = {key: given[key] for key in TableSource.model_fields if key in given}
    if options and not (tables or predictions or costs):
        flag = next(iter(options)).replace("_", "-")
        raise InputError(f"--{flag} describes a table, but no --table is given.")
    targets = options.pop("target", [])
    if targets and not (tables or predictions):
        raise InputError("a cost table has no target. Leave a column out with --drop.")
    return {
        "tables": _with_options(tables, options, targets if tables else []),
        "predictions": _with_options(predictions, options, [] if tables else targets),
        "costs": _with_options(costs, options, []),
    }


def _with_options(tables: Tables, options: dict[str, Any], targets: list[str]) -> list[Any]:
    if len(targets) not in (0, 1, len(tables)):
        raise InputError(
            f"there are {len(tables)} tables and {len(targets)} targets. "
            "Give one --target for all, or one for each."
        )
    return [
        ({"path": table} if isinstance(table, str) else dict(table))
        | options
        | ({"target": targets[number % len(targets)]} if targets else {})
        for number, table in enumerate(tables)
    ]
