"""How often is a saving or an APGR claimed on logs whose prompts say nothing about the scores?

    python benchmarks/false_savings.py [LOGS]

Each made-up log has another shape. "In hindsight" counts the logs on which the best selector's
curve reaches the best algorithm's score for less money, as luck often lets it.
"""

import logging
import sys
import tempfile
from unittest import mock

import numpy as np
import pandas as pd

from sas_openml import Experiment, Results, run

WORDS = [f"{a}{b}{c}" for a in "bdfgklmprst" for b in "aeiou" for c in ("n", "ld", "st", "x")]


def made_up_log(seed):
    random = np.random.default_rng(seed)
    n_prompts = random.choice([60, 150, 400, 1200])
    n_models = random.choice([2, 2, 3, 5, 8])
    lead = random.choice([0, 0.01, 0.04, 0.15])  # of the dearest over the cheapest
    lengths = random.integers(6, 60, n_prompts)
    prompts = [" ".join(random.choice(WORDS, length)) for length in lengths]
    ease = random.normal(0, random.choice([0, 0.2]), (n_prompts, 1))
    chances = (0.6 + ease + np.linspace(0, lead, n_models)).clip(0, 1)
    if random.random() < 0.3:
        scores = random.binomial(10, chances) / 10
    else:
        scores = random.binomial(1, chances)
    sizes = lengths if random.random() < 0.5 else np.ones(n_prompts)
    log = pd.DataFrame(
        {
            "prompt": np.repeat(prompts, n_models),
            "model": np.tile([f"m{number}" for number in range(n_models)], n_prompts),
            "score": scores.ravel(),
            "price": np.outer(sizes, np.geomspace(1, 20, n_models)).ravel() / 1000,
        }
    )
    return log.drop(columns="price") if n_models == 2 and random.random() < 0.5 else log


def claims(seed):
    log = made_up_log(seed)
    with tempfile.TemporaryDirectory() as out:
        experiment = Experiment(log={"frame": log}, out=out, jobs=1, report=False)
        results = run(experiment, progress=False)
        findings = results.findings()
        verdict = " ".join(findings.verdict)
        routing = findings.routing.drop("random mix", errors="ignore")
        with mock.patch("sas_openml._analysis.routing.ALPHA", 2):
            untested = " ".join(Results.load(out).findings().verdict)
    return {
        "has prices": "price" in log,
        "saving in hindsight": "less money" in untested,
        "saving in the verdict": "less money" in verdict,
        "saving in the report": (routing["saving"] > 0).any(),
        "has an APGR": routing["apgr"].notna().any(),
        "APGR in the verdict": "APGR" in verdict,
        "APGR in the report": (routing["apgr_p"] < 0.05).any(),
    }


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    n_logs = int(sys.argv[1]) if sys.argv[1:] else 60
    print(f"Of {n_logs} logs:")
    print(pd.DataFrame(map(claims, range(n_logs))).sum().to_string())
