"""Settle which methods are compared, against which baseline, and with which one in focus."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import entry_points

from sas_openml._analysis.sweeps import Sweep, sweeps_of
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import ORACLE, SINGLE_BEST, SINGLE_BEST_ALL_ROWS
from sas_openml._store.manifest import MethodRecord

REFITTED = [SINGLE_BEST_ALL_ROWS]
"""The methods that fit the single best learner again, and so are no column of the matrix."""
CONSTANT = [SINGLE_BEST, *REFITTED]
"""The methods that are of the kind `selector`, though they use one learner for every row."""
VARIANT = "variant"
"""The group of the methods that are another method under other settings, as in an ablation."""
GROUPS = [Kind.LEARNER, Kind.SELECTOR, Kind.COMBINER, VARIANT, Kind.ORACLE, Kind.CONTROL]
"""Each group is a family of tests, and a block of a table. Tables show them in this order."""
RANKED = (Kind.SELECTOR, Kind.COMBINER)
"""The groups whose methods are ranked, and may be advised."""

# An import path, such as `package.module:Class`, that leads outside this package. The names of
# asf's selectors look like one, but those are rivals and not the user's own.
_FOREIGN_PATH = re.compile(r"(?!sas_openml\.|asf:).+[.:]")


@dataclass(frozen=True)
class Question:
    """What a report asks: how the `methods`, and above all the `focus`, fare against `baseline`."""

    methods: dict[str, MethodRecord]
    left_out: list[str]
    """The labels of the methods that ran, but that the user did not ask about."""
    baseline: str
    focus: str | None
    variants: dict[str, str]
    """Each variant's full method. A variant is tested against that alone, and is never ranked."""
    noun: str = "learner"
    """The word for what is chosen among. It is "algorithm" where the costs were measured."""

    @property
    def baseline_name(self) -> str:
        """The baseline as a sentence names it."""
        return f"the single best {self.noun}" if self.baseline == SINGLE_BEST else self.baseline

    def needs_segment(self, label: str) -> bool:
        """Tell whether a method must be told each row's segment, such as a prompt's task."""
        return label in self.methods and self.methods[label].needs_segment

    @cached_property
    def sweeps(self) -> list[Sweep]:
        return sweeps_of(self.methods)

    @cached_property
    def lone_points(self) -> list[str]:
        """The points of the sweeps whose full method did not run. They alone speak for it."""
        settled = {*self.variants, self.baseline, self.focus}
        return [label for sweep in self.sweeps for label in sweep.points if label not in settled]

    @cached_property
    def unranked(self) -> set[str]:
        """The methods of the group `VARIANT`, which are no rivals of the others."""
        return {*self.variants, *self.lone_points}

    @cached_property
    def own(self) -> list[str]:
        """The methods that a user brought, by import path or as a plugin."""
        paths = {entry.name: entry.value for entry in entry_points(group="sas_openml.selectors")}
        return [
            label
            for label, method in self.methods.items()
            if _FOREIGN_PATH.match(paths.get(method.name, method.name))
        ]


def pose(
    known: Mapping[str, MethodRecord],
    learners: Collection[str],
    focus: str | None,
    baseline: str | None,
    methods: str | Iterable[str] | None,
) -> Question:
    """Check a user's `focus`, `baseline` and `methods` against the `known` methods of the runs."""
    baseline = baseline or SINGLE_BEST
    if methods is None:
        wanted = list(known)
    elif isinstance(methods, str):
        wanted = split_labels(methods, known)
    else:
        wanted = list(methods)

    for label in wanted:
        _require("--methods", label, known)
    contestants = [label for label in known if label != ORACLE]
    _require("--baseline", baseline, [*contestants, *learners])
    if focus is not None:
        _require("--focus", focus, contestants)
    if focus == baseline:
        raise InputError(f"{focus!r} is both focus and baseline. Name another --baseline.")

    kept = {*wanted, *CONSTANT, ORACLE, baseline, focus}
    shown = {label: record for label, record in known.items() if label in kept}
    left_out = [label for label in known if label not in kept]
    return Question(shown, left_out, baseline, focus, _variants(shown, baseline, focus))


def split_labels(text: str, known: Collection[str]) -> list[str]:
    """Split a list of labels at its commas, but for those that are part of a known label."""
    longest_first = sorted(known, key=len, reverse=True)
    any_known = "|".join(map(re.escape, longest_first))
    return re.findall(rf"\s*({any_known}|[^,]+?)\s*(?:,|$)", text)


def _require(flag: str, label: str, options: Collection[str]) -> None:
    if label not in options:
        raise InputError(f"{flag} cannot be {label!r} in this run. {did_you_mean(label, options)}")


def _variants(
    methods: Mapping[str, MethodRecord], baseline: str, focus: str | None
) -> dict[str, str]:
    """Map each variant to its full method: the focus if they are related, or else its own."""
    variants = {}
    for label, record in methods.items():
        if label in (baseline, focus, ORACLE, *CONSTANT):
            continue
        full = record.variant_of
        if focus and _are_related(label, focus, methods):
            variants[label] = focus
        elif full and full != label and full in methods:
            variants[label] = full
    return variants


def _are_related(first: str, second: str, methods: Mapping[str, MethodRecord]) -> bool:
    """Tell whether two methods share their code, or one or both are variants of one method."""
    if methods[first].name == methods[second].name:
        return True
    line_of_first = {first, methods[first].variant_of or first}
    line_of_second = {second, methods[second].variant_of or second}
    return bool(line_of_first & line_of_second)
