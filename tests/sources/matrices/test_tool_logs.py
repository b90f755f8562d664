"""Logs that the tools themselves wrote (tool_logs/make.sh), against the tools' own summaries.

They have too few rows for a run. So a router is fitted on each, whose selector tells what it got.
"""

import json
import math
import re
import shutil
import struct
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support.running import command

from sas_openml import Router
from sas_openml.selectors import Selector

LOGS = Path(__file__).parent / "tool_logs"
DATE = "2026-01-02T03-04-05.678901"
RIVALS = ["rival", "other_rival"]


class Witness(Selector):
    def fit(self, X, costs, *, observed, row_prices):
        Witness.costs = costs if observed is None else np.where(observed, costs, np.nan)
        Witness.prices = row_prices
        return self

    def predict_scores(self, X):
        return np.zeros((len(X), Witness.costs.shape[1]))


@dataclass
class Understood:
    """What `fit` made of a log."""

    results: pd.DataFrame
    """A row for each task and prompt, and a column for each algorithm. A gap is NaN."""
    prices: np.ndarray | None
    said: str

    @property
    def is_cost(self):
        return "lower is better" in self.said

    @property
    def means(self):
        return self.results.mean().to_dict()

    @property
    def prompts(self):
        return self.results.index.get_level_values("prompt").tolist()

    def number_of(self, calls):
        """Return the number in a note such as "4 calls failed", or 0 without that note."""
        return sum(map(int, re.findall(rf"(\d+) {calls}", self.said)))


@pytest.fixture
def fit(tmp_path, capsys):
    """Return the status, the model's folder and all that was printed."""
    numbers = count()

    def fit(path, *flags):
        model = tmp_path / f"model{next(numbers)}"
        # So few prompts would be taken for ids.
        roles = ["--text", "prompt", "--feature", "task"]
        method = ["--method", f"{__name__}:Witness"]
        status = command("fit", "--log", LOGS / path, *roles, *method, *flags, "--to", model)
        return status, model, "".join(capsys.readouterr())

    return fit


@pytest.fixture
def read(fit):
    """Read a log, by default as Inspect's own means do: a failure is a gap."""

    def read(path, failures="skip", **metric):
        flags = ["--failures", failures]
        flags += [f"--columns={role}={name}" for role, name in metric.items() if name]
        status, model, said = fit(path, *flags)
        assert status == 0, said
        rows = pd.read_parquet(model / "rows.parquet")
        index = pd.MultiIndex.from_arrays(
            [rows["feature_task"], rows["feature_prompt"]], names=["task", "prompt"]
        )
        values = Witness.costs if "lower is better" in said else -Witness.costs
        results = pd.DataFrame(values, index, Router.load(model).algorithms)
        results = results.drop(columns=RIVALS, errors="ignore").dropna(how="all")
        return Understood(results, Witness.prices, said)

    return read


@pytest.fixture
def refusal(fit):
    def refusal(path):
        status, _, said = fit(path)
        assert status == 2
        return said

    return refusal


@pytest.fixture
def with_rivals(tmp_path):
    """A lone model leaves no choice. So copy its log beside two others, of another task."""
    numbers = count()

    def with_rivals(path):
        folder = tmp_path / f"rivals{next(numbers)}"
        folder.mkdir()
        copy = shutil.copytree if (LOGS / path).is_dir() else shutil.copy
        copy(LOGS / path, folder / Path(path).name)
        sample = {"id": 1, "input": "Who else is there?", "scores": {"match": {"value": "C"}}}
        for model in RIVALS:
            log = {"eval": {"task": "rivalry", "model": model}, "samples": [sample]}
            (folder / f"{model}.json").write_text(json.dumps(log))
        return folder

    return with_rivals


@pytest.fixture
def tasks(tmp_path):
    """Copy some tasks of both models. One was run with --output_path named.json."""

    def tasks(*names):
        shutil.copytree(LOGS / "lm_eval/kinds", tmp_path / "logs")
        for file in (tmp_path / "logs").rglob("samples_*"):
            if not file.name.startswith(tuple(f"samples_{name}_" for name in names)):
                file.unlink()
        return tmp_path / "logs"

    return tasks


