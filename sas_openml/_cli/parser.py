"""The command line's flags. Nothing slow is imported here."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from sas_openml import __version__


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sas-openml",
        description="Does choosing a learner for each row beat using the single best learner?",
        epilog="Start with: sas-openml run demo",
    )
    parser.add_argument("--version", action="version", version=f"sas-openml {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    _add_experiment(command("run", "run an experiment, or resume it"))
    _add_experiment(command("fetch", "read or download the data, and show what was understood"))

    add = command("enter", "put your selector into the published table of r24").add_argument
    add("matrices", type=Path, metavar="DIR", help="your run of r24, or its frozen matrices")
    add("--selectors", metavar="A,B", help="yours, by name or import path; published ones rerun")
    add("--loss", default="absolute", metavar="NAME", help="absolute (default) or squared")
    add("--out", metavar="DIR", help="the run folder (default: one in runs/)")
    add("--jobs", metavar="N", help="workers (default: one per core)")

    status = command("status", "show what a run has done, what failed and what is left")
    status.add_argument("directory", type=Path, metavar="DIR")

    report = command("report", "write the page, tables and figures of one or several runs")
    report.add_argument("directories", type=Path, nargs="+", metavar="DIR")
    report.add_argument("--to", type=Path, metavar="DIR", help="default: the first DIR/report")
    report.add_argument("--focus", metavar="LABEL", help="the method that the report is about")
    report.add_argument("--baseline", metavar="LABEL", help="a method or learner (single_best)")
    report.add_argument("--methods", metavar="A,B", help="compare only these (default: all)")
    report.add_argument("--jobs", type=int, metavar="N", help="workers (default: one per core)")

    upload = command("upload", "publish a finished run on OpenML")
    upload.add_argument("directory", type=Path, metavar="DIR")
    upload.add_argument("--server", metavar="URL", help="default: the server the tasks came from")
    upload.add_argument("--dry-run", action="store_true", help="write the files and send nothing")
    upload.add_argument("--yes", action="store_true", help="send without asking")

    export = command("export", "freeze a run's matrices, or write it in another tool's format")
    export.add_argument("directory", type=Path, metavar="DIR")
    export.add_argument(
        "--format", required=True, type=str.lower, choices=["matrix", "aslib", "amlb"]
    )
    export.add_argument("--to", type=Path, metavar="DIR")

    verify = command("verify", "compute every method again from a run folder, and compare")
    verify.add_argument("directory", type=Path, metavar="DIR")
    verify.add_argument("--jobs", metavar="N", help="workers (default: one per core)")

    _add_fit(command("fit", "make a model from a table, or from one of a run's methods"))

    predict = command("predict", "answer a file of new rows with a model")
    predict.add_argument("model", type=Path, metavar="MODEL", help="it is code: trust its source")
    predict.add_argument("path", type=Path, metavar="FILE")
    predict.add_argument("--to", type=Path, required=True, metavar="OUT.csv")
    predict.add_argument("--explain", action="store_true", help="add the reasons for each choice")
    _add_reading(predict, for_training=False)

    command("list", "list selectors, learners and built-in experiments")
    return parser


def _add_experiment(parser: argparse.ArgumentParser) -> None:
    """Each flag's `dest` is the experiment key that it overrides."""
    parser.add_argument(
        "experiment", nargs="?", metavar="EXPERIMENT", help="demo, r24, ctr23, or a YAML file"
    )

    add = parser.add_argument_group("data (each may be repeated)").add_argument
    add("--task", dest="tasks", action="append", metavar="ID", help="an OpenML task")
    add("--suite", dest="suites", action="append", metavar="ID", help="an OpenML suite")
    add("--table", dest="tables", action="append", metavar="FILE", help="a table, or a folder")
    add("--target", action="append", metavar="COLUMN", help="one for all tables, or one for each")
    add("--predictions", action="append", metavar="FILE", help="your own learners' predictions")
    add("--costs", action="append", metavar="FILE", help="measured costs of any algorithms")
    add("--matrix", action="append", metavar="DIR", help="a frozen matrix, or a folder of them")
    add("--aslib", action="append", metavar="DIR", help="an ASlib scenario")

    add = _add_reading(parser, for_training=True)
    add("--credit", metavar="TEXT", help="whom the data is from, for frozen matrices and papers")
    add("--server", metavar="URL", help="another OpenML server")

    add = parser.add_argument_group("comparison").add_argument
    add("--selectors", metavar="A,B", help="methods by name or import path")
    add("--portfolio", metavar="A,B", help="strong (default), paper, or learners by name or path")
    add(
        "--loss",
        metavar="NAME",
        help="absolute (default), squared, pinball:Q, log_loss, brier, zero_one or module:object",
    )
    add("--protocol", metavar="NAME", help="crossfit (default) or holdout")
    add("--folds", metavar="N", help="a task's first N folds (default: all), or N for a table (5)")
    add("--inner-folds", metavar="N", help="crossfit's folds inside each outer fold (default: 5)")
    add("--learner-rows", metavar="N", help="holdout's rows for the learners, or a share (0.5)")
    add("--max-rows", metavar="N", help="sample this many rows of a larger dataset")
    add("--seed", metavar="N", help="default: 0")
    add("--n-seeds", metavar="N", help="fit each selector under N seeds (default: 1)")
    add("--tune", metavar="SEARCH", help="search by random, grid, smac, optuna or module:Class")
    add("--budget", metavar="N", help="configurations that each search tries (default: 10)")
    add(
        "--feature-costs",
        action=argparse.BooleanOptionalAction,
        help="score ASlib by its own rules",
    )
    add(
        "--presolve", action=argparse.BooleanOptionalAction, help="a short schedule before choosing"
    )
    add("--learning-curve", action="store_const", const=True, help="also measure learning curves")

    add = parser.add_argument_group("running").add_argument
    add("--out", metavar="DIR", help="the run folder (default: one in runs/)")
    add("--jobs", metavar="N", help="workers (default: one per core)")
    add("--timeout", metavar="SECONDS", help="for one learner or method on one fold")
    add("--memory-gb", metavar="GB", help="for one learner or method on one fold")
    add("--scheduler", metavar="NAME", help="local (default), dask, slurm or tcp://HOST:PORT")
    add("--fresh", action="append", metavar="LABEL", help="compute a learner or method again")
    switch_off = partial(add, action="store_const", const=False)
    switch_off("--keep-failures", dest="retry_failures", help="do not retry failed units")
    switch_off("--no-report", dest="report", help="skip the report")


