"""Choose a log's test rows, and turn it into a matrix."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Ints
from sas_openml._core.errors import InputError
from sas_openml._core.identical import identical_rows, note_shared, splittable
from sas_openml._core.matrix import Fold, Matrix
from sas_openml._core.scenario import Scenario
from sas_openml._core.seeds import derive_seed
from sas_openml._core.splits import Splitter
from sas_openml._sources.logs.log import Log
from sas_openml._sources.matrices.wide import Splits, check_splits
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.featurizer import Featurizer
from sas_openml._sources.tables.rows import take
from sas_openml._sources.tables.table import DEFAULT_FOLDS, DEFAULT_TEST_SHARE

_FEWEST_TEST_ROWS = 30
_LARGE = 25_000
"""Beyond this many rows, one split has test rows enough, or two folds if most have gaps."""


def as_matrix(log: Log, source: TableSource, sampling: Sampling, test_label: str) -> Matrix:
    notes, rows = list(log.origin.notes), log.rows
    has_gap = np.isnan(rows.costs + (0 if rows.prices is None else rows.prices))
    is_complete = ~has_gap.any(axis=1)
    log, twins = grouped(log)
    worst = has_gap.sum(axis=0).argmax()
    advice = (
        f"{log.algorithms[worst]!r} lacks most ({has_gap[:, worst].sum():,}). Run every algorithm "
        "on more instances, or name fewer algorithms with --portfolio."
    )
    if is_complete.sum() < min(_FEWEST_TEST_ROWS, len(is_complete)):
        raise InputError(
            f"only {is_complete.sum():,} of {len(is_complete):,} instances have every algorithm's "
            f"result, and a fair test needs {_FEWEST_TEST_ROWS}. {advice}"
        )
    if log.split is None:
        every = splits = _made(log, is_complete, sampling, notes)
    else:
        every = _given(log.split, test_label, notes)
        check_splits(every, rows, source)
        if len(splits := every[: sampling.folds]) < len(every):
            notes.append(f"The first {len(splits)} of its {len(every)} folds were used.")
    note_shared(twins, splits, notes)
    if not has_gap.any():
        is_by_fold = log.split is not None and log.split.name == "fold"
        advice = "If 'fold' only numbers repeated calls, pass --drop fold." if is_by_fold else ""
    splits = _tested(splits, is_complete, log.prompts, notes, advice)
    update = {"notes": tuple(notes), "all_folds": len(splits) == len(every)}
    folds = tuple(_fold(log, number, *split) for number, split in enumerate(splits))
    return Matrix(log.name, log.origin.model_copy(update=update), folds)


def grouped(log: Log) -> tuple[Log, Ints | None]:
    """Put the rows of one prompt, or else identical rows, in one group. Return those twins too."""
    rows = log.rows
    twins = identical_rows(log.features, rows.costs) if log.prompts is None else None
    together = splittable(twins, log.features, rows.costs) if log.prompts is None else log.prompts
    if rows.groups is None and together is not None and not pd.Index(together).is_unique:
        log = replace(log, rows=replace(rows, groups=together))
    return log, twins


def _made(log: Log, is_complete: np.ndarray, sampling: Sampling, notes: list[str]) -> Splits:
    """Only complete rows are dealt out, so that none is wasted and the others always train."""
    splitter, n_rows = Splitter(len(is_complete), log.rows.groups, log.rows.times), len(is_complete)
    complete, seed = np.flatnonzero(is_complete), derive_seed(sampling.seed, "outer folds")
    share = sampling.test_share or DEFAULT_TEST_SHARE
    usual = DEFAULT_FOLDS if n_rows <= _LARGE else 1 if len(complete) > n_rows / 2 else 2
    count = sampling.folds or (1 if sampling.test_share else usual)
    if count > 1:
        tests = [test for _, test in splitter.subset(complete).folds(count, seed)]
    else:  # Some complete rows train, since an algorithm may have run on no others.
        size = round(min(share * n_rows, max(share, 0.5) * len(complete)))
        tests = [splitter.subset(complete).cut(len(complete) - size, seed)[1]]
    notes.append(f"It has no split, so {f'{count} folds were' if count > 1 else 'one was'} made.")
    groups = np.arange(n_rows) if splitter.groups is None else splitter.groups
    splits: Splits = []
    for test in (complete[test] for test in tests):
        may_train = ~np.isin(groups, groups[test])
        if splitter.times is not None:
            may_train &= splitter.times < splitter.times[test].min()
        splits.append((np.flatnonzero(may_train), test))
    return splits


def _given(labels: pd.Series, test_label: str, notes: list[str]) -> Splits:
    if labels.name == "fold":
        for row in labels.index[labels == ""]:
            raise InputError(f"the 'fold' column is empty in data row {row + 1}.")
        numbers = pd.to_numeric(labels.str.replace(",", "."), errors="coerce")
        codes, folds = pd.factorize(labels if numbers.hasnans else numbers, sort=True)
        if not 2 <= (count := len(folds)) <= 1000:
            raise InputError(f"the 'fold' column must name 2 to 1,000 folds, but names {count:,}.")
        return [(np.flatnonzero(codes != n), np.flatnonzero(codes == n)) for n in range(count)]
    sides = "train", test_label.lower()
    others = labels[~labels.isin(sides)]
    found = ", ".join(repr(label[:30]) for label in others.unique()[:5])
    for side in sorted({*sides} - {*labels.unique()}):
        raise InputError(
            f"no row in use has {side!r} as its 'split'. It needs 'train' and {sides[1]!r}, or "
            f"another label to test on, as in --columns test=dev. Its others: {found or 'none'}."
        )
    if len(others):
        notes.append(
            f"{len(others):,} instances were left out, as their split is {found}. To test on one "
            "of those, pass --columns test=LABEL."
        )
    return [(np.flatnonzero(labels == sides[0]), np.flatnonzero(labels == sides[1]))]


def _tested(
    splits: Splits, is_complete: np.ndarray, prompts: Ints | None, notes: list[str], advice: str
) -> Splits:
    """Keep the test rows on which every method can be scored, and none has seen the prompt."""
    kept, said = [(train, test[is_complete[test]]) for train, test in splits], []
    n_complete = sum(len(test) for _, test in kept)
    if not is_complete.all():
        said.append(
            f"{(~is_complete).sum():,} of {len(is_complete):,} instances lack a result or a price. "
            f"They only train, and all methods are scored on {n_complete:,} complete ones."
        )
    if prompts is not None:
        kept = [(train, test[~np.isin(prompts[test], prompts[train])]) for train, test in kept]
    if seen := n_complete - sum(sizes := [len(test) for _, test in kept]):
        said.append(f"{seen:,} test rows were left out, as a training row has the same prompt.")
    if said and (sum(sizes) < _FEWEST_TEST_ROWS or not min(sizes)):
        need = f"A fair test needs {_FEWEST_TEST_ROWS} rows, and some in every fold."
        raise InputError(" ".join([*said, need, advice]).strip())
    notes += said
    return kept


def _fold(log: Log, number: int, train: Ints, test: Ints) -> Fold:
    learnt, tested = log.training(train), log.rows.take(test)
    featurizer = Featurizer(log.types, features := take(log.features, train))
    learnt = replace(learnt, X=featurizer.encode(features, are_training=True))
    X, seconds = featurizer.encoding.timed(take(log.features, test))
    tested = replace(tested, X=X)
    if learnt.observed is not None:
        tested = replace(tested, observed=np.ones_like(tested.costs, bool))
    if learnt.segments is not None and (codes := tested.segments) is not None:
        tested = replace(tested, segments=np.where(np.isin(codes, learnt.segments), codes, -1))
    names, categories = tuple(featurizer.names), featurizer.categories
    scenario = Scenario(
        repeat=0,
        fold=number,
        algorithms=log.algorithms,
        feature_names=names,
        train=learnt,
        test=tested,
        categories=categories,
        measure=log.measure,
        cutoff=log.cutoff,
        penalty=log.penalty,
    )
    return Fold(scenario.ranked(), encode_seconds=seconds)