def harness_summary(task, key):
    results = [json.loads(file.read_text()) for file in (LOGS / "lm_eval/kinds").rglob("*.json")]
    assert len(results) == 2
    return {one["model_name"]: one["results"][task][key] for one in results}


@pytest.mark.parametrize(
    ("task", "wanted", "key", "column", "function"),
    [
        ("last_word", None, "perplexity,none", "cost", math.exp),
        ("last_word", "acc", "acc,none", "score", float),
        ("whole_text", None, "word_perplexity,none", "cost", math.exp),
        ("whole_text", "byte_perplexity", "byte_perplexity,none", "cost", math.exp),
        ("whole_text", "bits_per_byte", "bits_per_byte,none", "cost", float),
        ("passage", None, "acc,none", "score", float),
        ("passage", "brier_score", "brier_score,none", "cost", float),
        ("endings", None, "acc,none", "score", float),
        ("beginnings", None, "acc,none", "score", float),
        ("sums", None, "exact_match,strict", "score", float),
        ("sums", "exact_match/loose", "exact_match,loose", "score", float),
        ("corpus", "exact_match", "exact_match,none", "score", float),
    ],
)
def test_harness_means(read, tasks, task, wanted, key, column, function):
    found = read(tasks(task), score=wanted)
    means = {model: function(mean) for model, mean in found.means.items()}
    assert means == pytest.approx(harness_summary(task, key))
    assert found.is_cost == (column == "cost")


def test_a_perplexity_named_as_the_cost_is_not_reversed_again(read, tasks):
    folder = tasks("last_word")
    named = read(folder, cost="perplexity")
    assert named.is_cost
    assert named.means == read(folder).means


def test_harness_metrics_of_a_whole_corpus(read, refusal, tasks):
    folder = tasks("corpus")
    assert re.search(r"'mcc/none' cannot be .* score=NAME: acc_norm/none", refusal(folder))
    said = read(folder, score="acc_norm").said
    assert "The mean of 'acc_norm/none' is judged. The tool reports 'median'." in said


def test_harness_tasks_of_opposite_directions(read, refusal, tasks):
    folder = tasks("last_word", "sums")
    assert re.search(r"lower in 'perplexity/none'.*score=acc\+exact_match", refusal(folder))
    results = read(folder, score="acc+exact_match").results
    assert results.loc["last_word"].mean().to_dict() == harness_summary("last_word", "acc,none")
    assert results.loc["sums"].mean().to_dict() == harness_summary("sums", "exact_match,strict")


PASSAGE = "The bridge is red.\n\nIt was made in May.\nQuestion: is the bridge red?\nAnswer:"


@pytest.mark.parametrize(
    ("task", "prompt"),
    [
        ("last_word", "The bridge stood near the"),
        ("passage", f"Read and answer.\n\n{PASSAGE}"),
        ("endings", f"Read and answer.\n\n{PASSAGE}\na blue bridge\na red bridge"),
        ("beginnings", "a blue bridge\na red bridge"),
        ("sums", "What is 0 + 7?"),
    ],
)
def test_harness_prompts(read, tasks, task, prompt):
    assert read(tasks(task)).prompts[0] == prompt


def test_harness_prompts_come_without_examples_and_if_possible_without_a_chat_template(
    read, with_rivals
):
    both = read("lm_eval/chat").prompts
    assert both[0] == f"Read and answer.\n\n{PASSAGE}"
    assert both[4] == "What is 0 + 7?"
    chat = read(with_rivals("lm_eval/chat/lab__a")).prompts
    assert PASSAGE in chat[0]
    assert chat[0].count("Question") == 1
    assert chat[4] == "What is 0 + 7?</user><assistant>"


def counts(found):
    """Return how many instances of each task each algorithm answered, if any."""
    by_task = found.results.groupby("task", observed=True).count().stack()
    return by_task[by_task > 0].to_dict()


