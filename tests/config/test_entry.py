import json
from importlib.metadata import entry_points

import pytest
import yaml
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR
from support.problems import curved_table, planted_predictions
from support.running import computed, run_quietly

from sas_openml import Experiment, InputError, run
from sas_openml.selectors import Selector


def labels(entries):
    return [entry.label for entry in entries]


PAPER = "lasso sgd mlp catboost random_forest adaboost ransac gradient_boosting lightgbm"
STRONG = """strong_lightgbm strong_catboost tabular_network extra_trees neighbours gaussian_process
splines"""


def test_a_preset_stands_for_its_learners():
    portfolio = Experiment(portfolio=["Paper", "lasso", SVR()]).portfolio
    assert sorted(labels(portfolio)) == sorted([*PAPER.split(), "SVR"])
    assert labels(Experiment().portfolio) == STRONG.split()


@pytest.mark.parametrize("source", ["matrix", "costs"])
def test_an_algorithm_of_a_ready_matrix_goes_before_a_preset_of_its_name(source):
    experiment = Experiment(portfolio="strong,weak", **{source: "ready"})
    assert experiment.subset(["strong", "weak", "other"]) == ("strong", "weak")
    assert experiment.subset([*STRONG.split(), "weak"]) == (*STRONG.split(), "weak")
    assert Experiment(**{source: "ready"}).subset(["strong", "weak"]) is None


def test_a_sweep_labels_each_setting_and_leaves_a_list_a_list():
    entry = {"name": "sas", "params": {"hidden": [8, 8]}, "sweep": {"k": [3, 5], "x": [[1], [2]]}}
    swept = Experiment(selectors=[entry]).selectors
    assert labels(swept)[:3] == ["sas k=3 x=[1]", "sas k=3 x=[2]", "sas k=5 x=[1]"]
    assert (swept[3].params, swept[3].variant_of) == ({"hidden": [8, 8], "k": 5, "x": [2]}, "sas")


@pytest.mark.parametrize("sweep", [{"k": 3}, {}, [3], {"k": range(40), "j": range(40)}])
def test_a_bad_sweep_is_refused(sweep):
    with pytest.raises(InputError, match="sweep"):
        Experiment(selectors=[{"name": "sas", "sweep": sweep}])


def test_an_object_is_recorded_as_the_entry_that_gives_the_same_results(tmp_path):
    knn = entry_points(group="sas_openml.selectors")["knn"].load()
    planted_predictions().to_csv(tmp_path / "p.csv", index=False)
    selectors = [("mine", knn(k=3)), {"name": knn(k=3), "label": "v", "sweep": {"k": [4]}}]
    run_quietly(tmp_path / "run", predictions=tmp_path / "p.csv", selectors=selectors)
    file = tmp_path / "run/experiment.yaml"
    before = computed(tmp_path / "run")
    first, second = yaml.safe_load(file.read_text())["selectors"]
    assert first == {"name": "knn", "label": "mine", "params": {"k": 3}}
    assert (second["label"], second["params"]) == ("v k=4", {"k": 4})
    run(Experiment.from_yaml(file), progress=False)
    assert computed(tmp_path / "run") == before != []


def test_objects_of_one_class_get_labels_of_their_own():
    assert labels(Experiment(portfolio=[SVR(), SVR(C=2), ("third", SVR())]).portfolio) == [
        "SVR()",
        "SVR(C=2)",
        "third",
    ]


def test_a_record_that_lacks_something_says_so_and_never_runs_in_its_place(tmp_path):
    (written,) = Experiment(portfolio=[make_pipeline(SVR())]).model_dump(mode="json")["portfolio"]
    with pytest.raises(InputError, match="lacks the parameter 'steps'"):
        run_quietly(tmp_path, tables={"frame": curved_table(), "target": "y"}, portfolio=written)


def test_an_object_that_hides_its_parameters_is_refused():
    class Forgetful(Selector):
        def __init__(self, k=1):
            pass

    with pytest.raises(InputError, match=r"Forgetful.*store each argument"):
        Experiment(selectors=[Forgetful()])


def test_a_quoted_number_is_a_number_unless_text_is_meant(tmp_path):
    run_quietly(
        tmp_path,
        tables={"frame": curved_table(), "target": "y"},
        portfolio=[
            {"name": "lasso", "params": {"alpha": " 1e-1"}},
            {"name": "support.misbehaving.Learner", "label": "own", "params": {"unless": "007"}},
        ],
        selectors=[{"name": "knn", "params": {"k": "7"}}],
    )
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["learners"]["lasso"]["params"]["alpha"] == 0.1
    assert record["learners"]["own"]["params"]["unless"] == "007"
    assert record["methods"]["knn"]["params"]["k"] == 7


def test_an_experiment_prints_only_what_it_was_given():
    assert repr(Experiment(tasks=1, selectors="knn")) == "Experiment(tasks=(1,), selectors=['knn'])"
    of_a_frame = Experiment(tables={"frame": curved_table(), "target": "y"})
    assert repr(of_a_frame) == "Experiment(tables=(TableSource(target='y'),))"


def test_the_points_of_a_sweep_keep_its_latex_name():
    swept = {"name": "knn", "latex": "$k$-NN", "sweep": {"k": [3, 5]}}
    assert [entry.latex for entry in Experiment(selectors=[swept]).selectors] == ["$k$-NN"] * 2
