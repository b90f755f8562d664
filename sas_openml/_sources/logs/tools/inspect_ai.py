"""Read Inspect's logs: an .eval archive or a .json file for each model and task."""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from sas_openml._core.errors import InputError
from sas_openml._sources.logs.tools.json_files import Archive
from sas_openml._sources.logs.tools.prompt_texts import chat_text, outermost
from sas_openml._sources.logs.tools.runs import (
    Call,
    Measured,
    Run,
    as_number,
    instance_id,
    is_mean_of,
)

_ATTACHMENT = re.compile(r"attachment://(\w+)")
_GRADES = {"c": 1, "p": 0.5, "i": 0, "n": 0, "yes": 1, "no": 0, "true": 1, "false": 0}
_MODELS_FAULTS = ("invalid_response_format", "refusal", "no_response")
"""Reasons why a sample has no score. The others blame the grader, or exclude the sample."""
_SPREADS = ("stderr", "bootstrap_stderr", "bootstrap_std", "std", "var", "ci", "ci_wilson")
_LIMITS = ("message", "token", "turn", "time", "working", "cost")
_SHORTEST_CONTEXT = 20
"""A shorter text, such as the right letter, may be found in a message by chance."""


class _Metric(NamedTuple):
    scorer: str
    key: str | None
    """Set where the scorer gives several values."""
    reducer: str
    """How the epochs of a sample become one value."""

    def value_in(self, score: Any) -> float:
        value = score.get(self.key) if isinstance(score, dict) else score
        return as_number(_GRADES.get(str(value).lower(), value))


@dataclass(frozen=True, slots=True)
class _Epoch:
    """One attempt at a sample. Inspect may repeat each sample for several epochs."""

    instance: str
    scores: dict[str, Any]
    """Each scorer's value."""
    has_error: bool
    is_invalidated: bool
    price: float | None


def is_log(content: Any) -> bool:
    """Say whether the content of a .json file is one of Inspect's logs."""
    return isinstance(content, dict) and isinstance(content.get("eval"), dict)


def read_log(name: str, log: Any) -> "InspectRun":
    """Read the content of a .json log."""
    return InspectRun(name, log, log.get("samples") or (), log.get("reductions") or ())


def read_archive(name: str, file: Path) -> "InspectRun":
    """Read an .eval log. One whose task never ended has only the header that it started with."""
    with ZipFile(file) as opened:
        archive = Archive(opened, file.stat().st_size)
        has_ended = "header.json" in archive.names
        header = archive.read("header.json" if has_ended else "_journal/start.json")
        is_reduced = "reductions.json" in archive.names
        reductions = archive.read("reductions.json") if is_reduced else ()
        members = [one for one in archive.names if one.startswith("samples/")]
        samples = (archive.read(one) for one in members if one.endswith(".json"))
        return InspectRun(name, header, samples, reductions)


def without_retried(runs: Sequence["InspectRun"]) -> list[Run]:
    """Leave out each faulty log that a retry replaced. The retry's has the good samples too."""
    in_order = sorted(runs, key=lambda run: (run.created, run.is_complete))
    latest = {run.job: run for run in in_order}
    return [run for run in runs if run.is_complete or run is latest[run.job]]


