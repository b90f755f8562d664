"""Run a published suite, and copy what it publishes into results/.

    python benchmarks/publish.py RUNS r24 lab12             from nothing
    python benchmarks/publish.py RUNS r24 lab12 --shipped   on the predictions that are shipped
    python benchmarks/publish.py RUNS r24 lab12 --copy      only copy from finished folders

RUNS/SUITE gets these folders, and the same command resumes each:

    learners/   a run that fits the learners
    matrices/   its frozen matrices, with the predictions rounded as they are shipped
    absolute/   a run of all methods on those, and for r24 also squared/

Use --shipped unless the learners have changed. Fitted again, they get other times, and on another
processor other predictions, which add 8 MB to the repository for good. `results_page.py` comes
next.
"""

import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from sas_openml import Matrix
from sas_openml._analysis import findings_of
from sas_openml._analysis.benchmark import SUITES, identity, publish_results, suite_tables
from sas_openml._api.entry_matrices import shipped_matrices
from sas_openml._report import figures_of
from sas_openml._sources.matrices.shipped import read_shipped, rounded, write_shipped
from sas_openml._store import RunFolder

RESULTS = Path(__file__).parent / "results"
SEEDS = {"absolute": 3, "squared": 1}


def run(suite: str, out: Path, *flags: str | Path) -> None:
    command = [sys.executable, "-m", "sas_openml", "run", suite, "--no-report", "--out", out]
    subprocess.run([*command, *flags], check=True)


def fit_learners(suite: str, runs: Path) -> Iterator[Matrix]:
    run(suite, runs / "learners", "--selectors", "single_best", "--n-seeds", "1")
    learners = RunFolder(runs / "learners")
    for name in learners.manifest.datasets:
        yield rounded(learners.matrix(name))


def run_methods(suite: str, runs: Path, matrices: Iterable[Matrix]) -> None:
    frozen = runs / "matrices"
    for matrix in matrices:
        matrix.save(frozen / matrix.name)
    for loss in SUITES[suite]:
        run(suite, runs / loss, "--matrix", frozen, "--loss", loss, "--n-seeds", str(SEEDS[loss]))


def check_finished(run: RunFolder, loss: str, ids: dict[str, str]) -> None:
    """Stop unless a run has judged exactly these matrices under the loss, with no failure."""
    records = run.manifest.datasets
    if {name: record.matrix for name, record in records.items()} != ids:
        sys.exit(f"{run.directory} is unfinished, or its matrices are not those in matrices/.")
    if any(record.loss != loss for record in records.values()):
        sys.exit(f"{run.directory} was not run with --loss {loss}.")
    if run.manifest.experiment["n_seeds"] != SEEDS[loss]:
        sys.exit(f"{run.directory} was not run with --n-seeds {SEEDS[loss]}.")
    if (run.results()["status"] != "ok").any():
        sys.exit(f"{run.directory} has failures.")


def copy(suite: str, runs: Path, to: Path) -> None:
    """Write the suite's predictions and results. Those that are the same keep their bytes."""
    tables = suite_tables(suite)
    matrices = {name: Matrix.load(runs / "matrices" / name) for name in tables}
    ids = {name: matrix.id for name, matrix in matrices.items()}
    judged = {loss: RunFolder(runs / loss) for loss in SUITES[suite]}
    for loss, folder in judged.items():
        check_finished(folder, loss, ids)

    for name, matrix in matrices.items():
        write_shipped(matrix, to / "predictions")
        read_shipped(to / "predictions", tables[name])  # which checks the id
    pd.DataFrame(map(identity, matrices.values())).to_csv(to / "matrices.csv", index=False)
    for loss, folder in judged.items():
        publish_results(folder, suite, to / loss)

    versions = judged["absolute"].manifest.versions
    lines = [f"{library} {version}\n" for library, version in versions.items()]
    (to / "versions.txt").write_text("".join(lines))
    findings = findings_of([runs / "absolute"], focus="sas_mix")
    findings.rankings[0].prices[0].points.to_csv(to / "price.csv", float_format="%.6g")
    figures_of(findings)["price"].savefig(to / "price.png", dpi=170)


def main() -> None:
    parser = ArgumentParser(usage=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("suites", nargs="+", choices=SUITES)
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--shipped", action="store_true")
    start.add_argument("--copy", action="store_true")
    arguments = parser.parse_args()
    for suite in arguments.suites:
        runs = arguments.runs / suite
        if arguments.shipped:
            run_methods(suite, runs, (offer.load() for offer in shipped_matrices(suite).values()))
        elif not arguments.copy:
            run_methods(suite, runs, fit_learners(suite, runs))
        copy(suite, runs, RESULTS / suite)


if __name__ == "__main__":
    main()
