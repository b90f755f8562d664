"""Why a row got its learner, in the training table's own terms."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.scenario import Rows
from sas_openml._estimator.deployed import Deployed
from sas_openml._estimator.features import Features
from sas_openml.selectors._base import Selector
from sas_openml.selectors._pricing import CostScale, PricedSelector

_REGIONS, _REGION_ROWS = 64, 20
_SHOWN_ROWS = 3


class Explainer:
    """It keeps a training row's target only if the selector may name that row."""

    def __init__(self, deployed: Deployed, features: Features, train: Rows) -> None:
        method, self._deployed = deployed.method, deployed
        self._selector: Any = method.selector_ if isinstance(method, PricedSelector) else method
        # A selector knows how learners differ on a row, but not how hard the row is.
        self._unit = float(np.abs(train.costs).mean()) or 1.0
        self._regions = DecisionTreeRegressor(
            max_leaf_nodes=_REGIONS, min_samples_leaf=_REGION_ROWS, random_state=0
        ).fit(_bounded(train.X), train.costs / self._unit)
        self._scale = None
        if isinstance(self._selector, Selector):
            with suppress(NotImplementedError):  # it has a `predict` of its own, and no scores
                self._scale = CostScale(self._selector, train.X, train.costs)

        personas = getattr(self._selector, "personas_", [])
        self._personas = [_described(number, p, features) for number, p in enumerate(personas, 1)]
        best = train.costs.argmin(axis=1).astype(np.int16)
        known = pd.DataFrame({"row": train.row_ids, "target": train.target, "best": best})
        known["persona"] = np.int16(-1)
        for number, persona in enumerate(personas):
            known.loc[persona.members, "persona"] = number
        is_named = hasattr(self._selector, "neighbours") | (known["persona"] >= 0)
        self._known = known[is_named]

    def __call__(self, X: Floats) -> pd.DataFrame:
        predictions, choices = self._deployed.answers(X)
        answers = self._deployed.columns(predictions)
        labels, expected = np.array(self._deployed.labels), self._expected(X, choices)
        losses = {f"expected_{label}": expected[:, at] for at, label in enumerate(labels)}
        if choices is None:
            return pd.DataFrame({**answers, **losses})
        own = expected[np.arange(len(X)), choices]
        others = np.where(np.arange(len(labels)) == choices[:, None], np.inf, expected)
        neighbours, personas, similar = self._evidence(X)
        return pd.DataFrame(
            {
                "learner": labels[choices],
                **answers,
                "neighbours": neighbours,
                "runner_up": labels[others.argmin(axis=1)] if len(labels) > 1 else None,
                "margin": others.min(axis=1) - own,
                "persona": personas,
                "similar_rows": similar,
                **losses,
            }
        )

    def _expected(self, X: Floats, choices: Ints | None) -> Floats:
        if not len(X):
            return np.empty((0, len(self._deployed.labels)))
        usual: Floats = self._unit * self._regions.predict(_bounded(X)).reshape(len(X), -1)
        if choices is None or self._scale is None:
            return usual
        scaled, chosen = self._scale(self._selector.predict_scores(X)), (np.arange(len(X)), choices)
        return np.asarray(scaled + (usual[chosen] - scaled[chosen])[:, None])

    def _evidence(self, X: Floats) -> tuple[list[Ints], list[str | None], list[str | None]]:
        known, selector = self._known, self._selector
        neighbours: list[Ints] = [np.empty(0, dtype=np.intp)] * len(X)
        rows, targets, best, persona = (known[name].to_numpy() for name in known)
        if len(X) and hasattr(selector, "neighbours"):
            similar = list(selector.neighbours(X))
            neighbours = [rows[found] for found in similar]
            numbers = [np.bincount(persona[found] + 1).argmax() - 1 for found in similar]
        elif len(X) and hasattr(selector, "nearest_persona"):
            numbers = list(selector.nearest_persona(X))
            similar = [np.flatnonzero(persona == number) for number in numbers]
        else:
            return neighbours, [None] * len(X), [None] * len(X)
        labels, classes = self._deployed.labels, self._deployed.classes

        def shown(target: float) -> str:
            return f"{target:.6g}" if classes is None else str(classes[int(target)])

        texts: list[str | None] = [
            "; ".join(
                f"row {rows[at]} (target {shown(targets[at])}, best {labels[best[at]]})"
                for at in found[:_SHOWN_ROWS]
            )
            for found in similar
        ]
        return neighbours, [self._personas[n] if n >= 0 else None for n in numbers], texts


def _described(number: int, persona: Any, features: Features) -> str:
    traits = []
    for trait in persona.features:
        name = features.names[trait.index]
        if labels := features.categories.get(name):
            traits.append(f"{name} is {labels[int(trait.mode)]} in {trait.mode_share:.0%}")
        else:
            traits.append(f"{name} about {_short(trait.mean)} (overall {_short(trait.overall)})")
    return f"persona {number}, {persona.share:.1%} of rows: {', '.join(traits) or 'like the rest'}"


def _short(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e12 else f"{number:.3g}"


def _bounded(X: Floats) -> Floats:
    return X.clip(-1e30, 1e30)
