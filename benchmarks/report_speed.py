"""Time the report on 40 datasets, and weigh its page.

    python benchmarks/report_speed.py [RUN_FOLDER ...] > benchmarks/results/report_speed.txt

Without a folder it generates a run with every kind of table: 10 folds, nine learners, two
networks among 12 methods, and learning curves.
"""

import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sas_openml import Results
from sas_openml._config.entry import PORTFOLIOS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.synthetic_run import SyntheticRun, numbered

SKILLS = {
    "sas_plus": 0.12,
    "sas": -0.02,
    "rf_regression": 0.03,
    "rf_tuned": 0.1,
    "gbm_regression": 0.09,
    "knn": 0.04,
    "multiclass": 0.05,
    "pairwise": 0.08,
    "random": -0.4,
    "average": -0.2,
    "greedy_ensemble": 0.06,
    "stacking": 0.2,
}


def measure(folders: list[Path], to: Path) -> None:
    command = [sys.executable, "-m", "sas_openml", "report", *map(str, folders), "--to", str(to)]
    before, start = os.times(), time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    elapsed, after = time.perf_counter() - start, os.times()
    print(f"datasets        {sum(Results.load(run).table['dataset'].nunique() for run in folders)}")
    print(f"figures         {len(list(to.rglob('*.pdf')))}")
    print(f"tables          {len(list(to.rglob('*.csv')))}")
    print(f"elapsed         {elapsed:.1f} s")
    print(f"processor time  {sum(after[2:4]) - sum(before[2:4]):.1f} s")
    print(f"index.html      {(to / 'index.html').stat().st_size / 1e6:.1f} MB")
    print(f"machine         {os.cpu_count()} cores, {platform.machine()}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run = SyntheticRun(
            numbered(40), SKILLS, PORTFOLIOS["paper"], folds=10, rows=500, curves=True
        )
        folders = [Path(name) for name in sys.argv[1:]] or [run.write(Path(scratch, "run"))]
        measure(folders, Path(scratch, "report"))


if __name__ == "__main__":
    main()
