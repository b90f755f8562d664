"""The figures show the findings' own numbers, and no label leaves its figure or lies on another."""

from itertools import combinations

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.text import Text
from support.synthetic_run import numbered

from sas_openml import Results

MINUS = "\N{MINUS SIGN}"
LEARNERS = tuple(numbered(9, "gradient_boosting"))
MANY_METHODS = {f"knn_cluster_weighted_k{number}": number / 50 - 0.1 for number in range(28)}
CASES = {
    "smallest": {"datasets": 1, "skills": {"knn": 0}, "maximize": True},
    "typical": {
        "datasets": numbered(8, "concrete_compressive_strength"),
        "skills": {"sas_plus": 0.1, "sas": 0, "rf_regression": 0.1, "random": -1, "average": -0.3},
        "learners": LEARNERS,
        "curves": True,
    },
    "largest": {
        "datasets": ["W" * 200, "数据" * 9],
        "skills": MANY_METHODS | {"W" * 200: 0.9, "stacking": 0.5},
        "learners": tuple(numbered(30, "a_solver_with_a_very_long_name")),
        "failures": {("W" * 200, "stacking")},
        "rows": 20,
    },
}


@matplotlib.rc_context({"text.hinting": "no_hinting"})  # as in the report's files
def drawn_texts(figure):
    """Each text that is drawn, with its box."""
    renderer, drawn = FigureCanvasAgg(figure).get_renderer(), []
    renderer.draw_text = lambda *_, mtext, **__: drawn.append(mtext)
    figure.set_layout_engine(None)
    figure.draw(renderer)
    return {text: Text.get_window_extent(text, renderer) for text in drawn}


def words(figure):
    return {text.get_text().strip().replace(r"\$", "$") for text in drawn_texts(figure)}


def lines(figure):
    return {line.get_label(): line for line in figure.axes[0].lines}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", CASES)
def test_labels_fit(make_run, case):
    figures = Results.load(make_run(**CASES[case])).figures(focus=next(iter(CASES[case]["skills"])))
    first = next(name for name in figures if "/" in name).split("/")[0]
    for name in (name for name in figures if "/" not in name or name.startswith(f"{first}/")):
        figure = figures[name]
        may_grow = name in ("heat_map", "critical_difference")
        assert 3.3 <= figure.get_figwidth() <= (6.9 if may_grow else 3.3), name
        texts, paper = drawn_texts(figure), figure.bbox
        assert len(texts) >= 3, name
        for text, box in texts.items():
            assert paper.contains(*box.min) and paper.contains(*box.max), (name, text)
        upright = [text for text in texts if text.get_rotation() % 90 == 0]
        for one, other in combinations(upright, 2):
            assert not texts[one].fully_overlaps(texts[other]), (name, one, other)


def test_the_heat_map_puts_each_number_at_its_dataset_and_method(make_run):
    run = make_run(3, {"knn": 0.1, "sas": 0.1, "random": -0.1}, failures={("table_1", "sas")})
    results = Results.load(run)
    gains = results.per_dataset().pivot(index="dataset", columns="method", values="improvement")
    axes = results.figures()["heat_map"].axes[0]
    xs, ys = ([t.get_text() for t in axis.get_ticklabels()] for axis in (axes.xaxis, axes.yaxis))
    cells = {text.get_position(): text for text in axes.texts}
    for (dataset, method), gain in gains[["knn", "sas", "random"]].stack().items():
        cell = cells[xs.index(method), ys.index(dataset)]
        if np.isnan(gain):
            assert cell.get_text() == "\N{MULTIPLICATION SIGN}"
        else:
            assert float(cell.get_text().replace(MINUS, "-")) == pytest.approx(gain, abs=0.5)
        assert (cell.get_weight() == "bold") == (gain == gains.loc[dataset, ["knn", "sas"]].max())


def test_the_price_figure_draws_each_method_at_its_margin_above_the_hull(make_run):
    results = Results.load(make_run(1, {"knn": 0.3, "sas": -0.1, "stacking": 0.5}))
    points = results.findings().rankings[0].prices[0].points
    drawn = lines(results.figures(focus="sas")["price"])
    for name in ("knn", "sas", "stacking", "single_best"):
        ((price, gain),) = drawn[name].get_xydata()
        assert [price, gain] == list(points.loc[name, ["price", "improvement"]])
        above = gain - np.interp(price, *drawn["hull"].get_data())
        assert above == pytest.approx(points.loc[name, "margin"], abs=1e-6)


def test_the_price_figure_names_a_few_methods_and_hides_none(make_run):
    skills = {"sas": 0, "rf_tuned": 0.9, "stacking": 0.5} | dict.fromkeys(numbered(9, "knn"), -0.2)
    figure = Results.load(make_run(1, skills, overheads={"sas": 0})).figures(focus="sas")["price"]
    named, drawn = words(figure) & {*skills, "single_best"}, lines(figure)
    assert {"sas", "rf_tuned", "stacking", "single_best"} <= named and len(named) <= 8
    assert len(drawn["other methods"].get_xydata()) == len(skills) + 1 - len(named)
    assert {drawn[name].get_fillstyle() for name in named} == {"none"}


