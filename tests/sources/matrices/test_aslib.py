import numpy as np
import pandas as pd
import pytest
from support.plugins import Scripted, checksum
from support.running import command

from sas_openml import InputError, Matrix

KEYS = "@relation r\n@attribute instance_id string\n@attribute repetition numeric\n"
STEPS = "@attribute early {0}\n@attribute late {0}\n@attribute idle {0}\n@data\n"
FILES = {
    "description.txt": """
scenario_id: TOY
performance_measures: runtime
performance_type: runtime
maximize: no
algorithm_cutoff_time: 10
default_steps: [late]
feature_steps: {early: {provides: f}, late: {provides: [], requires: early}, idle: {provides: [k]}}
""",
    "algorithm_runs.arff": KEYS
    + """@attribute algorithm string
@attribute runtime numeric
@attribute runstatus {ok , timeout, memout}
@data
q,1,b,4,ok
q,1,a,2,ok
q,2,a,10,timeout
q,3,a,1,memout
q,2,b,10,timeout
q,3,b,1,ok
p,1,a,1,ok
p,1,b,3,memout
r,1,a,0,ok
r,1,b,6,ok
% the end
""",
    "feature_values.arff": KEYS
    + "@attribute f numeric\n@attribute k {u,v}\n@data\nr,1,?,v\np,1,1,u\np,2,3,u\nq,1,5,u\n",
    "feature_costs.arff": KEYS
    + STEPS.format("numeric")
    + "p,1,1,2,9\np,2,1,1,9\np,3,1,9,9\nq,1,?,3,9\nr,1,0.5,7,9\n",
    "feature_runstatus.arff": KEYS
    + STEPS.format("{ok,presolved}")
    + "p,1,ok,ok,presolved\nq,1,ok,ok,ok\nr,1,presolved,ok,ok\n",
    "cv.arff": KEYS + "@attribute fold numeric\n@data\nr,1,1\nq,1,2\np,1,2\nr,2,2\nq,2,2\np,2,1\n",
}


@pytest.fixture
def toy(tmp_path):
    def write(changes=(), folder="toy"):
        (tmp_path / folder).mkdir()
        for name, text in FILES.items():
            for old, new in changes:
                text = text.replace(old, new)
            (tmp_path / folder / name).write_text(text)
        return tmp_path / folder

    return write


def by_name(scenario, costs):
    return dict(zip(scenario.algorithms, costs.T.tolist(), strict=True))


def test_a_cost_is_the_median_of_the_penalised_repetitions(toy, judged):
    matrix = judged(aslib=toy(), feature_costs=False).matrix("TOY")
    first = matrix.scenarios()[0]
    assert [(s.repeat, s.fold, s.test.row_ids.tolist()) for s in matrix.scenarios()] == [
        (0, 0, ["r"]),
        (0, 1, ["p", "q"]),
        (1, 0, ["p"]),
        (1, 1, ["q", "r"]),
    ]
    assert by_name(first, first.train.costs) == {"a": [1, 100], "b": [100, 4]}
    assert (first.measure.name, first.train.X.tolist()) == ("PAR10", [[2, 0], [5, 0]])
    assert np.isnan(first.test.X).all()
    assert matrix.origin.facts == {"cutoff": 10, "vbs": 5 / 3, "sbs": 101 / 3, "sbs_algorithm": "a"}


def test_a_measure_to_maximise_is_negated_and_not_penalised(toy, judged):
    changes = [("type: runtime", "type: [solution_quality]"), ("maximize: no", "maximize: [true]")]
    matrix = judged(aslib=toy(changes), folds=1).matrix("TOY")
    (scenario,) = matrix.scenarios()
    assert scenario.measure.maximize and not matrix.origin.all_folds
    assert by_name(scenario, scenario.train.costs) == {"a": [-1, -2], "b": [-3, -4]}
    assert matrix.origin.facts == {
        "cutoff": None,
        "vbs": 13 / 3,
        "sbs": 13 / 3,
        "sbs_algorithm": "b",
    }


