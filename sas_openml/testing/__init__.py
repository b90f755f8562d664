"""Tells the author of a selector what is wrong with it."""

from sas_openml.testing._check import check_selector

__all__ = ["check_selector"]
