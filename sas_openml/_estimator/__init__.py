"""Fit a portfolio and a method on all rows, save them, and answer new rows.

`fitting` makes a `Model` from a `Recipe` and training rows, and `folder` saves and opens it.
`estimators` and `router` are its faces for Python, and `predicting` answers a file with it.
"""

from sas_openml._estimator.estimators import SelectorClassifier, SelectorRegressor
from sas_openml._estimator.router import Router

__all__ = ["Router", "SelectorClassifier", "SelectorRegressor"]
