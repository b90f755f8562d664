"""Methods that choose an algorithm for each row, and the contracts for writing another."""

from sas_openml.selectors._base import Combiner, Selector, checked
from sas_openml.selectors._pricing import PricedSelector
from sas_openml.selectors._registry import get_selector
from sas_openml.selectors._siamese.performance import riip_mpre
from sas_openml.selectors._siamese.selector import SiameseSelector

__all__ = [
    "Combiner",
    "PricedSelector",
    "Selector",
    "SiameseSelector",
    "checked",
    "get_selector",
    "riip_mpre",
]
