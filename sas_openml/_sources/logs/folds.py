"""Choose a log's test rows, and turn it into a matrix.

An instance is *complete* if it has every algorithm's result and price. Only complete ones are
tested, so that all methods are scored on the same rows. The others still train.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Ints, Mask
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError
from sas_openml._core.identical import identical_rows, note_shared, splittable
from sas_openml._core.matrix import Fold, Matrix
from sas_openml._core.notes import Note, NoteKind
from sas_openml._core.scenario import Scenario
from sas_openml._core.seeds import derive_seed
from sas_openml._core.splits import Splitter
from sas_openml._sources.given_splits import Splits, check_splits
from sas_openml._sources.logs.unmeasured import with_estimates
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.columns import column_types_of
from sas_openml._sources.tables.datasets import DEFAULT_FOLDS, DEFAULT_TEST_SHARE
from sas_openml._sources.tables.featurizer import Featurizer
from sas_openml._sources.tables.rows import take

_FEWEST_TEST_ROWS = 30  # the usual least for a t-test on rows
_MOST_FOLDS = 1000  # a 'fold' column with more labels numbers something else
_LARGE = 25_000
"""Beyond this many rows, one split has test rows enough, or two folds if most have gaps."""


def as_matrix(log: Dataset, source: TableSource, sampling: Sampling, test_label: str) -> Matrix:
    """Return the log's folds: those that its own `split` or `fold` column gives, or else ours."""
    notes = list(log.origin.notes)
    has_gap = np.isnan(log.rows.costs)
    if log.rows.prices is not None:
        has_gap |= np.isnan(log.rows.prices)
    is_complete = np.asarray(~has_gap.any(axis=1))
    advice = _advice(log, has_gap)
    if is_complete.sum() < min(_FEWEST_TEST_ROWS, len(is_complete)):
        raise InputError(
            f"only {is_complete.sum():,} of {len(is_complete):,} instances have every algorithm's "
            f"result, and a fair test needs {_FEWEST_TEST_ROWS}. {advice}"
        )

    grouped_log, copies = grouped(log)
    if log.split_labels is None:
        all_splits = _made_splits(grouped_log, is_complete, sampling, notes)
        splits = all_splits
    else:
        all_splits = _given_splits(log.split_labels, test_label, notes)
        check_splits(all_splits, log.rows.groups, log.rows.times, source)
        splits = all_splits[: sampling.folds]
        if len(splits) < len(all_splits):
            note = f"The first {len(splits)} of its {len(all_splits)} folds were used."
            notes.append(Note(note, NoteKind.TEST_ROWS))
    note_shared(copies, splits, notes)
    splits = _with_fair_test_rows(splits, is_complete, log.prompts, notes, advice)

    folds = [fold_of(grouped_log, number, *split) for number, split in enumerate(splits)]
    update = {"notes": tuple(notes), "all_folds": len(splits) == len(all_splits)}
    return Matrix(log.name, log.origin.model_copy(update=update), tuple(folds))


def _advice(log: Dataset, has_gap: Mask) -> str:
    """Say what may help if the log turns out to have too few rows to test on."""
    if has_gap.any():
        n_gaps = has_gap.sum(axis=0)
        return (
            f"{log.algorithms[n_gaps.argmax()]!r} lacks most ({n_gaps.max():,}). Run every "
            "algorithm on more instances, or name fewer algorithms with --portfolio."
        )
    if log.split_labels is not None and log.split_labels.name == "fold":
        return "If 'fold' only numbers repeated calls, pass --drop fold."
    return ""


def grouped(log: Dataset) -> tuple[Dataset, Ints | None]:
    """Put the rows of one prompt, or else identical rows, in one group. A user's groups stay.

    Return a number for each set of identical rows too, if the log has no prompts and any repeat.
    """
    rows = log.rows
    copies = None
    groups = log.prompts
    if groups is None:
        copies = identical_rows(log.features, rows.costs)
        groups = splittable(copies, log.features, rows.costs)
    if rows.groups is None and groups is not None and not pd.Index(groups).is_unique:
        log = replace(log, rows=replace(rows, groups=groups))
    return log, copies


def _made_splits(log: Dataset, is_complete: Mask, sampling: Sampling, notes: list[str]) -> Splits:
    """Share the complete rows out among the test sets. The other rows train wherever they may."""
    n_rows = len(is_complete)
    complete = np.flatnonzero(is_complete)
    times = log.rows.times
    splitter = Splitter(n_rows, log.rows.groups, times).subset(complete)
    seed = derive_seed(sampling.seed, "outer folds")
    n_folds = _n_folds(n_rows, len(complete), sampling)
    if n_folds > 1:
        tests = [complete[test] for _, test in splitter.folds(n_folds, seed)]
        note = f"It has no split, so {n_folds} folds were made."
        notes.append(Note(note, NoteKind.TEST_ROWS))
    else:
        share = sampling.test_share or DEFAULT_TEST_SHARE
        # Some complete rows train, since an algorithm may have run on no others.
        n_test = round(min(share * n_rows, max(share, 0.5) * len(complete)))
        _, test = splitter.cut(len(complete) - n_test, seed)
        tests = [complete[test]]
        note = "It has no split, so one was made."
        notes.append(Note(note, NoteKind.TEST_ROWS))

    groups = np.arange(n_rows) if log.rows.groups is None else log.rows.groups
    splits: Splits = []
    for test in tests:
        may_train = ~np.isin(groups, groups[test])
        if times is not None:
            may_train &= times < times[test].min()
        splits.append((np.flatnonzero(may_train), test))
    return splits


