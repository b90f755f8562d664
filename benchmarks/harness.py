"""What the harness costs: against a bare loop, on two workers, on a rerun, and in memory.

    python benchmarks/harness.py > benchmarks/results/harness.txt

Every figure is the wall time of a fresh process, imports included, so run it on an idle machine.
"""

import contextlib
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from sas_openml import Results

WORK = ["demo", "--folds", "5", "--no-report"]
# Not the mixes, for whose curve a run makes more fits than the bare loop does.
METHODS = ["--selectors", "sas_plus,sas_fast,sas,rf_regression,random,average,stacking"]
FEW, MANY = 4, 32
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
Arguments = Sequence[str | Path]


def start(arguments: Arguments) -> psutil.Popen:
    return psutil.Popen(
        [sys.executable, *arguments],
        env=os.environ | ONE_THREAD,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def seconds(*arguments: str | Path) -> float:
    before = time.perf_counter()
    if start(arguments).wait():
        sys.exit(f"failed: {arguments}")
    return time.perf_counter() - before


def peak_bytes(*arguments: str | Path) -> int:
    """The highest resident memory of the command and its workers together."""
    process, peak = start(arguments), 0
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"failed: {arguments}")
    return peak


def command(out: Path, jobs: int, work: Arguments = (*WORK, *METHODS)) -> Arguments:
    return ["-m", "sas_openml", "run", *work, "--jobs", str(jobs), "--out", out]


def require_same_fits(bare_costs: Path, run: Path) -> None:
    table = Results.load(run).table.set_index(["dataset", "fold", "method"])
    for dataset, fold, method, cost in json.loads(bare_costs.read_bytes()):
        np.testing.assert_allclose(table.loc[(dataset, fold, method), "cost"], cost, rtol=1e-9)


def memory_over(count: int, scratch: Path) -> int:
    folder = scratch / f"tables{count}"
    folder.mkdir()
    for number in range(count):
        values = np.random.default_rng(number).normal(size=(40_000, 41))
        table = pd.DataFrame(values).add_prefix("x").rename(columns={"x0": "y"})
        table.to_parquet(folder / f"table{number}.parquet")
    work = ["--table", folder, "--target", "y", "--portfolio", "lasso,sgd", "--folds", "2"]
    work += ["--protocol", "holdout", "--selectors", "random"]
    (scratch / "lean.yaml").write_text("{control: null, report: false}")
    return peak_bytes(*command(scratch / f"run{count}", 1, [scratch / "lean.yaml", *work]))


def show(name: str, value: float, baseline: float, unit: str, target: str) -> None:
    figures = f"{value:8.2f} {unit:3} / {baseline:8.2f} {unit:3} = {value / baseline:5.3f}"
    print(f"{name:42}{figures}   {target}", flush=True)


def main() -> None:
    print(f"{os.cpu_count()} cores, {platform.machine()}; work: sas-openml run {' '.join(WORK)}")
    print(*METHODS)
    helps = [seconds("-m", "sas_openml", "--help") for _ in range(5)]
    imports = [seconds("-c", "import sklearn.ensemble") for _ in range(5)]
    show("--help / importing sklearn.ensemble", min(helps), min(imports), "s", "at most 0.3")

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        one = seconds(*command(scratch / "one", jobs=1))
        loop = Path(__file__).with_name("bare_loop.py")
        bare = seconds(loop, scratch / "bare.json", scratch / "one/experiment.yaml")
        require_same_fits(scratch / "bare.json", scratch / "one")
        show("one worker / bare loop", one, bare, "s", "at most 1.10")
        two = seconds(*command(scratch / "two", jobs=2))
        show("one worker / two workers", one, two, "s", "at least 1.9")
        again = seconds(*command(scratch / "one", jobs=1))
        show("rerun / first run", again, one, "s", "at most 0.05")
        many, few = (memory_over(count, scratch) / 2**20 for count in (MANY, FEW))
        show(f"peak memory, {MANY} / {FEW} tables of 13 MB", many, few, "MiB", "about 1")


if __name__ == "__main__":
    main()
