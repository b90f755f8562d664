"""Build five logs from their public repositories, each at a fixed commit.

    python benchmarks/logs/build.py data/logs [routerdc routerbench_slice mmlu_pro routellm m3]

Each gets a folder with log.parquet and instances.parquet, for `--log` and `--instances`. It needs
git and the network, and m3 needs `pip install rdata`. The data stay their authors': RouterDC's
repository states no licence, MMLU-Pro and RouteLLM are Apache-2.0, and Mcomp is GPL-3.
"""

import argparse
import ast
import json
import subprocess
from pathlib import Path
from string import ascii_uppercase
from zipfile import ZipFile

import numpy as np
import pandas as pd

COMMITS = {
    "shuhao02/RouterDC": "0e63989c5bf4363330b8a4616386e3f7f116d9f8",
    "TIGER-AI-Lab/MMLU-Pro": "f418b116db00b065c2aea046518d8fcf74d39872",
    "lm-sys/RouteLLM": "0b64fdafe049e596a3f5657c219329f24af24198",
    "robjhyndman/Mcomp": "34f3b412824375aa337736b1f1e64a6990b7d123",
}
MMLU_PRO_RUNS = """
Llama-2-13b-hf Llama-2-70b-hf Llama-2-7b-hf Meta-Llama-3-70B Meta-Llama-3-8B Meta-Llama-3_1-70B
Meta-Llama-3_1-70B-Instruct Meta-Llama-3_1-8B Meta-Llama-3_1-8B-Instruct Mistral-7B-Instruct-v0.1
Mistral-7B-Instruct-v0.2 Mistral-7B-v0.1 Mistral-7B-v0.2-hf Mixtral-8x7B-Instruct-v0.1
Mixtral-8x7B-v0.1 Phi-3-mini-4k-instruct Qwen1.5-110B Qwen1.5-72B-Chat Qwen1.5-7B-Chat Yi-34B Yi-6B
Yi-6b-Chat c4ai-command-r-v01 gemini-1.5-flash-002 gemini-1.5-pro-002 gemma-7b jamba-1.5-large
mathstral-7B
"""
Tables = tuple[pd.DataFrame, pd.DataFrame]
"""The log and its instances, both indexed by instance."""


def long(wide: pd.DataFrame, measure: str) -> pd.DataFrame:
    return wide.astype(float).melt(var_name="algorithm", value_name=measure, ignore_index=False)


def routerdc(clone: Path) -> Tables:
    files = {
        (task, split): f"{task}{'-' if task == 'gsm8k' else '_'}{split}"
        for split in ("train", "test")
        for task in ("arc_challenge", "cmmlu", "gsm8k", "humaneval", "mmlu")
    }
    files |= {(name.lower(), "ood"): name for name in ("MATH_prealgebra", "ceval", "mbpp")}
    logs, instances = [], []
    for (task, split), name in files.items():
        rows = json.loads((clone / f"datasets/split2_model7/{name}.json").read_bytes())
        ids = [f"{task}-{split}-{number:04}" for number in range(len(rows))]
        scores = pd.DataFrame([row["scores"] for row in rows], ids)
        # For multiple choice it stores a right answer's confidence, and 0 for a wrong one.
        is_choice = task in ("arc_challenge", "cmmlu", "mmlu", "ceval")
        logs.append(long(scores > 0 if is_choice else scores, "score"))
        texts = [row["question"] for row in rows]
        instances.append(pd.DataFrame({"text": texts, "task": task, "split": split}, ids))
    return pd.concat(logs), pd.concat(instances)


def routerbench_slice(clone: Path) -> Tables:
    rows = pd.concat(
        pd.read_csv(clone / f"datasets/routerbench_zs/{task}_{split}.csv").assign(split=split)
        for task in ("arc_challenge", "mbpp", "winograde")
        for split in ("train", "test")
    ).set_index("sample_id")
    models = [name.removesuffix("|total_cost") for name in rows if name.endswith("|total_cost")]
    rows = rows.dropna(subset=models)  # a few questions are torn over two rows
    log = long(rows[models], "score")
    log["price"] = long(rows[[f"{name}|total_cost" for name in models]], "price")["price"].array
    texts = rows["prompt"].map(lambda turns: "\n".join(ast.literal_eval(turns)))
    return log, pd.DataFrame({"text": texts, "task": rows["eval_name"], "split": rows["split"]})


