import pytest
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR

from sas_openml import Experiment, InputError
from sas_openml._config.portfolios import PORTFOLIOS
from sas_openml._run.planning.plan import plan_of
from sas_openml.selectors import Selector, SiameseSelector


def labels(entries):
    return [entry.label for entry in entries]


def test_a_preset_stands_for_its_learners():
    portfolio = Experiment(portfolio=["Paper", "lasso", SVR()]).portfolio
    assert sorted(labels(portfolio)) == sorted([*PORTFOLIOS["paper"], "SVR"])


def test_a_sweep_labels_each_setting_and_leaves_a_list_a_list():
    entry = {"name": "sas", "params": {"hidden": [8, 8]}, "sweep": {"k": [3, 5], "x": [[1], [2]]}}
    swept = Experiment(selectors=[entry]).selectors
    assert labels(swept)[:3] == ["sas k=3 x=[1]", "sas k=3 x=[2]", "sas k=5 x=[1]"]
    assert (swept[3].params, swept[3].variant_of) == ({"hidden": [8, 8], "k": 5, "x": [2]}, "sas")


@pytest.mark.parametrize("sweep", [{"k": 3}, {}, [3], {"k": range(40), "j": range(40)}])
def test_a_bad_sweep_is_refused(sweep):
    with pytest.raises(InputError, match="sweep"):
        Experiment(selectors=[{"name": "sas", "sweep": sweep}])


def test_an_object_is_recorded_as_the_entry_that_gives_the_same_results():
    def keys(selectors):
        plan = plan_of(Experiment(predictions="p.csv", selectors=selectors))
        return plan.settings["selectors"], [m.key(plan.terms) for m in plan.panel.methods]

    written, from_objects = keys(
        [SiameseSelector(k=3), {"name": SiameseSelector(k=3), "label": "v", "sweep": {"k": [4]}}]
    )
    assert written[0] == {"name": "sas", "label": "SiameseSelector", "params": {"k": 3}}
    assert (written[1]["label"], written[1]["params"]) == ("v k=4", {"k": 4})
    assert keys(written)[1] == from_objects


def test_objects_of_one_class_get_labels_of_their_own():
    assert labels(Experiment(portfolio=[SVR(), SVR(C=2), ("third", SVR())]).portfolio) == [
        "SVR()",
        "SVR(C=2)",
        "third",
    ]


def test_a_record_that_lacks_something_says_so_and_never_runs_in_its_place():
    table = {"path": "t.csv", "target": "y"}
    written = plan_of(Experiment(tables=table, portfolio=[make_pipeline(SVR())])).settings
    with pytest.raises(InputError, match="lacks the parameter 'steps'"):
        plan_of(Experiment(**written))


def test_an_object_that_hides_its_parameters_is_refused():
    class Forgetful(Selector):
        def __init__(self, k=1):
            pass

    with pytest.raises(InputError, match=r"Forgetful.*store each argument"):
        Experiment(selectors=[Forgetful()])


def test_a_quoted_number_is_a_number_unless_text_is_meant():
    plan = plan_of(
        Experiment(
            tables={"path": "t.csv", "target": "y"},
            portfolio=[
                {"name": "catboost", "params": {"depth": "4", "random_strength": " 1e-1"}},
                {"name": "support.misbehaving.Witness", "params": {"folder": "007"}},
            ],
            selectors=[{"name": "knn", "params": {"k": "7"}}],
        )
    )
    chosen = [one.spec.chosen for one in (*plan.filling.learners, *plan.panel.methods)]
    assert chosen == [{"depth": 4, "random_strength": 0.1}, {"folder": "007"}, {"k": 7}]
