"""What a method can tell of why it answered some rows as it did."""

from dataclasses import dataclass

from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.printing import with_shapes


@dataclass(frozen=True, eq=False)
class Explanation:
    """A method's reasons for its answers. What it cannot tell is None.

    Attributes
    ----------
    neighbours : array of shape (rows, k)
        The positions of the training rows with the most say in each row's vote, the most first.
    personas : array of shape (rows,)
        Each row's position in the method's `personas_`.
    learners : boolean array of shape (rows, algorithms)
        The learners that a combiner runs on each row.
    weights : array of shape (rows, algorithms)
        Their weights in the blend, before any correction.
    """

    neighbours: Ints | None = None
    personas: Ints | None = None
    learners: Mask | None = None
    weights: Floats | None = None

    def __repr__(self) -> str:
        return with_shapes(self)
