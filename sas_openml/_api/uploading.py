"""`upload`: show what would become public on OpenML, ask, and publish it."""

import sys
from collections.abc import Iterable
from pathlib import Path

from sas_openml._core.text import printable
from sas_openml._publish.publishing import client_for, publish, write_files
from sas_openml._publish.upload_plan import UploadPlan
from sas_openml._store import RunFolder


def upload(
    directory: str | Path,
    *,
    methods: str | Iterable[str] | None = None,
    title: str | None = None,
    server: str | None = None,
    dry_run: bool = False,
    yes: bool = False,
) -> bool:
    """Publish a finished run on OpenML, as `sas-openml upload` does.

    It prints what would become public, and asks before it sends anything.

    Parameters
    ----------
    directory : path
        The run folder, such as `results.directory`.
    methods : iterable of str, optional
        The labels of the only methods to publish. By default all but the variants, the points of
        a sweep and the oracle.
    title : str, optional
        The name of the study that gathers the runs.
    server : str, default the server that the tasks came from
    dry_run : bool, default False
        Write the files to the folder's `upload/dry-run`, and send nothing.
    yes : bool, default False
        Send without asking.

    Returns
    -------
    bool
        False if a task was refused, a run was not sent, or the server could not score one.
    """
    plan = UploadPlan(RunFolder(directory), server, methods, title)
    for refusal in plan.refusals:
        _say(refusal)
    if dry_run:
        folder = write_files(plan)
        _say(f"{plan.summary()}\nNothing was sent. The files are in {folder}.")
        return not plan.refusals

    client = client_for(plan)  # so that a missing key is found before the question
    _say(plan.summary())
    if not yes and not _is_confirmed():
        _say("Nothing was sent.")
        return False
    is_complete = publish(client, plan, _say)
    return is_complete and not plan.refusals


def _is_confirmed() -> bool:
    try:
        answer = input("Publish? [y/N] ")
    except EOFError:
        print("\nThere was no answer. Pass --yes to send without asking.", file=sys.stderr)
        return False
    return answer.strip().lower() in ("y", "yes")


def _say(text: str) -> None:
    print(printable(text))
