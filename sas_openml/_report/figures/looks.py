"""One colour and one shape for each method, and one colour for each learner.

The colours are from the colour-blind-safe schemes of Okabe and Ito, and of Paul Tol. In grey, the
shape tells methods apart.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

INK, GREY, PALE = "#222222", "#888888", "#DDDDDD"


class Look(NamedTuple):
    colour: str
    marker: str = "s"
    is_hollow: bool = False
    is_focus: bool = False
    line: str = "none"

    @property
    def style(self) -> dict[str, Any]:
        """For `Axes.plot`."""
        return {
            "color": self.colour,
            "linestyle": self.line,
            "marker": self.marker,
            "markersize": 6.5 if self.is_focus else 4.5,
            "markeredgewidth": 0.9 if self.is_hollow else 0,
            "fillstyle": "none" if self.is_hollow else "full",
        }


Looks = Mapping[str, Look]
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
    "oracle": Look("#59636E", "*", True),
    "average": Look("#999933", "s", True),
    "greedy_ensemble": Look("#AA4499", "v", True),
    "ola": Look("#997700", "d"),
    "knora_u": Look("#44AA99", "^", True),
    "meta_des": Look("#994455", "p", True),
    "stacking": Look("#882255", "D", True),
    "fixed_mix": Look("#004488", "h", True),
    "sas_mix": Look("#CC3311", "*"),
}
_SPARE_COLOURS = ("#CC3311", "#004488", "#228833", "#EE7733", "#AA3377", "#33BBEE", "#997700")
_SHAPES = [(marker, is_hollow) for is_hollow in (False, True) for marker in "*hdPX<>^vpDso"]
# Dark and light take turns, so that neighbours in a bar differ in grey too.
_LEARNERS = (
    *("#332288", "#88CCEE", "#882255", "#DDCC77", "#117733"),
    *("#EE99AA", "#AA4499", "#BBCC33", "#225555"),
)


def method_looks(labels: Iterable[str], focus: str | None = None) -> dict[str, Look]:
    """A built-in method looks the same in every report. Another takes a shape that is free."""
    labels = sorted(labels, key=lambda label: label != focus)
    taken = {_METHODS[label][1:3] for label in labels if label in _METHODS}
    colours = cycle(_SPARE_COLOURS)
    shapes = cycle(shape for shape in _SHAPES if shape not in taken)
    looks = {label: _METHODS.get(label) or Look(next(colours), *next(shapes)) for label in labels}
    return {label: look._replace(is_focus=label == focus) for label, look in looks.items()}


def learner_colours(everywhere: Sequence[str], most_chosen: Sequence[str]) -> dict[str, str]:
    """Colour the report's learners or, if they are too many, those most chosen on one dataset."""
    chosen = everywhere if len(everywhere) <= len(_LEARNERS) else most_chosen
    colours = zip(chosen, _LEARNERS, strict=False)
    return {name: colour for name, colour in colours if name in most_chosen}
