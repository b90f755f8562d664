"""Learners and selectors that go wrong on request. Workers import them by path."""

import ctypes
import os
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from threadpoolctl import threadpool_info

from sas_openml.selectors import Selector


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

    The first `free` fits never stall, so that a run can be caught half done.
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
        while len(witnessed(folder)) > self.free and (folder / "stall").exists():
            time.sleep(0.05)
        return super().fit(X, y)


def witnessed(folder):
    """The process id and thread count of each fit so far."""
    fits = Path(folder, "fits")
    lines = fits.read_text().splitlines() if fits.exists() else []
    return [tuple(map(int, line.split())) for line in lines]


class Chooser(Selector):
    def __init__(self, fault=None):
        self.fault = fault

    def fit(self, X, costs, *, target=None, predictions=None):
        misbehave(self.fault)
        self.width_ = costs.shape[1] - (self.fault == "narrow")
        return self

    def predict_scores(self, X):
        return np.full((len(X), self.width_), np.nan if self.fault == "nan" else 0.0)


class FailsOnLarge(Selector):
    def fit(self, X, costs, *, target=None, predictions=None):
        if len(X) > 70:
            raise RuntimeError("too many rows")
        return self

    def predict_scores(self, X):
        return np.zeros((len(X), 2))
