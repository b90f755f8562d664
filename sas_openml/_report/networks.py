"""What the Siamese selectors recorded of their training, and their personas in words."""

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from sas_openml._analysis import DatasetRuns
from sas_openml._analysis.wording import significant
from sas_openml._core.scenario import Scenario

_SLIGHT, _STRONG = 0.2, 0.8  # Cohen's small and large effects, in standard deviations


class TraitRecord(BaseModel):
    index: int
    shift: float
    mean: float
    overall: float
    mode: float
    mode_share: float


class PersonaRecord(BaseModel):
    size: int
    share: float
    best: int
    features: list[TraitRecord]


class History(BaseModel):
    """The course of a network's training, with one value for each `step`."""

    step: list[float]
    loss: list[float | None]
    held_out_loss: list[float | None] = []
    """Empty unless training held out some rows."""
    pair_accuracy: list[float | None] = []
    """Empty unless the network was trained on pairs of rows."""


class Embedding(BaseModel):
    first: list[tuple[float, float]]
    last: list[tuple[float, float]]
    best: list[int]


class Diagnostics(BaseModel):
    personas: list[PersonaRecord]
    history: History
    embedding: Embedding
    shares_by_k: dict[int, list[float]]


def read_networks(dataset: DatasetRuns, position: int, focus: str | None) -> dict[str, Diagnostics]:
    """Each network trained on one fold, under the first of the labels that share it."""
    networks: dict[str, Diagnostics] = {}
    for run, folds, labels in dataset.sources:
        for label in sorted(labels, key=lambda label: label != focus):
            try:
                network = Diagnostics.model_validate(run.diagnostics(folds[position], label))
            except ValidationError:  # it has no diagnostics, or a third party's own
                continue
            if all(network.embedding != other.embedding for other in networks.values()):
                networks[label] = network
    return networks


def describe_personas(network: Diagnostics, scenario: Scenario) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "persona": number,
            "rows": persona.size,
            "share": persona.share,
            "best": scenario.algorithms[persona.best],
            "features": "; ".join(_describe(trait, scenario) for trait in persona.features)
            or "no feature sets it apart",
        }
        for number, persona in enumerate(network.personas, start=1)
    ).set_index("persona")


def _describe(trait: TraitRecord, scenario: Scenario) -> str:
    name = scenario.feature_names[trait.index]
    values = scenario.train.X[:, trait.index]
    if name in scenario.categories:  # the mean of arbitrary codes says nothing
        category = scenario.categories[name][int(trait.mode)]
        return _how_often(name, category, trait.mode_share, (values == trait.mode).mean())
    if np.isin(values, (0, 1)).all():
        return _how_often(name, "1", trait.mean, trait.overall)
    size = abs(trait.shift)
    degree = "slightly " if size < _SLIGHT else "much " if size >= _STRONG else ""
    means = f"mean {significant(trait.mean, 3)} against {significant(trait.overall, 3)}"
    return f"{name} is {degree}{'higher' if trait.shift > 0 else 'lower'} ({means})"


def _how_often(name: str, value: str, share: float, overall: float) -> str:
    return f"{name} is {value} in {share:.0%} of its rows ({overall:.0%} overall)"
