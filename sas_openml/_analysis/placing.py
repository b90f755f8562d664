"""Where a user's methods stand among the published ones."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml._analysis.benchmark import SUITE, Benchmark, duels_of, relative_scores, standings
from sas_openml._analysis.comparison import ALPHA
from sas_openml._analysis.scores import by_dataset
from sas_openml._analysis.wording import count, listing
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import improvement
from sas_openml._core.text import printable
from sas_openml._store import RunFolder

# Percent of a published cost. Another processor moves one by well under 1%.
_MOST_ON_A_TABLE, _USUAL_ON_A_TABLE = 3.0, 1.0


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
        The run folder of what was computed.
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
    here, published = relative_scores(run.results()), relative_scores(benchmark.results)
    published = published[published["dataset"].isin(here["dataset"])]
    is_entry = ~here["method"].isin(published["method"])
    scores = pd.concat([published, here[is_entry]])
    table = standings(scores)
    table["is_entry"] = table.index.isin(here.loc[is_entry, "method"])
    table["rerun"] = standings(here[~is_entry])["mean"]

    ids = {name: record.matrix for name, record in run.manifest.datasets.items()}
    same = sum(benchmark.matrices.at[name, "matrix"] == found for name, found in ids.items())
    rerun = by_dataset(here[~is_entry & (here["kind"] != Kind.LEARNER)], "cost")
    ours = by_dataset(published, "cost").loc[rerun.index, rerun.columns]
    agrees, agreement = _agreement(
        pd.DataFrame(-improvement(rerun, ours), ours.index, ours.columns)
    )
    verdict = [_standing(label, table, scores) for label in table.index[table["is_entry"]]]
    if len(ids) < len(benchmark.matrices):
        verdict.append(
            f"This is a trial on {len(ids)} of the {len(benchmark.matrices)} tables of {SUITE}, "
            "and every figure is of those alone. Only all of them give the published table."
        )
    verdict.append(f"{agreement} Matrices with the published id: {same} of {len(ids)}.")
    return Placing(table, agrees, verdict, run.directory)


def _standing(label: str, table: pd.DataFrame, scores: pd.DataFrame) -> str:
    row = table.loc[label]
    if row["failed"]:
        return f"{label} has no place, because it failed on {count(row['failed'], 'unit')}."
    peers = table[table["kind"] == row["kind"]]
    place = 1 + (peers["mean"] > row["mean"]).sum()
    text = f"By mean gain, {label} is number {place} of {count(len(peers), row['kind'])}."
    rivals = table.index[~table["is_entry"] & (table["kind"] != Kind.ORACLE)]
    duels = duels_of(scores, label, list(rivals))
    clear = duels[duels["p_holm"] < ALPHA]
    sides = {"beats": clear.query("effect > 0").index, "loses to": clear.query("effect < 0").index}
    found = [f"{verb} {listing(names)}" for verb, names in sides.items() if len(names)]
    if not found:
        return f"{text} These tables do not tell it from any published method."
    return f"{text} By more than chance can explain, it {'; it '.join(found)}."


def _agreement(differences: pd.DataFrame) -> tuple[bool, str]:
    """Judge datasets x baselines of a rerun's costs, in percent above the published ones."""
    faults = []
    for method, own in differences.items():
        if own.isna().any():
            faults.append(f"{method} failed on {listing(own.index[own.isna()])}")
        elif abs(own[table := own.abs().idxmax()]) > _MOST_ON_A_TABLE:
            faults.append(f"the cost of {method} on {table} is {_off(own[table])}")
        elif abs(own.mean()) > _USUAL_ON_A_TABLE / np.sqrt(len(own)):
            faults.append(f"the cost of {method} is on average {_off(own.mean())}")
    if faults:
        return False, (
            f"Your baselines do not agree with ours: {'; '.join(faults)}. Compare with methods "
            "that ran on your own matrices: add them to --selectors."
        )
    largest = np.abs(differences.to_numpy()).max()
    how = f"to within {largest:.2g}%" if largest else "exactly"
    return True, f"Your baselines agree with ours {how} ({listing(differences.columns)})."


def _off(percent: float) -> str:
    return f"{abs(percent):.1f}% {'higher' if percent > 0 else 'lower'}"