def test_harness_settings(read):
    """Two runs differ in seed, batch size and key. The dtype differs only between tasks."""
    found = read("lm_eval/settings")
    assert counts(found) == {
        ("sums", "lab/a"): 4,
        ("sums", "lab/a (revision=step9)"): 4,
        ("sums", "lab/a (temperature=0.7)"): 4,
        ("sums", "lab/a (num_fewshot=2)"): 4,
        ("passage", "lab/a (num_fewshot=1)"): 4,
    }
    assert found.number_of("calls repeat another") == 4


def inspect_header(file):
    """Python's zipfile cannot unpack Zstandard yet, so the member's bytes are cut out here."""
    if file.suffix == ".json":
        return json.loads(file.read_text())
    with ZipFile(file) as archive:
        member = archive.getinfo("header.json")
    content = file.read_bytes()[member.header_offset :]
    name_size, extra_size = struct.unpack_from("<HH", content, 26)
    packed = content[30 + name_size + extra_size :][: member.compress_size]
    return json.loads(pa.decompress(packed, member.file_size, "zstd", asbytes=True))


def inspect_summary(folder, **wanted):
    """Return each model's accuracy or mean, of the score that has the wanted fields."""
    summary = {}
    for file in (LOGS / "inspect" / folder).iterdir():
        log = inspect_header(file)
        for score in log.get("results", {}).get("scores", ()):
            if wanted.items() <= score.items():
                metric = score["metrics"].get("accuracy") or score["metrics"]["mean"]
                summary[log["eval"]["model"]] = metric["value"]
    return summary


@pytest.mark.parametrize(
    ("folder", "wanted", "fields"),
    [
        ("reducers", None, {"reducer": "max"}),
        *(
            ("reducers", reducer, {"reducer": reducer})
            for reducer in ("mean", "median", "mode", "at_least_2", "pass_at_2", "last")
        ),
        ("scorers", None, {"scorer": "lenient"}),  # the headline, though it comes second
        ("scorers", "strict/right", {"scorer": "strict", "name": "right"}),
        ("scorers", "length", {"name": "length"}),
        ("choices", None, {}),
        ("no_mean", "includes", {"scorer": "includes"}),
    ],
)
def test_inspect_means(read, folder, wanted, fields):
    found = read(f"inspect/{folder}", score=wanted)
    assert found.means == pytest.approx(inspect_summary(folder, **fields))


def test_the_best_of_three_epochs_costs_three(read):
    assert set(read("inspect/reducers").prices.flat) == {0.75}
    assert set(read("inspect/reducers", score="mean").prices.flat) == {0.25}


def test_an_inspect_metric_that_is_no_mean(read, refusal):
    said = refusal("inspect/no_mean")
    assert re.search(r"summed up by 'worst'.* or cost=length/mean if lower", said)
    found = read("inspect/no_mean", cost="length")
    assert found.is_cost
    assert found.means["mockllm/a"] == 25.5


def things_answered(found):
    things = pd.Series(found.prompts).str.extract(r"(\w+)\?")[0]
    return {model: " ".join(things[own.notna().array]) for model, own in found.results.items()}


def test_inspect_errors(read):
    counted = read("inspect/errors", failures="count")
    assert things_answered(counted) == {
        "mockllm/fails": "bridge kettle ladder lamp",
        "mockllm/scored": "bridge kettle ladder lamp",
        "mockllm/invalidated": "kettle ladder lamp",
        "mockllm/stops": "bridge kettle ladder",  # and the lamp was cancelled
    }
    skipped = read("inspect/errors")
    assert things_answered(skipped) == things_answered(counted) | {
        "mockllm/fails": "bridge ladder lamp",
        "mockllm/stops": "bridge kettle",
    }
    for model in ("mockllm/fails", "mockllm/scored"):
        assert skipped.means[model] == pytest.approx(inspect_summary("errors")[model])


def test_the_best_epoch_makes_up_for_a_failed_one(read, with_rivals):
    found = read(with_rivals("inspect/failed_epoch_max"), failures="count")
    assert found.means == pytest.approx(inspect_summary("failed_epoch_max"))