def test_without_folds_of_its_own_a_scenario_gets_random_ones(toy, judged):
    (folder := toy()).joinpath("cv.arff").unlink()
    scenarios = judged(aslib=folder, folds=3).matrix("TOY").scenarios()
    assert sorted(s.test.row_ids[0] for s in scenarios) == ["p", "q", "r"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("r,1,b,6,ok\n", "", "'b' has no runtime on the instance 'r'"),
        ("q,2,a,10,timeout", "q,2,a,?,ok", "'a' has no runtime on the instance 'q'"),
        ("time: 10", "time: '?'", "'algorithm_cutoff_time'"),
        ("measures: runtime", "measures: runtim", "Did you mean 'runtime'"),
        ("maximize: no", "", "'maximize' must be"),
        ("q,1,5,u\n", "", r"feature_values.arff: it lacks 1 .* 'q'"),
        ("q,2,2\n", "", r"cv.arff: it lacks 1 .* 'q'"),
        ("q,2,2\n", "q,1,1\n", "'q' has two folds"),
        ("p,1,a,1,ok", "p,1,a,1", "algorithm_runs.arff: it is not valid ARFF.* line 14"),
        ("p,1,a,1,ok", "p,1,?,1,ok", "data row 7 has no algorithm"),
        ("requires: early", "requires: erly", "no feature step 'erly'.*'early'"),
        ("{provides: f}", "{provides: f, requires: late}", "require each other"),
        ("default_steps: [late]", "", "'default_steps'.*--no-feature-costs"),
        ("provides: f", "provides: g", "feature_values.arff.*'g' is missing"),
        ("@attribute late", "@attribute other", "feature_costs.arff.*'late' is missing"),
    ],
)
def test_a_fault_is_named(toy, judged, old, new, message):
    with pytest.raises(InputError, match=message):
        judged(aslib=toy([(old, new)]))


def test_a_folder_of_scenarios_goes_on_past_a_broken_one(toy, judged, tmp_path):
    toy([("runtime", "")], "broken")
    toy()
    results = judged(aslib=tmp_path, folds=1)
    assert set(results.failures["dataset"]) == {"broken"} and results.matrix("TOY").folds


def test_a_selector_pays_for_the_default_steps_and_what_they_require(toy, judged, tmp_path):
    selectors = ["knn", ("first", Scripted(0)), ("second", Scripted(1))]
    results = judged(aslib=toy(), folds=2, selectors=selectors)
    r, _ = Matrix.load(results.matrix("TOY").save(tmp_path / "frozen")).scenarios()
    assert r.feature_names == ("f",)
    paid = results.choices("TOY").query("fold == 1 and method in ['first', 'second']")
    assert paid.groupby("choice")["cost"].agg(list).to_dict() == {
        "a": [3 + 1, 100],
        "b": [100, 3 + 4],
    }
    scores = results.table.groupby("method")["score"].agg(list)
    assert scores["knn"] == [0.5, (3 + 1 + 100) / 2]
    assert scores["single_best"] == [0, (1 + 100) / 2]


@pytest.mark.parametrize("pays", [True, False])
def test_an_exported_scenario_gives_the_same_scores(toy, judged, pays):
    first = judged(aslib=toy(), folds=2, selectors="knn", feature_costs=pays)
    assert command("export", first.directory, "--format", "aslib") == 0
    again = judged(aslib=first.directory / "export/aslib", selectors="knn")
    assert first.failures.empty
    columns = ["method", "measure", "score", "solved"]
    pd.testing.assert_frame_equal(again.table[columns], first.table[columns])


def test_without_a_cost_file_features_are_free_and_need_no_steps(toy, judged):
    (folder := toy([("default_steps: [late]", "")])).joinpath("feature_costs.arff").unlink()
    results = judged(aslib=folder, folds=2, selectors="knn")
    assert results.matrix("TOY").scenarios()[0].feature_names == ("f", "k")
    assert results.table.query("method == 'knn'")["score"].iloc[1] == (1 + 100) / 2


@pytest.mark.parametrize(("name", "par10"), [("SAT11-RAND", 10173.509), ("SAT11-INDU", 12598.313)])
def test_published_choices_get_their_known_score(shared, judged, tmp_path, name, par10):
    chosen = pd.read_csv(shared / f"data/aslib_choices/{name}.csv", index_col=0)["algorithm"]
    matrix, choices = judged(aslib=shared / "data/aslib" / name).matrix(name), {}
    for one in matrix.scenarios():
        choices[checksum(one.test.X)] = chosen[one.test.row_ids].map(one.algorithms.index).tolist()
    frozen = matrix.save(tmp_path / "frozen")
    scores = judged(matrix=frozen, selectors=[Scripted(choices=choices)]).per_dataset()
    assert scores.set_index("method").at["Scripted", "cost"] == pytest.approx(par10, abs=1e-3)
    known = pd.read_csv(shared / "data/aslib/reference.csv", index_col=0).loc[name, ["vbs", "sbs"]]
    assert [matrix.origin.facts[key] for key in known.index] == pytest.approx([*known], abs=0.01)
