"""Run the published benchmark, and copy what it publishes into results/.

    python benchmarks/publish.py RUNS_FOLDER r24 local32

It only calls the product's commands, so it resumes as they do. `manual_tables.py` comes next.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml import Matrix, Results
from sas_openml._analysis.benchmark import identity
from sas_openml._store import RunFolder

HERE = Path(__file__).parent
EXPERIMENTS = {"r24": "r24", "local32": HERE / "published/local32.yaml"}
FIGURES = ("price", "heat_map", "critical_difference")


def command(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "sas_openml", *arguments], check=True)


def run(suite: str, runs: Path) -> None:
    start, frozen = ("run", EXPERIMENTS[suite], "--no-report", "--out"), runs / "matrices"
    command(*start, runs / "absolute")
    command("export", runs / "absolute", "--format", "matrix", "--to", frozen)
    command(*start, runs / "squared", "--matrix", frozen, "--loss", "squared")
    untuned = ("--portfolio", "paper", "--selectors", "sas_plus,sas,rf_tuned,stacking")
    command(*start, runs / "paper", *untuned, "--n-seeds", "1")


def traits(matrix: Matrix) -> pd.Series:
    """What is known from the training rows alone, before any selector is fitted."""
    folds = []
    for scenario in matrix.scenarios():
        train = scenario.train
        errors = train.costs.mean(axis=0)
        best, second = np.argsort(errors)[:2]
        apart = np.abs(train.predictions[:, best] - train.predictions[:, second]).mean()
        folds.append(
            {
                "training_rows": len(train.X),
                "disagreement": apart / errors[best],
                "lead": errors[second] / errors[best] - 1,
                "unexplained": errors[best] / np.abs(train.target - np.median(train.target)).mean(),
            }
        )
    return pd.DataFrame(folds).mean().round(5)


def publish(runs: Path, to: Path) -> None:
    for part in ("absolute", "squared", "paper"):
        (to / part).mkdir(parents=True, exist_ok=True)
        shutil.copy(runs / part / "results.csv", to / part)
    results = Results.load(runs / "absolute")
    matrices = map(results.matrix, results.table["dataset"].unique())
    described = pd.DataFrame(identity(matrix) | traits(matrix).to_dict() for matrix in matrices)
    described.to_csv(to / "matrices.csv", index=False)
    versions = RunFolder(results.directory).manifest.versions
    (to / "versions.txt").write_text("".join(f"{k} {v}\n" for k, v in versions.items()))
    figures = results.figures()
    for name in FIGURES:
        figures[name].savefig(to / f"{name}.png", dpi=170)


if __name__ == "__main__":
    for suite in sys.argv[2:]:
        run(suite, Path(sys.argv[1], suite))
        publish(Path(sys.argv[1], suite), HERE / "results" / suite)
