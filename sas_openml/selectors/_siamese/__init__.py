"""Siamese Algorithm Selection, one step of the method to a file."""

from sas_openml.selectors._siamese.selector import SiameseSelector

__all__ = ["SiameseSelector"]
