"""The commands and their flags. Nothing slow is imported for `sas-openml --help`."""

from argparse import ArgumentParser
from collections.abc import Container
from pathlib import Path

from sas_openml._version import __version__

_WITH_KEYS = ("run", "fetch", "fit", "predict")
"""The commands that take an experiment's keys as flags."""
_JOBS = "Workers. By default one for each core."


def build_parser(chosen: Container[str] = _WITH_KEYS) -> ArgumentParser:
    """Return the parser of all commands.

    Only the `chosen` ones get the flags that are made from keys, since making those loads pandas.
    """
    parser = ArgumentParser(
        prog="sas-openml",
        description="Does choosing a learner for each row beat using the single best learner?",
        epilog="Start with: sas-openml run demo",
    )
    parser.add_argument("--version", action="version", version=f"sas-openml {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, function, add_flags, summary in _COMMANDS:
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(function=function)
        if name in chosen and name in _WITH_KEYS:
            from sas_openml._cli.key_flags import add_key_flags

            add_key_flags(command, name)
        if add_flags:
            add_flags(command)
    return parser


def _experiment(command: ArgumentParser) -> None:
    add = command.add_argument
    add("experiment", nargs="?", metavar="EXPERIMENT", help="demo, r24, ctr23 or a YAML file.")


def _run_folder(command: ArgumentParser) -> None:
    command.add_argument("directory", type=Path, metavar="DIR", help="A run folder.")


def _enter(command: ArgumentParser) -> None:
    add = command.add_argument
    add("matrices", metavar="r24|lab12|DIR", help="A published suite, or your own run of one.")
    add("--datasets", metavar="NAME,NAME", help="Only these of its tables, for a trial.")
    add("--selectors", metavar="A,B", help="Yours, by name or import path. Published ones rerun.")
    add("--loss", default="absolute", help="absolute (the default) or squared.")
    add("--out", metavar="DIR", help="The run folder. By default one in runs/.")
    add("--jobs", metavar="N", help=_JOBS)
    add("--no-report", dest="report", action="store_false", help="Print the table only.")


def _report(command: ArgumentParser) -> None:
    add = command.add_argument
    add("directories", type=Path, nargs="+", metavar="DIR", help="Run folders.")
    add("--to", type=Path, metavar="DIR", help="By default report/ in the first run.")
    add("--focus", metavar="LABEL", help="The method that the report is about.")
    add("--baseline", metavar="LABEL", help="A method or a learner. By default single_best.")
    add("--methods", metavar="A,B", help="Compare only these.")
    each = "Save each dataset's figures and tables, even of more than three."
    add("--all-figures", action="store_true", help=each)
    add("--jobs", type=int, metavar="N", help=_JOBS)


def _upload(command: ArgumentParser) -> None:
    _run_folder(command)
    add = command.add_argument
    add("--methods", metavar="A,B", help="Publish only these. By default all but the variants.")
    add("--title", metavar="TEXT", help="The name of the study that gathers the runs.")
    add("--server", metavar="URL", help="By default the server that the tasks came from.")
    add("--dry-run", action="store_true", help="Write the files and send nothing.")
    add("--yes", action="store_true", help="Send without asking.")


def _export(command: ArgumentParser) -> None:
    _run_folder(command)
    add = command.add_argument
    add("--format", required=True, type=str.lower, choices=["matrix", "aslib", "amlb"])
    add("--to", type=Path, metavar="DIR", help="By default a folder in the run's.")


def _verify(command: ArgumentParser) -> None:
    _run_folder(command)
    add = command.add_argument
    add("--jobs", metavar="N", help=_JOBS)


def _fit(command: ArgumentParser) -> None:
    add = command.add_argument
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


def _predict(command: ArgumentParser) -> None:
    add = command.add_argument
    add("model", type=Path, metavar="MODEL", help="It is code, so trust its source.")
    add("path", type=Path, metavar="FILE", help="The new rows.")
    add("--to", type=Path, required=True, metavar="OUT.csv", help="The file to write.")
    add("--explain", action="store_true", help="Add the reasons for each choice.")
    add("--keep", action="append", metavar="COLUMN", help="Copy this column to the output too.")
    odd = "Predict even if a feature is wholly empty, unknown or far outside its training range."
    add("--allow-odd-columns", dest="allow_odd", action="store_true", help=odd)


# Each command's name, the function that carries it out, what adds its flags, and its summary.
_COMMANDS = (
    ("run", "commands:run", _experiment, "run an experiment, or resume it"),
    (
        "fetch",
        "fetch_command:fetch",
        _experiment,
        "read or download the data, and show what was understood",
    ),
    ("enter", "enter_command:enter", _enter, "compare your selector with the published methods"),
    (
        "status",
        "commands:status",
        _run_folder,
        "show what a run has done, what failed and what is left",
    ),
    (
        "report",
        "commands:report",
        _report,
        "write the page, tables and figures of one or several runs",
    ),
    ("upload", "commands:upload", _upload, "publish a finished run on OpenML"),
    (
        "export",
        "commands:export",
        _export,
        "freeze a run's matrices, or write another tool's format",
    ),
    (
        "verify",
        "commands:verify",
        _verify,
        "compute every method again from a run folder, and compare",
    ),
    ("fit", "fit_command:fit", _fit, "make a model from a table, a log, or one of a run's methods"),
    ("predict", "predict_command:predict", _predict, "answer a file of new rows with a model"),
    ("list", "commands:list_names", None, "list selectors, learners and built-in experiments"),
)
