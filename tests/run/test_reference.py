"""The paper's headline, on a Lending Club matrix whose figures were computed independently."""

import pandas as pd
import pytest
from support.running import run_quietly


def test_sas_lies_at_least_15_percent_below_the_single_best(shared, tmp_path):
    matrices = shared / "data/matrices"
    known = pd.read_csv(matrices / "reference.csv", index_col=["protocol", "dataset", "method"])
    results = run_quietly(
        tmp_path, predictions=[matrices / "holdout/lending_club.parquet"], selectors=["sas"]
    )
    mae = results.table.set_index("method")["mae"]
    for method in ("single_best", "oracle"):
        assert mae[method] == pytest.approx(known["mae"]["holdout", "lending_club", method])
    assert mae["sas"] <= 0.85 * mae["single_best"]
