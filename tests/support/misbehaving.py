"""Learners and selectors that go wrong on request. Workers import them by path."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from threadpoolctl import threadpool_info

from sas_openml.selectors import Selector
from support.breeding import breed

_LEAKED = []


def misbehave(fault):
    if fault == "raise":
        raise RuntimeError("the disk is made of cheese")
    if fault == "hang":
        time.sleep(600)
    if fault == "segfault":
        ctypes.string_at(0)
    if fault == "exit":
        os._exit(3)
    if fault == "hoard":
        hoard = np.ones(2**27)
        time.sleep(600 * hoard[0])


class Learner(RegressorMixin, BaseEstimator):
    """Predicts the median. If `unless` names a file that exists, it behaves."""

    def __init__(self, fault=None, unless=None):
        self.fault = fault
        self.unless = unless

    def fit(self, X, y):
        if not (self.unless and Path(self.unless).exists()):
            misbehave(self.fault)
        self.median_ = np.nan if self.fault == "nan" else np.median(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.median_)


class Witness(Learner):
    """Notes each fit's process and threads in `folder`, and stalls while `folder/stall` exists.

    The first `free` fits never stall, so that a run can be caught half done. The others
    start processes too, if `folder/breed` exists.
    """

    def __init__(self, folder=None, free=0, fault=None, unless=None):
        super().__init__(fault, unless)
        self.folder = folder
        self.free = free

    def fit(self, X, y):
        folder = Path(self.folder)
        threads = max(pool["num_threads"] for pool in threadpool_info())
        with (folder / "fits").open("a") as fits:
            fits.write(f"{os.getpid()} {threads}\n")
        is_free = len(witnessed(folder)) <= self.free
        if not is_free and (folder / "breed").exists():
            breed(folder)
        while not is_free and (folder / "stall").exists():
            time.sleep(0.05)
        return super().fit(X, y)


def witnessed(folder):
    """The process id and thread count of each fit so far."""
    fits = Path(folder, "fits")
    lines = fits.read_text().splitlines() if fits.exists() else []
    return [tuple(map(int, line.split())) for line in lines]


class Chooser(Selector):
    """With a `nursery`, it first starts processes there."""

    def __init__(self, fault=None, nursery=None):
        self.fault = fault
        self.nursery = nursery

    def fit(self, X, costs, *, target=None, predictions=None):
        if self.nursery:
            breed(self.nursery)
        misbehave(self.fault)
        self.width_ = costs.shape[1] - (self.fault == "narrow")
        return self

    def predict_scores(self, X):
        return np.full((len(X), self.width_), np.nan if self.fault == "nan" else 0.0)


class Holder(Chooser):
    """Holds `gb` for good and shares that with its `forks`, or has `children` hold as much each."""

    def __init__(self, gb=0, forks=0, children=0):
        super().__init__()
        self.gb = gb
        self.forks = forks
        self.children = children

    def fit(self, X, costs):
        size = int(self.gb * 2**30)
        code = f"import time; held = b'x' * {size}; time.sleep(600)"
        for child in [subprocess.Popen([sys.executable, "-c", code]) for _ in range(self.children)]:
            child.wait()
        _LEAKED.append(b"x" * size)
        for _ in range(self.forks):
            if not os.fork():
                signal.pause()
        time.sleep(0.5)  # Memory is measured five times a second.
        return super().fit(X, costs)


class FailsOnLarge(Selector):
    def fit(self, X, costs, *, target=None, predictions=None):
        if len(X) > 70:
            raise RuntimeError("too many rows")
        return self

    def predict_scores(self, X):
        return np.zeros((len(X), 2))
