"""What the scripts in this folder share: a table from the command line, and a fold of it."""

import numpy as np

from sas_openml import Experiment
from sas_openml._config.entry import Entry
from sas_openml._config.spec import Spec
from sas_openml._core.dataset import Dataset, Split
from sas_openml._portfolio import TrainingProtocol, resolve_learner
from sas_openml._portfolio.fill import FillSettings, FoldData, encode_fold
from sas_openml._sources.loading import load


def read_table(argument: str, **settings: object) -> Dataset:
    """Read `PATH:TARGET` as a run with these settings would."""
    path, target = argument.rsplit(":", 1)
    (dataset,) = load(Experiment(tables=[{"path": path, "target": target}], **settings))
    return dataset


def random_split(dataset: Dataset, n_train: int, n_test: int, seed: int) -> Split:
    """Draw training rows, and up to `n_test` of the others."""
    shuffled = np.random.default_rng(seed).permutation(len(dataset.target))
    return Split(repeat=0, fold=0, train=shuffled[:n_train], test=shuffled[n_train:][:n_test])


def fold_of(dataset: Dataset, split: Split, protocol: TrainingProtocol, seed: int) -> FoldData:
    """Return a split as the learners get it, under absolute error or log loss."""
    settings = FillSettings(protocol, dataset.task.default_loss, seed)
    return FoldData(encode_fold(dataset, split), settings)


def learner_for(dataset: Dataset, name: str, **params: object) -> Spec:
    """Return a built-in learner, or one that is named by its import path."""
    return resolve_learner(Entry(name=name, params=params), dataset.task)
