"""The SAS paper's figures, for one dataset."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Measure
from sas_openml._core.scenario import Scenario
from sas_openml._report.figures.looks import PALE, Look
from sas_openml._report.figures.scales import Scale, linear_scale, log_scale
from sas_openml._report.figures.sheet import COLUMN, DOT, MARGIN, Key, Panel, Sheet, label, widest
from sas_openml._report.networks import Diagnostics

Colours = Mapping[str, str]
_POINTS = 300
_BAR, _HEADING = 0.115, 0.2
_HALF = COLUMN / 2
_BOX, _BOX_LEFT = 1.0, 0.52
_PLANE = 1.35
_FRAME = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])


def shares_figure(
    groups: Mapping[str, pd.DataFrame], colours: Colours, surface: type[Sheet]
) -> Sheet:
    key = _learner_key(colours, len(next(iter(groups.values())).columns))
    left = MARGIN + widest(label(name) for rows in groups.values() for name in rows.index) + 0.05
    span = COLUMN - left - 0.17
    bottom = sum(_HEADING + _BAR * len(rows) for rows in groups.values())
    sheet, y = surface(COLUMN, bottom + 0.22 + key.height), 0.0
    for heading, rows in groups.items():
        sheet.text(MARGIN, y + 0.11, label(heading, COLUMN - 2 * MARGIN))
        sheet.row_labels(left, y + _HEADING, map(label, rows.index), _BAR)
        middles = y + _HEADING + _BAR * (np.arange(len(rows)) + 0.5)
        shares = rows[list(colours)].to_numpy().cumsum(axis=1)
        edges = left + span * np.pad(shares, [(0, 0), (1, 1)], constant_values=[(0, 0), (0, 1)])
        for place, colour in enumerate([*colours.values(), PALE]):
            ends = np.pad(edges[:, place : place + 2], [(0, 0), (0, 1)], constant_values=np.nan)
            ends[:, 1] -= 0.007  # a gap parts two colours that look alike in grey
            is_seen = ends[:, 1] > ends[:, 0]
            sheet.line(ends[is_seen], middles[is_seen].repeat(3), colour, 72 * (_BAR - 0.02))
        y += _HEADING + _BAR * len(rows)
    for part in (0, 0.5, 1):
        sheet.line([left + part * span] * 2, [bottom, bottom + 0.04])
        sheet.text(left + part * span, bottom + 0.11, f"{part:.0%}", "center")
    sheet.key(key)
    return sheet


def spaces_figure(
    scenario: Scenario, measure: Measure, colours: Colours, pair: list[str], surface: type[Sheet]
) -> Sheet:
    """The costs of `pair` before and after the metric."""
    # Imported late: it loads scikit-learn, which a report without such a figure can do without.
    from sas_openml.selectors._siamese.performance import (
        best_algorithms,
        class_performance,
        relative_performance,
    )

    key = _learner_key(colours, len(scenario.algorithms))
    sheet, train = surface(COLUMN, _BOX + 0.55 + key.height), scenario.train
    sample = _sample(len(train.costs))
    columns = [scenario.algorithms.index(name) for name in pair]
    best = _palette(scenario, colours)[best_algorithms(train.costs)[sample]]
    if scenario.classes and train.target is not None and train.predictions is not None:
        performance = class_performance(train.target, train.predictions)
    else:
        performance = relative_performance(train.costs, train.target)
    spaces = {
        measure.cost_name[:1].upper() + measure.cost_name[1:]: train.costs
        * (-1) ** measure.maximize,
        "RIIP \N{MULTIPLICATION SIGN} MPRE": performance,
    }
    for side, (title, costs) in enumerate(spaces.items()):
        points = costs[sample][:, columns]
        x, y = (linear_scale(points[:, axis], label(pair[axis], _BOX)) for axis in (0, 1))
        _scatter(sheet, points, best, _panel(sheet, side, title, x, y))
    sheet.key(key)
    return sheet


def embedding_figure(
    scenario: Scenario, networks: Mapping[str, Diagnostics], colours: Colours, surface: type[Sheet]
) -> Sheet:
    """A row for each network, before and after training."""
    key = _learner_key(colours, len(scenario.algorithms))
    sheet = surface(COLUMN, _PLANE * len(networks) + MARGIN + key.height)
    for row, (name, network) in enumerate(networks.items()):
        top, embedding = row * _PLANE, network.embedding
        sample = _sample(len(embedding.best))
        best = _palette(scenario, colours)[embedding.best][sample]
        for side, (when, plane) in enumerate([("start", embedding.first), ("end", embedding.last)]):
            title = f"{label(name, _HALF - 0.4)}, {when}"
            sheet.text((side + 0.5) * _HALF, top + 0.11, title, "center")
            left, width, height = side * _HALF + MARGIN, _HALF - 2 * MARGIN, _PLANE - 0.25
            xs, ys = ((left, top + 0.2) + _FRAME * (width, height)).T
            sheet.line(xs, ys, PALE)
            # Components have no unit, so the points need no axes.
            points = np.array(plane)[sample]
            extent = np.ptp(points, axis=0)
            centred = (points - points.min(axis=0) - extent / 2) / np.where(extent > 0, extent, 1)
            _scatter(
                sheet, (left, top + 0.2) + (0.5 + centred * (0.92, -0.92)) * (width, height), best
            )
    sheet.key(key)
    return sheet


def training_figure(
    networks: Mapping[str, Diagnostics], looks: Mapping[str, Look], surface: type[Sheet]
) -> Sheet:
    key = Key({name: looks[name] for name in networks})
    sheet = surface(COLUMN, _BOX + 0.55 + key.height)
    histories = [network.history for network in networks.values()]
    x = linear_scale(np.hstack([history.step for history in histories]), "Step")
    losses = [pd.Series(history.loss, dtype=float) for history in histories]
    panels = {
        "Loss, % of its peak": [100 * loss / loss.abs().max() for loss in losses],
        "Pair accuracy, %": [100 * pd.Series(h.pair_accuracy, dtype=float) for h in histories],
    }
    for side, (title, curves) in enumerate(panels.items()):
        panel = _panel(sheet, side, title, x, linear_scale(np.hstack(curves)))
        for name, history, curve in zip(networks, histories, curves, strict=True):
            sheet.line(history.step, curve, looks[name].colour, 1, on=panel)
            sheet.marks(history.step[-1:], curve.iloc[-1:], looks[name], panel)
    sheet.key(key)
    return sheet


def curves_figure(
    curves: pd.DataFrame, measure: Measure, colours: Colours, surface: type[Sheet]
) -> Sheet:
    key = _learner_key(colours, curves["learner"].nunique())
    sheet = surface(COLUMN, _BOX + 0.55 + key.height)
    x = log_scale(curves["rows"], "Training rows", most=3)
    y = linear_scale(
        np.append(curves[["train_score", "validation_score"]], 0), label(measure.name, _BOX)
    )
    for side, part in enumerate(("train", "validation")):
        panel = _panel(sheet, side, f"{part.capitalize()} rows", x, y)
        for name, points in curves.groupby("learner", sort=False):
            sheet.line(
                points["rows"], points[f"{part}_score"], colours.get(name, PALE), 1, on=panel
            )
    sheet.key(key)
    return sheet


def _learner_key(colours: Colours, n_learners: int) -> Key:
    others = {"all others": PALE} if n_learners > len(colours) else {}
    return Key({name: Look(colour) for name, colour in (dict(colours) | others).items()})


def _sample(n_rows: int) -> slice:
    return slice(None, None, -(-n_rows // _POINTS))


def _palette(scenario: Scenario, colours: Colours) -> np.ndarray:
    return np.array([colours.get(name, PALE) for name in scenario.algorithms])


def _panel(sheet: Sheet, side: int, title: str, x: Scale, y: Scale) -> Panel:
    """The left or right half of the sheet's first row."""
    left = side * _HALF + _BOX_LEFT
    sheet.text(left + _BOX / 2, 0.1, label(title, _BOX + 0.2), "center")
    return sheet.panel((left, 0.2, _BOX, _BOX), x, y)


def _scatter(sheet: Sheet, points: Floats, colours: np.ndarray, on: Panel | None = None) -> None:
    """The rarest colours go on top."""
    found, counts = np.unique(colours, return_counts=True)
    for colour in found[np.argsort(-counts)]:
        xs, ys = points[colours == colour].T
        sheet.marks(xs, ys, Look(str(colour), DOT), on)
