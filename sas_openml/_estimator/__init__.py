"""A portfolio and a method as one scikit-learn estimator."""

from sas_openml._estimator.classifier import SelectorClassifier
from sas_openml._estimator.regressor import SelectorRegressor

__all__ = ["SelectorClassifier", "SelectorRegressor"]
