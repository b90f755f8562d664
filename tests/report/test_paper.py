"""The paper needs no edits: variants stand apart, names hold, and the text says what was done."""

import json
import re

import pandas as pd
import pytest
from support.shortcuts import drawing_only
from support.synthetic_run import SyntheticRun, numbered

from sas_openml import Experiment, Results

PLUGIN = "my_package.trees:ShallowTreeSelector"
SOFT_VOTE = {"loss": "vote", "pairing": "distance", "weighting": "soft", "steps": None}
LONG_NAME = "concrete_compressive_strength"


def swept(name, **axes):
    """The records of a sweep's points, as an experiment spells them out."""
    entries = Experiment(tasks=[1], selectors=[{"name": name, "sweep": axes}]).selectors
    fields = {"name", "params", "variant_of"}
    return {entry.label: entry.model_dump(include=fields) for entry in entries}


def texts(figure):
    axes = figure.axes[0]
    return [text.get_text() for text in (*axes.texts, *axes.get_yticklabels())]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    skills = {"mine": 0.05, "sas_plus": 0.06, "sas": -0.02, "rf_regression": -0.01, "random": -0.6}
    skills |= {"mine pruned": 0.02, "blank": 0.01, "sas k=3": -0.03, "sas k=128": 0.02}
    records = swept("sas", k=[3, 128]) | {
        "mine": {"name": PLUGIN, "latex": r"\textsc{Tree}$^{+}$", "params": {"depth": 4}},
        "mine pruned": {"name": PLUGIN, "variant_of": "mine", "params": {"depth": 1}},
        "blank": {"name": "sas", "variant_of": "sas", "params": {"steps": 0}},
    }
    run = SyntheticRun([LONG_NAME, *numbered(2)], skills, records=records, rows=300)
    folder = run.write(tmp_path_factory.mktemp("paper"))
    manifest = json.loads((folder / "run.json").read_text())
    for task, dataset in enumerate(manifest["datasets"].values(), start=361234):
        dataset["origin"] |= {"kind": "openml", "task_id": task, "suite_id": 353}
    (folder / "run.json").write_text(json.dumps(manifest))
    return Results.load(folder)


@pytest.fixture(scope="module")
def sources(results):
    """The text of each LaTeX file, by its name."""
    with drawing_only(lambda path: False):
        report = results.report().parent
    paths = [*report.glob("*.tex"), *report.glob("tables/*.tex")]
    return {path.stem: path.read_text("utf-8") for path in paths}


def test_variants_are_not_among_the_rivals(results, sources):
    for name in ("leaderboard", "scores", "improvement", "price"):
        assert "pruned" not in sources[name] and "k=3" not in sources[name], name
    assert "pruned" in sources["ablation"] and "k=3" not in sources["ablation"]
    assert "k=3" in sources["sweep"] and "pruned" not in sources["sweep"]
    board = pd.read_csv(results.directory / "report/tables/leaderboard.csv", index_col="method")
    assert {"mine pruned", "sas k=3"} <= set(board.index)

    drawn = {line.get_label(): line for line in results.figures()["price"].axes[0].lines}
    assert not set(drawn) & {"mine pruned", "blank", "sas k=3", "sas k=128"}
    assert list(drawn["other methods"].get_ydata()) == [pytest.approx(board.loc["random", "mean"])]


def test_a_sweep_is_a_curve_over_its_parameter(results):
    means = results.findings().leaderboard["mean"]
    axes = results.figures()["sweep"].axes[0]
    assert axes.get_xlabel() == "k"
    (curve,) = (line for line in axes.lines if line.get_marker() == "o")
    assert curve.get_xydata().tolist() == [[3, means["sas k=3"]], [128, means["sas k=128"]]]


def test_a_sweep_without_its_full_method_is_no_rival_but_has_a_verdict(make_run):
    records = swept("sas", vote=["mean_rank", "mean_cost"], k=[3, 5, 16])
    skills = {label: 0.1 + 0.1 * place for place, label in enumerate(records)}
    results = Results.load(make_run(1, skills | {"random": -0.1}, records=records, rows=300))
    found = results.findings()
    best = "sas vote=mean_cost k=16"
    assert set(found.leaderboard.loc[list(records), "group"]) == {"variant"}
    assert best in found.headline and best in found.deployment()[0][1]
    figures = results.figures()
    legend = figures["sweep"].axes[0].get_legend()
    assert [text.get_text() for text in legend.texts] == ["vote=mean_rank", "vote=mean_cost"]
    assert "sas (best)" in texts(figures["price"])
    one_point = results.findings(methods=["sas vote=mean_cost k=3"]).leaderboard
    assert one_point.loc["sas vote=mean_cost k=3", "group"] == "selector"


