"""Logs that the tools themselves wrote (tool_logs/make.sh), against the tools' own summaries.

These logs have too few rows for a run, and no output shows a prompt. So their reader is called.
"""

import json
import math
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

from sas_openml import InputError
from sas_openml._sources.logs.tools import is_from_tool, read_tool
from sas_openml._sources.logs.tools.json_files import Archive

LOGS = Path(__file__).parent / "tool_logs"
DATE = "2026-01-02T03-04-05.678901"


def read(path, **given):
    return read_tool(LOGS / path, given).frame


def means(path, column="score", **given):
    return read(path, **given).groupby("algorithm")[column].mean().to_dict()


def prompts(path):
    return read(path)["prompt"].unique().tolist()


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
def test_harness_means(tasks, task, wanted, key, column, function):
    found = means(tasks(task), column, score=wanted)
    found = {model: function(mean) for model, mean in found.items()}
    assert found == pytest.approx(harness_summary(task, key))


def test_a_perplexity_named_as_the_cost_is_not_reversed_again(tasks):
    folder = tasks("last_word")
    assert means(folder, "cost", cost="perplexity") == means(folder, "cost")


def test_harness_metrics_of_a_whole_corpus(tasks):
    folder = tasks("corpus")
    with pytest.raises(InputError, match=r"'mcc/none' cannot be .* score=NAME: acc_norm/none"):
        read(folder)
    notes = read_tool(folder, {"score": "acc_norm"}).notes
    assert "The mean of 'acc_norm/none' is judged. The tool reports 'median'." in notes


def test_harness_tasks_of_opposite_directions(tasks):
    folder = tasks("last_word", "sums")
    with pytest.raises(InputError, match=r"lower in 'perplexity/none'.*score=acc\+exact_match"):
        read(folder)
    found = read(folder, score="acc+exact_match").groupby(["task", "algorithm"])["score"].mean()
    assert found["last_word"].to_dict() == harness_summary("last_word", "acc,none")
    assert found["sums"].to_dict() == harness_summary("sums", "exact_match,strict")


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
def test_harness_prompts(tasks, task, prompt):
    assert prompts(tasks(task))[0] == prompt


def test_harness_prompts_come_without_examples_and_if_possible_without_a_chat_template():
    both = prompts("lm_eval/chat")
    assert both[0] == f"Read and answer.\n\n{PASSAGE}"
    assert both[4] == "What is 0 + 7?"
    chat = prompts("lm_eval/chat/lab__a")
    assert PASSAGE in chat[0]
    assert chat[0].count("Question") == 1
    assert chat[4] == "What is 0 + 7?</user><assistant>"


def test_harness_settings():
    """Two runs differ in seed, batch size and key. The dtype differs only between tasks."""
    assert read("lm_eval/settings").value_counts(["task", "algorithm"]).to_dict() == {
        ("sums", "lab/a"): 8,
        ("sums", "lab/a (revision=step9)"): 4,
        ("sums", "lab/a (temperature=0.7)"): 4,
        ("sums", "lab/a (num_fewshot=2)"): 4,
        ("passage", "lab/a (num_fewshot=1)"): 4,
    }


def inspect_summary(folder, **wanted):
    """Return each model's accuracy or mean, of the score that has the wanted fields."""
    summary = {}
    for file in (LOGS / "inspect" / folder).iterdir():
        if file.suffix == ".json":
            log = json.loads(file.read_text())
        else:
            with ZipFile(file) as archive:
                log = Archive(archive, file.stat().st_size).read("header.json")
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
        ("failed_epoch_max", None, {}),
    ],
)
def test_inspect_means(folder, wanted, fields):
    assert means(f"inspect/{folder}", score=wanted) == pytest.approx(
        inspect_summary(folder, **fields)
    )


def test_the_best_of_three_epochs_costs_three():
    assert set(read("inspect/reducers")["price"]) == {0.75}
    assert set(read("inspect/reducers", score="mean")["price"]) == {0.25}


