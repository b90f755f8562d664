"""Find the sweeps among a study's methods: one method, run under several values of its parameters.

A sweep labels each point with its own label and the setting, as in `sas k=5 vote=mean_rank`. That
is all that a run folder records of it, so a point is known by a label that spells its parameters.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sas_openml._store.manifest import MethodRecord

Setting = dict[str, Any]
"""The values of the swept parameters at one point."""


class Sweep(NamedTuple):
    """Two or more methods that differ only in the values of some parameters."""

    label: str
    """What the labels of its points begin with."""
    parameters: tuple[str, ...]
    points: dict[str, Setting]
    """Each point's setting, by its label."""


def sweeps_of(methods: Mapping[str, MethodRecord]) -> list[Sweep]:
    """Return the sweeps of which at least two points are among the methods."""
    found: dict[tuple[str, tuple[str, ...]], dict[str, Setting]] = {}
    for label, record in methods.items():
        start, setting = _split_off_setting(label, record.params)
        if record.variant_of and setting:
            points = found.setdefault((start, tuple(setting)), {})
            points[label] = setting
    sweeps = [Sweep(start, parameters, points) for (start, parameters), points in found.items()]
    return [sweep for sweep in sweeps if len(sweep.points) > 1]


def _split_off_setting(label: str, params: Mapping[str, Any]) -> tuple[str, Setting]:
    """Return the start of a label, and the parameters that its last words spell."""
    for key, value in params.items():
        word = f" {key}={value}"
        if label.endswith(word):
            start, setting = _split_off_setting(label.removesuffix(word), params)
            return start, setting | {key: value}
    return label, {}
