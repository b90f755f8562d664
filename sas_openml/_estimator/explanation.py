"""Why a row got its learner, in the training table's own terms."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeRegressor

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.scenario import Rows
from sas_openml._sources.tables.featurizer import Featurizer
from sas_openml.selectors._base import Method
from sas_openml.selectors._explanation import Explanation
from sas_openml.selectors._personas import NOTHING_HOLDS
from sas_openml.selectors._plugins import has_scores
from sas_openml.selectors._pricing import CostScale

Columns = dict[str, Any]
Labels = NDArray[np.str_]
_SHOWN_ROWS = 3
_NO_PERSONA = -1
# A leaf's mean cost is steady over this many rows, and gives no single row away.
_LEAF_ROWS = 20
_MOST_LEAVES = 64


@dataclass(frozen=True)
class Explainer:
    """What a model remembers of its training rows in order to explain its answers."""

    regions: DecisionTreeRegressor
    """Mean costs, in `unit`. A selector knows how learners differ, but not how hard a row is."""
    unit: float
    scale: CostScale | None
    """Turns a selector's scores into costs. None for a method without scores."""
    personas: list[str]
    """A sentence for each group of rows that the method tells apart."""
    known: dict[str, NDArray[Any]]
    """The `row` id, `target`, `best` learner and `persona` of the rows that the method may name."""

    @classmethod
    def learn(cls, method: Method, featurizer: Featurizer, train: Rows) -> Self:
        """Prepare to explain a method that has been trained on these rows."""
        # A tree stops splitting where costs differ by less than a fixed tolerance.
        unit = float(np.abs(train.costs).mean()) or 1.0
        regions = DecisionTreeRegressor(
            max_leaf_nodes=_MOST_LEAVES, min_samples_leaf=_LEAF_ROWS, random_state=0
        )
        regions.fit(_in_single_range(train.X), train.costs / unit)
        # The expected costs say how good a learner is, whatever its price.
        selector: Any = method.without_price()
        scale = CostScale(selector, train.X, train.costs) if has_scores(selector) else None
        personas = persona_sentences(method, featurizer)
        return cls(regions, unit, scale, personas, _known_rows(method, train))

    def columns(
        self, method: Method, X: Floats, choices: Ints | None, labels: Labels, classes: Any
    ) -> Columns:
        """Return the columns of `--explain` for one or more rows. A combiner has no `choices`."""
        reasons = method.explain(X)
        expected = self._expected_costs(method.without_price(), X, choices)
        costs = {f"expected_{label}": expected[:, index] for index, label in enumerate(labels)}
        if choices is None:
            return self._weights(reasons, labels) | costs
        evidence = self._evidence(reasons, len(X), labels, classes)
        return _runner_up(expected, choices, labels) | evidence | costs

    def _expected_costs(self, selector: Any, X: Floats, choices: Ints | None) -> Floats:
        """Return rows x learners: the level from `regions`, the differences from the scores."""
        in_units = self.regions.predict(_in_single_range(X)).reshape(len(X), -1)
        usual: Floats = self.unit * in_units
        if choices is None or self.scale is None:
            return usual
        scored = self.scale(selector.predict_scores(X))
        chosen = np.arange(len(X)), choices
        shift = usual[chosen] - scored[chosen]
        return np.asarray(scored + shift[:, None])

    def _weights(self, reasons: Explanation, labels: Labels) -> Columns:
        """Return the learners that a combiner ran on each row, and their weights."""
        if reasons.learners is None or reasons.weights is None:
            return {}
        persona = None if reasons.personas is None else np.array(self.personas)[reasons.personas]
        weights = zip(labels, reasons.weights.T, strict=True)
        return {
            "learners": [", ".join(labels[ran]) for ran in reasons.learners],
            "persona": persona,
            **{f"weight_{label}": column for label, column in weights},
        }

    def _evidence(self, reasons: Explanation, n_rows: int, labels: Labels, classes: Any) -> Columns:
        """Return each row's persona, and the training rows that are most like it."""
        neighbours: list[Ints] = [np.empty(0, dtype=np.intp)] * n_rows
        persona = self.known["persona"]
        if reasons.neighbours is not None:
            similar = list(reasons.neighbours)
            neighbours = [self.known["row"][found] for found in similar]
            numbers = [_commonest(persona[found]) for found in similar]
        elif reasons.personas is not None:
            numbers = list(reasons.personas)
            similar = [np.flatnonzero(persona == number) for number in numbers]
        else:
            nothing = NOTHING_HOLDS if self.personas else None  # as after it fell back
            return {"persona": nothing, "similar_rows": None, "neighbours": neighbours}
        return {
            "persona": [None if n == _NO_PERSONA else self.personas[n] for n in numbers],
            "similar_rows": [self._in_words(found, labels, classes) for found in similar],
            "neighbours": neighbours,
        }

    def _in_words(self, positions: Ints, labels: Labels, classes: Any) -> str:
        phrases = []
        for position in positions[:_SHOWN_ROWS]:
            row_id = self.known["row"][position]
            value = self.known["target"][position]
            target = classes[int(value)] if classes else f"{value:.6g}"
            best = labels[self.known["best"][position]]
            phrases.append(f"row {row_id} (target {target}, best {best})")
        return "; ".join(phrases)


def persona_sentences(method: Method, featurizer: Featurizer) -> list[str]:
    """Return a sentence for each of the method's personas, in the featurizer's names and labels."""
    sentences = []
    for number, persona in enumerate(method.personas_, 1):
        traits = [
            trait.named(featurizer.names, featurizer.categories) for trait in persona.features
        ]
        described = f"persona {number}, {persona.share:.1%} of rows: {', '.join(map(str, traits))}"
        sentences.append(described if traits else NOTHING_HOLDS)
    return sentences


def _known_rows(method: Method, train: Rows) -> dict[str, NDArray[Any]]:
    """Keep only the rows that an explanation can name, so that a model holds no others."""
    assert train.target is not None
    persona = np.full(len(train.X), _NO_PERSONA, dtype=np.int16)
    for number, one in enumerate(method.personas_):
        persona[one.members] = number
    best = train.costs.argmin(axis=1).astype(np.int16)
    known = {"row": train.row_ids, "target": train.target, "best": best, "persona": persona}
    names_neighbours = method.explain(train.X[:1]).neighbours is not None
    is_named = names_neighbours | (persona != _NO_PERSONA)
    return {name: values[is_named] for name, values in known.items()}


def _runner_up(expected: Floats, choices: Ints, labels: Labels) -> Columns:
    is_chosen = np.arange(len(labels)) == choices[:, None]
    of_others = np.where(is_chosen, np.inf, expected)
    return {
        "runner_up": labels[of_others.argmin(axis=1)] if len(labels) > 1 else None,
        "margin": of_others.min(axis=1) - expected[is_chosen],
    }


def _commonest(personas: Ints) -> int:
    counts = np.bincount(personas - _NO_PERSONA)  # it takes no negative number
    return int(counts.argmax()) + _NO_PERSONA


def _in_single_range(X: Floats) -> Floats:
    """scikit-learn's trees work in single precision, and refuse a number that overflows it."""
    return X.clip(-1e30, 1e30)
