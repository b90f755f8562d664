"""`sas_plus`, one file for each step: outcomes, inputs, network, neighbourhoods, vote and mix."""

from sas_openml.selectors._plus.selector import SiamesePlusSelector

__all__ = ["SiamesePlusSelector"]
