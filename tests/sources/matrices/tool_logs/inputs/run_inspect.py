"""Run Inspect with its mock model, on tasks of four samples."""

import random
from pathlib import Path

from inspect_ai import Epochs, Task, eval, eval_set
from inspect_ai.dataset import Sample
from inspect_ai.log import (
    ProvenanceData,
    invalidate_samples,
    list_eval_logs,
    read_eval_log,
    write_eval_log,
)
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, choice, includes, mean, metric, score_reducer, scorer, stderr
from inspect_ai.solver import chain_of_thought, generate, multiple_choice, prompt_template

THINGS = ["bridge", "kettle", "ladder", "lamp"]
QUIET = {"log_format": "eval", "display": "none", "max_samples": 1}


def model(name, fails_on=None, times=9):
    failures = iter(range(times, 0, -1))
    chance = random.Random(name * 3)

    def answer(messages, tools, tool_choice, config):
        if fails_on and fails_on in messages[-1].text and next(failures, 0):
            raise ConnectionError("the server is down")
        output = ModelOutput.from_content(name, f"ANSWER: {chance.choice('AB')}")
        output.usage = ModelUsage(total_tokens=9, total_cost=0.25)
        return output

    return get_model(f"mockllm/{name}", custom_outputs=answer, memoize=False)


@scorer(metrics={"right": [mean()], "length": [mean()]})
def strict():
    async def score(state, target):
        answer = state.output.completion
        return Score(value={"right": answer.endswith(target.text), "length": len(answer)})

    return score


@scorer(metrics={"right": [stderr(), mean()]})
def lenient():
    async def score(state, target):
        return Score(value={"right": "C" if state.output.completion.endswith(target.text) else "P"})

    return score


@score_reducer
def last():
    return lambda scores: scores[-1]


@metric
def worst():
    return lambda scores: min(score.as_float() for score in scores)


@scorer(metrics=[worst()])
def length():
    async def score(state, target):
        return Score(value=len(state.input_text))

    return score


def quiz(name="quiz", **settings):
    samples = [Sample(f"What colour is the {thing}?", target="ANSWER: A") for thing in THINGS]
    return Task(**{"name": name, "dataset": samples, "scorer": includes()} | settings)


def run(folder, task, model, **settings):
    (log,) = eval(task, model, log_dir=f"inspect/{folder}", **QUIET | settings)
    return tidy(log)


def tidy(log):
    """Events are most of a log's size, and a traceback names the folders of this machine."""
    for error in filter(None, [log.error, *(sample.error for sample in log.samples)]):
        error.traceback = error.traceback_ansi = ""
    for sample in log.samples:
        sample.events = []
        sample.error_retries = []
    Path(log.location.removeprefix("file://")).unlink()
    write_eval_log(log)
    return log


reducers = ["max", "mean", "median", "mode", "at_least_2", "pass_at_2", last()]
choices = [
    Sample(
        [ChatMessageSystem(content="Be brief."), ChatMessageUser(content=f"The {thing} is")],
        choices=["red", f"as blue as a {thing}"],
        target="B",
    )
    for thing in THINGS
]
for name, form in (("a", "eval"), ("b", "json")):
    run("reducers", quiz(epochs=Epochs(3, reducers)), model(name), log_format=form)
    two = quiz(scorer=[strict(), lenient()], headline_metric="lenient.right")
    run("scorers", two, model(name), log_format=form)
    chosen = quiz(dataset=choices, solver=multiple_choice(), scorer=choice())
    run("choices", chosen, model(name), log_format=form)
    run("no_mean", quiz(scorer=[length(), includes()]), model(name))

run("errors", quiz(), model("fails", "kettle"), fail_on_error=False)
run("errors", quiz(), model("scored", "kettle"), fail_on_error=False, score_on_error=True)
run("errors", quiz(), model("stops", "ladder"))
log = run("errors", quiz(), model("invalidated"))
write_eval_log(invalidate_samples(log, [log.samples[0].uuid], ProvenanceData(author="test")))

facts = "Everything here is as red as a brick."
metadata = {"facts": facts, "answer": "as red as a brick, of course", "span": facts[11:]}
informed = [Sample(f"Describe the {thing}.", target="A", metadata=metadata) for thing in THINGS]
run(
    "metadata",
    quiz(dataset=informed, solver=[prompt_template("{facts} {prompt}"), generate()]),
    model("a"),
)

for times in (9, 0):  # The second call of eval_set retries what failed in the first.
    flaky = model("a", "ladder", times)
    eval_set(quiz(), "inspect/retried", model=flaky, retry_attempts=0, retry_cleanup=False, **QUIET)
for log in list_eval_logs("inspect/retried"):
    tidy(read_eval_log(log))
Path("inspect/retried/logs.json").unlink()  # an index, with a traceback

for reducer in ("max", "mode"):
    task = quiz(epochs=Epochs(3, reducer))
    run(f"failed_epoch_{reducer}", task, model("a", "kettle", times=1), fail_on_error=False)

run("settings", quiz(), model("a"), seed=1, extra_headers={"Authorization": "Bearer SECRET1"})
run("settings", quiz(), model("a"), seed=2, max_connections=2)
run("settings", quiz(), model("a"), reasoning_effort="high")
run("settings", quiz(solver=[chain_of_thought(), generate()]), model("a"))
run("settings", quiz("other"), model("a"), max_tokens=50)
