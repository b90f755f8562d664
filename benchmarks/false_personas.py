"""How often are personas described on noise, and how often is planted structure found?

    python benchmarks/false_personas.py [TABLES] [METHOD ...]

Each method is fitted on so many tables of each kind. On noise, any description is false. On a
planted table, a fit has `found` the structure if it names a planted feature, and is `false` if it
names any other.
"""

import sys

import numpy as np
import pandas as pd

from sas_openml.selectors import get_selector

N_ROWS = 600
N_FEATURES = 10
N_GROUPS = 40
PLANTED = {"side": {0}, "weak side": {0}, "category": {1}, "corners": {0, 2}}
NOISE = ("noise", "hard rows", "groups", "drift")


def table(kind, rng):
    """Return features, the sizes of four learners' errors, and any groups or times."""
    X = rng.normal(size=(N_ROWS, N_FEATURES))
    X[:, 1] = rng.integers(5, size=N_ROWS)
    log_sizes = np.zeros((N_ROWS, 4))
    given = {}
    if kind == "hard rows":  # for all learners alike
        log_sizes += X[:, :1] + [0, 0.2, 0.4, 0.6]
    elif kind == "groups":  # each has its own features and its own best learner
        groups = rng.integers(N_GROUPS, size=N_ROWS)
        X[:, 2:] = 0.1 * X[:, 2:] + rng.normal(size=(N_GROUPS, N_FEATURES - 2))[groups]
        log_sizes += rng.normal(size=(N_GROUPS, 4))[groups]
        given = {"groups": groups}
    elif kind == "drift":  # features and learners wander, each on its own
        X[:, 2:] = wandering(rng, N_FEATURES - 2)
        log_sizes += wandering(rng, 4)
        given = {"time": np.arange(N_ROWS)}
    elif kind in PLANTED:
        inside = {"category": X[:, 1] == 2, "corners": X[:, 0] * X[:, 2] > 0}.get(kind, X[:, 0] > 0)
        strength = 0.4 if kind == "weak side" else 1.5
        log_sizes[:, :2] += strength * np.where(inside[:, None], [-1, 1], [1, -1])
    return X, np.exp(log_sizes), given


def wandering(rng, n_columns, memory=0.97):
    steps = rng.normal(size=(N_ROWS, n_columns)) * np.sqrt(1 - memory**2)
    for row in range(1, N_ROWS):
        steps[row] += memory * steps[row - 1]
    return steps


def named_features(method, kind, seed):
    rng = np.random.default_rng(seed)
    X, sizes, given = table(kind, rng)
    target = rng.normal(size=N_ROWS)
    errors = sizes * rng.normal(size=sizes.shape)
    settings = {"budget": 0.35, "n_estimators": 5} if method == "sas_mix" else {}
    fitted = get_selector(method, random_state=seed, **settings)
    fitted.fit(X, np.abs(errors), target=target, predictions=target[:, None] + errors, **given)
    return {trait.index for persona in fitted.personas_ for trait in persona.features}


def main(n_tables="100", *methods):
    rows = []
    for method in methods or ("sas", "sas_plus", "sas_fast", "sas_mix"):
        for kind in (*NOISE, *PLANTED):
            planted = PLANTED.get(kind, set())
            fits = [named_features(method, kind, seed) for seed in range(int(n_tables))]
            n_false = sum(bool(named - planted) for named in fits)
            n_found = sum(bool(named & planted) for named in fits)
            rows.append((method, kind, len(fits), n_false, n_found))
    columns = ["method", "kind", "tables", "false", "found"]
    print(pd.DataFrame(rows, columns=columns).to_string(index=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
