"""A portfolio and a selector as one scikit-learn regressor."""

from sas_openml._estimator.regressor import SelectorRegressor

__all__ = ["SelectorRegressor"]
