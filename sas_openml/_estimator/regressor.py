"""A portfolio and a method, as one scikit-learn regressor."""

from sklearn.base import RegressorMixin

from sas_openml._estimator.model import SelectorModel


class SelectorRegressor(RegressorMixin, SelectorModel):
    __doc__ = SelectorModel.__doc__
