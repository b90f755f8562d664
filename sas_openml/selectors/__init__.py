"""Methods that choose an algorithm for each row or blend several, and the contracts for another."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = [  # noqa: RUF022  (by family)
    # To find a method, or to write one
    "get_selector",
    "Selector",
    "Combiner",
    "Explanation",
    "checked",
    # Siamese Algorithm Selection
    "SiameseSelector",
    "SiamesePlusSelector",
    "SiameseFastSelector",
    "riip_mpre",
    # Baselines, which learn nothing from the features
    "SingleBestSelector",
    "SegmentSelector",
    "RandomSelector",
    # Selectors that learn from the features directly
    "ForestSelector",
    "TunedForestSelector",
    "MulticlassSelector",
    "BoostingSelector",
    "PairwiseSelector",
    "NeighbourSelector",
    "RidgeSelector",
    "KernelRidgeSelector",
    # Dynamic classifier selection
    "OlaSelector",
    "KnoraUnionCombiner",
    "MetaDesCombiner",
    # Combiners
    "AverageCombiner",
    "GreedyEnsembleCombiner",
    "StackingCombiner",
    # Methods that keep to a price
    "PricedSelector",
    "FixedMixCombiner",
    "PersonaMixCombiner",
]

if TYPE_CHECKING:
    from sas_openml.selectors._base import Combiner, Selector
    from sas_openml.selectors._combiners.averages import AverageCombiner, GreedyEnsembleCombiner
    from sas_openml.selectors._combiners.fixed_mix import FixedMixCombiner
    from sas_openml.selectors._combiners.sas_mix import PersonaMixCombiner
    from sas_openml.selectors._combiners.stacking import StackingCombiner
    from sas_openml.selectors._dynamic import KnoraUnionCombiner, MetaDesCombiner, OlaSelector
    from sas_openml.selectors._explanation import Explanation
    from sas_openml.selectors._fast.sas_fast import SiameseFastSelector
    from sas_openml.selectors._performance import riip_mpre
    from sas_openml.selectors._plugins import checked
    from sas_openml.selectors._plus.sas_plus import SiamesePlusSelector
    from sas_openml.selectors._pricing import PricedSelector
    from sas_openml.selectors._registry import get_selector
    from sas_openml.selectors._rivals.baselines import (
        RandomSelector,
        SegmentSelector,
        SingleBestSelector,
    )
    from sas_openml.selectors._rivals.boosting import BoostingSelector, PairwiseSelector
    from sas_openml.selectors._rivals.forests import (
        ForestSelector,
        MulticlassSelector,
        TunedForestSelector,
    )
    from sas_openml.selectors._rivals.knn import NeighbourSelector
    from sas_openml.selectors._rivals.ridge import KernelRidgeSelector, RidgeSelector
    from sas_openml.selectors._siamese.sas import SiameseSelector

# Loaded on first use, so that nobody waits for the libraries of a method that they do not run.
_HOMES = {
    "get_selector": "_registry",
    "Selector": "_base",
    "Combiner": "_base",
    "Explanation": "_explanation",
    "checked": "_plugins",
    "SiameseSelector": "_siamese.sas",
    "SiamesePlusSelector": "_plus.sas_plus",
    "SiameseFastSelector": "_fast.sas_fast",
    "riip_mpre": "_performance",
    "SingleBestSelector": "_rivals.baselines",
    "SegmentSelector": "_rivals.baselines",
    "RandomSelector": "_rivals.baselines",
    "ForestSelector": "_rivals.forests",
    "TunedForestSelector": "_rivals.forests",
    "MulticlassSelector": "_rivals.forests",
    "BoostingSelector": "_rivals.boosting",
    "PairwiseSelector": "_rivals.boosting",
    "NeighbourSelector": "_rivals.knn",
    "RidgeSelector": "_rivals.ridge",
    "KernelRidgeSelector": "_rivals.ridge",
    "OlaSelector": "_dynamic",
    "KnoraUnionCombiner": "_dynamic",
    "MetaDesCombiner": "_dynamic",
    "AverageCombiner": "_combiners.averages",
    "GreedyEnsembleCombiner": "_combiners.averages",
    "StackingCombiner": "_combiners.stacking",
    "PricedSelector": "_pricing",
    "FixedMixCombiner": "_combiners.fixed_mix",
    "PersonaMixCombiner": "_combiners.sas_mix",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = import_module(f"{__name__}.{_HOMES[name]}")
    return getattr(home, name)


def __dir__() -> list[str]:
    return __all__
