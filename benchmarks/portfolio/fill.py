"""Fill predictions tables anew with the strong learners, on the same rows and splits.

python benchmarks/portfolio/fill.py FOLDER_OF_PREDICTIONS_TABLES NEW_FOLDER

The scripts in this folder use MAE, one split with a fifth for testing, five inner folds and one
seed. The learners' defaults were set on training rows of the 12 tables, and of a few small ones,
among them energy_efficiency and cars.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from folds import of_predictions

from sas_openml._portfolio import PORTFOLIOS


def main(source: Path, out: Path) -> None:
    out.mkdir(exist_ok=True)
    for path in sorted(source.glob("*.parquet"), key=lambda path: path.stat().st_size):
        if (out / path.name).exists():
            continue
        table = pd.read_parquet(path)
        table = table.drop(columns=table.filter(regex="^prediction_").columns)
        fold, seconds = of_predictions(table), []
        for name in PORTFOLIOS["strong"]:
            bag, unseen, fitting = fold.fill(name)
            start = time.process_time()
            found = bag.predict(fold.X_test)
            seconds.append((path.stem, name, fitting, (time.process_time() - start) / len(found)))
            column = np.empty(len(table))
            column[table.split == "train"], column[table.split != "train"] = unseen, found
            table[f"prediction_{name}"] = column
        table.to_parquet(out / path.name)
        log, header = out / "seconds.csv", ["dataset", "learner", "fit_seconds", "row_seconds"]
        pd.DataFrame(seconds).to_csv(log, mode="a", header=not log.exists() and header, index=False)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
