"""What `run` and `status` print."""

from collections.abc import Callable

import pandas as pd

from sas_openml._analysis import Ranking
from sas_openml._analysis.wording import fixed, probability, share, significant
from sas_openml._api.results import Results
from sas_openml._cli.terminal import gain_cells, say, show
from sas_openml._core.text import printable
from sas_openml._run.display import progress_line
from sas_openml._run.progress import Progress

_FAILURES_SHOWN = 20


def print_summary(results: Results, n_failures: int, has_report: bool) -> None:
    """Print a run's leaderboards and verdict, where its files are, and how to deploy."""
    findings = results.findings()
    for ranking in findings.rankings:
        cost_name = ranking.datasets[0].record.cost_name
        say(f"Gain over {ranking.question.baseline_name} in mean {cost_name}:")
        show(_leaderboard(ranking), ranking.leaderboard["group"])
    for line in (findings.headline, *findings.verdict, ""):
        say(line)
    for note in findings.notes:
        say(f"Note: {note}")
    if n_failures:
        say(f"Failures: {n_failures}. `sas-openml status {results.directory}` says why.")
    say(f"Results: {results.directory / 'results.csv'}")
    if has_report:
        say(f"Report:  {results.directory / 'report' / 'index.html'}")
    for sentence, command in findings.deployment():
        say(sentence)
        print(printable(f"  {command}"))


def _leaderboard(ranking: Ranking) -> pd.DataFrame:
    """Return the table's cells as text. A column without any value is left out."""
    board = ranking.leaderboard
    cells = gain_cells(board, ranking.unit)

    def add(title: str, key: str, as_text: Callable[[float], str]) -> None:
        if board[key].notna().any():
            cells[title] = board[key].map(as_text)

    add(ranking.datasets[0].record.measure, "score", significant)
    if ranking.n_datasets > 1:
        add(f"Wins of {ranking.n_datasets}", "wins", lambda wins: fixed(wins, 0))
    add("p", "p_holm", probability)
    add("Price", "price", lambda price: significant(price, 3))
    add("Solved, %", "solved", share)
    if "Solved, %" in cells:
        cells["Gap closed"] = board["gap_closed"].map(fixed)
    return cells.assign(Kind=board["group"])


def print_status(progress: Progress, is_running: bool) -> None:
    """Print each dataset's counts of work, the failures, and what to do next."""
    counts = {name: (own.done, own.failed, own.left) for name, own in progress.datasets.items()}
    table = pd.DataFrame(counts, index=["Done", "Failed", "Left"]).T
    show(table.rename_axis("dataset"))
    for failure in progress.failures[:_FAILURES_SHOWN]:
        say(f"Failed: {failure}")
    n_hidden = len(progress.failures) - _FAILURES_SHOWN
    if n_hidden > 0:
        say(f"{n_hidden} more failures are in run.log.")

    # The time left means nothing once the run has stopped.
    line = progress_line(progress.model_copy(update={"seconds_left": None}))
    if is_running:
        say(f"Running: {progress_line(progress)}.")
    elif progress.total.left:
        say(f"Stopped: {line}. The same run command resumes it.")
    else:
        advice = " The same run command retries the failures alone." if progress.failures else ""
        say(f"Finished: {line}.{advice}")
