"""The selectors' optimisers stand in for torch's, whose first use loads its compiler."""

import subprocess
import sys

import torch

from sas_openml.selectors._torch_loop import Adam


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


def test_the_siamese_selectors_train_without_the_compiler():
    code = """
import sys
import numpy as np
from sas_openml.selectors import get_selector

X = np.random.default_rng(0).normal(size=(200, 3))
for name in ("sas", "sas_plus"):
    get_selector(name, steps=4, random_state=0).fit(X, np.exp(X))
print("torch" in sys.modules, "torch._dynamo" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code]) == b"True False\n"
