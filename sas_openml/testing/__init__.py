"""Tells the author of a selector or combiner what is wrong with it."""

from sas_openml.testing._contract import check_selector

__all__ = ["check_selector"]
