"""Fit a portfolio and a method on all rows, save them, and answer new rows."""

from sas_openml._estimator.estimators import SelectorClassifier, SelectorRegressor
from sas_openml._estimator.model import Router

__all__ = ["Router", "SelectorClassifier", "SelectorRegressor"]
