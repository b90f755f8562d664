"""`fit` with stacking against AutoGluon and against an earlier release, on tables of r24.

    python -m venv automl
    automl/bin/pip install 'autogluon.tabular[lightgbm,catboost,fastai]' xgboost-cpu
    python benchmarks/automl/compare.py ours
    python benchmarks/automl/compare.py earlier --python PYTHON_OF_THAT_RELEASE
    python benchmarks/automl/compare.py autogluon --python automl/bin/python
    python benchmarks/automl/compare.py autogluon_same_time --python automl/bin/python

Each fit has one core, and its time is CPU time, with the imports that it needs. The last gives
AutoGluon the seconds that `ours` took. It counts those by the wall clock, so keep a core free.
Rows are added to results/automl.csv. A fit that is there is skipped: delete its row to repeat it.
"""

import json
import os
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import pandas as pd

from sas_openml import Experiment
from sas_openml._sources import load

HERE = Path(__file__).resolve().parent
RESULTS = HERE.parent / "results" / "automl.csv"
# The first eight of r24 that have no groups and at least 4,000 rows, and its largest such table.
SMALL = "check_times college_gpa computers creatinine developer_pay doctor_visits food_share"
CASES = [(name, 3000) for name in [*SMALL.split(), "injury_leave", "movie_ratings"]]
CASES += [("movie_ratings", 30_000)]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
CONTESTANTS = ("ours", "earlier", "autogluon", "autogluon_same_time")


def write_split(name: str, n_train: int, folder: Path) -> None:
    """Write about `n_train` training rows, and a third as many test rows."""
    suite = Experiment.from_yaml(HERE.parent / "experiments" / "r24.yaml")
    tables = [table for table in suite.tables if table.name == name]
    (dataset,) = load(Experiment(tables=tables, max_rows=n_train * 4 // 3, test_share=0.25))
    table = dataset.features.assign(target=dataset.target)
    (split,) = dataset.splits
    table.iloc[split.train].to_parquet(folder / "train.parquet", index=False)
    table.iloc[split.test].to_parquet(folder / "test.parquet", index=False)


def measure(python: str, arguments: list[str], name: str, n_train: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        write_split(name, n_train, Path(folder))
        command = [python, HERE / "contestant.py", arguments[0], folder, *arguments[1:]]
        output = subprocess.check_output(command, cwd=folder, env=os.environ | ONE_THREAD)
    return json.loads(output.splitlines()[-1])


def stored() -> pd.DataFrame:
    keys = ["contestant", "dataset", "rows"]
    table = pd.read_csv(RESULTS) if RESULTS.exists() else pd.DataFrame(columns=keys)
    return table.set_index(keys)


def main() -> None:
    parser = ArgumentParser()
    parser.add_argument("contestant", choices=CONTESTANTS)
    parser.add_argument("--python", default=sys.executable, type=os.path.abspath)
    given = parser.parse_args()
    for name, n_train in CASES:
        if (given.contestant, name, n_train) in stored().index:
            continue
        arguments = ["autogluon" if given.contestant.startswith("autogluon") else "ours"]
        if given.contestant == "autogluon_same_time":
            arguments.append(str(stored().at[("ours", name, n_train), "fit_seconds"]))
        row = {"contestant": given.contestant, "dataset": name, "rows": n_train}
        row |= measure(given.python, arguments, name, n_train)
        is_new = not RESULTS.exists()
        pd.DataFrame([row]).to_csv(
            RESULTS, mode="a", header=is_new, index=False, float_format="%.6g"
        )
        print(row, flush=True)


if __name__ == "__main__":
    main()
