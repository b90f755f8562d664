import numpy as np
import pandas as pd
import pytest
from amltk import Trial
from amltk.optimization import Optimizer
from ConfigSpace import ConfigurationSpace, Float
from support.problems import curved_table
from support.running import run_quietly

from sas_openml._config.experiment import Tuning
from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._config.spec import Spec
from sas_openml._run.planning.lineup import search_of


def searched(space, cost, fixed=(), **tuning):
    spec = Spec("x", "x", "learner", dict, (), chosen=dict.fromkeys(fixed), space=lambda: space)
    return search_of(Tuning(**tuning)).run(spec, 0, cost)


def candidates(space, fixed, tuning):
    tried = []
    searched(space, lambda params: tried.append(params) or 0.0, fixed, **dict(tuning))
    return tried


def test_a_grid_is_even_on_the_parameters_own_scale():
    space = ConfigurationSpace({"rate": Float("rate", (0.01, 10), default=0.5, log=True)})
    grid = candidates(space, (), Tuning(search="grid", budget=5))
    assert [point["rate"] for point in grid] == pytest.approx([0.5, 0.01, 0.1, 1, 10])


@pytest.mark.parametrize("kind", ["grid", "random"])
@pytest.mark.parametrize("name", ["lightgbm", "sgd", "sas", "sas_plus"])
def test_a_search_starts_at_the_defaults_and_spends_its_budget_on_distinct_points(name, kind):
    points = candidates(load_space(name), (), Tuning(search=kind, budget=6))
    assert points[0].items() <= space_defaults(name).items()
    assert len({str(point) for point in points}) == 6


def test_a_parameter_that_the_user_set_is_not_searched():
    points = candidates(load_space("lightgbm"), {"num_leaves"}, Tuning(budget=4))
    assert not any("num_leaves" in point for point in points)


def test_a_search_keeps_the_lowest_loss_and_outlives_a_failed_trial():
    losses = iter([3.0, np.nan, 1.0, 2.0])
    best, trials = searched(load_space("lasso"), lambda _: next(losses), budget=4)
    assert [trial["status"] for trial in trials] == ["success", "fail", "success", "success"]
    assert best["alpha"] == trials[2]["config:alpha"]


class Bisection(Optimizer):
    """A user's own, which learns from what it is told."""

    @classmethod
    def preferred_parser(cls):
        return "configspace"

    @classmethod
    def create(cls, *, space, metrics, bucket=None, seed=None):
        made = cls([metrics], bucket)
        ((made.name, entry),) = space.search_space(parser="configspace").items()
        made.ends = {entry.lower: None, entry.upper: None}
        return made

    def ask(self, n=None):
        untried = [x for x, cost in self.ends.items() if cost is None]
        x = untried[0] if untried else np.mean(sorted(self.ends, key=self.ends.get)[:2])
        return Trial.create(str(x), {self.name: x}, metrics=self.metrics, bucket=self.bucket)

    def tell(self, report):
        self.ends[report.config[self.name]] = report.values["validation_cost"]


def test_any_amltk_optimizer_is_asked_and_told():
    space = ConfigurationSpace({"x": Float("x", (0, 8), default=7)})
    best, trials = searched(space, lambda p: abs(p["x"] - 2), search=Bisection, budget=5)
    assert [trial["config:x"] for trial in trials] == [7, 0, 8, 4, 2]
    assert best == {"x": 2}


def test_optuna_searches_a_config_space(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    space = load_space("lightgbm")
    tried = candidates(space, {"num_leaves"}, Tuning(search="Optuna", budget=4))
    assert len({str(params) for params in tried}) == 4
    assert all(params.keys() == space.keys() - {"num_leaves"} for params in tried)
    assert all(space[key].legal_value(value) for params in tried for key, value in params.items())
    assert not list(tmp_path.iterdir())


def test_trials_and_learning_curves_reach_the_run_folder(tmp_path):
    results = run_quietly(
        tmp_path,
        tables={"frame": curved_table(400), "target": "y"},
        portfolio=["lasso", "lightgbm"],
        selectors=["knn"],
        protocol="holdout",
        learner_rows=120,
        tuning={"search": "grid", "budget": 3},
        learning_curve=True,
    )
    assert results.failures.empty
    trials = results.history().df()
    per_fit = trials.groupby(["summary:method", "summary:fold"])
    assert per_fit.size().to_dict() == {
        (method, fold): 3
        for method in ("knn", "lasso", "lightgbm", "single_best_all_rows")
        for fold in (0, 1)
    }
    cost = trials.filter(like="metric:validation_cost").iloc[:, 0]
    lowest = cost.groupby([trials["summary:method"], trials["summary:fold"]]).transform("min")
    assert (cost == lowest)[trials["summary:chosen"]].all()

    curve = pd.read_csv(tmp_path / "learning_curves.csv").query("learner == 'lightgbm'")
    assert curve["rows"].tolist() == [20, 37, 75, 150]
    assert curve["validation_mae"].iloc[-1] < curve["validation_mae"].iloc[0]
    summary = results.summary()
    assert summary.loc["single_best_all_rows", "mean_improvement"] > 0
