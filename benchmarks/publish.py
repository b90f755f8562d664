"""Run a published suite, and copy what it publishes into results/.

    python benchmarks/publish.py RUNS_FOLDER r24 lab12

It only calls the product's commands, so it resumes as they do. `results_page.py` comes next.
"""

import subprocess
import sys
from pathlib import Path

import pandas as pd

from sas_openml import Results
from sas_openml._analysis import findings_of
from sas_openml._analysis.benchmark import SUITE, identity
from sas_openml._report import figures_of
from sas_openml._store import RunFolder

HERE = Path(__file__).parent
PLACE = ["dataset", "repeat", "fold", "seed", "method"]


def command(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "sas_openml", *arguments], check=True)


def run(suite: str, runs: Path) -> None:
    start, frozen = ("run", suite, "--no-report", "--out"), runs / "matrices"
    command(*start, runs / "absolute")
    if suite == SUITE:  # `enter` takes squared error too
        command("export", runs / "absolute", "--format", "matrix", "--to", frozen)
        command(*start, runs / "squared", "--matrix", frozen, "--loss", "squared", "--n-seeds", "1")


def publish(runs: Path, to: Path) -> None:
    """The methods may be spread over runs on the same matrices, such as `absolute-more`."""
    for loss in ("absolute", "squared"):
        if parts := sorted(runs.glob(f"{loss}*")):
            table = pd.concat(Results.load(part).table for part in parts).drop_duplicates(PLACE)
            (to / loss).mkdir(parents=True, exist_ok=True)
            table.dropna(axis="columns", how="all").to_csv(to / loss / "results.csv", index=False)
    parts = sorted(runs.glob("absolute*"))
    results = Results.load(parts[0])
    matrices = map(results.matrix, results.table["dataset"].unique())
    pd.DataFrame(map(identity, matrices)).to_csv(to / "matrices.csv", index=False)
    versions = RunFolder(parts[0]).manifest.versions
    (to / "versions.txt").write_text("".join(f"{k} {v}\n" for k, v in versions.items()))
    findings = findings_of(parts, focus="sas_mix")
    findings.rankings[0].prices[0].points.to_csv(to / "price.csv", float_format="%.6g")
    figures_of(findings)["price"].savefig(to / "price.png", dpi=170)


if __name__ == "__main__":
    for suite in sys.argv[2:]:
        run(suite, Path(sys.argv[1], suite))
        publish(Path(sys.argv[1], suite), HERE / "results" / suite)
