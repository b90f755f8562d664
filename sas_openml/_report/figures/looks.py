"""One colour and one shape for each method, and one colour for each learner.

The colours are from the colour-blind-safe schemes of Okabe and Ito, and of Paul Tol. In grey, the
shape alone tells methods apart.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

from matplotlib.colors import to_rgb

INK, SOFT, GREY, PALE = "#222222", "#59636E", "#888888", "#DDDDDD"


class Look(NamedTuple):
    colour: str
    marker: str = "s"
    """One of Matplotlib's, or a line's style in a key."""
    is_hollow: bool = False
    is_focus: bool = False

    @property
    def size(self) -> float:
        """In points. A star needs more room to weigh as much as a disc."""
        return (4.5 + 1.5 * (self.marker == "*")) * (1.5 if self.is_focus else 1)

    @property
    def face(self) -> str:
        return "white" if self.is_hollow else self.colour

    @property
    def edge(self) -> str:
        return INK if self.is_focus and not self.is_hollow else self.colour

    @property
    def edge_width(self) -> float:
        return 0.7 * (self.is_hollow + self.is_focus)


_METHODS = {
    "sas_plus": Look("#0072B2", "o"),
    "sas_fast": Look("#EE3377", "o", True),
    "sas": Look("#D55E00", "D"),
    "rf_regression": Look("#009E73", "^"),
    "rf_tuned": Look("#117733", "v"),
    "gbm_regression": Look("#E69F00", "p"),
    "knn": Look("#56B4E9", "<"),
    "multiclass": Look("#CC79A7", ">", True),
    "pairwise": Look("#332288", ">"),
    "random": Look("#999999", "X"),
    "single_best": Look(INK, "s"),
    "single_best_all_rows": Look("#666666", "P"),
    "oracle": Look(SOFT, "*", True),
    "average": Look("#999933", "s", True),
    "greedy_ensemble": Look("#AA4499", "v", True),
    "ola": Look("#997700", "d"),
    "knora_u": Look("#44AA99", "^", True),
    "meta_des": Look("#994455", "p", True),
    "stacking": Look("#882255", "D", True),
}
_SPARE = (
    *("#CC3311", "#6699CC", "#33BBEE", "#228833", "#CCBB44", "#AA3377"),
    *("#EE7733", "#004488", "#44AA99", "#997700", "#994455"),
)
# Dark and light take turns, so that neighbours in a bar differ in grey too.
_LEARNERS = (
    *("#332288", "#88CCEE", "#882255", "#DDCC77", "#117733"),
    *("#EE99AA", "#AA4499", "#BBCC33", "#225555"),
)


def method_looks(labels: Iterable[str], focus: str | None = None) -> dict[str, Look]:
    """A built-in method looks the same in every report. Another is least like the rest."""
    labels = sorted(labels, key=lambda label: label != focus)
    looks = {label: _METHODS[label] for label in labels if label in _METHODS}
    for label in (label for label in labels if label not in _METHODS):
        used = [look.marker for look in looks.values()]
        outlines = [(m, hollow) for hollow in (False, True) for m in ("*", *"vp<>^PXDos")]
        outlines.sort(key=lambda shape: shape[0] in used)
        numbers = ((f"${number}$", False) for number in count(1))
        taken = {look[1:3] for look in looks.values()}
        shape = next(shape for shape in chain(outlines, numbers) if shape not in taken)
        colours = [to_rgb(look.colour) for look in looks.values()]
        colour = max(_SPARE, key=lambda spare: sorted(math.dist(to_rgb(spare), c) for c in colours))
        looks[label] = Look(colour, *shape)
    return {label: look._replace(is_focus=label == focus) for label, look in looks.items()}


def learner_colours(everywhere: Sequence[str], most_chosen: Sequence[str]) -> dict[str, str]:
    """Colour the report's learners or, if they are too many, those most chosen on one dataset."""
    chosen = everywhere if len(everywhere) <= len(_LEARNERS) else most_chosen
    return {
        name: colour for name, colour in zip(chosen, _LEARNERS, strict=False) if name in most_chosen
    }