def test_a_failed_epoch_is_not_hidden_by_a_vote(read, with_rivals):
    folder = with_rivals("inspect/failed_epoch_mode")
    skipped = read(folder)
    assert skipped.means == inspect_summary("failed_epoch_mode")
    counted = read(folder, failures="count")
    kettle = (("quiz", "What colour is the kettle?"), "mockllm/a")
    assert skipped.results.at[kettle] == 1
    assert counted.results.at[kettle] == pytest.approx(2 / 3)


def test_a_retry_replaces_the_log_that_it_mends(read, with_rivals):
    first, second = sorted((LOGS / "inspect/retried").glob("*.eval"))
    assert read(with_rivals(first), failures="count").number_of("calls failed") == 1
    both = read(with_rivals("inspect/retried"), failures="count")
    assert both.results.equals(read(with_rivals(second)).results)
    assert both.number_of("calls failed") == both.number_of("calls repeat another") == 0


def test_inspect_prompts(read, with_rivals):
    with_choices = "Be brief.\nThe bridge is\nas blue as a bridge\nred"
    assert read("inspect/choices").prompts[0] == with_choices
    described = "Everything here is as red as a brick.\nDescribe the bridge."
    assert read(with_rivals("inspect/metadata")).prompts[0] == described


def test_inspect_settings(read):
    found = read("inspect/settings")
    assert counts(found) == {
        ("quiz", "mockllm/a"): 4,
        ("quiz", "mockllm/a (reasoning_effort=high)"): 4,
        ("quiz", "mockllm/a (chain_of_thought)"): 4,
        ("other", "mockllm/a"): 4,
    }
    assert found.number_of("calls repeat another") == 4


PROMPTFOO_COLUMNS = {
    "providers": [r"temperature=0|provider=1", r"temperature=1|provider=2", "flaky"],
    "variables": ["Please answer this", "Give the answer"],
}
"""A part of each algorithm's name, in the order of promptfoo's own summary."""


@pytest.mark.parametrize("suffix", [".json", ".jsonl"])
@pytest.mark.parametrize(
    ("name", "wanted", "total"),
    [
        ("providers", None, lambda metrics: metrics["score"]),
        ("variables", None, lambda metrics: metrics["score"]),
        ("variables", "success", lambda metrics: metrics["testPassCount"]),
        ("variables", "polite", lambda metrics: metrics["namedScores"]["polite"]),
    ],
)
def test_promptfoo_sums(read, suffix, name, wanted, total):
    file = LOGS / "promptfoo" / f"{name}{suffix}"
    output = json.loads(file.with_suffix(".json").read_text())
    columns = [one["metrics"] for one in output["results"]["prompts"]]
    sizes = [one["testPassCount"] + one["testFailCount"] for one in columns]
    found = read(file, score=wanted)
    for part, metrics, size in zip(PROMPTFOO_COLUMNS[name], columns, sizes, strict=True):
        (mean,) = found.results.filter(regex=part).mean()
        assert mean == pytest.approx(total(metrics) / size)
    n_calls = found.results.count().sum() + found.number_of("calls repeat another")
    assert n_calls == sum(sizes)


def test_promptfoo_providers_repeats_and_errors(read):
    skipped = read("promptfoo/providers.json")
    assert len(skipped.results) == 3
    answered = skipped.results.count().to_dict()
    assert answered == {"toy (temperature=0)": 3, "toy (temperature=1)": 3, "flaky": 1}
    counted = read("promptfoo/providers.json", failures="count")
    assert counted.number_of("calls failed") == 4
    without_settings = set(read("promptfoo/providers.jsonl").results)
    assert without_settings == {"toy (provider=1)", "toy (provider=2)", "flaky"}


@pytest.mark.parametrize("suffix", [".json", ".jsonl"])
def test_promptfoo_prompts_hold_files_and_no_answer(read, suffix):
    assert sorted(read(f"promptfoo/variables{suffix}").prompts) == [
        "Nothing is known. What colour is the lamp?",
        'The bridge is red, and "old". What colour is the bridge?',
        "The kettle is blue. What colour is the kettle?",
    ]