def test_the_focus_stands_out_with_one_look_in_every_figure(make_run):
    figures = Results.load(make_run(1, {"knn": 0.1, "sas": 0.9})).figures(focus="sas")
    for name in ("leaderboard", "time", "price"):
        largest = max(figures[name].findobj(Line2D), key=Line2D.get_markersize)
        assert (to_hex(largest.get_color()), largest.get_marker()) == ("#d55e00", "D"), name
        texts = drawn_texts(figures[name])
        assert {text.get_text() for text in texts if text.get_weight() == "bold"} == {"sas"}, name


def test_twenty_methods_have_twenty_shapes(make_run):
    skills = dict.fromkeys(["sas", "knn", "pairwise", "average", *numbered(16, "mine")], 0.1)
    figure = Results.load(make_run(1, skills)).figures()["leaderboard"]
    marks = [line for line in figure.axes[0].lines if line.get_marker() not in ("None", ".")]
    assert len({(line.get_marker(), line.get_fillstyle()) for line in marks}) == 20


def test_names_stay_text_whatever_the_users_settings(make_run):
    names = ["$\\x$ <b>", "_hidden", "é数\nж", "start" + "x" * 100 + "end"]
    results = Results.load(make_run(names, {"_$\\mine$": 0.5}))
    with matplotlib.rc_context({"text.usetex": True}):
        figure = results.figures()["room_to_gain"]
        assert matplotlib.rcParams["text.usetex"]
    shown = words(figure)
    assert {"$\\x$ <b>", "_hidden", "é(U+6570) ж", "_$\\mine$"} <= shown
    (cut,) = (word for word in shown if word.startswith("start"))
    assert cut.endswith("end") and len(cut) < 40


def test_shares_agree_with_the_results(make_run):
    results = Results.load(make_run(1, {"knn": 1}, folds=2))
    best_on = results.table.groupby("method")["selection_accuracy"].mean()
    figures = results.figures()
    for name, row in (("rank_shares", "rank 1"), ("selection_shares", "knn")):
        axes = figures[f"table_0/{name}"].axes[0]
        y = [text.get_text() for text in axes.get_yticklabels()].index(row)
        ends = [bars.get_segments()[y][1, 0] for bars in axes.collections[1:]]
        assert ends == pytest.approx(list(best_on[["lasso", "mlp", "catboost"]].cumsum()))


def test_a_dataset_of_many_has_its_figures_on_request(make_run):
    results = Results.load(make_run(4, {"sas": 0.1}, curves=True, has_prices=True))
    assert {name for name in results.figures() if name.startswith("table_3/")} == {
        f"table_3/{name}"
        for name in (
            *("price", "price_in_money", "rank_shares", "selection_shares"),
            *("performance_space", "training", "embedding", "learning_curve"),
        )
    }


def test_measured_costs_gain_in_their_own_unit(make_run):
    results = Results.load(make_run(1, {"knn": 0.5}, maximize=True))
    scores = results.table.set_index("method")["score"]
    figures = results.figures()
    gain = lines(figures["price"])["knn"].get_ydata()[0]
    assert gain == pytest.approx(scores["knn"] - scores["single_best"])
    for name in ("price", "time", "leaderboard", "heat_map", "room_to_gain"):
        (title,) = (word for word in words(figures[name]) if word.startswith("Improvement"))
        assert "accuracy" in title and "%" not in title, name
    heat_map = figures["heat_map"]
    scale = float(heat_map.get_supxlabel().split()[-1])
    assert float(heat_map.axes[0].texts[0].get_text()) * scale == pytest.approx(gain, rel=0.05)


ON_PAIRS = {"step": [0, 50], "loss": [4, 1], "pair_accuracy": [0.5, 0.9]}
ON_ROWS = {"step": [0, 50], "loss": [2, 1]}


@pytest.mark.parametrize(
    ("histories", "expected"),
    [
        ([ON_ROWS], {"Loss, % of its peak": [[100, 50]]}),
        (
            [ON_PAIRS, ON_ROWS],
            {"Loss, % of its peak": [[100, 25], [100, 50]], "Pair accuracy, %": [[50, 90]]},
        ),
    ],
)
def test_only_a_network_trained_on_pairs_has_a_pair_accuracy(make_run, histories, expected):
    diagnostics = {f"sas_{n}": {"history": history} for n, history in enumerate(histories)}
    run = make_run(1, dict.fromkeys(diagnostics, 0.1), diagnostics=diagnostics)
    figure = Results.load(run).figures()["table_0/training"]
    drawn = {
        axes.get_title(): [list(line.get_ydata()) for line in axes.lines] for axes in figure.axes
    }
    assert drawn == expected


def test_a_bar_joins_just_the_methods_within_the_critical_difference(make_run):
    skills = {"a": 0.9, "b": 0.7, "c": 0.5, "d": 0.3, "e": -0.3, "f": -0.6}
    results = Results.load(make_run(7, skills, rows=1000))
    figure = results.figures()["critical_difference"]
    # The ranks are 1 to 7 on every dataset, and Nemenyi's difference is 2.949 * sqrt(8 / 6).
    assert figure.get_suptitle().endswith("CD = 3.40")
    bars = [line for line in figure.axes[0].lines if line.get_linewidth() == 2]
    assert [list(bar.get_xdata()) for bar in bars] == [[*range(k, k + 4)] for k in (1, 2, 3, 4)]
    assert len({bar.get_ydata()[0] for bar in bars}) == 4  # All of them overlap at rank 4.
    assert {"a (1.00)", "single_best (5.00)", "f (7.00)"} <= words(figure)
