"""The SAS paper's figures, for one dataset."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sas_openml._core.arrays import Floats
from sas_openml._core.scenario import Scenario
from sas_openml._report.colours import PALE, Look
from sas_openml._report.networks import Network
from sas_openml._report.scales import log_x, sparse_ticks
from sas_openml._report.sheet import COLUMN, MARGIN, Key, Sheet, label, widest

Colours = Mapping[str, str]
_POINTS = 300
_BAR, _HEADING = 0.115, 0.2
_HALF = COLUMN / 2
_BOX, _BOX_LEFT = 1.05, 0.5
_PLANE = 1.35
_FRAME = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])


def shares_figure(groups: Mapping[str, pd.DataFrame], colours: Colours) -> Sheet:
    learners = next(iter(groups.values())).columns
    key = _learner_key(colours, len(learners))
    left = MARGIN + widest(label(name) for rows in groups.values() for name in rows.index) + 0.05
    span = COLUMN - left - 0.17
    bottom = sum(_HEADING + _BAR * len(rows) for rows in groups.values())
    sheet = Sheet(COLUMN, bottom + 0.22 + key.height)
    boxes, faces, y = [], [], 0.0
    for heading, rows in groups.items():
        sheet.text(MARGIN, y + 0.11, label(heading, COLUMN - 2 * MARGIN))
        y += _HEADING
        sheet.row_labels(left, y, map(label, rows.index), _BAR)
        for row in rows[list(colours)].to_numpy():
            edges = left + span * np.array([0, *row.cumsum(), 1])
            boxes += [
                (x, y + 0.01, w, _BAR - 0.02) for x, w in zip(edges, np.diff(edges), strict=False)
            ]
            faces += [*colours.values(), PALE]
            y += _BAR
    sheet.boxes(boxes, faces)
    for part in (0, 0.5, 1):
        sheet.line([left + part * span] * 2, [bottom, bottom + 0.04])
        sheet.text(left + part * span, bottom + 0.11, f"{part:.0%}", "center")
    sheet.key(key)
    return sheet


def spaces_figure(scenario: Scenario, colours: Colours, pair: list[str]) -> Sheet:
    """The costs of `pair` before and after the metric."""
    # Imported late: it loads scikit-learn, which a report without such a figure can do without.
    from sas_openml.selectors._siamese.performance import best_algorithms, relative_performance

    key = _learner_key(colours, len(scenario.algorithms))
    sheet = Sheet(COLUMN, _BOX + 0.55 + key.height)
    train = scenario.train
    sample = _sample(len(train.costs))
    columns = [scenario.algorithms.index(name) for name in pair]
    best = _palette(scenario, colours)[best_algorithms(train.costs)[sample]]
    before = "Absolute error" if train.target is not None else scenario.measure.name
    spaces = [
        (before, -train.costs if scenario.measure.maximize else train.costs),
        ("RIIP \N{MULTIPLICATION SIGN} MPRE", relative_performance(train.costs, train.target)),
    ]
    for side, (title, points) in enumerate(spaces):
        axes = _panel(sheet, side, label(title, _BOX), label(pair[0], _BOX))
        _scatter(axes.plot, points[sample][:, columns], best)
        name, x = label(pair[1], _BOX), side * _HALF + 0.1
        sheet.text(x, 0.2 + _BOX / 2, name, "center", rotation=90, va="center")
    sheet.key(key)
    return sheet


def embedding_figure(
    scenario: Scenario, networks: Mapping[str, Network], colours: Colours
) -> Sheet:
    """A row for each network, before and after training."""
    key = _learner_key(colours, len(scenario.algorithms))
    sheet = Sheet(COLUMN, _PLANE * len(networks) + MARGIN + key.height)
    for row, (name, network) in enumerate(networks.items()):
        top, embedding = row * _PLANE, network.embedding
        sample = _sample(len(embedding.best))
        best = _palette(scenario, colours)[embedding.best][sample]
        for side, (when, plane) in enumerate([("start", embedding.first), ("end", embedding.last)]):
            title = f"{label(name, _HALF - 0.4)}, {when}"
            sheet.text((side + 0.5) * _HALF, top + 0.11, title, "center")
            left, width, height = side * _HALF + MARGIN, _HALF - 2 * MARGIN, _PLANE - 0.25
            corners = (left, top + 0.2) + _FRAME * (width, height)
            sheet.line(*corners.T, color=PALE)
            # Components have no unit, so the points need no axes.
            points = np.array(plane)[sample]
            extent = np.ptp(points, axis=0)
            centred = (points - points.min(axis=0) - extent / 2) / np.where(extent > 0, extent, 1)
            placed = (left, top + 0.2) + (0.5 + centred * (0.92, -0.92)) * (width, height)
            _scatter(sheet.line, placed, best)
    sheet.key(key)
    return sheet


def training_figure(networks: Mapping[str, Network], looks: Mapping[str, Look]) -> Sheet:
    key = Key({name: looks[name] for name in networks})
    sheet = Sheet(COLUMN, _BOX + 0.55 + key.height)
    losses = _panel(sheet, 0, "Loss, % of its peak", "Step")
    accuracies = _panel(sheet, 1, "Pair accuracy, %", "Step")
    for name, network in networks.items():
        history = network.history
        loss, accuracy = (pd.Series(y, dtype=float) for y in (history.loss, history.pair_accuracy))
        for axes, values in ((losses, loss / loss.abs().max()), (accuracies, accuracy)):
            colour, marker = looks[name]
            axes.plot(history.step, 100 * values, color=colour, marker=marker, ms=3, markevery=0.2)
    sheet.key(key)
    return sheet


def curves_figure(curves: pd.DataFrame, colours: Colours) -> Sheet:
    key = _learner_key(colours, curves["learner"].nunique())
    sheet = Sheet(COLUMN, _BOX + 0.55 + key.height)
    highest = curves[["train_mae", "validation_mae"]].max(axis=None) or 1
    for side, part in enumerate(("train", "validation")):
        axes = _panel(sheet, side, f"MAE, {part} rows", "Training rows")
        for name, points in curves.groupby("learner", sort=False):
            x, y = points["rows"].to_numpy(), points[f"{part}_mae"].to_numpy()
            axes.plot(x, y, ".-", color=colours.get(name, PALE))
        log_x(axes, curves["rows"].min() / 1.2, curves["rows"].max() * 1.2, most=3)
        axes.set_ylim(0, 1.05 * highest)
    sheet.key(key)
    return sheet


def _learner_key(colours: Colours, n_learners: int) -> Key:
    others = {"all others": PALE} if n_learners > len(colours) else {}
    return Key({name: Look(colour) for name, colour in (dict(colours) | others).items()})


def _sample(n_rows: int) -> slice:
    return slice(None, None, -(-n_rows // _POINTS))


def _palette(scenario: Scenario, colours: Colours) -> np.ndarray:
    return np.array([colours.get(name, PALE) for name in scenario.algorithms])


def _panel(sheet: Sheet, side: int, title: str, x_title: str) -> Axes:
    """The left or right half of the sheet's first row."""
    left = side * _HALF + _BOX_LEFT
    axes = sheet.axes(left, 0.2, _BOX, _BOX)
    sparse_ticks(axes.xaxis, axes.yaxis)
    sheet.text(left + _BOX / 2, 0.1, title, "center")
    sheet.text(left + _BOX / 2, _BOX + 0.44, x_title, "center")
    return axes


def _scatter(plot: Callable[..., object], points: Floats, colours: np.ndarray) -> None:
    """One line of markers for each colour is far quicker than `scatter`. The rarest go on top."""
    found, counts = np.unique(colours, return_counts=True)
    for colour in found[np.argsort(-counts)]:
        plot(*points[colours == colour].T, color=colour, linestyle="", marker="o", markersize=2)
