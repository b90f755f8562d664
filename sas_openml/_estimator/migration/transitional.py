"""Puts the converters of `methods` last, until `selectors` has dropped its own."""

from sas_openml._estimator.migration import methods

FORMAT_1 = methods.FORMAT_1
