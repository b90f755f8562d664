"""Draw one dataset's figures, which follow those of the SAS paper (Beel et al., 2020)."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from sas_openml._core.loss import Measure
from sas_openml._core.scenario import Scenario
from sas_openml._report.diagnostics import Diagnostics, Embedding
from sas_openml._report.figures.looks import PALE, Colours, Look, Looks
from sas_openml._report.figures.style import ROW, label, log_x, name_ticks, new_figure
from sas_openml._report.shares import Shares

_MOST_POINTS = 300  # More would hide one another, and swell the page.
_BAR_POINTS = 7.5  # the thickness of a bar
_BAR_GAP = 0.003  # It parts two colours that look alike in grey.
_HEADING = 0.25  # the height of a block's heading


def shares_figure(blocks: list[Shares], colours: Colours) -> Figure:
    """Draw a panel for each block, with a bar for each row that the learners divide among them."""
    sizes = [len(block.rows) for block in blocks]
    n_learners = len(blocks[0].rows.columns)
    height = ROW * sum(sizes) + _HEADING * len(blocks) + 0.2
    figure = _figure_with_key(height, colours, n_learners)
    panels = figure.subplots(len(blocks), sharex=True, squeeze=False, height_ratios=sizes)
    for axes, block in zip(panels.flat, blocks, strict=True):
        _stacked_bars(axes, block.rows, colours)
        method = f"{label(block.method, 2)}: " if block.method else ""
        axes.set_title(method + block.heading, loc="right", pad=3)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.label_outer(remove_inner_ticks=True)
    return figure


def _stacked_bars(axes: Axes, rows: pd.DataFrame, colours: Colours) -> None:
    places = range(len(rows))
    axes.hlines(places, 0, 1, PALE, lw=_BAR_POINTS)  # What stays pale is the other learners'.
    ends = rows[list(colours)].cumsum(axis=1)
    for name, colour in colours.items():
        starts = np.minimum(ends[name] - rows[name] + _BAR_GAP, ends[name])
        axes.hlines(places, starts, ends[name], colour, lw=_BAR_POINTS)
    name_ticks(axes.yaxis, rows.index)
    axes.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5), frame_on=False, xticks=[0, 0.5, 1])


def spaces_figure(
    scenario: Scenario, measure: Measure, colours: Colours, pair: list[str]
) -> Figure:
    """Draw the costs of a `pair` of learners, and their performance by the SAS paper's metric.

    That metric is the product of the relative intra-instance performance (RIIP) and the
    max-possible relative error (MPRE).
    """
    # Imported late: it loads scikit-learn, which a report without such a figure can do without.
    from sas_openml.selectors import _performance as performance

    train = scenario.train
    before = -train.costs if measure.maximize else train.costs
    if scenario.classes and train.target is not None and train.predictions is not None:
        after = performance.class_performance(train.target, train.predictions)
    else:
        after = performance.relative_performance(train.costs, train.target)
    spaces = {measure.cost_name: before, "RIIP \N{MULTIPLICATION SIGN} MPRE": after}
    columns = [scenario.algorithms.index(name) for name in pair]
    best = performance.best_algorithms(train.costs)

    figure = _figure_with_key(1.75, colours, len(scenario.algorithms))
    for axes, (title, values) in zip(figure.subplots(1, 2), spaces.items(), strict=True):
        _scatter(axes, values[:, columns], best, scenario, colours)
        axes.set(title=label(title, 1), xlabel=label(pair[0], 1), ylabel=label(pair[1], 1))
        axes.locator_params(nbins=3)
    return figure


def embedding_figure(
    scenario: Scenario, embeddings: Mapping[str, Embedding], colours: Colours
) -> Figure:
    """Draw a row of two panels for each network: its embedding before and after training."""
    figure = _figure_with_key(1.35 * len(embeddings), colours, len(scenario.algorithms))
    rows = figure.subplots(len(embeddings), 2, squeeze=False)
    for panels, (name, embedding) in zip(rows, embeddings.items(), strict=True):
        planes = {"start": embedding.first, "end": embedding.last}
        for axes, (when, plane) in zip(panels, planes.items(), strict=True):
            _scatter(axes, plane, embedding.best, scenario, colours)
            axes.set(title=f"{label(name, 1.1)}, {when}", xticks=[], yticks=[])
    return figure


def training_figure(networks: Mapping[str, Diagnostics], looks: Looks) -> Figure:
    """Draw each network's loss, and beside it the pair accuracy of those trained on pairs."""
    histories = {name: network.history for name, network in networks.items()}
    has_pairs = any(history.pair_accuracy for history in histories.values())
    key = {name: looks[name]._replace(line="-") for name in histories}

    figure = new_figure(1.7, key)
    n_panels = 2 if has_pairs else 1
    (panels,) = figure.subplots(1, n_panels, squeeze=False, subplot_kw={"xlabel": "Step"})
    for name, history in histories.items():
        # The networks' losses have different units, so each is drawn as a share of its own peak.
        peak = pd.Series(history.loss, dtype=float).abs().max()
        _plot_percent(panels[0], history.step, history.loss, peak, key[name])
        if has_pairs:
            _plot_percent(panels[1], history.step, history.pair_accuracy, 1, key[name])
    for axes, title in zip(panels, ("Loss, % of its peak", "Pair accuracy, %"), strict=False):
        axes.locator_params(nbins=3)
        axes.set_title(title)
    return figure


def _plot_percent(
    axes: Axes, steps: list[float], values: list[float | None], whole: float, look: Look
) -> None:
    """Draw the values, if any were recorded, in percent of `whole`. A marker ends the line."""
    if values:
        shares = pd.Series(values, dtype=float) / whole
        axes.plot(steps, 100 * shares, markevery=[-1], **look.style)


def curves_figure(curves: pd.DataFrame, measure: Measure, colours: Colours) -> Figure:
    """Draw each learner's learning curve, on its training rows and on validation rows."""
    figure = _figure_with_key(1.7, colours, curves["learner"].nunique())
    panels = figure.subplots(1, 2, sharey=True, subplot_kw={"xlabel": "Training rows"})
    titles = {"train_score": "On the training rows", "validation_score": "On validation rows"}
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        for name, points in curves.groupby("learner", sort=False):
            axes.plot(points["rows"], points[column], color=colours.get(name, PALE))
        axes.set_title(title)
        log_x(axes, curves["rows"])
    panels[0].set_ylabel(label(measure.name, 1))
    return figure


def _figure_with_key(height: float, colours: Colours, n_learners: int) -> Figure:
    """Return an empty figure whose legend has the learners' colours."""
    key = {name: Look(colour) for name, colour in colours.items()}
    if n_learners > len(colours):
        key["all others"] = Look(PALE)
    return new_figure(height, key)


def _scatter(
    axes: Axes, points: ArrayLike, best: ArrayLike, scenario: Scenario, colours: Colours
) -> None:
    """Draw a sample of the rows, each in the colour of its best learner."""
    palette = np.array([colours.get(name, PALE) for name in scenario.algorithms])
    rows = pd.DataFrame(points, index=palette[np.asarray(best)], columns=["x", "y"])
    stride = math.ceil(len(rows) / _MOST_POINTS)
    sample = rows.iloc[::stride]
    commonest_first = sample.index.value_counts().index  # so that the rarest go on top
    for colour in commonest_first:
        own = sample.loc[[colour]]
        axes.plot(own["x"], own["y"], ".", color=colour, ms=4.5, mew=0)
