"""CPU seconds for one of crossfit's five models and its share of the predictions.

python benchmarks/portfolio/cost.py TABLE.parquet TARGET    # the table needs 80,000 rows
"""

import sys
import time
from pathlib import Path

from folds import learner, of_table

from sas_openml._portfolio import PORTFOLIOS


def seconds(path: Path, target: str, portfolio: str, rows: int) -> float:
    fold, total = of_table(path, target, rows), 0.0
    part = fold.training.splitter.folds(5, seed=0)[:1]
    for name in PORTFOLIOS[portfolio]:
        spec, start = learner(name), time.process_time()
        fold.training.bag(spec, part, seed=0)[0].predict(fold.X_test)
        total += (spent := time.process_time() - start)
        print(f"{rows:>7,} rows  {name:18} {spent:6.1f} s", flush=True)
    return total


def main(path: Path, target: str) -> None:
    paper, strong = (seconds(path, target, name, 8000) for name in ("paper", "strong"))
    large = seconds(path, target, "strong", 80_000)
    print(f"{path.stem}: strong / paper at 8,000 rows = {strong / paper:.2f}   at most 4")
    print(f"{path.stem}: strong at 80,000 / at 8,000 = {large / strong:.2f}   at most 12")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
