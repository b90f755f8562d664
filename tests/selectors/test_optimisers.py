"""The selectors' optimisers stand in for torch's, whose first use loads its compiler."""

import subprocess
import sys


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
