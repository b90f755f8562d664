"""The commands and their flags. Nothing slow is imported for `sas-openml --help`."""

from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any, get_origin

from sas_openml import __version__

_RENAMED = {"tasks": "task", "suites": "suite", "tables": "table", "search": "tune"}
_WITHOUT_FLAG = {"control", "module_folders", "tuning", "slurm", "path", "frame", "name", "sha256"}
_FOR_FIT = """tables log instances columns segment algorithms higher_is_better solved
failures cutoff penalty costs aslib feature_costs max_price
portfolio loss protocol inner_folds learner_rows clip max_rows seed presolve"""
_FOR_PREDICT = "decimal date_order missing quotes sheet encoding"
_JOBS = "Workers. By default one for each core."


def build_parser(chosen: Container[str] = ("run", "fetch", "fit", "predict")) -> ArgumentParser:
    """Only the `chosen` commands get the flags that are made from keys, as those load pandas."""
    parser = ArgumentParser(
        prog="sas-openml",
        description="Does choosing a learner for each row beat using the single best learner?",
        epilog="Start with: sas-openml run demo",
    )
    parser.add_argument("--version", action="version", version=f"sas-openml {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(function: str, summary: str) -> Callable[..., Any]:
        name = function.partition(":")[2].partition("_")[0]
        own = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        own.set_defaults(function=function)
        if name in chosen and name in ("run", "fetch", "fit", "predict"):
            _add_keys(own, name)
        return own.add_argument

    for add in (
        command("commands:run", "run an experiment, or resume it"),
        command("fetching:fetch", "read or download the data, and show what was understood"),
    ):
        add("experiment", nargs="?", metavar="EXPERIMENT", help="demo, r24, ctr23 or a YAML file.")

    add = command("entering:enter", "put your selector into the published table of r24")
    add("matrices", type=Path, metavar="DIR", help="Your run of r24, or its frozen matrices.")
    add("--selectors", metavar="A,B", help="Yours, by name or import path. Published ones rerun.")
    add("--loss", default="absolute", help="absolute (the default) or squared.")
    add("--out", metavar="DIR", help="The run folder. By default one in runs/.")
    add("--jobs", metavar="N", help=_JOBS)

    add = command("commands:status", "show what a run has done, what failed and what is left")
    add("directory", type=Path, metavar="DIR", help="A run folder.")

    add = command("commands:report", "write the page, tables and figures of one or several runs")
    add("directories", type=Path, nargs="+", metavar="DIR", help="Run folders.")
    add("--to", type=Path, metavar="DIR", help="By default report/ in the first run.")
    add("--focus", metavar="LABEL", help="The method that the report is about.")
    add("--baseline", metavar="LABEL", help="A method or a learner. By default single_best.")
    add("--methods", metavar="A,B", help="Compare only these.")
    add("--all-figures", action="store_true", help="Draw each dataset, even of more than three.")
    add("--jobs", type=int, metavar="N", help=_JOBS)

    add = command("commands:upload", "publish a finished run on OpenML")
    add("directory", type=Path, metavar="DIR", help="A run folder.")
    add("--server", metavar="URL", help="By default the server that the tasks came from.")
    add("--dry-run", action="store_true", help="Write the files and send nothing.")
    add("--yes", action="store_true", help="Send without asking.")

    add = command("commands:export", "freeze a run's matrices, or write another tool's format")
    add("directory", type=Path, metavar="DIR", help="A run folder.")
    add("--format", required=True, type=str.lower, choices=["matrix", "aslib", "amlb"])
    add("--to", type=Path, metavar="DIR", help="By default a folder in the run's.")

    add = command("commands:verify", "compute every method again from a run folder, and compare")
    add("directory", type=Path, metavar="DIR", help="A run folder.")
    add("--jobs", metavar="N", help=_JOBS)

    add = command("deploying:fit", "make a model from a table, a log, or one of a run's methods")
    add("directory", nargs="?", type=Path, metavar="DIR", help="A run, or a model to fit again.")
    add("--dataset", metavar="NAME", help="Which of the run's datasets, if it has several.")
    add("--method", metavar="NAME", help="A selector or a combiner. For a run, a label there.")
    add("--to", type=Path, required=True, metavar="MODEL", help="The model's folder.")
    add(
        "--no-rows",
        dest="keep_rows",
        action="store_false",
        help="Keep no training rows, or refuse.",
    )

    add = command("deploying:predict", "answer a file of new rows with a model")
    add("model", type=Path, metavar="MODEL", help="It is code, so trust its source.")
    add("path", type=Path, metavar="FILE", help="The new rows.")
    add("--to", type=Path, required=True, metavar="OUT.csv", help="The file to write.")
    add("--explain", action="store_true", help="Add the reasons for each choice.")
    add("--keep", action="append", metavar="COLUMN", help="Copy this column to the output too.")
    odd = "Predict even if a feature is wholly empty, unknown or far outside its training range."
    add("--allow-odd-columns", dest="allow_odd", action="store_true", help=odd)

    command("commands:list_names", "list selectors, learners and built-in experiments")
    return parser


def _add_keys(parser: ArgumentParser, command: str) -> None:
    """Make a flag of each key, with the key as its `dest`, and None as its default."""
    from sas_openml._config.experiment import Experiment, Tuning
    from sas_openml._config.table_source import TableSource

    tuning = {key: Tuning.model_fields[key] for key in ("search", "budget")}
    fields = Experiment.model_fields | tuning | TableSource.model_fields
    keys = {"fit": [*_FOR_FIT.split(), *TableSource.model_fields], "predict": _FOR_PREDICT.split()}
    settings, reading = map(parser.add_argument_group, ("settings", "reading tables"))
    for key in (key for key in keys.get(command, fields) if key not in _WITHOUT_FLAG):
        field, name = fields[key], _RENAMED.get(key, key)
        add = (reading if key in TableSource.model_fields else settings).add_argument
        flag, text = "--" + name.replace("_", "-"), (field.description or "").replace("%", "%%")
        is_list = get_origin(field.annotation) is tuple and key not in ("portfolio", "selectors")
        if key == "retry_failures":
            add("--keep-failures", dest=key, action="store_false", default=None, help="Retry none.")
        elif field.annotation in (bool, bool | None):
            add(flag, action=BooleanOptionalAction, help=text)
        elif is_list or key == "target":
            add(flag, dest=key, action="append", metavar=name.upper(), help=f"{text} Repeatable.")
        else:
            default = (
                "" if field.default is None or key == "search" else f" Default: {field.default}."
            )
            add(flag, dest=key, metavar=name.upper(), help=text + default)
