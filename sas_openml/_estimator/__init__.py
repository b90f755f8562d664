"""Fit a portfolio and a method on all rows, save them, and answer new rows."""

from sas_openml._estimator.estimators import SelectorClassifier, SelectorRegressor

__all__ = ["SelectorClassifier", "SelectorRegressor"]
