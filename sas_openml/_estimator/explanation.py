"""Why a row got its learner, in the training table's own terms."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.scenario import Rows
from sas_openml._sources.tables.featurizer import Featurizer
from sas_openml.selectors._base import Method, Selector
from sas_openml.selectors._fixed_mix import blend_of
from sas_openml.selectors._pricing import CostScale, PricedSelector

_SHOWN_ROWS = 3


@dataclass(frozen=True)
class Explainer:
    selector: Any
    regions: DecisionTreeRegressor
    """Mean costs, in `unit`. A selector knows how learners differ, but not how hard a row is."""
    unit: float
    scale: CostScale | None
    personas: list[str]
    known: pd.DataFrame
    """The row, target, best learner and persona of those rows that the selector may name."""

    @classmethod
    def learn(cls, method: Method, featurizer: Featurizer, train: Rows) -> Self:
        selector, unit, scale = unpriced(method), float(np.abs(train.costs).mean()) or 1.0, None
        regions = DecisionTreeRegressor(max_leaf_nodes=64, min_samples_leaf=20, random_state=0)
        regions.fit(_bounded(train.X), train.costs / unit)
        if isinstance(selector, Selector):
            with suppress(NotImplementedError):  # it has a `predict` of its own, and no scores
                scale = CostScale(selector, train.X, train.costs)
        personas = getattr(selector, "personas_", [])
        best = train.costs.argmin(axis=1).astype(np.int16)
        known = pd.DataFrame({"row": train.row_ids, "target": train.target, "best": best})
        known["persona"] = np.int16(-1)
        for number, persona in enumerate(personas):
            known.loc[persona.members, "persona"] = number
        is_named = hasattr(selector, "neighbours") | (known["persona"] >= 0)
        texts = described(selector, featurizer)
        return cls(selector, regions, unit, scale, texts, known[is_named])

    def columns(self, X: Floats, choices: Ints | None, labels: Any, classes: Any) -> dict[str, Any]:
        expected = self._expected(X, choices) if len(X) else np.empty((0, len(labels)))
        losses = {f"expected_{label}": expected[:, at] for at, label in enumerate(labels)}
        if choices is None:
            return self._mix(X, labels) | losses
        others = np.where(np.arange(len(labels)) == choices[:, None], np.inf, expected)
        return {
            "runner_up": labels[others.argmin(axis=1)] if len(labels) > 1 else None,
            "margin": others.min(axis=1) - expected[np.arange(len(X)), choices],
            **self._evidence(X, labels, classes),
            **losses,
        }

    def _mix(self, X: Floats, labels: Any) -> dict[str, Any]:
        mix = blend_of(self.selector)
        if mix is None:
            return {}
        numbers = mix.choices(X) if len(X) else np.arange(0)
        return {
            "learners": np.array([", ".join(labels[subset]) for subset in mix.subsets])[numbers],
            "persona": np.array(self.personas)[numbers] if self.personas else None,
            **{f"weight_{label}": mix.weights[numbers, at] for at, label in enumerate(labels)},
        }

    def _expected(self, X: Floats, choices: Ints | None) -> Floats:
        usual: Floats = self.unit * self.regions.predict(_bounded(X)).reshape(len(X), -1)
        if choices is None or self.scale is None:
            return usual
        scaled, chosen = self.scale(self.selector.predict_scores(X)), (np.arange(len(X)), choices)
        return np.asarray(scaled + (usual[chosen] - scaled[chosen])[:, None])

    def _evidence(self, X: Floats, labels: Any, classes: Any) -> dict[str, Any]:
        neighbours: list[Ints] = [np.empty(0, dtype=np.intp)] * len(X)
        rows, targets, best, persona = (column.to_numpy() for _, column in self.known.items())
        if len(X) and hasattr(self.selector, "neighbours"):
            similar = list(self.selector.neighbours(X))
            neighbours = [rows[found] for found in similar]
            numbers = [np.bincount(persona[found] + 1).argmax() - 1 for found in similar]
        elif len(X) and hasattr(self.selector, "nearest_persona"):
            numbers = list(self.selector.nearest_persona(X))
            similar = [np.flatnonzero(persona == number) for number in numbers]
        else:
            return {"persona": None, "similar_rows": None, "neighbours": neighbours}

        def shown(at: int) -> str:
            target = classes[int(targets[at])] if classes else f"{targets[at]:.6g}"
            return f"row {rows[at]} (target {target}, best {labels[best[at]]})"

        return {
            "persona": [self.personas[number] if number >= 0 else None for number in numbers],
            "similar_rows": ["; ".join(map(shown, found[:_SHOWN_ROWS])) for found in similar],
            "neighbours": neighbours,
        }


def unpriced(method: Method) -> Method:
    return method.selector_ if isinstance(method, PricedSelector) else method


def described(selector: Any, featurizer: Featurizer) -> list[str]:
    """Return a sentence for each of the selector's personas."""
    personas = getattr(selector, "personas_", [])
    return [_described(number, one, featurizer) for number, one in enumerate(personas, 1)]


def _described(number: int, persona: Any, featurizer: Featurizer) -> str:
    traits = []
    for trait in persona.features:
        name = featurizer.names[trait.index]
        if labels := featurizer.categories.get(name):
            traits.append(f"{name} is {labels[int(trait.mode)]} in {trait.mode_share:.0%}")
        else:
            traits.append(f"{name} about {_short(trait.mean)} (overall {_short(trait.overall)})")
    return f"persona {number}, {persona.share:.1%} of rows: {', '.join(traits) or 'like the rest'}"


def _short(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e12 else f"{number:.3g}"


def _bounded(X: Floats) -> Floats:
    return X.clip(-1e30, 1e30)