def test_an_inspect_metric_that_is_no_mean():
    with pytest.raises(InputError, match=r"summed up by 'worst'.* or cost=length/mean if lower"):
        read("inspect/no_mean")
    assert means("inspect/no_mean", "cost", cost="length")["mockllm/a"] == 25.5


def test_inspect_errors():
    frame = read("inspect/errors")
    frame["thing"] = frame["prompt"].str.extract(r"(\w+)\?")
    calls = frame.groupby("algorithm")["thing"].agg(" ".join).to_dict()
    assert calls == {
        "mockllm/fails": "bridge kettle ladder lamp",
        "mockllm/scored": "bridge kettle ladder lamp",
        "mockllm/invalidated": "kettle ladder lamp",
        "mockllm/stops": "bridge kettle ladder",  # and the lamp was cancelled
    }
    failed = frame.dropna(subset="error").set_index("algorithm")
    assert failed["thing"].to_dict() == {"mockllm/fails": "kettle", "mockllm/stops": "ladder"}
    assert failed["score"].isna().all()
    for model in ("mockllm/fails", "mockllm/scored"):
        assert means("inspect/errors")[model] == pytest.approx(inspect_summary("errors")[model])


def test_a_failed_epoch_is_not_hidden_by_a_vote():
    frame = read("inspect/failed_epoch_mode")
    assert frame[frame["prompt"].str.contains("kettle")]["error"].notna().mean() == 1 / 3
    without_failures = frame.groupby("instance")["score"].mean().mean()
    assert without_failures == inspect_summary("failed_epoch_mode")["mockllm/a"]


def test_a_retry_replaces_the_log_that_it_mends():
    first, second = sorted((LOGS / "inspect/retried").glob("*.eval"))
    assert "error" in read(first)
    assert read("inspect/retried").equals(read(second))


def test_inspect_prompts():
    assert prompts("inspect/choices")[0] == "Be brief.\nThe bridge is\nas blue as a bridge\nred"
    described = "Everything here is as red as a brick.\nDescribe the bridge."
    assert prompts("inspect/metadata")[0] == described


def test_inspect_settings():
    assert read("inspect/settings").value_counts(["task", "algorithm"]).to_dict() == {
        ("quiz", "mockllm/a"): 8,
        ("quiz", "mockllm/a (reasoning_effort=high)"): 4,
        ("quiz", "mockllm/a (chain_of_thought)"): 4,
        ("other", "mockllm/a"): 4,
    }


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
def test_promptfoo_sums(suffix, name, wanted, total):
    file = LOGS / "promptfoo" / f"{name}{suffix}"
    assert is_from_tool(file)
    output = json.loads(file.with_suffix(".json").read_text())
    columns = [one["metrics"] for one in output["results"]["prompts"]]
    found = read(file, score=wanted).groupby("algorithm", sort=False)["score"]
    assert found.sum().tolist() == [total(one) for one in columns]
    assert found.count().tolist() == [
        one["testPassCount"] + one["testFailCount"] for one in columns
    ]


def test_promptfoo_providers_repeats_and_errors():
    frame = read("promptfoo/providers.json")
    assert frame["instance"].nunique() == 3
    errors = frame.groupby("algorithm")["error"].count().to_dict()
    assert errors == {"toy (temperature=0)": 0, "toy (temperature=1)": 0, "flaky": 4}
    without_settings = set(read("promptfoo/providers.jsonl")["algorithm"])
    assert without_settings == {"toy (provider=1)", "toy (provider=2)", "flaky"}


@pytest.mark.parametrize("suffix", [".json", ".jsonl"])
def test_promptfoo_prompts_hold_files_and_no_answer(suffix):
    assert prompts(f"promptfoo/variables{suffix}") == [
        'The bridge is red, and "old". What colour is the bridge?',
        "The kettle is blue. What colour is the kettle?",
        "Nothing is known. What colour is the lamp?",
    ]