def mmlu_pro(clone: Path) -> Tables:
    """Keeps the distinct questions that every run met in the same words, options aside."""
    runs = {}
    for name in MMLU_PRO_RUNS.split():
        with ZipFile(clone / f"eval_results/model_outputs_{name}_5shots.zip") as archive:
            rows = pd.DataFrame(json.loads(archive.read(f"model_outputs_{name}_5shots.json")))
        rows["text"] = [
            "\n".join([question, *map("{}. {}".format, ascii_uppercase, options)])
            for question, options in zip(rows["question"], rows["options"], strict=True)
        ]
        rows = rows.assign(score=rows["pred"] == rows["answer"], task=rows["category"])
        rows.index = pd.Index(rows["question_id"].map("q{:05}".format))
        runs[name] = rows[["question", "text", "task", "score"]]
    asked = pd.DataFrame({name: run["question"] for name, run in runs.items()}).dropna()
    same = asked.index[asked.nunique(axis="columns") == 1].sort_values()
    instances = runs["Llama-2-13b-hf"].loc[same, ["text", "task"]].drop_duplicates("text")
    scores = pd.DataFrame({name: run["score"][instances.index] for name, run in runs.items()})
    return long(scores, "score"), instances


def routellm(clone: Path) -> Tables:
    folder, parts = clone / "routellm/evals", []
    for file in [folder / "gsm8k/gsm8k_responses.csv", *sorted(folder.glob("mmlu/responses/*"))]:
        task, rows = file.stem.removesuffix("_responses"), pd.read_csv(file)
        listed = folder / task.partition("_")[0] / "contaminated_prompts.jsonl"
        contaminated = pd.read_json(listed, lines=True)["eval_prompt"]
        rows.index = pd.Index([f"{task}-{number:04}" for number in rows.index])
        parts.append(rows[~rows["prompt"].isin(contaminated)].assign(task=task))
    rows = pd.concat(parts).rename(columns={"prompt": "text"})
    models = ["gpt-4-1106-preview", "mistralai/Mixtral-8x7B-Instruct-v0.1"]
    return long(rows[models], "score"), rows[["text", "task"]]


def m3(clone: Path) -> Tables:
    """The cost is sMAPE in percent, and the features describe a series' past."""
    import rdata

    series = rdata.read_rda(clone / "data/M3.rda", constructor_dict={})["M3"]
    forecasts = rdata.read_rda(clone / "data/M3Forecast.rda")["M3Forecast"]
    truth = pd.DataFrame([one["xx"] for one in series.values()], list(map(str, series)))
    costs = {}
    for name in forecasts.keys() - {"AAM1", "AAM2"}:  # these two skipped some series
        values = forecasts[name].to_numpy(float)
        costs[str(name)] = (200 * abs(truth - values) / (abs(truth) + abs(values))).mean(axis=1)
    facts = [describe(one["x"].astype(float), one["period"][0].lower()) for one in series.values()]
    return long(pd.DataFrame(costs), "cost"), pd.DataFrame(facts, truth.index)


def describe(past: np.ndarray, task: str) -> dict[str, object]:
    def autocorrelation(values: np.ndarray, lag: int) -> float:
        centred = values - values.mean()
        return float(centred[lag:] @ centred[:-lag] / (centred @ centred))

    period, steps = {"quarterly": 4, "monthly": 12}.get(task, 1), np.diff(past)
    return {
        "task": task,
        "length": len(past),
        "period": period,
        "cv": past.std() / past.mean(),
        "trend": np.corrcoef(past, np.arange(len(past)))[0, 1],
        "acf1": autocorrelation(past, 1),
        "diff_acf1": autocorrelation(steps, 1),
        "seasonal_acf": autocorrelation(steps, period) if period > 1 else 0.0,
        "roughness": abs(steps).mean() / past.mean(),
        "last_z": (past[-1] - past.mean()) / past.std(),
    }


LOGS = {
    "routerdc": ("shuhao02/RouterDC", routerdc),
    "routerbench_slice": ("shuhao02/RouterDC", routerbench_slice),
    "mmlu_pro": ("TIGER-AI-Lab/MMLU-Pro", mmlu_pro),
    "routellm": ("lm-sys/RouteLLM", routellm),
    "m3": ("robjhyndman/Mcomp", m3),
}


def cloned(repository: str, folder: Path) -> Path:
    clone = folder / repository.partition("/")[2]
    if not clone.exists():
        address = f"https://github.com/{repository}"
        subprocess.run(["git", "clone", "--no-checkout", address, clone], check=True)
    subprocess.run(["git", "checkout", "--quiet", COMMITS[repository]], cwd=clone, check=True)
    return clone


def write(tables: Tables, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    log, instances = (table.reset_index(names="instance") for table in tables)
    log.sort_values(["instance", "algorithm"]).to_parquet(folder / "log.parquet", index=False)
    instances.to_parquet(folder / "instances.parquet", index=False)
    print(f"{folder}: {len(instances):,} instances, {log['algorithm'].nunique()} algorithms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("to", type=Path, help="Gets the logs, and the repositories in clones/.")
    parser.add_argument("names", nargs="*", default=list(LOGS), help="By default all.")
    arguments = parser.parse_args()
    for name in arguments.names:
        repository, convert = LOGS[name]
        write(convert(cloned(repository, arguments.to / "clones")), arguments.to / name)


if __name__ == "__main__":
    main()
