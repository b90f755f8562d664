"""What a deployed `sas_fast` costs beside the learners that it calls, in CPU time.

python benchmarks/portfolio/serving.py TABLE.parquet TARGET ROWS PORTFOLIO...

The model starts from a DataFrame. Its learners alone are handed rows that are already encoded.
"""

import pickle
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from sas_openml import SelectorRegressor


def side_by_side(*calls: Callable[[], object], turns: int) -> np.ndarray:
    spent = np.zeros((turns, len(calls)))
    for turn, number in np.ndindex(spent.shape):
        start = time.process_time()
        calls[number]()
        spent[turn, number] = time.process_time() - start
    return 1000 * np.median(spent, axis=0)


def times(model: SelectorRegressor, rows: pd.DataFrame, turns: int) -> np.ndarray:
    X, deployed = model._matrix(rows), model._model
    choices = deployed.router.choices(X)
    shares = [(deployed.bags[index], X[choices == index]) for index in set(choices.tolist())]

    def learners() -> object:
        return [bag.predict(share) for bag, share in shares]

    return side_by_side(partial(model.predict, rows), learners, turns=turns)


def main(path: str, target: str, rows: str, *portfolios: str) -> None:
    table = pd.read_parquet(path).sample(frac=1, random_state=0)
    y, new = table.pop(target)[1000 : 1000 + int(rows)], table[:1000]
    for portfolio in portfolios:
        model = SelectorRegressor("sas_fast", portfolio, random_state=0).fit(table.loc[y.index], y)
        size = len(pickle.dumps(model.selector_)) / 1e6
        print(f"{portfolio}: {len(y):,} training rows; the selector takes {size:.2f} MB")
        whole, alone = times(model, new, turns=9)
        print(f"  1,000 rows  {whole:7.2f} ms / {alone:7.2f} ms = {whole / alone:.2f}  at most 1.5")
        chosen = model.choose(new)
        for label in np.unique(chosen):
            whole, alone = times(model, new[chosen == label][:1], turns=41)
            share, ratio = (chosen == label).mean(), whole / alone
            print(
                f"  one row     {whole:7.2f} ms / {alone:7.2f} ms = {ratio:.2f}  at most 3"
                f"    {label}, chosen for {share:.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
