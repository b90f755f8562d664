"""Steps of `sas` and of its personas.

No parameter fakes a GPU, sets the personas' members, or shows a checkpoint's score or a gradient.
"""

import numpy as np
import pytest
import torch
from support.personas import named

from sas_openml._core.scenario import Rows
from sas_openml._core.splits import Splitter
from sas_openml._core.torch_loop import Adam, resolve_device
from sas_openml.selectors._personas import describe_personas
from sas_openml.selectors._siamese.checkpoints import PAIR_JUDGE, CheckpointScorer
from sas_openml.selectors._siamese.vote import Ballots


@pytest.mark.parametrize(("has_gpu", "expected"), [(True, "cuda"), (False, "cpu")])
def test_auto_takes_a_gpu_when_there_is_one(monkeypatch, has_gpu, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_gpu)
    assert resolve_device("auto").type == expected


def test_held_out_rows_do_not_vote_on_themselves():
    costs = np.eye(2)[np.random.default_rng(0).integers(2, size=2000)]
    scorer = CheckpointScorer(
        np.random.default_rng(1).random((2000, 2)),
        Ballots(costs),
        Splitter(2000),
        np.random.default_rng(0),
    )
    assert sorted([*scorer.held_out, *scorer.kept]) == list(range(2000))
    assert len(scorer.held_out) == 200
    assert scorer.regret(lambda features: features, PAIR_JUDGE) == pytest.approx(1, abs=0.2)


def described(X, costs, groups_of_rows):
    """Describe these groups, each of which claims the algorithm that is best on its members."""
    rows = Rows(X, costs, np.arange(len(X)))
    members = [np.flatnonzero(group) for group in groups_of_rows]
    best = np.array([costs[group].mean(axis=0).argmin() for group in members])
    return describe_personas(rows, -costs, members, best)


def test_groups_that_were_formed_around_the_luck_of_all_rows_are_seldom_described():
    """Each side of each feature is a group, so the luckiest are among them."""
    n_described = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(200, 10))
        sides = [*(X > 0).T, *(X < 0).T]
        n_described += bool(named(described(X, rng.exponential(size=(200, 3)), sides)))
    assert n_described <= 3


def test_adam_takes_the_same_steps_as_that_of_torch():
    ours = torch.linspace(-1, 1, 6, requires_grad=True)
    theirs = torch.linspace(-1, 1, 6, requires_grad=True)
    optimiser = Adam([ours])
    for _ in range(3):
        ours.grad = ours.detach().sin()
        optimiser.step(0.1)
    reference = torch.optim.Adam([theirs], lr=0.1, fused=True)
    for _ in range(3):
        theirs.grad = theirs.detach().sin()
        reference.step()
    assert torch.equal(ours, theirs)
