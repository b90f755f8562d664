"""`Calls`, which both forms of a log come down to, and helpers that number a column's cells."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.errors import InputError
from sas_openml._sources.tables.cells import as_text


@dataclass(frozen=True)
class Calls:
    """Each array has an entry for each call of an algorithm on an instance."""

    algorithms: tuple[str, ...]
    measure: str
    """What the log calls its scores or costs."""
    is_score: bool
    """Whether higher is better."""
    algorithm: Ints
    """A position in `algorithms`."""
    instance: Ints
    """A position in `instances`."""
    values: Floats
    """The scores or costs as they were logged, and NaN where there is no number."""
    failed: Mask
    """The calls that the log marks as failed."""
    blank: Mask
    """The calls with an empty cell and no such mark. They failed, or were never made."""
    prices: Floats | None
    """What each call cost in money, if the log says."""
    instances: pd.DataFrame
    """A row for each instance, with its other columns. The index is its first data row."""
    keys: pd.DataFrame
    """The columns that name each instance, if there are any."""
    has_no_codes: bool
    """Whether the user has said that every number is a real result, and none a code like -999."""
    cutoff: float | None = None
    """The time limit, if cells such as >600 show it."""

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of instances and of algorithms."""
        return len(self.instances), len(self.algorithms)

    @property
    def cells(self) -> Ints:
        """Each call's position in a flattened table of instances by algorithms."""
        return self.instance * len(self.algorithms) + self.algorithm

    def only(self, algorithms: tuple[str, ...]) -> Self:
        """Return the calls of these algorithms."""
        renumbered = pd.Index(algorithms).get_indexer(pd.Index(self.algorithms))
        algorithm = renumbered[self.algorithm]
        kept = algorithm >= 0
        return replace(
            self,
            algorithms=algorithms,
            algorithm=algorithm[kept],
            instance=self.instance[kept],
            values=self.values[kept],
            failed=self.failed[kept],
            blank=self.blank[kept],
            prices=None if self.prices is None else self.prices[kept],
        )


def codes_of(column: pd.Series, required: str = "") -> tuple[Ints, pd.Index]:
    """Return a code for each cell, and the label behind each code.

    The labels are the cells' texts in sorted order, and a gap's is empty. If the cells name
    something `required`, such as an algorithm, none may be empty.
    """
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    texts = as_text(pd.Series(distinct)).fillna("")
    sorted_codes, labels = pd.factorize(texts, sort=True)
    codes = sorted_codes[codes]
    has_gap = "" in labels[:1]  # The empty label sorts first, and so has the lowest code.
    if required and has_gap:
        raise InputError(f"its data row {codes.argmin() + 1} has no {required}.")
    return codes, labels


def combined(*columns: Ints) -> Ints:
    """Number the combinations of several columns of codes, in sorted order."""
    frame = pd.DataFrame(dict(enumerate(columns)))
    return np.asarray(frame.groupby(list(frame)).ngroup())


def is_same_within(groups: Ints, codes: Ints) -> bool:
    """Say whether all rows of a group always have one code."""
    one_of_each = np.zeros(groups.max(initial=0) + 1, codes.dtype)
    one_of_each[groups] = codes  # of a group's codes, the last one stays
    return bool((codes == one_of_each[groups]).all())


def joined_names(parts: pd.DataFrame) -> pd.Series:
    """Return one name for each row, such as alpha+tuned, from the columns that make it up."""
    names, *others = [as_text(column).fillna("") for _, column in parts.items()]
    for text in others:
        names = names + ("+" + text).where(text != "", "")
    return names
