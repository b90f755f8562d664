"""Record DESlib's answers on a generated case for the tests, and time ours beside its.

pip install --no-deps deslib==0.3.7
OMP_NUM_THREADS=1 python benchmarks/deslib_reference.py > benchmarks/results/deslib_speed.txt
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from deslib.base import BaseDS
from deslib.dcs import OLA
from deslib.des import KNORAU, METADES
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import validate_data

from sas_openml._core.loss import ZERO_ONE
from sas_openml.selectors import get_selector
from sas_openml.selectors._scaling import FeatureScaler

TESTS = Path(__file__).parents[1] / "tests"
sys.path.append(str(TESTS))
from support.problems import classified  # noqa: E402

BaseDS._validate_data = validate_data  # scikit-learn 1.7 removed it
THEIRS = {"ola": OLA, "knora_u": KNORAU, "meta_des": METADES}


class Lookup(ClassifierMixin, BaseEstimator):
    """Stands for a fitted classifier. A row's first feature tells which it is."""

    def __init__(self, keys, probabilities):
        order = keys.argsort()
        self.keys, self.probabilities = keys[order], probabilities[order]
        self.classes_ = np.arange(probabilities.shape[1])

    def fit(self, X, y):
        return self

    def predict_proba(self, X):
        return self.probabilities[self.keys.searchsorted(X[:, 0])]

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


def both(name, n_train, n_test):
    """Return functions that give DESlib's classes for the test rows, and ours."""
    X, y, probabilities = classified(n_train + n_test)
    scaled = FeatureScaler(X[:n_train])(X).astype(float)
    # Distinct, for the lookup, and too little to move any neighbour.
    scaled[:, 0] += np.arange(len(X)) * 1e-13
    pool = [Lookup(scaled[:, 0], one) for one in probabilities.swapaxes(0, 1)]
    theirs = THEIRS[name](pool, n_jobs=1).fit(scaled[:n_train], y[:n_train])
    known = {"target": y[:n_train], "predictions": probabilities[:n_train], "loss": ZERO_ONE}
    costs = ZERO_ONE.costs(y[:n_train], probabilities[:n_train])
    ours, new = get_selector(name).fit(X[:n_train], costs, **known), probabilities[n_train:]

    def our_classes():
        if name == "ola":
            return new[np.arange(n_test), ours.predict(X[n_train:])].argmax(axis=1)
        return ours.combine(X[n_train:], new).argmax(axis=1)

    return lambda: theirs.predict(scaled[n_train:]), our_classes


def seconds(work):
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    answers = {name: "".join(map(str, both(name, 300, 200)[0]())) for name in THEIRS}
    (TESTS / "selectors/deslib_answers.json").write_text(json.dumps(answers, indent=1) + "\n")
    print("CPU seconds to answer 5,000 rows from 10,000, with the learners' answers looked up")
    for name in THEIRS:
        theirs, ours = map(seconds, both(name, 10_000, 5000))
        print(f"{name:9} ours {ours:.3f} / DESlib {theirs:.3f} = {ours / theirs:.2f}")
