"""Small logs whose best router is known."""

from pathlib import Path

import numpy as np
import pandas as pd

WORDS = {
    "sums": ["integral", "equation", "prime", "fraction", "triangle", "multiply"],
    "poems": ["sonnet", "rhyme", "autumn", "verse", "moonlight", "stanza"],
    "code": ["python", "compile", "function", "array", "debug", "recursion"],
}
BEST = {"sums": "large", "poems": "small", "code": "medium"}
PRICES = {"small": 1.0, "medium": 3.0, "large": 10.0}


def prompts(rows=240, seed=0):
    random = np.random.default_rng(seed)
    tasks = random.choice(list(WORDS), rows)
    texts = [
        f"Please help with the {' and '.join(random.choice(WORDS[task], 4))} in case {case}"
        for task, case in zip(tasks, random.integers(100_000, size=rows), strict=True)
    ]
    level = random.uniform(0, 1, rows).round(3)
    return pd.DataFrame({"instance": range(rows), "task": tasks, "text": texts, "level": level})


def log_of(instances):
    """Each task's best algorithm is right, and the large one also is on easy rows."""
    log = instances.merge(pd.Series(PRICES, name="price").reset_index(), how="cross")
    log = log.rename(columns={"index": "algorithm"})
    is_easy = (log["algorithm"] == "large") & (log["level"] < 0.3)
    return log.assign(score=((log["task"].map(BEST) == log["algorithm"]) | is_easy).astype(float))


def write_scenario(feature_seconds=30):
    """No feature shows where `quick` takes a second, so it pays to try it first."""
    header = "@relation r\n@attribute instance_id string\n@attribute repetition numeric\n"
    is_easy = np.random.default_rng(0).random(60) < 0.5
    runs = [f"{n},1,steady,200,ok" for n in range(60)]
    runs += [f"{n},1,quick,{'1,ok' if easy else '1000,timeout'}" for n, easy in enumerate(is_easy)]
    files = {
        "description.txt": "scenario_id: s\nperformance_measures: runtime\nmaximize: no\n"
        "performance_type: runtime\nalgorithm_cutoff_time: 1000\ndefault_steps: [all]\n"
        "feature_steps: {all: {provides: [size]}}\n",
        "algorithm_runs.arff": f"{header}@attribute algorithm string\n@attribute runtime numeric\n"
        "@attribute runstatus {ok,timeout}\n@data\n" + "\n".join(runs),
        "feature_values.arff": f"{header}@attribute size numeric\n@data\n"
        + "\n".join(f"{n},1,{n % 3}" for n in range(60)),
        "feature_costs.arff": f"{header}@attribute all numeric\n@data\n"
        + "\n".join(f"{n},1,{feature_seconds}" for n in range(60)),
    }
    Path("scenario").mkdir(exist_ok=True)
    for name, text in files.items():
        Path("scenario", name).write_text(text)


def coin_flips(prices):
    random = np.random.default_rng(6)  # a draw on which luck gives a large saving
    rows = pd.DataFrame({"instance": range(200), "x": random.random(200)})
    models = {"cheap": (0.6, 1), "dear": (0.63, 10)}
    log = pd.concat(
        rows.assign(algorithm=name, score=random.binomial(1, chance, 200), price=price)
        for name, (chance, price) in models.items()
    )
    return {"frame": log if prices else log.drop(columns="price")}
