"""The SAS paper's figures, for one dataset."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from sas_openml._core.loss import Measure
from sas_openml._core.scenario import Scenario
from sas_openml._report.figures.looks import GREY, PALE, Look
from sas_openml._report.figures.style import ROW, label, log_x, name_ticks, new_figure
from sas_openml._report.networks import Diagnostics

Colours = Mapping[str, str]
_MOST_POINTS = 300


def shares_figure(groups: Mapping[str, pd.DataFrame], colours: Colours) -> Figure:
    sizes = [len(rows) for rows in groups.values()]
    learners = next(iter(groups.values())).shape[1]
    figure = _figure(ROW * sum(sizes) + 0.25 * len(sizes) + 0.2, colours, learners)
    panels = figure.subplots(len(sizes), sharex=True, squeeze=False, height_ratios=sizes)
    for axes, (heading, rows) in zip(panels.flat, groups.items(), strict=True):
        ends = rows[list(colours)].cumsum(axis=1)
        axes.hlines(range(len(rows)), 0, 1, PALE, lw=7.5)
        for name, colour in colours.items():
            # The gap parts two colours that look alike in grey.
            start = np.minimum(ends[name] - rows[name] + 0.003, ends[name])
            axes.hlines(range(len(rows)), start, ends[name], colour, lw=7.5)
        name_ticks(axes.yaxis, rows.index)
        axes.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5), frame_on=False, xticks=[0, 0.5, 1])
        axes.set_title(label(heading, 2.8), loc="right", pad=3)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.label_outer(remove_inner_ticks=True)
    return figure


def spaces_figure(
    scenario: Scenario, measure: Measure, colours: Colours, pair: list[str]
) -> Figure:
    """The costs of `pair` before and after the metric."""
    # Imported late: it loads scikit-learn, which a report without such a figure can do without.
    from sas_openml.selectors._siamese import performance

    train, columns = scenario.train, [scenario.algorithms.index(name) for name in pair]
    if scenario.classes and train.target is not None and train.predictions is not None:
        after = performance.class_performance(train.target, train.predictions)
    else:
        after = performance.relative_performance(train.costs, train.target)
    before = -train.costs if measure.maximize else train.costs
    spaces = {measure.cost_name: before, "RIIP \N{MULTIPLICATION SIGN} MPRE": after}
    figure = _figure(1.75, colours, len(scenario.algorithms))
    for axes, (title, costs) in zip(figure.subplots(1, 2), spaces.items(), strict=True):
        _scatter(
            axes, costs[:, columns], performance.best_algorithms(train.costs), scenario, colours
        )
        axes.set(title=label(title, 1), xlabel=label(pair[0], 1), ylabel=label(pair[1], 1))
        axes.locator_params(nbins=3)
    return figure


def embedding_figure(
    scenario: Scenario, networks: Mapping[str, Diagnostics], colours: Colours
) -> Figure:
    figure = _figure(1.35 * len(networks), colours, len(scenario.algorithms))
    rows = figure.subplots(len(networks), 2, squeeze=False)
    for row, (name, network) in zip(rows, networks.items(), strict=True):
        planes = {"start": network.embedding.first, "end": network.embedding.last}
        for axes, (when, plane) in zip(row, planes.items(), strict=True):
            _scatter(axes, plane, network.embedding.best, scenario, colours)
            axes.set(title=f"{label(name, 1.1)}, {when}", xticks=[], yticks=[])
    return figure


def training_figure(networks: Mapping[str, Diagnostics], looks: Mapping[str, Look]) -> Figure:
    """Draw each network's loss, and beside it the pair accuracy of those trained on pairs."""
    histories = {name: network.history for name, network in networks.items()}
    has_pairs = any(history.pair_accuracy for history in histories.values())
    key = {name: looks[name]._replace(line="-") for name in histories}
    if any(history.held_out_loss for history in histories.values()):
        key["on held-out rows"] = Look(GREY, "", line="--")

    figure = new_figure(1.7, key)
    n_panels = 2 if has_pairs else 1
    (panels,) = figure.subplots(1, n_panels, squeeze=False, subplot_kw={"xlabel": "Step"})
    for name, history in histories.items():
        # The networks' losses have different units, so each is drawn as a share of its own peak.
        peak = pd.Series(history.loss, dtype=float).abs().max()
        held_out_look = Look(key[name].colour, "", line="--")
        _plot_percent(panels[0], history.step, history.loss, peak, key[name])
        _plot_percent(panels[0], history.step, history.held_out_loss, peak, held_out_look)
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
    figure = _figure(1.7, colours, curves["learner"].nunique())
    panels = figure.subplots(1, 2, sharey=True, subplot_kw={"xlabel": "Training rows"})
    parts = {"train_score": "On the training rows", "validation_score": "On validation rows"}
    for axes, (column, title) in zip(panels, parts.items(), strict=True):
        for name, points in curves.groupby("learner", sort=False):
            axes.plot(points["rows"], points[column], color=colours.get(name, PALE))
        axes.set_title(title)
        log_x(axes, curves["rows"])
    panels[0].set_ylabel(label(measure.name, 1))
    return figure


def _figure(height: float, colours: Colours, n_learners: int) -> Figure:
    key = {**colours, "all others": PALE} if n_learners > len(colours) else colours
    return new_figure(height, {name: Look(colour) for name, colour in key.items()})


def _scatter(
    axes: Axes, points: ArrayLike, best: ArrayLike, scenario: Scenario, colours: Colours
) -> None:
    """A sample of the rows, each in the colour of its best learner. The rarest go on top."""
    palette = np.array([colours.get(name, PALE) for name in scenario.algorithms])
    rows = pd.DataFrame(points, index=palette[np.asarray(best)])
    rows = rows.iloc[:: -(-len(rows) // _MOST_POINTS)]
    for colour in rows.index.value_counts().index:
        axes.plot(*rows.loc[[colour]].to_numpy().T, ".", color=colour, ms=4.5, mew=0)
