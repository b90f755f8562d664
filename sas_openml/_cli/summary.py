"""What `run` and `status` print."""

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from sas_openml._api.results import Results
from sas_openml._bench.display import progress_line
from sas_openml._bench.progress import Progress
from sas_openml._core.scores import SINGLE_BEST, SINGLE_BEST_ALL_ROWS

_FAILURES_SHOWN = 20


def print_summary(results: Results, n_failures: int, has_report: bool) -> None:
    console = _console()
    summary = results.summary()
    table = _table("Method", "Kind", numbers=["Mean gain", "Median gain", "Wins"])
    for kind in ("selector", "combiner", "oracle"):
        for method, row in summary[summary["kind"] == kind].iterrows():
            wins = "" if method == SINGLE_BEST else f"{row['wins']} of {row['datasets']}"
            failed = f" ({row['failed']} failed)" if row["failed"] else ""
            gains = (_percent(row[f"{average}_improvement"]) for average in ("mean", "median"))
            table.add_row(f"{method}{failed}", kind, *gains, wins)
        table.add_section()
    console.print(table)
    console.out(
        "Gain is how far the test error lies below that of the single best learner.\n"
        "Wins counts the datasets on which there is a gain.\n"
        "A selector runs one learner for each row, and a combiner runs them all.\n"
        "The oracle sees the test labels: it is a bound, and most of its lead is luck.\n"
    )
    for sentence in verdict(summary):
        console.out(sentence)
    if n_failures:
        console.out(f"Failures: {n_failures}. `sas-openml status {results.directory}` says why.")
    console.out(f"\nResults: {results.directory / 'results.csv'}")
    if has_report:
        console.out(f"Report:  {results.directory / 'report' / 'index.html'}")


def verdict(summary: pd.DataFrame) -> list[str]:
    """Name the winners among the methods that finished every dataset."""
    n_datasets = summary["datasets"].max()
    complete = summary[(summary["datasets"] == n_datasets) & summary["mean_improvement"].notna()]
    rivals = complete.drop([SINGLE_BEST, SINGLE_BEST_ALL_ROWS], errors="ignore")
    selectors, combiners = (rivals[rivals["kind"] == kind] for kind in ("selector", "combiner"))
    where = f"on average over {n_datasets} datasets" if n_datasets > 1 else "on this dataset"
    sentences, best = [], 0.0
    if not selectors.empty:
        name, gain = selectors.index[0], selectors["mean_improvement"].iloc[0]
        best = max(gain, 0)
        sentences.append(
            f"{name} chose best: its error is {gain:.1f}% below the single best's {where}."
            if gain > 0
            else f"The single best won: no selector beat it {where}. "
            f"The closest was {name} ({_percent(gain)})."
        )
    others = dict.fromkeys(combiners.index[:1], "running every learner")
    if SINGLE_BEST_ALL_ROWS in complete.index:
        others[SINGLE_BEST_ALL_ROWS] = "giving one learner all the training rows"
    for name, how in others.items():
        if (gain := complete.loc[name, "mean_improvement"]) > best:
            sentences.append(f"{name} did better than any selector ({_percent(gain)}), by {how}.")
    return sentences


def print_status(progress: Progress, is_running: bool) -> None:
    console = _console()
    table = _table("Dataset", numbers=["Done", "Failed", "Left"])
    for name, counts in progress.datasets.items():
        table.add_row(name, str(counts.done), str(counts.failed), str(counts.left))
    console.print(table)
    for failure in progress.failures[:_FAILURES_SHOWN]:
        console.out(f"Failed: {failure}")
    if (more := len(progress.failures) - _FAILURES_SHOWN) > 0:
        console.out(f"{more} more failures are in run.log.")
    if is_running:
        console.out(f"Running: {progress_line(progress)}.")
        return
    line = progress_line(progress.model_copy(update={"seconds_left": None}))
    if progress.total.left:
        console.out(f"Stopped: {line}. The same run command resumes it.")
    else:
        advice = " The same run command retries the failures alone." if progress.failures else ""
        console.out(f"Finished: {line}.{advice}")


def _console() -> Console:
    return Console(markup=False, emoji=False, highlight=False)  # names are users' text


def _table(*texts: str, numbers: list[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD)
    for title in texts:
        table.add_column(title, overflow="fold")
    for title in numbers:
        table.add_column(title, justify="right")
    return table


def _percent(value: float) -> str:
    return "" if pd.isna(value) else f"{value:+.1f}%"
