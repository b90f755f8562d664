import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold

from sas_openml import InputError
from sas_openml._core.splits import Splitter

labels = st.lists(st.integers(0, 12), min_size=8, max_size=60).filter(lambda v: len(set(v)) > 3)


@given(labels, st.integers(0, 99))
def test_every_row_is_tested_once_and_no_group_is_split(groups, seed):
    groups = np.array(groups)
    splitter = Splitter(len(groups), groups=groups)
    folds = splitter.folds(3, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(groups)))
    for train, test in [*folds, splitter.cut(5, seed)]:
        assert len(train) + len(test) == len(groups)
        assert not set(groups[train]) & set(groups[test])


@given(labels)
def test_training_rows_come_strictly_before_test_rows(times):
    times = np.array(times)
    splitter = Splitter(len(times), times=times)
    for train, test in [*splitter.folds(3, 0), splitter.cut(5, 0)]:
        assert times[train].max() < times[test].min()


def test_too_few_groups_are_named():
    with pytest.raises(InputError, match="too few groups for 3 folds: 2"):
        Splitter(4, groups=np.array([0, 0, 1, 1])).folds(3, 0)


def test_plain_folds_are_those_of_scikit_learn():
    for n_rows, count, seed in [(5, 5, 0), (23, 4, 1), (100, 7, 2**32 - 1)]:
        expected = KFold(count, shuffle=True, random_state=seed).split(np.arange(n_rows))
        np.testing.assert_equal(Splitter(n_rows).folds(count, seed), list(expected))
