"""Where a user's methods stand among the published ones."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sas_openml._analysis.published.agreement import Agreement
from sas_openml._analysis.published.benchmark import SUITE, Benchmark
from sas_openml._analysis.published.table import duels_of, relative_scores, standings
from sas_openml._analysis.statistics.holm import ALPHA
from sas_openml._analysis.verdict.wording import count, listing
from sas_openml._core.kinds import Kind
from sas_openml._core.text import printable
from sas_openml._store import RunFolder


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
    agreement = Agreement.of(here[~is_entry], published, same)
    verdict = [_standing(label, table, scores) for label in table.index[table["is_entry"]]]
    if len(ids) < len(benchmark.matrices):
        verdict.append(
            f"This is a trial on {len(ids)} of the {len(benchmark.matrices)} tables of {SUITE}, "
            "and every figure is of those alone. Only all of them give the published table."
        )
    return Placing(table, not agreement.faults, [*verdict, str(agreement)], run.directory)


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
