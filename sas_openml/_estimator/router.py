"""`Router`: ask a stored model which algorithm to run, without running any."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sas_openml._core.errors import InputError
from sas_openml._estimator.model import Model
from sas_openml._estimator.model_folder import ModelFolder
from sas_openml._sources.tables.column_kinds import FreeText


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

    def __init__(self, model: Model) -> None:
        self._model = model
        self.algorithms = model.algorithms
        self.schedule = model.schedule

    @classmethod
    def load(cls, directory: str | Path) -> "Router":
        """Open a model folder. If its fit no longer works, fit it again, with a warning.

        A model is code, and runs when it is opened. Open only one whose source you trust.
        """
        return cls(ModelFolder.open(Path(directory)).model())

    @overload
    def choose(self, rows: str | Mapping[str, Any]) -> str: ...
    @overload
    def choose(self, rows: pd.DataFrame) -> NDArray[np.str_]: ...
    def choose(self, rows: Any) -> Any:
        """Return one name for a mapping from columns to values, and one a row for a DataFrame.

        A router that reads nothing but one column of free text also takes that text alone.
        """
        is_frame = isinstance(rows, pd.DataFrame)
        frame = rows if is_frame else self._frame_of(rows)
        X, notes = self._model.featurizer.transform(frame)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        names = self._model.chosen_names(X)
        return names if is_frame else str(names[0])

    def __repr__(self) -> str:
        return f"Router(algorithms={self.algorithms!r}, schedule={self.schedule!r})"

    def _frame_of(self, row: Any) -> pd.DataFrame:
        """Return a single row, however it was given, as a frame."""
        columns = self._model.featurizer.types.kept
        # A bare text is never taken for a label: all would be unknown, and get the same algorithm.
        reads_one_text = len(columns) == 1 and isinstance(columns[0], FreeText)
        if isinstance(row, str) and reads_one_text:
            row = {columns[0].name: row}
        elif isinstance(row, pd.Series):
            row = row.to_dict()
        if not isinstance(row, Mapping):
            raise InputError(self._what_to_give())
        # With no types for pandas to infer, this frame is made several times more quickly.
        cells = np.fromiter(row.values(), dtype=object)
        names = pd.Index(row.keys(), dtype=object)
        return pd.DataFrame(cells[None], columns=names, dtype=object)

    def _what_to_give(self) -> str:
        names = [repr(column.name) for column in self._model.featurizer.types.kept]
        advice = f"give a mapping or a DataFrame with {', '.join(names)}."
        if not self._model.goes_by_segment:
            return advice
        return (
            f"this router goes by each row's {names[0]}, so {advice} To route by the prompt "
            "alone, fit another --method, such as kernel_ridge."
        )
