"""Fit and predict one fold. Arguments: a folder with its Parquet files, and the job as JSON.

A fit cannot be cut short, so this fits ever larger models, and writes each one's answer over the
last. The portfolio's first learner gets more and more rows, and once it has them all, the other
learners join it. Each model thus has all that the one before it had.
"""

import json
import math
import sys
import time
from pathlib import Path
from typing import Any

import pandas as pd

from sas_openml import Experiment, InputError, SelectorClassifier, SelectorRegressor

FIRST_ROWS = 1000
# A fit is planned to take this share of the time left, since learners differ several times over.
TIME_SHARE = 1 / 3
# A smaller step would gain little, and a larger one is too far to guess its time.
LEAST_GROWTH = 1.5
MOST_GROWTH = 10


class Fold:
    """The rows of one fold, and the estimator that is to be fitted on them."""

    def __init__(self, folder: Path, params: dict[str, Any], has_classes: bool) -> None:
        self.folder = folder
        self.has_classes = has_classes
        self.train = pd.read_parquet(folder / "train.parquet")
        self.test = pd.read_parquet(folder / "test.parquet")
        self.target = pd.read_parquet(folder / "target.parquet")["target"].reset_index(drop=True)
        self.order = sampling_order(self.target, has_classes)

        estimator = SelectorClassifier if has_classes else SelectorRegressor
        self.model = estimator(**params)
        named = {} if self.model.portfolio is None else {"portfolio": self.model.portfolio}
        self.learners = Experiment(**named).portfolio

    def answer(self, n_rows: int, n_learners: int) -> float:
        """Fit a model of this size, write its answer, and return the seconds that this took."""
        start = time.time()
        rows = self.order[:n_rows].sort_values()
        model = self.model.set_params(portfolio=self.learners[:n_learners])
        model.fit(self.train.iloc[rows], self.target.iloc[rows])

        fitted = time.time()
        predict = model.predict_proba if self.has_classes else model.predict
        predictions = predict(self.test)
        answer = {
            "predictions": predictions.tolist(),
            "classes": model.classes_.tolist() if self.has_classes else [],
            "predict_seconds": time.time() - fitted,
            "rows": len(rows),
            "portfolio": [learner.label for learner in self.learners],
            "tried": [learner.label for learner in model.portfolio],
            "fitted": model.learners_,
        }
        # The process may be ended at any moment, so the file is replaced in one step.
        draft = self.folder / "draft.json"
        draft.write_text(json.dumps(answer), encoding="utf-8")
        draft.replace(self.folder / "answer.json")
        return time.time() - start


def sampling_order(target: pd.Series, has_classes: bool) -> pd.Index:
    """Order the rows so that any first ones are a random sample with each class's share."""
    shuffled = target.sample(frac=1, random_state=0)
    if not has_classes:
        return shuffled.index
    by_class = shuffled.groupby(shuffled)
    place_in_class = by_class.cumcount() / by_class.transform("size")
    return place_in_class.sort_values(kind="stable").index


def next_size(size: int, full_size: int, seconds: float, seconds_left: float) -> int:
    """Return the rows or learners to try after `size` of them took `seconds`."""
    affordable = size * min(TIME_SHARE * seconds_left / seconds, MOST_GROWTH)
    if affordable * LEAST_GROWTH >= full_size:
        return full_size
    # Even a step that looks too long is tried, since running out of time loses nothing.
    return min(max(int(affordable), math.ceil(size * LEAST_GROWTH)), full_size)


def first_answer(fold: Fold, n_rows: int) -> tuple[int, float]:
    """Answer with as few learners as give a model. Return their number and the seconds taken."""
    n_learners = 1
    while True:
        try:
            return n_learners, fold.answer(n_rows, n_learners)
        except InputError:  # as when each of them fails on these rows
            if n_learners == len(fold.learners):
                raise
            n_learners += 1


def main(folder: Path, params: dict[str, Any], has_classes: bool, deadline: float) -> None:
    fold = Fold(folder, params, has_classes)
    all_rows = len(fold.train)
    all_learners = len(fold.learners)
    n_rows = min(FIRST_ROWS, all_rows)
    n_learners, seconds = first_answer(fold, n_rows)
    while n_rows < all_rows or n_learners < all_learners:
        seconds_left = deadline - time.time()
        if seconds_left < seconds:
            return
        if n_rows < all_rows:
            n_rows = next_size(n_rows, all_rows, seconds, seconds_left)
        else:
            n_learners = next_size(n_learners, all_learners, seconds, seconds_left)
        seconds = fold.answer(n_rows, n_learners)


if __name__ == "__main__":
    main(Path(sys.argv[1]), **json.loads(sys.argv[2]))
