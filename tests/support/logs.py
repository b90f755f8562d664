"""Small logs whose best router is known."""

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