def _add_fit(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("directory", nargs="?", type=Path, metavar="DIR", help="a run, or a model to fit again")
    add("--dataset", metavar="NAME", help="which of the run's datasets, if it has several")
    add("--method", metavar="NAME", help="a selector or a combiner; for a run, its label there")
    add("--to", type=Path, required=True, metavar="MODEL", help="the model's folder")
    add("--no-rows", dest="keep_rows", action="store_false", help="keep no training rows in it")

    add = parser.add_argument_group("from a table").add_argument
    add("--table", dest="tables", action="append", metavar="FILE")
    add("--target", action="append", metavar="COLUMN")
    add("--portfolio", metavar="A,B", help="strong (default), paper, or learners by name or path")
    add("--loss", metavar="NAME", help="absolute (default), squared, pinball:Q or module:object")
    add("--protocol", metavar="NAME", help="crossfit (default) or holdout")
    add("--inner-folds", metavar="N", help="crossfit's folds (default: 5)")
    add("--learner-rows", metavar="N", help="holdout's rows for the learners, or a share (0.5)")
    add("--max-rows", metavar="N", help="sample this many rows of a larger table")
    add("--seed", metavar="N", help="default: 0")
    _add_reading(parser, for_training=True)


def _add_reading(parser: argparse.ArgumentParser, *, for_training: bool) -> Any:
    add = parser.add_argument_group("reading data").add_argument
    add("--decimal", metavar="MARK", help="'.' or ',', where a file's numbers leave it open")
    add("--date-order", metavar="ORDER", help="day_first, month_first or year_first, if unclear")
    add("--missing", action="append", metavar="VALUE", help="a code for a gap, such as -999")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--encoding", metavar="NAME", help="a text file's encoding (default: UTF-8)")
    if for_training:
        add("--group", metavar="COLUMN", help="keep rows with one value on one side of every split")
        add("--time", metavar="COLUMN", help="always test on later rows than were trained on")
        add("--drop", action="append", metavar="COLUMN", help="leave a column out")
        add("--categorical", action="append", metavar="COLUMN", help="read a column as labels")
    return add
