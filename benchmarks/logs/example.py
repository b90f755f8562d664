"""Write `demo:made_up_log`. Its prompts, models, scores and prices are all invented.

python benchmarks/logs/example.py
"""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

FILE = Path(__file__).parents[2] / "sas_openml/_sources/tables/demo/made_up_log.csv"
PROMPTS_PER_TASK = 110
NUMBERS = range(12, 99, 3)
THINGS = ["dates", "names", "prices", "words", "files", "emails", "scores", "paths"]
PLACES = ["Peru", "Kenya", "Norway", "Nepal", "Chile", "Ghana", "Laos", "Malta", "Fiji", "Oman"]
TASKS = {
    "maths": ("What is {} {} {}?", NUMBERS, ["plus", "minus", "times", "modulo"], NUMBERS),
    "code": (
        "Write {} to {} {}.",
        ["Python", "SQL", "Rust", "Bash"],
        ["sort", "count", "parse", "merge", "filter"],
        THINGS,
    ),
    "facts": (
        "{} the {} of {}.",
        ["Name", "Describe"],
        ["capital", "currency", "flag", "anthem", "climate", "main river"],
        PLACES,
    ),
    "translation": (
        "Say '{} {}' in {}.",
        ["my", "new", "old", "ten"],
        THINGS,
        ["French", "German", "Zulu", "Welsh"],
    ),
}
HARD_WORDS = ("times", "modulo", "Rust", "anthem", "river", "Zulu", "Welsh")
MODELS = {  # dollars for a thousand characters, and the chance of a right answer in each task
    "toy-small": (0.002, [0.75, 0.3, 0.9, 0.6]),
    "toy-coder": (0.01, [0.6, 0.97, 0.35, 0.25]),
    "toy-linguist": (0.01, [0.25, 0.2, 0.7, 0.97]),
    "toy-large": (0.1, [0.95, 0.65, 0.9, 0.65]),
}


def made_up_log() -> pd.DataFrame:
    random, calls = np.random.default_rng(0), []
    for number, (task, (template, *words)) in enumerate(TASKS.items()):
        prompts = [template.format(*choice) for choice in product(*words)]
        for prompt in random.choice(prompts, PROMPTS_PER_TASK, replace=False):
            is_hard = any(word in prompt for word in HARD_WORDS)
            for model, (rate, chances) in MODELS.items():
                chance = chances[number] * (0.3 if is_hard and model == "toy-small" else 1)
                price = round(rate * (len(prompt) + 20) / 1000, 6)
                calls.append((prompt, task, model, int(random.random() < chance), price))
    return pd.DataFrame(calls, columns=["prompt", "task", "model", "score", "price"])


if __name__ == "__main__":
    made_up_log().to_csv(FILE, index=False, float_format="%.6f", lineterminator="\n")