def _n_folds(n_rows: int, n_complete: int, sampling: Sampling) -> int:
    if sampling.folds:
        return sampling.folds
    if sampling.test_share:
        return 1
    if n_rows <= _LARGE:
        return DEFAULT_FOLDS
    return 1 if n_complete > n_rows / 2 else 2


def _given_splits(labels: pd.Series, test_label: str, notes: list[str]) -> Splits:
    """Return the splits that a log's own column gives. `labels` is named `split` or `fold`."""
    if labels.name == "fold":
        return _given_folds(labels)
    test_label = test_label.lower()
    others = labels[~labels.isin(["train", test_label])]
    found = ", ".join(repr(label[:30]) for label in others.unique()[:5])
    absent = {"train", test_label} - set(labels.unique())
    if absent:
        raise InputError(
            f"no row in use has {min(absent)!r} as its 'split'. It needs 'train' and "
            f"{test_label!r}, or another label to test on, as in --columns test=dev. Its others: "
            f"{found or 'none'}."
        )
    if len(others):
        notes.append(
            f"{len(others):,} instances were left out, as their split is {found}. To test on one "
            "of those, pass --columns test=LABEL."
        )
    return [(np.flatnonzero(labels == "train"), np.flatnonzero(labels == test_label))]


def _given_folds(labels: pd.Series) -> Splits:
    """Test on each label in turn. Labels that are numbers sort as numbers, so 10 follows 9."""
    empty_rows = labels.index[labels == ""]
    if len(empty_rows):
        raise InputError(f"the 'fold' column is empty in data row {empty_rows[0] + 1}.")
    numbers = pd.to_numeric(labels.str.replace(",", "."), errors="coerce")
    codes, folds = pd.factorize(labels if numbers.hasnans else numbers, sort=True)
    if not 2 <= len(folds) <= _MOST_FOLDS:
        raise InputError(
            f"the 'fold' column must name 2 to {_MOST_FOLDS:,} folds, but names {len(folds):,}."
        )
    return [(np.flatnonzero(codes != n), np.flatnonzero(codes == n)) for n in range(len(folds))]


def _with_fair_test_rows(
    splits: Splits, is_complete: Mask, prompts: Ints | None, notes: list[str], advice: str
) -> Splits:
    """Keep the test rows on which every method can be scored, and whose prompt none has seen."""
    remarks: list[str] = []
    kept = [(train, test[is_complete[test]]) for train, test in splits]
    n_complete = sum(len(test) for _, test in kept)
    if not is_complete.all():
        remarks.append(
            f"{(~is_complete).sum():,} of {len(is_complete):,} instances lack a result or a price. "
            f"They only train, and all methods are scored on {n_complete:,} complete ones."
        )

    if prompts is not None:
        kept = [(train, test[~np.isin(prompts[test], prompts[train])]) for train, test in kept]
    sizes = [len(test) for _, test in kept]
    n_seen = n_complete - sum(sizes)
    if n_seen:
        text = f"{n_seen:,} test rows were left out, as a training row has the same prompt."
        remarks.append(Note(text, NoteKind.TEST_ROWS))

    if remarks and (sum(sizes) < _FEWEST_TEST_ROWS or min(sizes) == 0):
        need = f"A fair test needs {_FEWEST_TEST_ROWS} rows, and some in every fold."
        raise InputError(" ".join([*remarks, need, advice]).strip())
    notes += remarks
    return kept


def fold_of(
    log: Dataset, number: int, train: Ints, test: Ints, featurizer: Featurizer | None = None
) -> Fold:
    """Return one fold, whose features and estimates for gaps come from its training rows alone.

    A caller that needs the featurizer later may bring one that was fitted on those rows.
    """
    train_rows = with_estimates(log, train)
    train_features = take(log.features, train)
    if featurizer is None:
        featurizer = Featurizer(column_types_of(log), train_features)
    train_rows = train_rows.with_features(featurizer.encode(train_features, are_training=True))

    if len(test):
        X_test, seconds = featurizer.encoding.timed(take(log.features, test))
    else:
        X_test = train_rows.X[:0]
        seconds = 0.0
    test_rows = log.rows.take(test).with_features(X_test)
    if train_rows.observed is not None:
        test_rows = replace(test_rows, observed=np.ones_like(test_rows.costs, bool))
    if train_rows.segments is not None and test_rows.segments is not None:
        is_known = np.isin(test_rows.segments, train_rows.segments)
        test_rows = replace(test_rows, segments=np.where(is_known, test_rows.segments, -1))

    scenario = Scenario(
        repeat=0,
        fold=number,
        algorithms=log.algorithms,
        feature_names=tuple(featurizer.names),
        train=train_rows,
        test=test_rows,
        categories=featurizer.categories,
        measure=log.measure,
        cutoff=log.cutoff,
        penalty=log.penalty,
    )
    return Fold(scenario.ranked(), encode_seconds=seconds)
