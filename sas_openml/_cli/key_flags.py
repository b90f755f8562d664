"""Make a flag of each key of an experiment, so that the two can never differ."""

from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Iterable
from typing import Any, get_origin

from pydantic.fields import FieldInfo

from sas_openml._config.experiment import LOG_KEYS, Experiment, Tuning
from sas_openml._config.table_source import TableSource

TUNING_KEYS = ("search", "budget")
"""The keys inside `tuning` that have a flag of their own."""
_FIELDS = (
    Experiment.model_fields
    | {key: Tuning.model_fields[key] for key in TUNING_KEYS}
    | TableSource.model_fields
)
_RENAMED = {"tasks": "task", "suites": "suite", "tables": "table", "search": "tune"}
_WITHOUT_FLAG = {"control", "module_folders", "tuning", "slurm", "path", "frame", "name", "sha256"}
_FOR_FIT = (
    *("tables", "log", *LOG_KEYS, "costs", "aslib", "feature_costs", "max_price"),
    *("portfolio", "loss", "protocol", "inner_folds", "learner_rows", "clip"),
    *("max_rows", "seed", "presolve"),
    *TableSource.model_fields,
)
_FOR_PREDICT = ("decimal", "date_order", "missing", "quotes", "sheet", "encoding")


def flag_of(key: str) -> str:
    """Return the flag that sets a key, such as --max-rows for max_rows."""
    return "--" + _RENAMED.get(key, key).replace("_", "-")


def add_key_flags(parser: ArgumentParser, command: str) -> None:
    """Add the flags that apply to `command`. Each has its key as `dest`, and None as default."""
    settings = parser.add_argument_group("settings")
    reading = parser.add_argument_group("reading tables")
    for key in _keys_of(command):
        if key in _WITHOUT_FLAG:
            continue
        group = reading if key in TableSource.model_fields else settings
        if key == "retry_failures":  # it is on by default, so its flag turns it off
            group.add_argument(
                "--keep-failures", dest=key, action="store_false", default=None, help="Retry none."
            )
        else:
            group.add_argument(flag_of(key), dest=key, **_options(key, _FIELDS[key]))


def _keys_of(command: str) -> Iterable[str]:
    if command == "fit":
        return _FOR_FIT
    if command == "predict":
        return _FOR_PREDICT
    return _FIELDS


def _options(key: str, field: FieldInfo) -> dict[str, Any]:
    """Return what argparse needs to know of a key's flag. `Experiment` checks the value."""
    text = (field.description or "").replace("%", "%%")  # argparse formats its help with %
    if field.annotation in (bool, bool | None):
        return {"action": BooleanOptionalAction, "help": text}
    metavar = _RENAMED.get(key, key).upper()
    is_list = get_origin(field.annotation) is tuple and key not in ("portfolio", "selectors")
    if is_list or key == "target":  # each table may have its own target
        return {"action": "append", "metavar": metavar, "help": f"{text} Repeatable."}
    if field.default is not None and key != "search":  # without --tune, nothing is searched
        text += f" Default: {field.default}."
    return {"metavar": metavar, "help": text}
