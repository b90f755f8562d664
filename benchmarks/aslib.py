"""Tabulate runs of `published/aslib.yaml`: PAR10 over all instances, as the mean over seeds.

python benchmarks/aslib.py runs/aslib

Our scorer gives the choices of ASlib's 2015 forest their known scores. For a quality measure ours
can differ from ASlib's pages: by its code, which we did not run, llama's `parscores` multiplies a
failed run by ten there too.
"""

import sys
from pathlib import Path

import pandas as pd

from sas_openml import Results

KEY = ["dataset", "method"]


def pooled(table: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each scenario, method and seed."""
    table = table.query("kind != 'learner'").drop_duplicates([*KEY, "seed", "repeat", "fold"])
    sums = table[["score", "solved"]].mul(table["n_test"], axis=0).join(table["n_test"])
    sums = sums.groupby([table[key] for key in (*KEY, "seed")]).sum(skipna=False)
    return sums[["score", "solved"]].div(sums["n_test"], axis=0).rename(columns={"score": "par10"})


if __name__ == "__main__":
    seeds = pooled(pd.concat((Results.load(run).table for run in sys.argv[1:]), ignore_index=True))
    seeds.to_csv(Path(__file__).parent / "results/aslib.csv", float_format="%.6g")
    means = seeds.groupby(KEY).mean()
    par10 = means["par10"].unstack("dataset")
    closed = (par10.loc["single_best"] - par10) / (par10.loc["single_best"] - par10.loc["oracle"])
    solved = 100 * means["solved"].unstack("dataset").mean(axis=1)
    print(
        par10.round()
        .assign(solved=solved.round(1), gap_closed=closed.mean(axis=1).round(3))
        .to_string()
    )
    print(seeds["par10"].groupby(KEY).std().unstack("dataset").round().to_string())
