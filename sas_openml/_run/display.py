"""Show progress: a bar on a terminal, and plain dated lines in a cluster's log."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import progress as bars
from rich.console import Console

from sas_openml._core.text import printable
from sas_openml._run.progress import Progress, Watcher

log = logging.getLogger("sas_openml")
_SECONDS_BETWEEN_LINES = 30


def progress_line(progress: Progress) -> str:
    """Return the counts in words, with the time that is left once that can be told."""
    total = progress.total
    line = f"{total.done} done, {total.failed} failed, {total.left} left"
    if total.left and progress.seconds_left is not None:
        line += f", about {timedelta(seconds=math.ceil(progress.seconds_left))} to go"
    return line


class _Messages(logging.Handler):
    """Prints the log through the console, which keeps it above the bar."""

    def __init__(self, console: Console) -> None:
        super().__init__(logging.INFO)
        self._console = console

    def emit(self, record: logging.LogRecord) -> None:
        self._console.out(printable(record.getMessage()), highlight=False)


@contextmanager
def progress_display(visible: bool) -> Iterator[Watcher | None]:
    """Show the log on standard error, and yield what shows the progress there."""
    if not visible:
        yield None
        return
    console = Console(stderr=True)
    display = _bar if console.is_terminal else _lines
    handler = _Messages(console)
    log.addHandler(handler)
    try:
        with display(console) as watcher:
            yield watcher
    finally:
        log.removeHandler(handler)


@contextmanager
def _bar(console: Console) -> Iterator[Watcher]:
    columns = (bars.BarColumn(), bars.TimeElapsedColumn(), bars.TextColumn("{task.description}"))
    with bars.Progress(*columns, console=console, refresh_per_second=2) as bar:
        task = bar.add_task("loading the data", total=None)

        def show(progress: Progress) -> None:
            total = progress.total
            ended = total.done + total.failed
            description = progress_line(progress)
            bar.update(task, completed=ended, total=ended + total.left, description=description)

        yield show


@contextmanager
def _lines(console: Console) -> Iterator[Watcher]:
    last_shown = -math.inf

    def show(progress: Progress) -> None:
        nonlocal last_shown
        is_due = time.monotonic() - last_shown >= _SECONDS_BETWEEN_LINES
        if is_due or not progress.total.left:
            last_shown = time.monotonic()
            console.out(f"{time.strftime('%F %T')}  {progress_line(progress)}", highlight=False)

    yield show
