"""A fitted method, alone and with the learners that it calls. Model folders hold these."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.errors import InputError
from sas_openml._core.task import Task, task_of
from sas_openml._estimator.explanation import Explainer
from sas_openml._portfolio import Bag
from sas_openml._sources.tables.featurizer import Featurizer
from sas_openml._sources.tables.kinds import FreeText
from sas_openml.selectors._base import Combiner, Method
from sas_openml.selectors._calls import Decision, decide
from sas_openml.selectors._fixed_mix import blend_of


@dataclass(frozen=True)
class Router:
    """Names the algorithm to run on each new row. `sas-openml fit` makes one, and `load` opens it.

    Attributes
    ----------
    algorithms : tuple of str
        The names that it chooses among, the best on the training rows first.
    schedule : tuple of (str, float)
        For run times: the algorithms to run first, in order, each for at most so many seconds.
        Only if none of them finishes, compute the features and run the algorithm that it chooses.
    """

    featurizer: Featurizer
    method: Method
    algorithms: tuple[str, ...]
    schedule: tuple[tuple[str, float], ...] = ()

    @staticmethod
    def load(directory: str | Path) -> "Router":
        """Open a model folder. If its fit no longer works, fit it again, with a warning.

        A model is code, and runs when it is opened. Open only one whose source you trust.
        """
        from sas_openml._estimator.folder import ModelFolder  # which imports this module

        return ModelFolder.open(Path(directory)).model().router

    @overload
    def choose(self, rows: str | Mapping[str, Any]) -> str: ...
    @overload
    def choose(self, rows: pd.DataFrame) -> NDArray[np.str_]: ...
    def choose(self, rows: Any) -> Any:
        """Return one name for a mapping from columns to values, and one a row for a DataFrame.

        A router that reads nothing but one column of free text also takes that text alone.
        """
        if isinstance(rows, pd.DataFrame):
            X, notes = self.featurizer.transform(rows)
            for note in notes:
                warnings.warn(note, stacklevel=2)
            return np.array(self.algorithms)[self.choices(X)]
        rows = rows.to_dict() if isinstance(rows, pd.Series) else rows
        if isinstance(rows, str) and self._reads_one_text():
            rows = {self.featurizer.types.kept[0].name: rows}
        if not isinstance(rows, Mapping):
            raise InputError(self._what_to_give())
        # With no types for pandas to infer, this frame is made several times more quickly.
        cells, columns = np.fromiter(rows.values(), object), pd.Index(rows.keys(), object)
        return str(self.choose(pd.DataFrame(cells[None], None, columns, object))[0])

    def _reads_one_text(self) -> bool:
        """As a label, every new text would be unknown, and all would get the same algorithm."""
        columns = self.featurizer.types.kept
        return len(columns) == 1 and isinstance(columns[0], FreeText)

    def _what_to_give(self) -> str:
        names = [repr(column.name) for column in self.featurizer.types.kept]
        advice = f"give a mapping or a DataFrame with {', '.join(names)}."
        if not self._goes_by_segment:
            return advice
        return (
            f"this router goes by each row's {names[0]}, so {advice} To route by the prompt "
            "alone, fit another --method, such as kernel_ridge."
        )

    @property
    def _goes_by_segment(self) -> bool:
        """Such a method has the segment as its first feature."""
        return getattr(self.method, "uses_segments", False)

    def may_call(self) -> list[int]:
        """Return the positions in `algorithms` of those that the method ever calls."""
        called = np.broadcast_to(getattr(self.method, "called_", True), len(self.algorithms))
        return list(np.flatnonzero(called).tolist())

    def with_texts(self, probes: Floats) -> Floats:
        """Add some made-up texts to encoded probe rows, so that their encoding is checked too."""
        if not (encoding := self.featurizer.encoding).texts:
            return probes
        from sas_openml._core.text_features import PROBE_TEXTS  # SciPy is slow to import

        others = probes[: len(PROBE_TEXTS), : len(self.featurizer.gap_shares)].copy()
        texts = dict.fromkeys(encoding.texts, PROBE_TEXTS)
        return np.vstack([probes, encoding.with_text(others, texts)])

    def choices(self, X: Floats) -> Ints:
        """Return a position in `algorithms` for each encoded row."""
        mix = blend_of(self.method)
        if mix:  # the learner with the most weight
            return np.asarray(mix.weights.argmax(axis=1)[mix.choices(X) if len(X) else []])
        if isinstance(self.method, Combiner):
            raise InputError(
                f"{type(self.method).__name__} blends learners, and chooses none. "
                "Fit a selector, such as sas_fast."
            )
        if not len(X):
            return np.arange(0)
        choices = np.asarray(self.decision(X).choices)
        if self._goes_by_segment:
            self._warn_of_unknown_segments(choices[np.isnan(X[:, 0])])
        return choices

    def _warn_of_unknown_segments(self, choices: Ints) -> None:
        if len(choices):
            segment = self.featurizer.types.kept[0].name
            names = ", ".join(self.algorithms[index] for index in np.unique(choices))
            text = f"Rows without a known {segment!r} cannot be routed by it, and go to {names}."
            warnings.warn(text, stacklevel=4)

    def decision(self, X: Floats) -> Decision:
        if not self._goes_by_segment:
            return decide(self.method, X)
        return decide(self.method, X, segments=np.nan_to_num(X[:, 0], nan=-1).astype(np.int64))


@dataclass(frozen=True)
class Model:
    router: Router
    bags: dict[int, Bag]
    """By position in the router's algorithms. A learner that is never called is not kept."""
    classes: tuple[str, ...]
    """Empty for numbers. Labels that came from Python keep their type."""
    explainer: Explainer
    probes: Floats
    """Made-up rows. While it answers them as it did when it was saved, it still works."""
    rows_id: str
    """A hash of its training rows."""

    @property
    def task(self) -> Task:
        return task_of(self.classes)

    @property
    def called(self) -> list[str]:
        return [self.router.algorithms[index] for index in self.bags]

    def answers(self, X: Floats) -> tuple[Floats, Ints | None]:
        """Return the predictions for encoded rows, and a selector's choices."""
        predictions, method = np.zeros((len(X), *self.task.shape)), self.router.method
        if not isinstance(method, Combiner):
            choices = self.router.choices(X)
            for index in np.unique(choices).tolist():
                predictions[choices == index] = self.bags[index].predict(X[choices == index])
            return predictions, choices
        if not len(X):
            return predictions, None
        unread = 1 / predictions[0].size  # a valid probability too
        columns = np.full((len(X), len(self.router.algorithms), *self.task.shape), unread)

        def fill(cells: Mask) -> None:
            for index in np.flatnonzero(cells.any(axis=0)).tolist():
                columns[cells[:, index], index] = self.bags[index].predict(X[cells[:, index]])

        return np.asarray(decide(method, X, columns, fill=fill).predictions), None

    def table(self, X: Floats, explained: bool = False) -> pd.DataFrame:
        """Return the answers for encoded rows as `predict` writes them."""
        predictions, choices = self.answers(X)
        labels = np.array(self.router.algorithms)
        table = pd.DataFrame(self.task.columns(predictions))
        if choices is not None:
            table.insert(1, "learner", labels[choices])
        if explained:
            table = table.assign(**self.explainer.columns(X, choices, labels, self.classes))
        return table

    def probe(self) -> Floats:
        """Return its answers to the probes, and each learner's own."""
        X = self.router.with_texts(self.probes)
        return np.stack([self.answers(X)[0], *(bag.predict(X) for bag in self.bags.values())])
