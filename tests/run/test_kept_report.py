"""A run's report stays for as long as it shows the numbers in the tables."""

from support.problems import planted_predictions
from support.running import run_quietly


def test_mending_a_table_leaves_a_report_that_is_still_right(tmp_path, no_figures):
    settings = {"predictions": {"frame": planted_predictions(100)}, "selectors": "knn"}
    run_quietly(tmp_path, report=True, **settings)
    page = tmp_path / "report" / "index.html"
    written = page.read_bytes()

    (tmp_path / "results.csv").unlink()
    run_quietly(tmp_path, report=True, **settings)
    assert page.read_bytes() == written
