"""What a deployed `sas_fast` costs beside the learners that it calls, in CPU time.

    python benchmarks/portfolio/serving.py TABLE.parquet TARGET ROWS PORTFOLIO...

The model is fitted on ROWS rows, and answers 1,000 others, starting from a DataFrame. Its learners
alone are handed rows that are already encoded. The ratios are printed, and not stored.
"""

import pickle
import sys
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

from sas_openml import SelectorRegressor

BATCH_ROWS = 1000


def side_by_side(*calls: Callable[[], object], turns: int) -> np.ndarray:
    """Return each call's median CPU milliseconds. They take turns, so any load hits all alike."""
    spent = np.zeros((turns, len(calls)))
    for turn in range(turns):
        for number, call in enumerate(calls):
            start = time.process_time()
            call()
            spent[turn, number] = time.process_time() - start
    return 1000 * np.median(spent, axis=0)


def comparison(estimator: SelectorRegressor, rows: pd.DataFrame, turns: int) -> str:
    """Return the time of the whole model on some rows, that of its learners, and their ratio."""
    X = estimator._matrix(rows)
    model = estimator._model
    choices = model.choices(X)
    shares = {index: X[choices == index] for index in np.unique(choices).tolist()}

    def whole_model() -> None:
        estimator.predict(rows)

    def learners_alone() -> None:
        for index, share in shares.items():
            model.learners[index].predict(share)

    whole, alone = side_by_side(whole_model, learners_alone, turns=turns)
    return f"{whole:7.2f} ms / {alone:7.2f} ms = {whole / alone:.2f}"


def main(path: str, target: str, n_rows: int, portfolios: list[str]) -> None:
    table = pd.read_parquet(path).sample(frac=1, random_state=0)
    new = table[:BATCH_ROWS].drop(columns=target)
    train = table[BATCH_ROWS:][:n_rows]
    for portfolio in portfolios:
        estimator = SelectorRegressor("sas_fast", portfolio, random_state=0)
        estimator.fit(train.drop(columns=target), train[target])
        megabytes = len(pickle.dumps(estimator.selector_)) / 1e6
        print(f"{portfolio}: {len(train):,} training rows; the selector takes {megabytes:.2f} MB")
        print(f"  {len(new):,} rows  {comparison(estimator, new, turns=9)}")
        chosen = estimator.choose(new)
        for label in np.unique(chosen):
            is_its_row = chosen == label
            times = comparison(estimator, new[is_its_row][:1], turns=41)
            print(f"  one row     {times}    {label}, chosen for {is_its_row.mean():.1%}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4:])
