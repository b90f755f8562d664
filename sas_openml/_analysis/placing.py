"""Place a user's methods among the published ones, for `sas-openml enter`.

Whatever published methods were run again beside an entry, their costs are checked against the
published costs. That shows whether matrices which a user has filled can stand in for ours.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml._analysis.benchmark import Benchmark, duels_of, relative_scores, standings
from sas_openml._analysis.comparison import ALPHA
from sas_openml._analysis.pooling import by_dataset
from sas_openml._analysis.wording import count, listing
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import SINGLE_BEST, improvement
from sas_openml._core.text import printable
from sas_openml._store import RunFolder

# In percent of a published cost. Rounding steers a network's training, so between an AMD and an
# Intel processor the cost of `sas` on a table moved by 0.2% in the median, and 2.5% at most.
_MOST_ON_A_TABLE = 3.0


@dataclass(frozen=True, eq=False, repr=False)
class Placing:
    """The published table with your methods in it.

    Attributes
    ----------
    table : DataFrame
        One row for each method. `mean`, `median` and `worst` are gains over the single best, in
        percent. `price` is the median time to serve a row, in percent of all learners' together.
        `is_entry` marks yours, and `rerun` is a published method's mean gain on your matrices.
    agrees : bool
        Whether the published methods that were run again came out as published.
    verdict : list of str
        How each of yours fared, and how well the baselines agree.
    directory : Path
        The run folder of what was computed. The report is its `report/index.html`.
    """

    table: pd.DataFrame
    agrees: bool
    verdict: list[str]
    directory: Path

    def __repr__(self) -> str:
        shown = self.table[["kind", "mean", "median", "worst", "price"]]
        text = shown.to_string(float_format="{:.1f}".format, na_rep="")
        return printable("\n\n".join([text, *self.verdict]))


def placing_of(run: RunFolder, benchmark: Benchmark) -> Placing:
    """Put the run's new methods into the published table, on the datasets that the run has."""
    scores = relative_scores(run.results())
    published = relative_scores(benchmark.results)
    published = published[published["dataset"].isin(scores["dataset"])]
    is_rerun = scores["method"].isin(published["method"])
    reruns = scores[is_rerun]
    entries = scores[~is_rerun]

    together = pd.concat([published, entries])
    table = standings(together)
    table["is_entry"] = table.index.isin(entries["method"])
    table["rerun"] = standings(reruns)["mean"]
    verdict = [_standing(label, table, together) for label in table.index[table["is_entry"]]]

    datasets = run.manifest.datasets
    if len(datasets) < len(benchmark.matrices):
        verdict.append(
            f"This is a trial on {len(datasets)} of the {len(benchmark.matrices)} tables of "
            f"{benchmark.suite}, and every figure is of those alone. Only all of them give the "
            "published table."
        )
    agrees, agreement = _agreement(_excess_costs(reruns, published))
    published_ids = benchmark.matrices["matrix"]
    n_same = sum(record.matrix == published_ids[name] for name, record in datasets.items())
    verdict.append(f"{agreement} Matrices with the published id: {n_same} of {len(datasets)}.")
    if n_same < len(datasets):
        verdict.append(
            "So a report of this entry holds only the methods that ran here. "
            f"`sas-openml enter {benchmark.suite}` gives one with all that are published."
        )
    return Placing(table, agrees, verdict, run.directory)


def _standing(label: str, table: pd.DataFrame, scores: pd.DataFrame) -> str:
    """Say which place an entry has, and which published methods it surely beats or loses to."""
    row = table.loc[label]
    if row["failed"]:
        return f"{label} has no place, because it failed on {count(row['failed'], 'unit')}."
    peers = table[table["kind"] == row["kind"]]
    place = 1 + (peers["mean"] > row["mean"]).sum()
    text = f"By mean gain, {label} is number {place} of {count(len(peers), row['kind'])}."

    # The families of tests are the report's: the table's own, and the rivals of each kind.
    tests = [table.loc[[label]].rename({label: SINGLE_BEST})]
    rivals = table[~table["is_entry"] & (table["kind"] != Kind.ORACLE)].drop(SINGLE_BEST)
    for _, family in rivals.groupby("kind", sort=False):
        tests.append(duels_of(scores, label, list(family.index)))
    duels = pd.concat(tests)
    effects = duels.loc[duels["p_holm"] < ALPHA, "effect"]
    sides = {"beats": effects.index[effects > 0], "loses to": effects.index[effects < 0]}
    outcomes = [f"{verb} {listing(names)}" for verb, names in sides.items() if len(names)]
    if not outcomes:
        return f"{text} These tables do not tell it from any published method."
    return f"{text} By more than chance can explain, it {'; it '.join(outcomes)}."


def _excess_costs(reruns: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """Return the costs of the rerun methods in percent above the published, by dataset."""
    costs = by_dataset(reruns[reruns["kind"] != Kind.LEARNER], "cost")
    expected = by_dataset(published, "cost").loc[costs.index, costs.columns]
    return pd.DataFrame(-improvement(costs, expected), expected.index, expected.columns)


def _agreement(excess: pd.DataFrame) -> tuple[bool, str]:
    """Tell whether `_excess_costs` are small enough, and say so in a sentence."""
    found = [_fault(method, excess[method]) for method in excess.columns]
    faults = [fault for fault in found if fault]
    if faults:
        return False, (
            f"Your baselines do not agree with ours: {'; '.join(faults)}. Compare with methods "
            "that ran on your own matrices: add them to --selectors."
        )
    largest = np.abs(excess.to_numpy()).max()
    how = f"to within {largest:.2g}%" if largest else "exactly"
    return True, f"Your baselines agree with ours {how} ({listing(excess.columns)})."


def _fault(method: str, excess: pd.Series) -> str | None:
    """Say what is wrong with one method's excess costs, if anything is."""
    if excess.hasnans:
        return f"{method} failed on {listing(excess.index[excess.isna()])}"
    worst_table = excess.abs().idxmax()
    if abs(excess[worst_table]) > _MOST_ON_A_TABLE:
        return f"the cost of {method} on {worst_table} is {_off(excess[worst_table])}"
    # Chance differences cancel out, so their mean shrinks with the root of the number of tables.
    if abs(excess.mean()) > _MOST_ON_A_TABLE / np.sqrt(len(excess)):
        return f"the cost of {method} is on average {_off(excess.mean())}"
    return None


def _off(percent: float) -> str:
    side = "higher" if percent > 0 else "lower"
    return f"{abs(percent):.1f}% {side}"