def test_the_ablation_figure_has_each_variant_against_its_full_method(results):
    costs = results.per_dataset().pivot(index="dataset", columns="method", values="cost")
    figure = results.figures()["ablation"]
    assert texts(figure) == ["Tree$^{+}$ pruned", "blank"]
    marks = [
        line for line in figure.axes[0].lines if line.get_marker() not in ("None", ".", "<", ">")
    ]
    expected = [
        (100 - 100 * costs[variant] / costs[full]).mean()
        for variant, full in (("mine pruned", "mine"), ("blank", "sas"))
    ]
    assert [line.get_xdata()[0] for line in marks] == pytest.approx(expected)


def test_a_far_loss_does_not_squeeze_the_gains(results):
    means = results.findings().leaderboard["mean"]
    best = max(means["mine"], means["sas_plus"])
    assert means["random"] < -10 * best
    figures = results.figures()
    for axis in (figures["leaderboard"].axes[0].xaxis, figures["price"].axes[0].yaxis):
        low, high = axis.get_view_interval()
        assert axis.get_scale() == "linear" and low < means["sas"] and best / (high - low) > 0.2
    assert f"\N{MINUS SIGN}{-means['random']:.1f}" in texts(figures["leaderboard"])


def test_the_price_figure_always_names_the_landmarks_and_the_users_method(make_run):
    front = {name: 0.1 + 0.05 * place for place, name in enumerate(numbered(9, "knn"))}
    behind = dict.fromkeys(["sas", "rf_regression", "mine"], 0.01)
    records = {"mine": {"name": PLUGIN}, "knn_8": {"name": "sas"}}
    overheads = {name: place for place, name in enumerate([*front, *behind])}
    run = make_run(1, front | behind, records=records, overheads=overheads)
    assert set(behind) <= set(texts(Results.load(run).figures()["price"]))


def test_gap_closed_is_the_mean_over_datasets(results):
    gaps = results.per_dataset().query("method == 'mine'")["gap_closed"]
    assert gaps.median() != pytest.approx(gaps.mean())
    assert results.findings().leaderboard.loc["mine", "gap_closed"] == pytest.approx(gaps.mean())


def test_the_breakdown_adds_up_to_the_mean_improvement(results, sources):
    parts = pd.read_csv(results.directory / "report/tables/breakdown.csv", index_col=0)
    mean = results.findings().leaderboard.loc["mine", "mean"]
    assert parts.loc["Total", ["share", "improvement"]].tolist() == pytest.approx([1, mean])
    assert parts.drop("Total")["improvement"].sum() == pytest.approx(mean)
    assert r"\input{tables/breakdown.tex}" in sources["paper"]


def test_tasks_and_suites_have_their_ids(sources):
    assert "OpenML suite 353 we used tasks 361234 (concrete" in sources["methods"]
    assert r"table\_1 & 361236 & 353 &" in sources["datasets"]


def test_the_methods_say_what_each_variant_is(sources):
    for fact in (
        "pruned} is {\\textsc{Tree}$^{+}$} with depth=1.",
        r"blank is sas with steps=0, which leaves the network untrained.",
        r"sas with k in \{3, 128\}",
        r"sas\_plus finds a row's neighbours with randomised trees",
    ):
        assert fact in sources["methods"]
    (rivals,) = re.findall(r"The selectors were (.*?)\. ", sources["methods"])
    assert "blank" not in rivals and "k=3" not in rivals


@pytest.mark.parametrize(
    ("name", "params", "said", "unsaid"),
    [
        ("sas", SOFT_VOTE, "no pairs are mined", "pairing="),
        ("sas", SOFT_VOTE | {"steps": 0}, "left untrained", "pairing="),
        ("sas", SOFT_VOTE | {"loss": "triplet"}, "pairing=distance", "no pairs"),
        ("sas_plus", {}, "randomised trees", "Siamese"),
    ],
)
def test_no_training_is_claimed_that_did_not_happen(
    make_run, no_figures, name, params, said, unsaid
):
    run = make_run(1, {name: 0.1}, records={name: {"params": params}})
    text = Results.load(run).report().with_name("methods.md").read_text()
    assert said in text
    assert unsaid not in text


def test_the_results_are_in_a_papers_voice(results, sources):
    mean = results.findings().leaderboard.loc["mine", "mean"]
    assert f"has a mean improvement of {mean:+.1f}\\%" in sources["paper"]
    assert not re.search(r"\b(you|your|use|deploy)\b", sources["paper"], re.IGNORECASE)
    inputs = re.findall(r"\\input{tables/(\w+)", sources["paper"])
    assert set(re.findall(r"\\ref{tab:(\w+)}", sources["paper"])) == set(inputs)


