import pytest
from support.shortcuts import drawing_only
from support.synthetic_run import SyntheticRun

from sas_openml import Results


@pytest.fixture(scope="session")
def hostile_names():
    return ["a_b&c 50%", "<img src=x>", "=1+1"]


@pytest.fixture(scope="session")
def hostile_report(tmp_path_factory, hostile_names):
    """The folder of a report with 20 methods and awkward names, on a run that went badly."""
    methods = {f"knn_with_a_long_label_{number}": number / 50 for number in range(15)}
    run = SyntheticRun(
        [*hostile_names, "../up", "[1] $x$ \\input{y} | é数 " + "long" * 30],
        {"sas": 0.2, "<b>m</b>": -0.5, "stacking": 0.4, **methods},
        learners=("lasso", "@SUM(1)", "#{1}~^"),
        folds=2,
        failures={("=1+1", "stacking")},
        finished={"<img src=x>": 1, "../up": 0},
        unusable={"[1] $x$ \\input{y} | é数 " + "long" * 30: "no column <script>alert(1)</script>"},
        curves=True,
        has_prices=True,
        records={"sas": {"latex": r"SAS$_{\alpha}^{2}$"}, "<b>m</b>": {"variant_of": "sas"}},
    )
    folder = run.write(tmp_path_factory.mktemp("hostile") / "Jane Doe" / "my run")
    with drawing_only(lambda path: "/" not in path):  # Each dataset's tables, but not its figures.
        return Results.load(folder).report(focus="sas", all_figures=True, jobs=1).parent
