"""Give each method one colour and one shape, and each learner one colour, in every figure.

The colours are from the colour-blind-safe schemes of Okabe and Ito, and of Paul Tol. In grey, the
shape tells methods apart.
"""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

from sas_openml._analysis import Question

INK = "#222222"
GREY = "#888888"
PALE = "#DDDDDD"


class Look(NamedTuple):
    """How a method is drawn. `marker` and `line` are in Matplotlib's codes."""

    colour: str
    marker: str = "s"
    is_hollow: bool = False
    is_focus: bool = False
    line: str = "none"

    @property
    def shape(self) -> tuple[str, bool]:
        """What tells it from other looks in grey."""
        return self.marker, self.is_hollow

    @property
    def style(self) -> dict[str, Any]:
        """The keyword arguments for `Axes.plot`."""
        return {
            "color": self.colour,
            "linestyle": self.line,
            "marker": self.marker,
            "markersize": 6.5 if self.is_focus else 4.5,
            "markeredgewidth": 0.9 if self.is_hollow else 0,
            "fillstyle": "none" if self.is_hollow else "full",
        }


Looks = Mapping[str, Look]
Colours = Mapping[str, str]

_METHODS = {
    "sas_plus": Look("#0072B2", "o"),
    "sas_fast": Look("#EE3377", "o", is_hollow=True),
    "sas": Look("#D55E00", "D"),
    "rf_regression": Look("#009E73", "^"),
    "rf_tuned": Look("#117733", "v"),
    "gbm_regression": Look("#E69F00", "p"),
    "knn": Look("#56B4E9", "<"),
    "multiclass": Look("#CC79A7", ">", is_hollow=True),
    "pairwise": Look("#332288", ">"),
    "random": Look("#999999", "X"),
    "single_best": Look(INK, "s"),
    "single_best_all_rows": Look("#666666", "P"),
    "oracle": Look("#59636E", "*", is_hollow=True),
    "average": Look("#999933", "s", is_hollow=True),
    "greedy_ensemble": Look("#AA4499", "v", is_hollow=True),
    "ola": Look("#997700", "d"),
    "knora_u": Look("#44AA99", "^", is_hollow=True),
    "meta_des": Look("#994455", "p", is_hollow=True),
    "stacking": Look("#882255", "D", is_hollow=True),
    "fixed_mix": Look("#004488", "h", is_hollow=True),
    "sas_mix": Look("#CC3311", "*"),
}
_SPARE_COLOURS = ("#CC3311", "#004488", "#228833", "#EE7733", "#AA3377", "#33BBEE", "#997700")
_SHAPES = [(marker, is_hollow) for is_hollow in (False, True) for marker in "*hdPX<>^vpDso"]
CURVES = [
    Look(colour, marker, line="-")
    for colour, marker in zip(("#0072B2", *_SPARE_COLOURS), "osD^vP<>", strict=True)
]
"""The looks of the curves of one sweep."""
# Dark and light take turns, so that neighbours in a bar differ in grey too.
_LEARNER_COLOURS = (
    "#332288",
    "#88CCEE",
    "#882255",
    "#DDCC77",
    "#117733",
    "#EE99AA",
    "#AA4499",
    "#BBCC33",
    "#225555",
)


def method_looks(question: Question) -> dict[str, Look]:
    """Return each method's look. A built-in always has its own, and another gets a free shape."""
    taken = {_METHODS[label].shape for label in question.methods if label in _METHODS}
    free_shapes = cycle(shape for shape in _SHAPES if shape not in taken)
    colours = cycle(_SPARE_COLOURS)
    looks = {}
    variants_last = sorted(question.methods, key=lambda label: label in question.unranked)
    focus_first = sorted(variants_last, key=lambda label: label != question.focus)
    for label in focus_first:
        if label in _METHODS:
            look = _METHODS[label]
        else:
            marker, is_hollow = next(free_shapes)
            look = Look(next(colours), marker, is_hollow)
        looks[label] = look._replace(is_focus=label == question.focus)
    return looks


def learner_colours(everywhere: Sequence[str], most_chosen: Sequence[str]) -> dict[str, str]:
    """Colour one dataset's learners, which are given with the `most_chosen` first.

    If the learners of the whole report (`everywhere`) are few enough, each keeps one colour on
    all datasets. Otherwise the colours go to this dataset's most chosen.
    """
    are_few = len(everywhere) <= len(_LEARNER_COLOURS)
    colours = zip(everywhere if are_few else most_chosen, _LEARNER_COLOURS, strict=False)
    return {name: colour for name, colour in colours if name in most_chosen}
