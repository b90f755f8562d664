import numpy as np
import pandas as pd
import pytest

from sas_openml import Matrix
from sas_openml._config.experiment import Experiment
from sas_openml._core.clock import clocked
from sas_openml._core.errors import InputError
from sas_openml._run.judging.scoring import judge
from sas_openml._sources import Unusable, load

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
p,1,a,1,ok
p,1,b,3,memout
r,1,a,0,ok
r,1,b,6,ok
% the end
""",
    "feature_values.arff": KEYS
    + "@attribute f numeric\n@attribute k {u,v}\n@data\nr,1,?,v\np,1,1,u\np,2,3,u\nq,1,5,u\n",
    "feature_costs.arff": KEYS + STEPS.format("numeric") + "p,1,1,2,9\nq,1,?,3,9\nr,1,0.5,7,9\n",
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


def test_runs_are_penalised_before_repetitions_are_averaged(toy):
    (source,) = load(Experiment(aslib=toy()))
    first = source.scenarios()[0]
    assert (source.name, first.measure.name, first.algorithms) == ("TOY", "PAR10", ("a", "b"))
    assert [(s.repeat, s.fold, s.test.row_ids.tolist()) for s in source.scenarios()] == [
        (0, 0, ["r"]),
        (0, 1, ["p", "q"]),
        (1, 0, ["p"]),
        (1, 1, ["q", "r"]),
    ]
    assert first.train.costs.tolist() == [[1, 100], [51, 4]]
    assert first.train.X.tolist() == [[2, 0], [5, 0]]
    assert np.isnan(first.test.X).all()
    assert source.origin.facts == {"cutoff": 10, "vbs": 5 / 3, "sbs": 52 / 3, "sbs_algorithm": "a"}
    assert "Feature costs" in source.origin.notes[0]


def test_a_measure_to_maximise_is_negated_and_not_penalised(toy):
    changes = [("type: runtime", "type: [solution_quality]"), ("maximize: no", "maximize: [true]")]
    (source,) = load(Experiment(aslib=toy(changes), folds=1))
    (scenario,) = source.scenarios()
    assert scenario.measure.maximize and not source.origin.all_folds
    assert scenario.train.costs.tolist() == [[-1, -3], [-6, -4]]
    assert source.origin.facts == {"cutoff": None, "vbs": 5, "sbs": 13 / 3, "sbs_algorithm": "b"}


def test_without_folds_of_its_own_a_scenario_gets_random_ones(toy):
    folder = toy()
    (folder / "cv.arff").unlink()
    (source,) = load(Experiment(aslib=folder, folds=3))
    assert sorted(s.test.row_ids[0] for s in source.scenarios()) == ["p", "q", "r"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("r,1,b,6,ok\n", "", "'b' has no runtime on the instance 'r'"),
        ("q,2,a,10,timeout", "q,2,a,?,ok", "'a' has no runtime on the instance 'q'"),
        ("time: 10", "time: '?'", "need an 'algorithm_cutoff_time'"),
        ("measures: runtime", "measures: runtim", "Did you mean 'runtime'"),
        ("maximize: no", "", "'maximize' must be"),
        ("q,1,5,u\n", "", r"feature_values.arff: it lacks 1 .* 'q'"),
        ("q,2,2\n", "", r"cv.arff: it lacks 1 .* 'q'"),
        ("q,2,2\n", "q,1,1\n", "'q' has two folds"),
        ("p,1,a,1,ok", "p,1,a,1", "algorithm_runs.arff: it is not valid ARFF.* line 11"),
    ],
)
def test_a_fault_is_named(toy, old, new, message):
    with pytest.raises(InputError, match=message):
        list(load(Experiment(aslib=toy([(old, new)]))))


def test_a_folder_of_scenarios_goes_on_past_a_broken_one(toy, tmp_path):
    toy([("runtime", "")], "broken")
    toy()
    broken, whole = load(Experiment(aslib=tmp_path))
    assert isinstance(broken, Unusable) and (broken.name, whole.name) == ("broken", "TOY")


def test_a_selector_pays_for_the_default_steps_and_what_they_require(toy, tmp_path):
    (matrix,) = load(Experiment(aslib=toy(), feature_costs=True, folds=2))
    r, p_and_q = Matrix.load(matrix.save(tmp_path / "frozen")).scenarios()
    assert r.feature_names == ("f",)
    assert clocked(r.test, r.cutoff).tolist() == [[0.5, 0.5]]
    assert clocked(p_and_q.test, 10).tolist() == [[3 + 1, 100], [51, 3 + 4]]
    assert clocked(p_and_q.test, 10, [(0, 1), (1, 2.5)]).tolist() == [[1, 1], [51, 100]]
    choices = np.array([0, 1])
    assert judge(p_and_q, choices=choices).metrics["cost"] == 2.5
    paid = judge(p_and_q, choices=choices, schedule=[(0, 3.5)]).metrics
    assert (paid["cost"], paid["solved"]) == (50.5, 0.5)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("requires: early", "requires: erly", "'late' requires the step 'erly'.*'early'"),
        ("{provides: f}", "{provides: f, requires: late}", "require each other"),
        ("default_steps: [late]", "", "needs its 'feature_steps' and 'default_steps'"),
        ("provides: f", "provides: g", "feature_values.arff.*'g' is missing"),
        ("@attribute late", "@attribute other", "feature_costs.arff.*'late' is missing"),
    ],
)
def test_steps_that_cannot_be_paid_for_are_named(toy, old, new, said):
    with pytest.raises(InputError, match=said):
        list(load(Experiment(aslib=toy([(old, new)]), feature_costs=True)))


def test_without_a_cost_file_or_with_a_quality_features_are_free(toy):
    (folder := toy()).joinpath("feature_costs.arff").unlink()
    quality = toy([("type: runtime", "type: solution_quality")], "quality")
    free, scored = load(Experiment(aslib=[folder, quality], feature_costs=True))
    assert clocked(free.scenarios()[0].test, 10).tolist() == [[0, 0]]
    assert "no feature_costs.arff" in " ".join(free.origin.notes)
    assert scored.scenarios()[0].cutoff is None and "quality" in scored.origin.notes[0]


@pytest.mark.parametrize(("name", "par10"), [("SAT11-RAND", 10173.509), ("SAT11-INDU", 12598.313)])
def test_published_choices_get_their_known_score(shared, name, par10):
    chosen = pd.read_csv(shared / f"data/aslib_choices/{name}.csv", index_col=0)["algorithm"]
    (matrix,) = load(Experiment(aslib=shared / "data/aslib" / name, feature_costs=True))
    costs = [
        judge(
            s, choices=chosen[s.test.row_ids].map(s.algorithms.index).to_numpy(), schedule=()
        ).costs
        for s in matrix.scenarios()
    ]
    assert np.concatenate(costs).mean() == pytest.approx(par10, abs=1e-3)
