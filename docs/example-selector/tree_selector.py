from sklearn.tree import DecisionTreeRegressor

from sas_openml.selectors import Selector


class TreeSelector(Selector):
    """A decision tree predicts each algorithm's cost."""

    def __init__(self, max_depth=4, centre=True, random_state=None):
        self.max_depth = max_depth
        self.centre = centre
        self.random_state = random_state

    def fit(self, X, costs):
        if self.centre:  # learn which algorithm is better, and not how hard the row is
            costs = costs - costs.mean(axis=1, keepdims=True)
        tree = DecisionTreeRegressor(max_depth=self.max_depth, random_state=self.random_state)
        self.tree_ = tree.fit(X, costs)
        return self

    def predict_scores(self, X):
        return self.tree_.predict(X).reshape(len(X), -1)
