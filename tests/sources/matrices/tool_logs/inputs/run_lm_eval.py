"""Run lm-evaluation-harness's command with a toy model, on tasks of four documents."""

import json
import random
import sys
from functools import partial
from pathlib import Path

import lm_eval
import yaml
from lm_eval.__main__ import cli_evaluate
from lm_eval.api.model import LM
from lm_eval.api.registry import register_model

# The command has no flag for this, and would resample each metric for minutes.
lm_eval.simple_evaluate = partial(lm_eval.simple_evaluate, bootstrap_iters=0)


@register_model("toy")
class Toy(LM):
    """Its answers are random, and fixed by its arguments."""

    tokenizer_name = "toy"

    def __init__(self, **arguments):
        super().__init__()
        self.random = random.Random(str(arguments))

    def loglikelihood(self, requests):
        return [(-5 * self.random.random(), self.random.random() < 0.5) for _ in requests]

    def loglikelihood_rolling(self, requests):
        return [-len(request.args[0]) * self.random.random() for request in requests]

    def generate_until(self, requests):
        return [self.random.choice(["= 7", "maybe 7", "= 8"]) for _ in requests]

    def chat_template(self, chat_template=False):
        return "<role>content</role>"

    def apply_chat_template(self, chat_history, add_generation_prompt=True):
        turns = [f"<{turn['role']}>{turn['content']}</{turn['role']}>" for turn in chat_history]
        return "".join(turns) + "<assistant>"


def write_docs(split, things):
    docs = [
        {
            "text": f"The {thing} stood{' very' * n} near the harbour{n}",
            "passage": f"The {thing} is red.\n\nIt was made in May.",
            "question": f"is the {thing} red",
            "label": n % 2,
            "endings": [f"a red {thing}", f"a blue {thing}"],
            "sum": f"{n} + {7 - n}",
            "total": "7",
        }
        for n, thing in enumerate(things)
    ]
    Path(f"{split}.jsonl").write_text("\n".join(map(json.dumps, docs)))


def metrics(*names):
    return [{"metric": name} for name in names]


def extract(name, pattern):
    steps = [{"function": "regex", "regex_pattern": pattern}, {"function": "take_first"}]
    return {"name": name, "filter": steps}


PASSAGE = {
    "output_type": "multiple_choice",
    "description": "Read and answer.\n\n",
    "doc_to_text": "{{passage}}\nQuestion: {{question}}?\nAnswer:",
    "doc_to_target": "label",
    "doc_to_choice": ["no", "yes"],
    "metric_list": metrics("acc", "f1", "brier_score"),
}
SUMS = {
    "output_type": "generate_until",
    "doc_to_text": "What is {{sum}}?",
    "doc_to_target": "total",
    "generation_kwargs": {"until": ["\n"]},
    "metric_list": metrics("exact_match"),
    "filter_list": [extract("strict", r"= (\d)"), extract("loose", r"(\d)")],
}
TASKS = {
    "passage": PASSAGE,
    "sums": SUMS,
    "last_word": {
        "output_type": "loglikelihood",
        "doc_to_text": "{{text.split(' ')[:-1]|join(' ')}}",
        "doc_to_target": "{{' '+text.split(' ')[-1]}}",
        "metric_list": metrics("perplexity", "acc"),
    },
    "whole_text": {
        "output_type": "loglikelihood_rolling",
        "doc_to_text": "",
        "doc_to_target": "text",
        "metric_list": metrics("word_perplexity", "byte_perplexity", "bits_per_byte"),
    },
    "endings": PASSAGE | {"doc_to_choice": "endings", "metric_list": metrics("acc")},
    "beginnings": {
        "output_type": "multiple_choice",
        "doc_to_text": "label",
        "doc_to_choice": "endings",
        "doc_to_target": "{{' stood there'}}",
        "metric_list": metrics("acc"),
    },
    "corpus": PASSAGE
    | {
        "metric_list": [
            *metrics("mcc", "exact_match"),
            {"metric": "acc_norm", "aggregation": "median", "higher_is_better": True},
        ]
    },
}


def run(output, tasks, arguments, *flags):
    sys.argv = ["lm_eval", "--model", "toy", "--model_args", arguments, "--tasks", tasks]
    sys.argv += ["--include_path", "tasks", "--log_samples", "--output_path", f"lm_eval/{output}"]
    sys.argv += flags
    cli_evaluate()


write_docs("test", ["bridge", "kettle", "ladder", "lamp"])
write_docs("train", ["wagon", "fence", "tower", "boat"])
Path("tasks").mkdir()
for name, task in TASKS.items():
    files = {"data_files": {"test": "test.jsonl", "train": "train.jsonl"}}
    data = {"dataset_path": "json", "dataset_kwargs": files}
    splits = {"test_split": "test", "fewshot_split": "train"}
    Path(f"tasks/{name}.yaml").write_text(yaml.dump({"task": name} | data | splits | task))

run("kinds", ",".join(TASKS), "pretrained=lab/a")
run("kinds/named.json", ",".join(TASKS), "pretrained=lab/b")

run("settings", "sums", "pretrained=lab/a,api_key=SECRET1")
run("settings", "sums", "pretrained=lab/a,api_key=SECRET2", "--seed", "5", "--batch_size", "4")
run("settings", "sums", "pretrained=lab/a,revision=step9")
run("settings", "sums", "pretrained=lab/a", "--gen_kwargs", "temperature=0.7")
run("settings", "sums", "pretrained=lab/a", "--num_fewshot", "2")
run("settings", "passage", "pretrained=lab/a,dtype=half", "--num_fewshot", "1")

run("chat", "sums,passage", "pretrained=lab/a", "--num_fewshot", "2", "--apply_chat_template")
run("chat", "sums,passage", "pretrained=lab/b", "--num_fewshot", "2")
