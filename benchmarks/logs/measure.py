"""Run the experiments in this folder, and print each router's figure beside its target.

    python benchmarks/logs/build.py benchmarks/data/logs
    python benchmarks/logs/measure.py [ENCODER]

It adds what is missing to results/logs/routers.csv. The defaults were chosen on training rows. A
log without a split tests the rows that a hash picks. Name a sentence-transformers model to try
it on the RouterBench slice too, which takes minutes without a GPU.
"""

import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from sas_openml import Experiment, Results, run

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent))
from matrices import collect  # noqa: E402

DATA, RESULTS = HERE.parent / "data/logs", HERE.parent / "results/logs"
DEFAULT = "kernel_ridge"
TARGETS = {
    "routerdc": "mean over tasks: 59.5",
    "routerdc_unseen": "mean over tasks: 46",
    "mmlu_pro": "level with best_per_segment",
    "routerbench_slice": "within 1 of the single best, at half its price",
    "routellm": "APGR: 0.70",
    "m3": "none",
}
WITH_GAPS = ("routerdc", "mmlu_pro", "routerbench_slice", "routellm")
SHUFFLES, SHUFFLED_ROWS = 20, 1500


def write_splits() -> None:
    for name in ("mmlu_pro", "routellm", "m3"):
        rows = pd.read_parquet(DATA / name / "instances.parquet")
        keys = rows.get("text", rows["instance"].astype(str))
        is_test = np.array([zlib.crc32(key.encode()) % 10 < 3 for key in keys])
        split = np.where(is_test, np.where(rows["task"] == "gsm8k", "unused", "test"), "train")
        rows.assign(split=split).to_parquet(DATA / name / "split.parquet")


def experiment(name: str) -> tuple[dict, pd.DataFrame, pd.DataFrame]:
    """Return its settings, its log and its instances."""
    e = Experiment.from_yaml(HERE / f"{name}.yaml")
    settings = {key: getattr(e, key) for key in e.model_fields_set}
    return settings, pd.read_parquet(e.log[0].path), pd.read_parquet(e.instances.path)


def figures(name: str, results: Results, instances: pd.DataFrame) -> Iterator[dict]:
    """The figure is the log's own measure, in percent but for APGR."""
    choices, table = results.choices(name), results.table.set_index("method")
    tasks = instances["task"].set_axis(instances["instance"].astype(str))
    choices["task"] = tasks[choices["row_id"].astype(str)].to_numpy()
    by_task = choices.groupby(["method", "task"], observed=True)["cost"].mean()
    found = table["score"] * (1 if name == "m3" else 100)
    if name.startswith("routerdc"):
        found = -100 * by_task.groupby("method", observed=True).mean()
        found["single_best"] = best_over_tasks(results, name)
    elif name == "routellm":
        found = results.findings().routing.reset_index().set_index("method")["apgr"].dropna()
        found["single_best"] = 0.5  # a blind mix of the two
    elif name == "routerbench_slice":
        found["blind_mix"] = 100 * blind_mix(results, name)
    for method, figure in found.items():
        if table["kind"].get(method) != "learner":
            yield {"method": method, "figure": figure, "price": table["price"].get(method)}


def best_over_tasks(results: Results, name: str) -> float:
    """The single best gets the measure that it is judged by."""
    scenario = results.matrix(name).folds[0].scenario
    train, test = scenario.train, scenario.test
    best = pd.DataFrame(train.costs).groupby(train.segments).mean().mean().argmin()
    instances = experiment(name)[2]
    tasks = instances["task"].set_axis(instances["instance"].astype(str))[test.row_ids.astype(str)]
    return -100 * pd.Series(test.costs[:, best]).groupby(tasks.to_numpy()).mean().mean()


def blind_mix(results: Results, name: str) -> float:
    """Return the best score of two algorithms mixed at the limit's price, with hindsight."""
    test, limit = results.matrix(name).folds[0].scenario.test, experiment(name)[0]["max_price"]
    points = list(zip(test.prices.mean(axis=0), -test.costs.mean(axis=0), strict=True))
    pairs = [(a, b) for a in points for b in points if a[0] <= limit < b[0]]
    return max(np.interp(limit, *zip(*pair, strict=True)) for pair in pairs)


def measure(log: str, setting: str, seed: int) -> Iterator[dict]:
    settings, calls, instances = experiment(log)
    random, is_training = np.random.default_rng(seed), instances["split"] == "train"
    if setting == "gaps":
        may_go = calls["instance"].isin(instances["instance"][is_training])
        calls = calls[~(may_go & (random.random(len(calls)) < 0.3))]
        settings |= {"log": {"frame": calls, "name": log}, "selectors": DEFAULT}
    elif setting == "shuffled":
        rows = instances[is_training].drop(columns="split").sample(SHUFFLED_ROWS, random_state=seed)
        calls = calls[calls["instance"].isin(rows["instance"])]
        rows["text"] = random.permutation(rows["text"])
        settings |= {"log": {"frame": calls, "name": log}, "instances": rows, "test_share": 0.3}
        settings["selectors"] = DEFAULT
    elif setting != "default":
        settings["encoder"] = setting
    with TemporaryDirectory() as out:
        quiet = {"out": out, "jobs": 1, "report": False, "control": None, "seed": seed}
        results = run(Experiment(**settings | quiet), progress=False)
        if setting == "shuffled":
            gain = pd.read_parquet(Path(out, "gains.parquet")).set_index("method").loc[DEFAULT]
            yield {"method": DEFAULT, "figure": float(gain["low"] > 0)}
        else:
            yield from figures(log, results, instances)


def summarise(table: pd.DataFrame) -> None:
    means = table.pivot_table("figure", ["setting", "log"], "method")
    usual = means.loc["default"]
    print(usual.assign(target=pd.Series(TARGETS)).round(3).to_string(), end="\n\n")
    base = usual["blind_mix"].fillna(usual["single_best"])
    kept = (means.loc["gaps", DEFAULT] - base) / (usual[DEFAULT] - base)
    print(f"Gain kept without 30% of training cells (target 0.8):\n{kept.dropna().round(2)}\n")
    share = 1 - means.loc["shuffled", DEFAULT].item()
    print(f"Runs on shuffled prompts without a significant gain (target 0.95): {share:.3f}\n")
    print(table[table["log"] == "routerbench_slice"].to_string(index=False))


def main() -> None:
    write_splits()
    cases = [(log, "default", 0) for log in TARGETS]
    cases += [(log, "gaps", seed) for log in WITH_GAPS for seed in range(3)]
    cases += [("routerdc", "shuffled", seed) for seed in range(SHUFFLES)]
    cases += [("routerbench_slice", encoder, 0) for encoder in sys.argv[1:]]
    named = [dict(zip(("log", "setting", "seed"), case, strict=True)) for case in cases]
    summarise(collect(RESULTS / "routers.csv", named, measure))


if __name__ == "__main__":
    main()
