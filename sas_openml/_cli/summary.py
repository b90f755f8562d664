"""What `run` and `status` print."""

import pandas as pd
from rich.table import Table

from sas_openml._analysis import Findings, findings_of
from sas_openml._analysis.standings.board import Standings
from sas_openml._analysis.verdict.wording import fixed, share, signed, significant, with_interval
from sas_openml._api.results import Results
from sas_openml._cli.terminal import new_table, one_line, say, show
from sas_openml._core.scores import SINGLE_BEST
from sas_openml._run.display import progress_line
from sas_openml._run.progress import Progress

_FAILURES_SHOWN = 20
_GAIN = "Gain, % [95%]"


def print_summary(results: Results, n_failures: int, has_report: bool) -> None:
    findings = findings_of([results.directory])
    if standings := findings.standings:
        show(_methods(findings, standings))
        if standings.n_datasets > 1:
            show(_datasets(findings, standings))
        costs = {findings.study.datasets[name].record.cost_name for name in standings.room.index}
        cost = one_line(costs.pop()) if len(costs) == 1 else "loss"
        say(
            f"Gain is by how much the mean {cost} is better than the single best learner's.\n"
            "A selector runs one learner for each row, and a combiner blends several.\n"
        )
    for paragraph in (findings.headline, *findings.verdict):
        say(one_line(paragraph) + "\n")
    for note in findings.notes:
        say(f"Note: {one_line(note)}")
    if n_failures:
        say(f"Failures: {n_failures}. `sas-openml status {results.directory}` says why.")
    say(f"Results: {results.directory / 'results.csv'}")
    if has_report:
        say(f"Report:  {results.directory / 'report' / 'index.html'}")


def _methods(findings: Findings, standings: Standings) -> Table:
    """Losses in different units have no mean, so with several datasets they get a table each."""
    first, *others = (findings.study.datasets[name] for name in standings.room.index)
    numbers = (
        [f"Mean {_GAIN.lower()}", "Median", "Wins"] if others else [first.record.measure, _GAIN]
    )
    solved = standings.scores.groupby("method")["solved"].mean().dropna()
    table = new_table(
        "Method", "Kind", numbers=numbers + ["Solved, %", "Gap closed"] * bool(len(solved))
    )
    scores = standings.by_dataset("score").iloc[0]
    for group, rows in standings.board.groupby("group", sort=False):
        for method, row in rows.iterrows():
            name = f"{method} ({row['failed']} failed)" if row["failed"] else method
            gain = with_interval(row["mean"], row["mean_low"], row["mean_high"])
            if others:
                met = row[["wins", "ties", "losses"]].sum()
                cells = [
                    gain,
                    signed(row["median"]),
                    f"{row['wins']:.0f} of {met:.0f}" if met else "",
                ]
            else:
                name += f" ({', '.join(first.single_best)})" * (method == SINGLE_BEST)
                cells = [significant(scores[method]), gain]
            if method in solved:
                cells += [share(solved[method]), fixed(row["gap_closed"])]
            table.add_row(*map(one_line, (name, group, *cells)))
        table.add_section()
    return table


def _datasets(findings: Findings, standings: Standings) -> Table:
    measures = {name: findings.study.datasets[name].record.measure for name in standings.room.index}
    shared = set(measures.values())
    title = next(iter(shared)) if len(shared) == 1 else "Score"
    table = new_table("Dataset", "Single best", numbers=[title])
    table.add_column("Best selector", overflow="fold")
    for heading in (title, _GAIN):
        table.add_column(one_line(heading), justify="right", no_wrap=True)
    scores = standings.by_dataset("score")
    for name, row in standings.room.iterrows():
        best, learners = row["best_selector"], findings.study.datasets[name].single_best
        if learners[1:]:
            table.caption = "* most often, but not in every fold"
        cells = [
            name + f" ({measures[name]})" * (len(shared) > 1),
            "".join(learners[:1]) + "*" * (len(learners) > 1),
            significant(scores.at[name, SINGLE_BEST]),
        ]
        if pd.notna(best):
            cells += [
                best,
                significant(scores.at[name, best]),
                with_interval(*row[["improvement", "low", "high"]]),
            ]
        table.add_row(*map(one_line, cells))
    return table


def print_status(progress: Progress, is_running: bool) -> None:
    table = new_table("Dataset", numbers=["Done", "Failed", "Left"])
    for name, counts in progress.datasets.items():
        table.add_row(one_line(name), str(counts.done), str(counts.failed), str(counts.left))
    show(table)
    for failure in progress.failures[:_FAILURES_SHOWN]:
        say(f"Failed: {failure}")
    if (more := len(progress.failures) - _FAILURES_SHOWN) > 0:
        say(f"{more} more failures are in run.log.")
    if is_running:
        say(f"Running: {progress_line(progress)}.")
        return
    line = progress_line(progress.model_copy(update={"seconds_left": None}))
    if progress.total.left:
        say(f"Stopped: {line}. The same run command resumes it.")
    else:
        advice = " The same run command retries the failures alone." if progress.failures else ""
        say(f"Finished: {line}.{advice}")
