"""Run times under ASlib's rules: the schedule that comes first, and the costs to learn from."""

import numpy as np
import pandas as pd
import pytest
from support.running import command

from sas_openml import Router
from sas_openml.selectors import Selector

UNSOLVED = 10_000


class Records(Selector):
    for_runtimes = True

    def fit(self, X, costs):
        Records.costs = costs
        return self

    def predict_scores(self, X):
        return np.tile(Records.costs.mean(axis=0), (len(X), 1))


@pytest.fixture
def router(tmp_path_factory):
    """Fits a router to the seconds of the algorithms `a` and `b`."""

    def fit(seconds, *flags, cutoff=1000, **columns):
        folder = tmp_path_factory.mktemp("runtimes")
        noise = np.random.default_rng(0).normal(size=(2, len(seconds)))
        table = pd.DataFrame(seconds, columns=["cost_a", "cost_b"])
        table.assign(**{"x": noise[0], "y": noise[1]} | columns).to_csv(
            folder / "times.csv", index=False
        )
        source = ["--costs", folder / "times.csv", "--cutoff", cutoff]
        assert command("fit", *source, *flags, "--to", folder / "router") == 0
        return Router.load(folder / "router")

    return fit


SCHEDULED = ("--method", "knn", "--presolve")


def test_a_schedule_catches_what_no_feature_foretells(router):
    seconds = [[300, UNSOLVED]] * 40 + [[UNSOLVED, 1.5]] * 20
    ((algorithm, budget),) = router(seconds, *SCHEDULED).schedule
    assert algorithm == "b" and 1.5 <= budget < 3


def test_a_schedule_does_not_count_on_knowing_an_instances_family(router):
    rng = np.random.default_rng(0)
    families = np.arange(30).repeat(8)
    seconds = np.where(rng.random(30)[families, None] < 0.6, [300, UNSOLVED], [UNSOLVED, 1.5])
    x, y = rng.normal(size=(2, 30))[:, families] + 1e-4 * rng.normal(size=(2, 240))
    assert router(seconds, *SCHEDULED, x=x, y=y).schedule == ()
    told = router(seconds, *SCHEDULED, "--group", "family", x=x, y=y, family=families)
    assert [algorithm for algorithm, _ in told.schedule] == ["b"]


def test_there_is_no_schedule_where_it_would_only_lose_time(router):
    assert router([[300, UNSOLVED]] * 30, *SCHEDULED).schedule == ()


def test_a_timeout_counts_as_no_slower_than_the_cutoff(router):
    seconds = [[0, 9], [9, UNSOLVED]] * 10
    router(seconds, "--method", f"{__name__}:Records", cutoff=99)
    # On top of PAR10 come three cutoffs times log(1 + seconds) / log(1 + cutoff).
    assert np.unique(Records.costs) == pytest.approx([0, 9 + 148.5, 990 + 297])