class InspectRun(Run):
    """One log, which is one model on one task."""

    def __init__(
        self, file: str, header: Any, samples: Iterable[Any], reductions: Iterable[Any]
    ) -> None:
        about = header["eval"]
        self.file = file
        self.model = str(about["model"])
        self.task = str(about["task"])
        self.settings = _settings(header)
        self.job = (str(about.get("task_id") or file), self.model, self.task)
        self.created = str(about.get("created"))

        self.prompts = {}
        self._epochs: dict[str, list[_Epoch]] = defaultdict(list)
        for sample in samples:
            self._add(sample)
        epochs = [epoch for own in self._epochs.values() for epoch in own]
        has_faults = any(epoch.has_error or epoch.is_invalidated for epoch in epochs)
        self.is_complete = header.get("status") == "success" and not has_faults

        self._reduced: dict[tuple[str, str], dict[str, Any]] = {}
        """Each sample's value over all its epochs, by scorer and reducer."""
        for reduction in reductions:
            values = {str(sample["sample_id"]): sample["value"] for sample in reduction["samples"]}
            self._reduced[reduction["scorer"], reduction.get("reducer") or "mean"] = values
        results = header.get("results") or {}
        self._summaries = results.get("scores") or []
        self._headline = results.get("headline") or about.get("headline_metric") or {}
        self._metrics = self._offered(epochs, _reducers(about))
        self.metrics = list(self._metrics)

    def _add(self, sample: Any) -> None:
        """Keep one epoch of one sample, with its prompt."""
        scores = sample.get("scores") or {}
        error = sample.get("error")
        # When one sample stops a task, those still running are cancelled. They did not fail.
        if error and not scores and error.get("message", "").startswith("CancelledError("):
            return
        question = _question(sample)
        instance = instance_id(self.task, sample["id"], question)
        prompt = "\n".join([*_metadata_sent(sample, question), question])
        self.prompts[instance] = sys.intern(prompt)  # one copy for all models
        usage = (sample.get("model_usage") or {}).get(self.model, {})  # a grader's is no price
        is_at_fault = any(score.get("reason") in _MODELS_FAULTS for score in scores.values())
        epoch = _Epoch(
            instance,
            {scorer: score["value"] for scorer, score in scores.items()},
            has_error=bool(error) or is_at_fault,
            is_invalidated=bool(sample.get("invalidation")),
            price=usage.get("total_cost"),
        )
        self._epochs[str(sample["id"])].append(epoch)

    def _offered(self, epochs: Iterable[_Epoch], reducers: Sequence[str]) -> dict[str, _Metric]:
        """Return the metrics by name: the headline first, and then as Inspect lists them."""
        keys: dict[str, dict[str | None, None]] = defaultdict(dict)
        for epoch in epochs:
            for scorer, value in epoch.scores.items():
                keys[scorer] |= dict.fromkeys(value if isinstance(value, dict) else ())
        metrics = [
            _Metric(scorer, key, reducer)
            for scorer, own in keys.items()
            for key in [*own] or [None]
            for reducer in dict.fromkeys([*reducers, "mean"])
        ]
        listed = [(one.get("scorer"), one.get("name")) for one in self._summaries]

        def rank(metric: _Metric) -> tuple[bool, bool, int, bool]:
            name = metric.key or metric.scorer
            score = (metric.scorer, name)
            return (
                self._headline.get("scorer") not in (None, metric.scorer),
                self._headline.get("score") not in (None, name),
                listed.index(score) if score in listed else len(listed),
                self._headline.get("reducer") not in (None, metric.reducer),
            )

        return {"/".join(filter(None, one)): one for one in sorted(metrics, key=rank)}

    def measure(self, metric: str) -> Measured:
        # If every sample failed, the run has no metric, but its failures count under any.
        found = self._metrics.get(metric, _Metric("", None, "mean"))
        calls = []
        for sample, epochs in self._epochs.items():
            if found.reducer == "mean":
                calls += [_call(one, found) for one in epochs if not one.is_invalidated]
            else:
                calls += self._reduced_calls(sample, found)

        name, reported = self._summary(found)
        is_cost = name.startswith("perplexity_per_")
        if name == "perplexity_per_seq":
            return Measured(calls, is_cost, meaning="the perplexity's logarithm")
        is_plain = name in ("", "accuracy", "mean") and not reported.get("params")
        if is_plain or is_mean_of(self._sample_values(found), reported.get("value")):
            return Measured(calls, is_cost)
        return Measured(calls, is_cost, other_summary=name)

    def _reduced_calls(self, sample: str, metric: _Metric) -> list[Call]:
        """Take the value that Inspect logged, as a reducer may be the task's own function."""
        if (metric.scorer, metric.reducer) not in self._reduced:
            raise InputError("the task ended before its epochs were reduced.")
        epochs = self._epochs[sample]
        if any(epoch.is_invalidated for epoch in epochs):
            return []
        value = metric.value_in(self._reduced[metric.scorer, metric.reducer].get(sample))
        prices = [epoch.price for epoch in epochs if epoch.price is not None]
        price = sum(prices) if prices else None  # it takes all epochs to get this value
        call = Call(epochs[0].instance, value, price=price)
        failure = call._replace(value=math.nan, has_failed=True)

        n_failed = sum(_call(epoch, metric).has_failed for epoch in epochs)
        if math.isnan(value):
            return [failure] if n_failed else []
        # Inspect reduces only the epochs that have a score. These reducers count successes, so a
        # failure is already as bad as a wrong answer. Under the others it would go unpunished.
        if not n_failed or metric.reducer == "max" or metric.reducer.startswith("at_least"):
            return [call]
        return [call] * (len(epochs) - n_failed) + [failure] * n_failed

    def _summary(self, metric: _Metric) -> tuple[str, Any]:
        """Return the name and record of the figure that Inspect shows for a metric, if any."""
        for score in self._summaries:
            names = (score.get("scorer"), score.get("name"), score.get("reducer") or "mean")
            if names != (metric.scorer, metric.key or metric.scorer, metric.reducer):
                continue
            figures = score.get("metrics") or {}
            # A metric that is grouped lists its groups, and then `all`.
            for key in ("all", self._headline.get("metric"), *figures):
                name = str(key).rpartition("/")[2]
                if key in figures and (figures[key].get("group") or name) not in _SPREADS:
                    return name, figures[key]
        return "", {}

    def _sample_values(self, metric: _Metric) -> list[float]:
        """Return what Inspect summed up, which includes samples that were invalidated later."""
        reduced = self._reduced.get((metric.scorer, metric.reducer))
        if reduced is not None:
            return [metric.value_in(value) for value in reduced.values()]
        return [_call(one, metric).value for own in self._epochs.values() for one in own]