def test_latex_names_hold_and_words_stay_whole(results, sources):
    for name, source in sources.items():
        assert "allowbreak" not in source, name
        assert name == "settings" or not re.search(r"\bmine\b", source), name
    assert LONG_NAME.replace("_", r"\_") in sources["methods"]
    figures = results.figures()
    for name in ("leaderboard", "price", "time"):
        assert "Tree$^{+}$" in texts(figures[name]), name


def test_a_label_that_is_also_a_word_gets_its_latex_only_as_a_label(make_run, no_figures):
    run = make_run(2, {"knn": 0.1, "average": 0.5}, records={"average": {"latex": "M"}})
    report = Results.load(run).report(focus="average", jobs=1).parent
    paper = " ".join((report / "paper.tex").read_text("utf-8").split())
    assert "{M}" in paper and " on average" in paper and " on {M}" not in paper


def test_a_figure_draws_only_the_latex_that_it_understands(make_run):
    names = {
        "font": r"\textsc{R\&D\_net}",
        "raised": r"SAS\textsuperscript{+}",
        "macro": r"\ours{}",
        "maths": r"$\mymacro$",
    }
    records = {label: {"latex": latex} for label, latex in names.items()}
    results = Results.load(make_run(1, dict.fromkeys(names, 0.1), records=records))
    drawn = texts(results.figures()["leaderboard"])
    assert {"R&D_net", r"SAS$^{\mathrm{+}}$", "macro", "maths"} <= set(drawn)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"personas": []}, "No persona of sas holds on held-out rows"),
        ({"personas_are_checked": False}, "were not tested on held-out rows"),
    ],
)
def test_only_personas_that_hold_are_described(make_run, no_figures, change, said):
    page = Results.load(make_run(1, {"sas": 0.1}, diagnostics={"sas": change})).report()
    assert said in page.read_text("utf-8") and not list(page.parent.rglob("personas.*"))


def test_the_methods_say_what_a_rival_does(sources):
    assert r"rf\_regression predicts every algorithm's cost with one random" in sources["methods"]


def test_an_import_path_is_named_by_its_class_unless_two_would_clash(make_run, no_figures):
    run = make_run(1, dict.fromkeys([PLUGIN, "first:Twin", "second:Twin"], 0.1))
    methods = Results.load(run).report().with_name("methods.tex").read_text()
    assert "were {ShallowTreeSelector}, first:Twin and second:Twin." in methods


def test_a_limitation_of_several_datasets_is_worded_once(make_run):
    folder = make_run(3, {"knn": 0.1})
    manifest = json.loads((folder / "run.json").read_text())
    manifest["datasets"]["table_0"]["notes"] = ["60% of the loss is from 2 of 1,000 rows."]
    manifest["datasets"]["table_2"]["notes"] = ["75% of the loss is from 1 of 400 rows."]
    (folder / "run.json").write_text(json.dumps(manifest))
    assert Results.load(folder).findings().notes == [
        "On table_0, 60% of the loss is from 2 of 1,000 rows. "
        "The same goes for table_2 (75%; 1 of 400)."
    ]


def test_a_spread_is_written_like_its_score(make_run, no_figures):
    run = make_run(1, {"knn": 0.1}, folds=3)
    table = pd.read_parquet(run / "results.parquet")
    for column in ("cost", "score"):
        table.loc[table["method"] == "knn", column] = [80476.2 - 1123.4, 80476.2, 80476.2 + 1123.4]
    table.to_parquet(run / "results.parquet")
    methods = Results.load(run).report().parent / "tables/table_0/methods.md"
    assert "| 80,476 \N{PLUS-MINUS SIGN} 1,123 " in methods.read_text("utf-8")


def test_a_selector_of_asf_is_not_called_ours(make_run, no_figures):
    run = make_run(1, {"asf:PairwiseClassifier": 0.1})
    paper = Results.load(run).report().with_name("paper.tex").read_text()
    assert "The best selector, asf:PairwiseClassifier," in paper


@pytest.mark.parametrize(
    ("role", "said"),
    [("groups", "the splits kept groups"), ("times", "the test rows were later")],
)
def test_the_methods_say_if_a_split_was_not_random(make_run, no_figures, sources, role, said):
    run = make_run(1, {"knn": 0.1}, dependence=role)
    methods = Results.load(run).report().with_name("methods.md").read_text()
    assert f"On table_0, {said}" in methods and said not in sources["methods"]


@pytest.mark.parametrize("skills", [{}, {"average": 0.1}])
@pytest.mark.parametrize("datasets", [1, 5])
def test_a_run_without_a_selector_has_a_paper(make_run, no_figures, datasets, skills):
    paper = Results.load(make_run(datasets, skills)).report().with_name("paper.tex").read_text()
    assert "We compare each method" in paper and "None" not in paper
