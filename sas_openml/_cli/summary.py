"""What `run` and `status` print."""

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
    findings = results.findings()
    for ranking in findings.rankings:
        cost_name = ranking.datasets[0].record.cost_name
        say(f"Gain over {ranking.question.baseline_name} in mean {cost_name}:")
        show(_leaderboard(ranking), ranking.leaderboard["group"])
    for line in (findings.headline, *findings.verdict, "", *(f"Note: {n}" for n in findings.notes)):
        say(line)
    if n_failures:
        say(f"Failures: {n_failures}. `sas-openml status {results.directory}` says why.")
    say(f"Results: {results.directory / 'results.csv'}")
    if has_report:
        say(f"Report:  {results.directory / 'report' / 'index.html'}")
    for sentence, command in findings.deployment():
        say(sentence)
        print(printable(f"  {command}"))


def _leaderboard(ranking: Ranking) -> pd.DataFrame:
    board, n = ranking.leaderboard, ranking.n_datasets
    cells = gain_cells(board, ranking.unit)
    columns = {
        ranking.datasets[0].record.measure: ("score", significant),
        f"Wins of {n}": ("wins", lambda wins: fixed(wins, 0)),
        "p": ("p_holm", probability),
        "Price": ("price", lambda price: significant(price, 3)),
        "Solved, %": ("solved", share),
    }
    for title, (key, text) in columns.items():
        if board[key].notna().any() and (n > 1 or key != "wins"):
            cells[title] = board[key].map(text)
    if "Solved, %" in cells:
        cells["Gap closed"] = board["gap_closed"].map(fixed)
    return cells.assign(Kind=board["group"])


def print_status(progress: Progress, is_running: bool) -> None:
    counts = {name: (c.done, c.failed, c.left) for name, c in progress.datasets.items()}
    show(pd.DataFrame(counts, ["Done", "Failed", "Left"]).T.rename_axis("dataset"))
    for failure in progress.failures[:_FAILURES_SHOWN]:
        say(f"Failed: {failure}")
    if (more := len(progress.failures) - _FAILURES_SHOWN) > 0:
        say(f"{more} more failures are in run.log.")
    line = progress_line(progress.model_copy(update={"seconds_left": None}))
    if is_running:
        say(f"Running: {progress_line(progress)}.")
    elif progress.total.left:
        say(f"Stopped: {line}. The same run command resumes it.")
    else:
        advice = " The same run command retries the failures alone." if progress.failures else ""
        say(f"Finished: {line}.{advice}")
