"""One colour and marker for each method, and one colour for each learner.

The colours are from the colour-blind-safe schemes of Okabe and Ito, and of Paul Tol. No such
scheme has twenty, so a method is also told apart by its marker or its written name.
"""

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import NamedTuple

INK, SOFT, GREY, PALE = "#222222", "#59636E", "#888888", "#DDDDDD"


class Look(NamedTuple):
    colour: str
    marker: str = "s"


_METHODS = {
    "sas_plus": Look("#0072B2", "o"),
    "sas": Look("#D55E00", "o"),
    "rf_regression": Look("#009E73", "^"),
    "rf_tuned": Look("#117733", "v"),
    "gbm_regression": Look("#E69F00", "s"),
    "knn": Look("#56B4E9", "p"),
    "multiclass": Look("#CC79A7", "<"),
    "pairwise": Look("#332288", ">"),
    "random": Look("#AAAAAA", "X"),
    "single_best": Look(INK, "s"),
    "single_best_all_rows": Look("#666666", "P"),
    "oracle": Look(GREY, "*"),
    "average": Look("#999933", "d"),
    "greedy_ensemble": Look("#AA4499", "D"),
    "stacking": Look("#882255", "D"),
}
# Their number shares no factor with the number of markers, so that 66 pairs are distinct.
_SPARE = (
    *("#4477AA", "#EE6677", "#228833", "#CCBB44", "#66CCEE", "#AA3377"),
    *("#EE7733", "#004488", "#44AA99", "#997700", "#994455"),
)
_LEARNERS = (
    *("#332288", "#88CCEE", "#CC6677", "#117733", "#DDCC77"),
    *("#882255", "#44AA99", "#999933", "#AA4499"),
)


def method_looks(labels: Iterable[str]) -> dict[str, Look]:
    """A built-in method looks the same in every report."""
    spare = map(Look, cycle(_SPARE), cycle("osv^Dp"))
    return {label: _METHODS.get(label) or next(spare) for label in labels}


def learner_colours(everywhere: Sequence[str], most_chosen: Sequence[str]) -> dict[str, str]:
    """Colour the report's learners or, if they are too many, those most chosen on one dataset."""
    chosen = everywhere if len(everywhere) <= len(_LEARNERS) else most_chosen
    return {
        name: colour for name, colour in zip(chosen, _LEARNERS, strict=False) if name in most_chosen
    }
