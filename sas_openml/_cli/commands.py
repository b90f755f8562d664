"""One function for each command. Each imports only what it needs."""

import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack


def run(arguments: Namespace) -> int:
    from sas_openml._cli.settings import experiment_from
    from sas_openml._engine import head_start

    experiment = experiment_from(arguments)
    with ExitStack() as stack:
        if experiment.matrix and experiment.scheduler == "local":  # little else precedes a method
            stack.enter_context(head_start(experiment.threads, "sas_openml._run.judging.units"))
        from sas_openml._api.running import run
        from sas_openml._cli.summary import print_summary
        from sas_openml._run.progress import Progress

        results = run(experiment)
    failures = Progress.read(results.directory).failures
    print_summary(results, len(failures), experiment.report)
    return int(bool(failures))


def enter(arguments: Namespace) -> int:
    from sas_openml._cli.entering import enter

    return enter(arguments)


def fetch(arguments: Namespace) -> int:
    from sas_openml._cli.fetching import fetch

    return fetch(arguments)


def status(arguments: Namespace) -> int:
    from sas_openml._cli.summary import print_status
    from sas_openml._run.folder import is_in_use
    from sas_openml._run.progress import Progress

    progress = Progress.read(arguments.directory)
    print_status(progress, is_in_use(arguments.directory))
    return int(bool(progress.failures))


def report(arguments: Namespace) -> int:
    from sas_openml._report import write_report

    options = {key: getattr(arguments, key) for key in ("focus", "baseline", "methods", "jobs")}
    print(write_report(arguments.directories, arguments.to, **options))
    return 0


def upload(arguments: Namespace) -> int:
    from sas_openml._publish import upload

    def confirm(plan: str) -> bool:
        print(plan)
        try:
            return arguments.yes or input("Publish? [y/N] ").strip().lower() in ("y", "yes")
        except EOFError:
            print("\nThere was no answer. Pass --yes to send without asking.", file=sys.stderr)
            return False

    return upload(
        arguments.directory,
        server=arguments.server,
        dry_run=arguments.dry_run,
        confirm=confirm,
        say=print,
    )


def export(arguments: Namespace) -> int:
    from sas_openml._publish import export

    print(export(arguments.directory, arguments.format, arguments.to))
    return 0


def verify(arguments: Namespace) -> int:
    from sas_openml._core.text import printable
    from sas_openml._run.display import progress_display
    from sas_openml._run.verification import verify

    with progress_display(visible=True) as watcher:
        audit = verify(arguments.directory, arguments.jobs, watcher)
    print(printable("\n".join(audit.lines())))
    return int(bool(audit.differences))


def fit(arguments: Namespace) -> int:
    from sas_openml._cli.deploying import fit

    return fit(arguments)


def predict(arguments: Namespace) -> int:
    from sas_openml._cli.deploying import predict

    return predict(arguments)


def list_names(_: Namespace) -> int:
    from sas_openml._cli.listing import print_listing

    print_listing()
    return 0


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    "run": run,
    "enter": enter,
    "fetch": fetch,
    "status": status,
    "report": report,
    "upload": upload,
    "export": export,
    "verify": verify,
    "fit": fit,
    "predict": predict,
    "list": list_names,
}