def test_a_promptfoo_prompt_has_what_any_template_uses_of_a_record():
    assert sorted(prompts("promptfoo/records.json")) == [
        "French: What colour is the lamp?\nlamps shine.",
        "Welsh: What colour is the lamp?\nlamps shine.",
    ]
    # Here the templates are not known, so their wording stays.
    whole = "In French: What colour is the lamp? Remember that lamps shine."
    assert whole in prompts("promptfoo/records.jsonl")


def test_promptfoo_calls_count_once_though_written_in_two_formats(tmp_path):
    for file in (LOGS / "promptfoo").glob("providers.*"):
        shutil.copy(file, tmp_path)
    assert read(tmp_path).equals(read("promptfoo/providers.json"))


def test_published_logs(shared):
    folder = shared / "data/logs/tools"
    found = means(folder / "inspect")
    for file in (folder / "inspect").glob("*.json"):
        log = json.loads(file.read_text())
        accuracy = log["results"]["scores"][0]["metrics"]["accuracy"]["value"]
        assert found[log["eval"]["model"]] == pytest.approx(accuracy)
    assert prompts(folder / "lm_eval")[0].endswith("{x^3-x}$ have?\n\nSolution:")
    assert list(means(folder / "promptfoo").values()) == [1, 1]


def test_a_chat_sent_as_json_loses_its_examples(tmp_path):
    turns = [("system", "Add."), ("user", "1 + 1"), ("assistant", "2"), ("user", "2 + 2")]
    chat = json.dumps([{"role": role, "content": text} for role, text in turns])
    line = {"doc_id": 0, "doc": {}, "arguments": {"gen_args_0": {"arg_0": [chat]}}}
    line |= {"metrics": ["acc"], "acc": 1}
    about = {"model_name": "ab12cd34", "config": {"model": "dummy", "model_args": {}}}
    about |= {"n-shot": {"quiz": 1}, "fewshot_as_multiturn": True}
    (tmp_path / f"samples_quiz_{DATE}.jsonl").write_text(json.dumps(line))
    (tmp_path / f"results_{DATE}.json").write_text(json.dumps(about))
    frame = read_tool(tmp_path, {}).frame
    assert frame[["algorithm", "prompt"]].to_numpy().tolist() == [["dummy", "Add.\n2 + 2"]]


@pytest.mark.parametrize(
    ("config", "examples"),
    [
        ({"doc_to_text": "def text(doc): ..."}, "1 + 1 2\n\n"),
        ({"doc_to_text": "{{sum}}", "fewshot_config": {"fewshot_delimiter": "|"}}, "1 + 1 2|"),
        ({"doc_to_text": "{{sum}}?", "fewshot_config": {"doc_to_text": "{{sum}}"}}, "1 + 1 2\n\n"),
        ({"doc_to_text": "{{sum}}?"}, "Ready?\n\n1 + 1? 2\n\n"),
    ],
)
def test_cutting_examples_never_cuts_the_question(tmp_path, config, examples):
    asked = "Ready?\n\n2 + 2?"
    line = {"doc_id": 0, "doc": {}, "arguments": {"gen_args_0": {"arg_0": examples + asked}}}
    line |= {"metrics": ["acc"], "acc": 1}
    about = {"model_name": "a", "configs": {"quiz": config | {"num_fewshot": 1}}}
    (tmp_path / f"samples_quiz_{DATE}.jsonl").write_text(json.dumps(line))
    (tmp_path / f"results_{DATE}.json").write_text(json.dumps(about))
    (prompt,) = read_tool(tmp_path, {}).frame["prompt"]
    assert prompt.endswith(asked)
    assert len(prompt) < len(examples + asked)


@pytest.mark.parametrize("line", ['{"prompt": "Hi", "provider": "a"}', "[1]", "{", "", "[" * 9999])
def test_other_json_lines_are_no_tools(tmp_path, line):
    (tmp_path / "log.jsonl").write_text(line)
    assert not is_from_tool(tmp_path / "log.jsonl")
