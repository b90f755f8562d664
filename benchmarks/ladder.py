"""Keep the scores of the ladder from SAS to sas_plus, from its runs on the published matrices.

    sas-openml run ladder --matrix RUNS/r24/matrices --out RUNS/r24/ladder
    sas-openml run ladder --matrix RUNS/lab12/matrices --out RUNS/lab12/ladder
    python benchmarks/ladder.py RUNS/r24/ladder RUNS/lab12/ladder

`sas` and `sas_plus` themselves score as in the published runs, so only the rungs between are kept.
"""

import sys
from pathlib import Path

import pandas as pd

from sas_openml import Results

RUNGS = ["sas by mean cost", "soft vote untrained", "soft vote trained"]

if __name__ == "__main__":
    table = pd.concat(Results.load(run).table for run in sys.argv[1:])
    rungs = table[table["method"].isin(RUNGS)].dropna(axis="columns", how="all")
    rungs.to_csv(Path(__file__).parent / "results/ladder.csv", index=False, float_format="%.9g")