def _call(epoch: _Epoch, metric: _Metric) -> Call:
    """Return an epoch's call. With both an error and a score (score_on_error), the score counts."""
    value = metric.value_in(epoch.scores.get(metric.scorer))
    return Call(epoch.instance, value, epoch.has_error and math.isnan(value), epoch.price)


def _question(sample: Any) -> str:
    """Return a sample's input and its choices. Those are sorted, as their order may be shuffled."""
    return "\n".join([_text(sample["input"], sample), *sorted(sample.get("choices") or ())])


def _metadata_sent(sample: Any, question: str) -> list[str]:
    """Return the metadata that a solver added to the question. The rest may hold the answer."""
    texts = [
        value
        for value in (sample.get("metadata") or {}).values()
        if isinstance(value, str) and len(value) >= _SHORTEST_CONTEXT and value not in question
    ]
    if not texts:
        return []
    first = takewhile(lambda one: one.get("source") != "generate", sample.get("messages") or ())
    sent = _text(list(first), sample)
    return outermost([text for text in texts if text in sent])


def _text(chat: Any, sample: Any) -> str:
    """Return the text of messages, with the sample's attachments in their places."""
    attachments = dict(sample.get("attachments") or {})
    # Each is put in once, or a short sample could stand for gigabytes.
    return _ATTACHMENT.sub(lambda match: attachments.pop(match[1], ""), chat_text(chat))


def _reducers(about: Any) -> list[str]:
    """Return the names of the functions that join a sample's epochs."""
    return list((about.get("config") or {}).get("epochs_reducer") or ["mean"])


def _settings(header: Any) -> Sequence[dict[str, Any]]:
    """Return the levels of `Run.settings`, from the command's own to the solvers' order."""
    about = header["eval"]
    plan = header.get("plan") or {}
    config = about.get("config") or {}
    of_command = {
        **(about.get("model_args") or {}),
        **(about.get("model_generate_config") or {}),
        **(plan.get("config") or {}),
        **{f"{limit}_limit": config.get(f"{limit}_limit") for limit in _LIMITS},
        "solver": about.get("solver"),
        "solver_args": about.get("solver_args"),
        # More epochs only repeat a mean, but they raise a maximum.
        "tries": None if _reducers(about) == ["mean"] else config.get("epochs"),
    }
    steps = [
        (step["solver"].rpartition("/")[2], step.get("params_passed", step.get("params")))
        for step in plan.get("steps") or ()
    ]
    return [
        of_command,
        {"task": about.get("task_args")},
        {solver: True for solver, _ in steps},
        dict(steps),
        {"base_url": about.get("model_base_url"), "roles": about.get("model_roles")},
        # This tells apart plans that only order or repeat their solvers differently.
        {f"step{at}": {solver: passed or True} for at, (solver, passed) in enumerate(steps, 1)},
    ]
