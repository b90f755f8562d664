"""The old way to ask a mix for its weights, until its callers use `explain`."""

from sas_openml.selectors._combiners.fixed_mix import Blend, FixedMixCombiner
from sas_openml.selectors._combiners.stacking import StackingCombiner


def blend_of(method: object) -> Blend | None:
    if isinstance(method, StackingCombiner):
        return Blend(method.may_call()[None], method.weights_[None])
    return method.blend_ if isinstance(method, FixedMixCombiner) else None
