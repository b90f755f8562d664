"""How long a router takes for one prompt, and how well it keeps to a price on new prompts.

python benchmarks/logs/serving.py FOLDER [METHOD...]

FOLDER holds a log and its instances, as build.py writes them. A router is fitted on 70% of the
instances, and asked about the others. Times are CPU times.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml import Router
from sas_openml._cli import main as command


def fitted(scratch: Path, folder: Path, *flags: str) -> Router:
    source = ["--log", scratch / "log.parquet", "--instances", folder / "instances.parquet"]
    if status := command(list(map(str, ["fit", *source, *flags, "--to", scratch / "model"]))):
        sys.exit(status)
    return Router.load(scratch / "model")


def milliseconds(router: Router, prompt: str) -> float:
    start = time.process_time()
    router.choose(prompt)
    return 1000 * (time.process_time() - start)


def main(scratch: Path, folder: Path, methods: list[str]) -> None:
    log = pd.read_parquet(folder / "log.parquet")
    new = pd.read_parquet(folder / "instances.parquet").sample(frac=0.3, random_state=0)
    log[~log["instance"].isin(new["instance"])].to_parquet(scratch / "log.parquet")
    for flags in [["--method", method] for method in methods] or [[]]:
        router = fitted(scratch, folder, *flags)
        times = [milliseconds(router, prompt) for prompt in new["text"][:500]]
        median, slow = np.quantile(times, [0.5, 0.95])
        print(f"One prompt: {median:.2f} ms, and {slow:.2f} ms at the 95th percentile")
        if "price" not in log:
            continue
        for limit in log.groupby("algorithm")["price"].mean().max() * np.array([0.1, 0.25, 0.5]):
            choices = fitted(scratch, folder, *flags, "--max-price", str(limit)).choose(new)
            paid = log.merge(new[["instance"]].assign(algorithm=choices))["price"].mean()
            print(f"--max-price {limit:.3g}: new prompts cost {paid / limit:.1%} of it")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        main(Path(place), Path(sys.argv[1]), sys.argv[2:])