def test_a_promptfoo_prompt_has_what_any_template_uses_of_a_record(read):
    assert sorted(read("promptfoo/records.json").prompts) == [
        "French: What colour is the lamp?\nlamps shine.",
        "Welsh: What colour is the lamp?\nlamps shine.",
    ]
    # Here the templates are not known, so their wording stays.
    whole = "In French: What colour is the lamp? Remember that lamps shine."
    assert whole in read("promptfoo/records.jsonl").prompts


def test_promptfoo_calls_count_once_though_written_in_two_formats(read, tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    for file in (LOGS / "promptfoo").glob("providers.*"):
        shutil.copy(file, folder)
    both = read(folder)
    one = read("promptfoo/providers.json")
    assert both.results.equals(one.results)
    assert both.number_of("calls repeat another") == one.number_of("calls repeat another")


def test_published_logs(read, with_rivals, shared):
    folder = shared / "data/logs/tools"
    means = read(folder / "inspect").means
    for file in (folder / "inspect").glob("*.json"):
        log = json.loads(file.read_text())
        accuracy = log["results"]["scores"][0]["metrics"]["accuracy"]["value"]
        assert means[log["eval"]["model"]] == pytest.approx(accuracy)
    prompts = read(with_rivals(folder / "lm_eval")).prompts
    assert prompts[0].endswith("{x^3-x}$ have?\n\nSolution:")
    assert list(read(folder / "promptfoo").means.values()) == [1, 1]


def write_harness(folder, sent, about):
    """Write a log of one question."""
    line = {"doc_id": 0, "doc": {}, "arguments": {"gen_args_0": {"arg_0": sent}}}
    line |= {"metrics": ["acc"], "acc": 1}
    folder.mkdir()
    (folder / f"samples_quiz_{DATE}.jsonl").write_text(json.dumps(line))
    (folder / f"results_{DATE}.json").write_text(json.dumps(about))
    return folder


def test_a_chat_sent_as_json_loses_its_examples(read, with_rivals, tmp_path):
    turns = [("system", "Add."), ("user", "1 + 1"), ("assistant", "2"), ("user", "2 + 2")]
    chat = json.dumps([{"role": role, "content": text} for role, text in turns])
    about = {"model_name": "ab12cd34", "config": {"model": "dummy", "model_args": {}}}
    about |= {"n-shot": {"quiz": 1}, "fewshot_as_multiturn": True}
    found = read(with_rivals(write_harness(tmp_path / "logs", [chat], about)))
    assert list(found.results) == ["dummy"]
    assert found.prompts == ["Add.\n2 + 2"]


@pytest.mark.parametrize(
    ("config", "examples"),
    [
        ({"doc_to_text": "def text(doc): ..."}, "1 + 1 2\n\n"),
        ({"doc_to_text": "{{sum}}", "fewshot_config": {"fewshot_delimiter": "|"}}, "1 + 1 2|"),
        ({"doc_to_text": "{{sum}}?", "fewshot_config": {"doc_to_text": "{{sum}}"}}, "1 + 1 2\n\n"),
        ({"doc_to_text": "{{sum}}?"}, "Ready?\n\n1 + 1? 2\n\n"),
    ],
)
def test_cutting_examples_never_cuts_the_question(read, with_rivals, tmp_path, config, examples):
    asked = "Ready?\n\n2 + 2?"
    about = {"model_name": "a", "configs": {"quiz": config | {"num_fewshot": 1}}}
    folder = write_harness(tmp_path / "logs", examples + asked, about)
    (prompt,) = read(with_rivals(folder)).prompts
    assert prompt.endswith(asked)
    assert len(prompt) < len(examples + asked)


@pytest.mark.parametrize(
    "line",
    ['{"prompt": "Hi", "provider": "a"}', "[1]", "{", "", pytest.param("[" * 9999, id="deep")],
)
def test_other_json_lines_beside_a_tools_log_are_passed_over(read, tmp_path, line):
    folder = shutil.copytree(LOGS / "inspect/choices", tmp_path / "logs")
    (folder / "log.jsonl").write_text(line)
    assert set(read(folder).results) == {"mockllm/a", "mockllm/b"}
