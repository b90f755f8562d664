"""Read what the Siamese selectors recorded of their training, and put their personas in words."""

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from sas_openml._analysis import DatasetRuns
from sas_openml._analysis.wording import significant
from sas_openml._core.scenario import Scenario

# These are Cohen's (1988) small and large effects, in standard deviations.
_SLIGHT = 0.2
_STRONG = 0.8


class TraitRecord(BaseModel):
    """A feature in which a persona's rows differ from all rows."""

    index: int
    """The feature's column."""
    shift: float
    """How far the persona's `mean` lies from the `overall` mean, in standard deviations."""
    mean: float
    overall: float
    mode: float
    """The most frequent value in the persona, which `mode_share` of its rows have."""
    mode_share: float
    is_by_mode: bool = False
    """Whether it is the mode that sets the persona apart, and not the mean."""


class PersonaRecord(BaseModel):
    """A group of training rows on which the algorithms perform alike."""

    size: int
    share: float
    best: int
    """The column of its best algorithm."""
    features: list[TraitRecord]


class History(BaseModel):
    """The course of a network's training, with one value for each `step`."""

    step: list[float]
    loss: list[float | None]
    pair_accuracy: list[float | None] = []
    """Empty unless the network was trained on pairs of rows."""


class Embedding(BaseModel):
    """Some training rows in a plane, before and after training, with their best algorithms."""

    first: list[tuple[float, float]]
    last: list[tuple[float, float]]
    best: list[int]


class Diagnostics(BaseModel):
    """What a Siamese selector's `diagnostics` returns."""

    personas: list[PersonaRecord]
    personas_are_checked: bool = False
    """Earlier releases described personas without a test on held-out rows."""
    history: History
    embedding: Embedding | None = None
    """`sas_plus` has none."""
    shares_by_k: dict[int, list[float]] = {}
    """For some numbers of neighbours, each algorithm's share of the choices."""


def read_networks(dataset: DatasetRuns, position: int, focus: str | None) -> dict[str, Diagnostics]:
    """Return each network that was trained on the fold at `position`, by its method's label.

    Methods that differ only in how they predict share a network, which is listed once.
    """
    networks: dict[str, Diagnostics] = {}
    for part in dataset.parts:
        focus_first = sorted(part.methods, key=lambda label: label != focus)
        for label in focus_first:
            recorded = part.run.diagnostics(part.folds[position], label)
            try:
                network = Diagnostics.model_validate(recorded)
            except ValidationError:  # it has no diagnostics, or a third party's own
                continue
            if not any(_is_same(network, other) for other in networks.values()):
                networks[label] = network
    return networks


def _is_same(one: Diagnostics, other: Diagnostics) -> bool:
    if one.embedding is None:
        return one.history == other.history
    return one.embedding == other.embedding


def describe_personas(network: Diagnostics, scenario: Scenario) -> pd.DataFrame:
    """Return a row for each persona, with its size, its best algorithm and its traits in words."""
    rows = []
    for number, persona in enumerate(network.personas, start=1):
        traits = [_describe(trait, scenario) for trait in persona.features]
        row = {
            "persona": number,
            "rows": persona.size,
            "share": persona.share,
            "best": scenario.algorithms[persona.best],
            "features": "; ".join(traits),
        }
        rows.append(row)
    return pd.DataFrame(rows).set_index("persona")


def _describe(trait: TraitRecord, scenario: Scenario) -> str:
    name = scenario.feature_names[trait.index]
    values = scenario.train.X[:, trait.index]
    if name in scenario.categories:  # the mean of arbitrary codes says nothing
        category = scenario.categories[name][int(trait.mode)]
        overall_share = (values == trait.mode).mean()
        return _how_often(name, category, trait.mode_share, overall_share)
    if trait.is_by_mode:
        overall_share = (values == trait.mode).mean()
        return _how_often(name, f"{trait.mode:g}", trait.mode_share, overall_share)
    if np.isin(values, (0, 1)).all():
        return _how_often(name, "1", trait.mean, trait.overall)

    side = "higher" if trait.shift > 0 else "lower"
    if abs(trait.shift) < _SLIGHT:
        side = f"slightly {side}"
    elif abs(trait.shift) >= _STRONG:
        side = f"much {side}"
    means = f"mean {significant(trait.mean, 3)} against {significant(trait.overall, 3)}"
    return f"{name} is {side} ({means})"


def _how_often(name: str, value: str, share: float, overall: float) -> str:
    return f"{name} is {value} in {share:.0%} of its rows ({overall:.0%} overall)"
