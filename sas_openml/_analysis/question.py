"""Which methods are compared, against which baseline, and with which one in focus."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points

from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import ORACLE, SINGLE_BEST, SINGLE_BEST_ALL_ROWS
from sas_openml._store.manifest import MethodRecord

CONSTANT = [SINGLE_BEST, SINGLE_BEST_ALL_ROWS]
"""Of the kind `selector`, though they choose nothing for each row."""
VARIANT = "variant"
GROUPS = [Kind.LEARNER, Kind.SELECTOR, Kind.COMBINER, VARIANT, Kind.ORACLE, Kind.CONTROL]
"""Each group is a family of tests, and a block of a table."""


@dataclass(frozen=True)
class Question:
    methods: dict[str, MethodRecord]
    left_out: list[str]
    baseline: str
    focus: str | None
    variants: dict[str, str]
    """Each variant's full method. A variant is tested against that alone, and is never ranked."""
    noun: str = "learner"
    """What is chosen among: an algorithm, where the costs were measured."""

    @property
    def baseline_name(self) -> str:
        return f"the single best {self.noun}" if self.baseline == SINGLE_BEST else self.baseline

    def needs_segment(self, label: str) -> bool:
        return label in self.methods and self.methods[label].needs_segment

    @property
    def own(self) -> list[str]:
        """The methods that a user brought, by import path or as a plugin."""
        paths = {entry.name: entry.value for entry in entry_points(group="sas_openml.selectors")}
        return [
            label
            for label, method in self.methods.items()
            if re.match(r"(?!sas_openml\.).+[.:]", paths.get(method.name, method.name))
        ]


def pose(
    known: Mapping[str, MethodRecord],
    learners: Collection[str],
    focus: str | None,
    baseline: str | None,
    methods: str | Iterable[str] | None,
) -> Question:
    baseline = baseline or SINGLE_BEST
    if isinstance(methods, str):  # a label may hold commas of its own
        labels = map(re.escape, sorted(known, key=len, reverse=True))
        methods = re.findall(rf"\s*({'|'.join(labels)}|[^,]+?)\s*(?:,|$)", methods)
    wanted = list(known if methods is None else methods)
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
    variants = {}
    for label, record in shown.items():
        if label in (baseline, focus, ORACLE, *CONSTANT):
            continue
        if focus and _lineage(label, record) & _lineage(focus, known[focus]):
            variants[label] = focus
        elif record.variant_of in shown and record.variant_of != label:
            variants[label] = record.variant_of
    return Question(
        shown, [label for label in known if label not in kept], baseline, focus, variants
    )


def _lineage(label: str, record: MethodRecord) -> set[tuple[str, str]]:
    """Two methods are settings of one another if they share their code or their full method."""
    return {("code", record.name), ("method", label), ("method", record.variant_of or label)}


def _require(flag: str, label: str, options: Collection[str]) -> None:
    if label not in options:
        raise InputError(f"{flag} cannot be {label!r} in this run. {did_you_mean(label, options)}")
