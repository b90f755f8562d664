"""The commands that need no file of their own. Each imports only what it uses."""

import sys
from argparse import Namespace
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext

from sas_openml._core.imports import lasting_imports


def run(arguments: Namespace) -> int:
    """Run an experiment or resume it, and print what it found."""
    from sas_openml._cli.settings import experiment_from
    from sas_openml._engine import head_start

    experiment = experiment_from(arguments)
    starting_worker: AbstractContextManager[object] = nullcontext()
    if experiment.scheduler == "local":
        # The first worker does its imports while this process does those below.
        job_modules = ("sas_openml._run.learner_jobs", "sas_openml._run.method_jobs")
        starting_worker = head_start(experiment.threads, *job_modules)
    with starting_worker:
        with lasting_imports():
            from sas_openml._api.running import run
            from sas_openml._cli.summary import print_summary
            from sas_openml._run.progress import Progress

        results = run(experiment)
    failures = Progress.read(results.directory).failures
    print_summary(results, len(failures), experiment.report)
    return bool(failures)


def status(arguments: Namespace) -> int:
    """Print what a run has done, what failed and what is left."""
    from sas_openml._cli.summary import print_status
    from sas_openml._run.folder_lock import is_in_use
    from sas_openml._run.progress import Progress

    progress = Progress.read(arguments.directory)
    print_status(progress, is_in_use(arguments.directory))
    return bool(progress.failures)


def report(arguments: Namespace) -> int:
    """Write the report of one or several runs, and print the path of its page."""
    with lasting_imports():
        from sas_openml._analysis import findings_of
        from sas_openml._report import write_report

    findings = findings_of(
        arguments.directories,
        focus=arguments.focus,
        baseline=arguments.baseline,
        methods=arguments.methods,
    )
    page = write_report(
        findings, arguments.to, jobs=arguments.jobs, all_figures=arguments.all_figures
    )
    print(page)
    return 0


def upload(arguments: Namespace) -> int:
    """Show what would be published on OpenML, ask, and publish it."""
    from sas_openml._api.uploading import upload

    is_complete = upload(
        arguments.directory,
        methods=arguments.methods,
        title=arguments.title,
        server=arguments.server,
        dry_run=arguments.dry_run,
        yes=arguments.yes,
    )
    return 0 if is_complete else 1


def export(arguments: Namespace) -> int:
    """Write a run in another format, and print where it went."""
    from sas_openml._publish.exporting import export

    print(export(arguments.directory, arguments.format, arguments.to))
    return 0


def verify(arguments: Namespace) -> int:
    """Compute a run's methods again, and print how the results differ."""
    from sas_openml._core.text import printable
    from sas_openml._run.display import progress_display
    from sas_openml._run.verification import verify

    with progress_display(visible=True) as watcher:
        audit = verify(arguments.directory, arguments.jobs, watcher)
    print(printable("\n".join(audit.lines())))
    return bool(audit.differences)


def list_names(_: Namespace) -> int:
    """Print every name that an experiment may use, with the first line of its description."""
    from sas_openml._cli.settings import built_in_experiments
    from sas_openml._config.entry import PORTFOLIOS
    from sas_openml._portfolio import LEARNERS
    from sas_openml.selectors._registry import available_selectors

    working, broken = available_selectors()
    combiners = {name: cls.__doc__ for name, cls in working.items() if cls.is_combiner}
    selectors = {name: cls.__doc__ for name, cls in working.items() if name not in combiners}
    selectors["single_best_all_rows"] = "Under crossfit or holdout, the single best on all rows."
    selectors["oracle"] = "Knows the test labels: a bound, not a method."
    files = built_in_experiments()
    sections: dict[str, Mapping[str, str | None]] = {
        "Selectors (choose one learner for each row)": selectors,
        "Combiners (run every learner on each row)": combiners,
        "Learners": LEARNERS,
        "Portfolios": {name: ", ".join(members) for name, members in PORTFOLIOS.items()},
        "Experiments": {name: path.read_text(encoding="utf-8") for name, path in files.items()},
    }
    for title, entries in sections.items():
        print(title)
        for name, text in entries.items():
            # An experiment's file opens with a comment, where a class has a docstring.
            first_line = (text or "").strip("# \n").partition("\n")[0]
            print(f"  {name:<21}", first_line)
        print()
    for name, reason in broken.items():
        print(f"Skipped the broken plugin {name!r}: {reason}", file=sys.stderr)
    return 0
