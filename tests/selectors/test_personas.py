"""A persona is described only by what holds on held-out rows."""

import numpy as np
import pytest
from support.personas import better_where, named

from sas_openml.selectors import get_selector

SMALL = {"steps": 20, "n_encoders": 2, "width": 32}
QUICK = {"sas": {"steps": 20}, "sas_plus": SMALL, "sas_fast": {"teacher": SMALL, "n_personas": 12}}


@pytest.mark.parametrize("name", QUICK)
def test_a_selector_describes_planted_structure_and_no_noise(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 5))
    selector = get_selector(name, random_state=0, **QUICK[name])

    selector.fit(X, rng.exponential(size=(400, 3)))
    assert named(selector.personas_) == set()
    assert selector.diagnostics(X)["personas"] == []
    assert repr(selector.personas_) == "<Personas: no description holds on held-out rows>"

    selector.fit(X, better_where(X[:, 3] > 0, rng))
    assert named(selector.personas_) == {3}
    for persona in selector.diagnostics(X)["personas"]:
        assert persona["best"] == (persona["features"][0]["mean"] < 0)
