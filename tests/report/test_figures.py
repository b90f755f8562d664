"""No label leaves its figure or lies on another."""

import io
import math
from importlib.metadata import entry_points
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex, to_rgb
from matplotlib.lines import Line2D
from matplotlib.text import Text
from PIL import Image
from support.synthetic_run import numbered

from sas_openml._analysis import findings_of
from sas_openml._config.experiment import DEFAULT_PORTFOLIO
from sas_openml._core.loss import SQUARED
from sas_openml._report import figures_of
from sas_openml._report.figures.looks import method_looks
from sas_openml._report.figures.picture import Chart, figure_style, render
from sas_openml._report.figures.scales import linear_scale, log_scale
from sas_openml._report.figures.sheet import COLUMN, TWO_COLUMNS, Sheet, label
from sas_openml._report.figures.sketch import Sketch
from sas_openml._report.shares import learner_shares, rank_counts

MANY_METHODS = {f"sas_cluster_weighted_k{number}": number / 50 - 0.1 for number in range(16)}
CASES = {
    "smallest": {"datasets": 1, "skills": {"sas": 0.2}, "maximize": True},
    "typical": {
        "datasets": numbered(8, "concrete_compressive_strength"),
        "skills": {"sas_plus": 0.1, "sas": 0, "rf_regression": 0.1, "random": -1, "average": -0.3},
        "learners": DEFAULT_PORTFOLIO,
        "curves": True,
    },
    "largest": {
        "datasets": [*numbered(11), "W" * 200],
        "skills": MANY_METHODS | {"W" * 200: 0, "stacking": 0.5},
        "failures": {("table_1", "stacking")},
        "rows": 20,
    },
    "many learners": {
        "datasets": 1,
        "skills": MANY_METHODS | dict.fromkeys(numbered(14, "knn"), 0.1),
        "learners": tuple(numbered(30, "a_solver_with_a_very_long_name")),
    },
}


@figure_style()
def drawn_texts(figure):
    renderer, drawn = FigureCanvasAgg(figure).get_renderer(), []
    renderer.draw_text = lambda *_, mtext, **__: drawn.append(mtext)
    figure.draw(renderer)
    return [(text, text.get_window_extent(renderer)) for text in drawn]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", CASES)
def test_labels_fit(make_run, case):
    figures = figures_of([make_run(**CASES[case])], focus=next(iter(CASES[case]["skills"])))
    first = next(name for name in figures if "/" in name).split("/")[0]
    for name in (name for name in figures if "/" not in name or name.startswith(f"{first}/")):
        figure = figures[name]
        assert COLUMN <= figure.get_figwidth() <= (COLUMN if "/" in name else TWO_COLUMNS), name
        texts, paper = drawn_texts(figure), figure.bbox
        assert len(texts) >= 3, name
        for text, box in texts:
            assert paper.contains(*box.min) and paper.contains(*box.max), (name, text)
        upright = [(text, box.extents) for text, box in texts if text.get_rotation() % 90 == 0]
        for (one, a), (other, b) in combinations(upright, 2):
            is_apart = a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
            assert is_apart, (name, one, other)


def test_the_heat_map_puts_each_number_at_its_dataset_and_method(make_run):
    run = make_run(3, {"knn": 0.1, "sas": 0.1, "random": -0.1}, failures={("table_1", "sas")})
    gains = findings_of([run]).standings.by_dataset("improvement")
    figure = figures_of([run])["heat_map"]
    places = {text.get_text(): np.array(text.get_position()) for text in figure.texts}
    for (dataset, method), gain in gains[["knn", "sas", "random"]].stack().items():
        crossing = (places[method][0], places[dataset][1])
        cell = min(
            figure.texts, key=lambda text: np.hypot(*np.subtract(text.get_position(), crossing))
        )
        if np.isnan(gain):
            assert cell.get_text() == "\N{MULTIPLICATION SIGN}"
        else:
            assert float(cell.get_text().replace("\N{MINUS SIGN}", "-")) == pytest.approx(
                gain, abs=0.5
            )
        is_best = gain == gains.loc[dataset, ["knn", "sas"]].max()
        assert (cell.get_weight() == "bold") == is_best


def test_the_focus_stands_out_with_one_look_in_every_figure(make_run):
    figures = figures_of([make_run(1, {"knn": 0.1, "sas": 0.9})], focus="sas")
    for name in ("critical_difference", "leaderboard", "time", "price", "table_0/training"):
        largest = max(figures[name].findobj(Line2D), key=Line2D.get_markersize)
        assert (to_hex(largest.get_color()), largest.get_marker()) == ("#d55e00", "D"), name
        bold = {
            text.get_text().strip()[:3]
            for text in figures[name].findobj(Text)
            if text.get_weight() == "bold"
        }
        assert bold == {"sas"}, name


def test_no_two_methods_share_a_shape():
    built_in = [entry.name for entry in entry_points(group="sas_openml.selectors")]
    looks = method_looks([*built_in, "oracle", "single_best_all_rows", *numbered(40)])
    assert len({(look.marker, look.is_hollow) for look in looks.values()}) == len(looks)
    plugin, ours = method_looks(["mine", "sas_plus"]).values()
    assert (
        plugin.marker != ours.marker and math.dist(to_rgb(plugin.colour), to_rgb(ours.colour)) > 0.8
    )


def test_a_sketch_puts_points_where_matplotlib_does():
    def draw(surface):
        sheet = surface(2, 2)
        panel = sheet.panel(
            (0.5, 0.1, 1.4, 1.4), log_scale([1, 500], "x", 3), linear_scale([-3, 9])
        )
        sheet.marks(30, 7, method_looks(["sas"])["sas"], panel)
        return sheet

    centres = []
    for surface in (Sheet, Sketch):
        (picture,) = render([Chart("", "", draw)], surface)
        is_marked = (
            np.abs(
                np.subtract(
                    Image.open(io.BytesIO(picture.contents["png"])).convert("RGB"), (0xD5, 0x5E, 0)
                )
            ).max(axis=2)
            < 9
        )
        centres.append(np.argwhere(is_marked).mean(axis=0))
    assert centres[0] == pytest.approx(centres[1], abs=1.5)


def test_labels_follow_the_loss(make_run):
    figures = figures_of([make_run(1, {"knn": 0.1}, loss=SQUARED, curves=True)])
    words = {t.get_text() for name in figures if "/" in name for t in figures[name].texts}
    assert {"Squared error", "RMSE"} <= words and not [word for word in words if "MAE" in word]


def test_tied_learners_share_their_ranks():
    counts = rank_counts(np.array([[1.0, 2, 3], [5, 5, 0]]))
    assert counts.tolist() == [[1, 0, 1], [0.5, 1.5, 0], [0.5, 0.5, 1]]


def test_shares_agree_with_the_results(make_run):
    found = findings_of([make_run(1, {"knn": 1, "stacking": 1}, folds=2)])
    ranks, choices = learner_shares(found.study.datasets["table_0"], ["knn", "single_best"])
    best_on = found.scores.set_index("method")["selection_accuracy"][ranks.columns]
    for shares in (ranks.loc["rank 1"], choices.loc["oracle"], choices.loc["knn"]):
        assert list(shares) == pytest.approx(list(best_on))
    assert choices.loc["single_best", "lasso"] == 1


def test_a_label_keeps_both_ends_and_names_what_the_font_lacks():
    cut = label("start" + "x" * 100 + "end")
    assert cut.startswith("start") and cut.endswith("end") and len(cut) < 40
    assert label("é数\n$x$") == "é(U+6570) $x$"
