"""No label leaves its figure or lies on another."""

from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from support.synthetic_run import numbered

from sas_openml._config.experiment import DEFAULT_PORTFOLIO
from sas_openml._report.colours import method_looks
from sas_openml._report.overview_figures import overview_charts
from sas_openml._report.picture import Chart, figure_style
from sas_openml._report.rank_diagram import cliques
from sas_openml._report.section import section_parts
from sas_openml._report.sheet import COLUMN, TWO_COLUMNS, label
from sas_openml._report.standings import rank_methods
from sas_openml._report.study import read_study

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
        "datasets": [*numbered(39), "W" * 200],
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


def sheets(run, with_section=True):
    study = read_study([run])
    looks, dataset = method_looks(study.methods), next(iter(study.datasets.values()))
    parts = [*overview_charts(rank_methods(study), looks)]
    parts += section_parts(dataset, looks, dataset.algorithms) if with_section else []
    return {part.path: part.draw() for part in parts if isinstance(part, Chart)}


def drawn_texts(figure):
    renderer, drawn = FigureCanvasAgg(figure).get_renderer(), []
    renderer.draw_text = lambda *_, mtext, **__: drawn.append(mtext)
    figure.draw(renderer)
    return [(text, text.get_window_extent(renderer)) for text in drawn]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", CASES)
def test_labels_fit(make_run, case):
    with figure_style():
        for path, sheet in sheets(make_run(**CASES[case])).items():
            assert sheet.width == COLUMN or (sheet.width == TWO_COLUMNS and "/" not in path), path
            texts, paper = drawn_texts(sheet.figure), sheet.figure.bbox
            assert len(texts) >= 3, path
            for text, box in texts:
                assert paper.contains(*box.min) and paper.contains(*box.max), (path, text)
            upright = [(text, box.extents) for text, box in texts if text.get_rotation() % 90 == 0]
            for (one, a), (other, b) in combinations(upright, 2):
                is_apart = a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
                assert is_apart, (path, one, other)


def test_the_heat_map_puts_each_number_at_its_dataset_and_method(make_run):
    run = make_run(3, {"knn": 0.1, "sas": 0.1, "random": -0.1}, failures={("table_1", "sas")})
    gains = rank_methods(read_study([run])).by_dataset("improvement")
    with figure_style():
        figure = sheets(run, with_section=False)["heat_map"].figure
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


def test_a_method_keeps_its_look_and_shares_it_with_no_other(make_run):
    with figure_style():
        found = sheets(make_run(1, {"knn": 0.1, "sas": 0.9}))
    for path in ("critical_difference", "leaderboard", "time", "room_to_gain", "table_0/training"):
        lines = found[path].figure.findobj(lambda artist: hasattr(artist, "get_marker"))
        assert {to_hex(line.get_color()) for line in lines if line.get_marker() == "o"} == {
            "#d55e00"
        }
    assert len(set(method_looks(["sas", "knn", *numbered(40)]).values())) == 42


def test_cliques():
    assert cliques([1.96, 2.0, 2.89, 3.14], 1.25) == [(0, 3)]
    assert cliques([1, 2, 3, 4, 6], 2.1) == [(0, 2), (1, 3), (3, 4)]
    assert cliques([1, 2], 1) == []


def test_a_label_keeps_both_ends_and_names_what_the_font_lacks():
    cut = label("start" + "x" * 100 + "end")
    assert cut.startswith("start") and cut.endswith("end") and len(cut) < 40
    assert label("é数\n$x$") == "é(U+6570) $x$"
