"""What a user's own `fit` is given, and what `checked` does for it."""

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from sas_openml import InputError
from sas_openml.selectors import Combiner, NeighbourSelector, PricedSelector, Selector, checked

X = [[0, 1], [1, 0], [2, 2]]
COSTS = [[1, 2], [2, 1], [1, 2]]


class Checked(Selector):
    @checked
    def fit(self, X, errors, *, groups, target):  # Its second argument may have any name.
        self.given_ = {"X": X, "costs": errors, "groups": groups, "target": target}
        return self

    @checked
    def predict_scores(self, X):
        return X

    @checked
    def regret(self, X, costs):
        return costs


class Child(Checked):
    @checked
    def fit(self, X, costs, *, groups):
        return super().fit(X, costs, groups=groups)


class Mean(Combiner):
    @checked
    def fit(self, X, costs):
        return self

    @checked
    def combine(self, X, predictions):
        return predictions.mean(axis=1)


@pytest.mark.parametrize("cls", [Checked, Child])
def test_a_checked_fit_gets_arrays_and_the_keywords_that_it_names(cls):
    selector = cls().fit(X, COSTS, groups=["b", "a", "b"], time=[1, 2, 3])
    given = selector.given_
    assert given["X"].dtype == given["costs"].dtype == float
    assert given["groups"].tolist() == [1, 0, 1]
    assert given["target"] is None
    assert (selector.n_features_in_, selector.n_algorithms_) == (2, 2)
    with pytest.raises(TypeError, match="unexpected keyword argument 'group'"):
        cls().fit(X, COSTS, group=[0, 0, 1])


def test_any_other_checked_method_demands_the_columns_of_fit():
    with pytest.raises(NotFittedError):
        Checked().regret(X, COSTS)
    selector = Checked().fit(X, COSTS)
    assert selector.regret(X, "as given") == "as given"
    with pytest.raises(InputError, match="X has 1 features, but Checked was fitted on 2"):
        selector.regret([[0]], COSTS)


def test_a_checked_combine_demands_a_prediction_from_each_algorithm():
    combiner = Mean().fit(X, COSTS)
    assert combiner.combine([[0, 0]], [[1, 3]]).tolist() == [2]
    with pytest.raises(InputError, match="must be 1 rows x 2 algorithms"):
        combiner.combine([[0, 0]], [[1, 2, 3]])


def test_what_the_data_lacks_is_none_unless_fit_has_a_default():
    class Asks(Selector):
        def fit(self, X, costs, *, prices, loss="its own"):
            self.given_ = (prices, loss)

        def predict_scores(self, X):
            return np.zeros((len(X), 2))

    assert PricedSelector(Asks()).fit(X, COSTS).selector_.given_ == (None, "its own")


def test_a_subclass_of_a_built_in_is_given_what_its_parent_learns_from():
    class Spy(NeighbourSelector):
        def fit(self, X, costs, **kwargs):
            self.keywords_ = set(kwargs)
            return super().fit(X, costs, **kwargs)

    spy = PricedSelector(Spy()).fit(X, COSTS).selector_
    assert spy.keywords_ == {"target", "predictions", "groups", "time"}


def test_by_default_a_method_gives_no_reasons():
    why = Checked().fit(X, COSTS).explain(X)
    assert all(reason is None for reason in vars(why).values())
