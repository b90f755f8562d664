"""The strong single best against the paper's, and its bag against one refit on all rows.

python benchmarks/portfolio/strength.py FOLDER_OF_PAPER_MATRICES FOLDER_FROM_FILL_PY
"""

import sys
from pathlib import Path

import pandas as pd
from folds import of_predictions, single_best


def main(paper: Path, strong: Path) -> None:
    print("dataset,paper_best,paper_mae,strong_best,strong_mae,gain,refit_mae,bag_over_refit")
    for path in sorted(strong.glob("*.parquet")):
        table = pd.read_parquet(path)
        (old, old_mae), (new, mae) = map(single_best, (pd.read_parquet(paper / path.name), table))
        fold = of_predictions(table)
        refit = fold.mae(fold.fill(new, "all_rows")[0].predict(fold.X_test))
        print(
            f"{path.stem},{old},{old_mae:.6g},{new},{mae:.6g},{100 * (1 - mae / old_mae):.2f},"
            f"{refit:.6g},{100 * (1 - mae / refit):.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
