import numpy as np
import pandas as pd
import pytest
from support.running import command, run_quietly


def test_the_curve_of_fixed_mix_joins_the_hull_and_is_verified(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(500, 2)), columns=["a", "b"])
    table["y"] = table["a"] + 3 * (table["b"] > 0) * np.sign(table["a"])
    path = tmp_path / "steps.csv"
    table.to_csv(path, index=False)
    out = tmp_path / "run"
    results = run_quietly(
        out,
        tables=[{"path": path, "target": "y"}],
        portfolio=["lasso", "sgd"],
        selectors=["fixed_mix", "sas_mix", "single_best_all_rows"],
    )
    curve = pd.read_parquet(out / "price_curves.parquet")
    assert set(curve["method"]) == {"fixed_mix"}
    assert sorted(set(curve["weight"])) == [0, 0.5, 0.75, 0.875, 1]
    own = results.table.query("method == 'fixed_mix'")
    assert list(curve.query("weight == 0.75")["cost"]) == list(own["cost"])

    # Straight lines miss the steps, so only a corrected point can be the top of the hull.
    frontier = results.findings().rankings[0].prices[0]
    assert frontier.hull[-1, 1] == pytest.approx(frontier.curves["improvement"].max())
    assert frontier.hull[-1, 1] > 50
    assert 0 <= frontier.points.loc["sas_mix", "p_holm"] <= 1
    assert command("verify", out) == 0
