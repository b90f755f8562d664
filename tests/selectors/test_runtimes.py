from dataclasses import replace

import numpy as np
import pytest

from sas_openml._core.scenario import Rows
from sas_openml.selectors._runtimes import censored, learn_schedule


def runtimes(costs):
    X = np.random.default_rng(0).normal(size=(len(costs), 2))
    return Rows(X, np.array(costs, float), np.arange(len(costs)))


def test_a_schedule_catches_what_no_feature_foretells():
    costs = [[300, 10_000]] * 40 + [[10_000, 1.5]] * 20
    ((algorithm, budget),) = learn_schedule(runtimes(costs), cutoff=1000, seed=0)
    assert algorithm == 1 and 1.5 <= budget < 3


def test_a_schedule_does_not_count_on_knowing_an_instances_family():
    rng, families = np.random.default_rng(0), np.arange(30).repeat(8)
    costs = np.where(rng.random(30)[families, None] < 0.6, [300, 10_000], [10_000, 1.5])
    rows = Rows(rng.normal(size=(30, 2))[families], costs, np.arange(240))
    assert learn_schedule(rows, cutoff=1000, seed=0) == []
    ((algorithm, _),) = learn_schedule(replace(rows, groups=families), cutoff=1000, seed=0)
    assert algorithm == 1


def test_there_is_no_schedule_where_it_would_only_lose_time():
    assert learn_schedule(runtimes([[300, 10_000]] * 30), cutoff=1000, seed=0) == []


def test_a_timeout_counts_as_no_slower_than_the_cutoff():
    costs = np.array([0, 9, 99, 990.0])
    assert censored(costs, 99) - costs == pytest.approx([0, 148.5, 297, 297])
