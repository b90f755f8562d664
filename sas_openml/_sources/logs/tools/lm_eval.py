"""Read lm-evaluation-harness's samples_TASK_DATE.jsonl, with the results file beside it."""

import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from sas_openml._core.errors import InputError
from sas_openml._sources.logs.tools.json_files import read_json, read_lines, reading
from sas_openml._sources.logs.tools.prompt_texts import as_messages, chat_text, fixed_wording
from sas_openml._sources.logs.tools.runs import (
    Call,
    Measured,
    Run,
    as_number,
    instance_id,
    is_mean_of,
)

SAMPLES = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl")
_NAMING_ARGUMENTS = {"peft", "delta", "pretrained", "model", "path", "engine"}
_TASK_SETTINGS = (
    "description",
    "doc_to_text",
    "doc_to_choice",
    "gen_prefix",
    "generation_kwargs",
    "repeats",
)


def read_runs(files: dict[str, Path]) -> list[Run]:
    """Read each samples file, given by the name that messages call it."""
    read_results = cache(_read_results)  # one file serves all the tasks of a command
    runs: list[Run] = []
    for name, file in files.items():
        match = SAMPLES.fullmatch(file.name)
        assert match is not None
        task, date = match.groups()
        with reading(name):
            runs.append(HarnessRun(name, task, read_results(file.parent, date), read_lines(file)))
    return runs


def _read_results(folder: Path, date: str) -> Any:
    """Read a command's results_DATE.json, which --output_path x.json names x_DATE.json."""
    usual = folder / f"results_{date}.json"
    found = [usual] if usual.is_file() else sorted(folder.glob(f"[!.]*_{date}.json"))
    if len(found) != 1:
        raise InputError(f"only {usual.name} names its model, and that is not beside it.")
    with reading(found[0].name):
        return read_json(found[0])


class HarnessRun(Run):
    """One samples file, which is one model on one task."""

    def __init__(self, file: str, task: str, results: Any, lines: Iterator[Any]) -> None:
        self.file = file
        self.task = task
        self._config = results.get("configs", {}).get(task, {})
        self._summary = results.get("results", {}).get(task, {})
        self._definitions = {
            str(one["metric"]): one for one in self._config.get("metric_list") or ()
        }
        self._directions = results.get("higher_is_better", {}).get(task) or {
            name: one.get("higher_is_better") for name, one in self._definitions.items()
        }
        self._shots = self._config.get("num_fewshot", results.get("n-shot", {}).get(task)) or 0
        self._is_multiturn = results.get("fewshot_as_multiturn")
        self.model = _model(results)
        self.settings = _settings(results, self._config, self._shots)
        wrappers = (results.get("chat_template"), results.get("system_instruction"))
        self.additions = self._shots + sum(map(bool, wrappers))
        self._values: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
        self._read(lines)
        self._parts = {"/".join(parts): parts for parts in self._values}
        self.metrics = list(self._parts)

    def _read(self, lines: Iterator[Any]) -> None:
        """Keep the values and the prompts. The file has a line for each document and filter."""
        filters = self._filters()
        lines_seen: Counter[int] = Counter()
        instances = {}
        questions = {}
        choices = {}
        for line in lines:
            number = line["doc_id"]
            if number not in instances:
                instance = instance_id(self.task, number, line["doc"])
                instances[number] = instance
                questions[instance], choices[instance] = self._asked(line["arguments"])
            # Older versions name neither filter nor metrics, but write the filters in order.
            filter_name = line.get("filter") or filters[lines_seen[number] % len(filters)]
            lines_seen[number] += 1
            for metric in line.get("metrics", self._directions):
                if metric in line:
                    self._values[metric, filter_name][instances[number]] = line[metric]

        # Choices that every document has, such as A to D, say nothing about any of them.
        choices_differ = len(set(choices.values())) > 1
        self.prompts = {}
        for instance, question in questions.items():
            prompt = f"{question}\n{choices[instance]}" if choices_differ else question
            self.prompts[instance] = sys.intern(prompt.strip())  # one copy for all models

    def _filters(self) -> list[str]:
        """Return the names of the task's filters, which each extract an answer from a reply."""
        declared = [one["name"] for one in self._config.get("filter_list") or ()]
        reported = [key.partition(",")[2] for key in self._summary if "," in key]
        return list(dict.fromkeys(declared or reported)) or ["none"]

    def _asked(self, arguments: Any) -> tuple[str, str]:
        """Return what the model was given, and the choices whose likelihood it was asked for.

        The document is no guide, as it holds the answer too. So does the continuation of a lone
        request, and in some tasks the order of the choices, which are therefore sorted.
        """
        requests = list(arguments.values())
        contexts = {chat_text(request["arg_0"]) for request in requests}
        question = "\n".join(sorted(map(self._without_examples, filter(None, contexts))))
        if len(requests) == 1 or self._config.get("output_type") != "multiple_choice":
            return question, ""
        choices = {str(request["arg_1"]).strip() for request in requests}
        return question, "\n".join(sorted(choices))

    def _without_examples(self, context: str) -> str:
        """Cut off the few-shot examples. They are the algorithm's, and no new prompt has any."""
        messages = as_messages(context)
        if messages and self._is_multiturn:
            system = [one for one in messages if one["role"] == "system"]
            turns = [one for one in messages if one["role"] != "system"]
            return chat_text(system + (turns[2 * self._shots :] or turns))
        if messages:
            context = chat_text(messages)
        description = (self._config.get("description") or "").strip()
        if not self._shots or description not in context:
            return context
        rest = context[context.index(description) + len(description) :].lstrip()
        return f"{description}\n\n{self._after_examples(rest)}".strip()

    def _after_examples(self, text: str) -> str:
        """Return what follows the few-shot examples, by skipping a mark that each must hold.

        If an example holds it twice, some of the examples are kept. None of the question is lost.
        """
        opening, closing, delimiter = self._example_marks
        if closing and text.count(closing) > self._shots:
            rest = text.split(closing, self._shots)[-1]  # which starts with the last answer
            if opening and opening in rest:
                return rest[rest.index(opening) :]
            return rest.split(delimiter, 1)[-1] if delimiter else rest
        if delimiter and text.count(delimiter) >= self._shots:
            return text.split(delimiter, self._shots)[-1]
        return text

    @cached_property
    def _example_marks(self) -> tuple[str, str, str]:
        """How each example's question starts and ends, and what follows its answer, if known."""
        template = self._config.get("doc_to_text")
        of_examples = self._config.get("fewshot_config") or {}
        delimiter = of_examples.get("fewshot_delimiter")
        if delimiter is None:
            delimiter = self._config.get("fewshot_delimiter", "\n\n")
        if self._is_multiturn:
            delimiter = ""
        opening, *later = fixed_wording(str(template))
        if not later or of_examples.get("doc_to_text") not in (None, template):
            return "", "", delimiter
        return opening, later[-1], delimiter

    def measure(self, metric: str) -> Measured:
        if metric not in self._parts:
            return Measured([])
        name, filter_name = self._parts[metric]
        logged = self._values[name, filter_name]
        declared = self._definitions.get(name, {}).get("aggregation")
        aggregation = str(declared or name)
        if aggregation in _COSTS:
            as_call, meaning = _COSTS[aggregation]
            calls = [as_call(instance, value) for instance, value in logged.items()]
            return Measured(calls, is_cost=True, meaning=meaning)

        calls = [Call(instance, as_number(value)) for instance, value in logged.items()]
        is_cost = self._directions.get(name) is False
        reported = self._summary.get(f"{name},{filter_name}")
        values = [call.value for call in calls]
        if declared in (None, "mean", "nanmean") or is_mean_of(values, reported):
            return Measured(calls, is_cost)
        # A task's own function is logged as its source or its address.
        function = re.search(r"(?:def|function) (\w+)", aggregation)
        return Measured(calls, is_cost, other_summary=function[1] if function else aggregation)


def _log_loss(instance: str, log_likelihood: Any) -> Call:
    return Call(instance, -as_number(log_likelihood))


def _log_loss_by_size(instance: str, pair: Any) -> Call:
    log_likelihood, size = pair
    return Call(instance, -as_number(log_likelihood), size=size)


def _bits_by_size(instance: str, pair: Any) -> Call:
    log_likelihood, size = pair
    return Call(instance, -as_number(log_likelihood) / math.log(2), size=size)


def _brier_score(instance: str, pair: Any) -> Call:
    """Return the sum of squared errors of the choices' probabilities (Brier, 1950)."""
    right, chances = pair
    if isinstance(chances, str):  # as NumPy prints an array
        chances = chances.strip("[]").split()
    errors = [as_number(chance) - (at == right) for at, chance in enumerate(chances)]
    return Call(instance, sum(error**2 for error in errors))


# Under these aggregations a sample holds no score, but what a cost is computed from.
_COSTS: dict[str, tuple[Callable[[str, Any], Call], str | None]] = {
    "perplexity": (_log_loss, "the negative log-likelihood"),
    "weighted_perplexity": (_log_loss_by_size, "the perplexity's logarithm"),
    "word_perplexity": (_log_loss_by_size, "the perplexity's logarithm"),
    "byte_perplexity": (_log_loss_by_size, "the perplexity's logarithm"),
    "bits_per_byte": (_bits_by_size, None),
    "brier_score": (_brier_score, None),
}


def _model(results: Any) -> str:
    """Return the model's name, or the backend's if the harness made a name up for this command."""
    config = results.get("config", {})
    name = str(results["model_name"])
    arguments = config.get("model_args")
    is_unnamed = arguments is not None and not _NAMING_ARGUMENTS & _as_dict(arguments).keys()
    is_made_up = is_unnamed and re.fullmatch("[a-z0-9]{8}", name)
    return str(config["model"]) if is_made_up or not name else name


def _settings(results: Any, task: Any, shots: int) -> Sequence[dict[str, Any]]:
    """Return the levels of `Run.settings`: the command's, the task's, and what was resolved."""
    config = results.get("config", {})
    of_command = {
        **_as_dict(config.get("model_args")),
        **_as_dict(config.get("gen_kwargs")),
        "backend": config.get("model"),
        "num_fewshot": shots or None,
        "chat": bool(results.get("chat_template")) or None,
        "system_instruction": results.get("system_instruction"),
    }
    of_task = {key: task.get(key) for key in _TASK_SETTINGS}
    for key, value in of_task.items():
        if isinstance(value, str):  # a function's address differs from command to command
            of_task[key] = re.sub(r" at 0x[0-9a-fA-F]+", "", value)
    resolved = {key: config.get(key) for key in ("model_revision", "model_sha", "model_dtype")}
    resolved["chat_template"] = results.get("chat_template")
    resolved["multiturn"] = bool(shots and results.get("fewshot_as_multiturn")) or None
    return [of_command, {"task": of_task}, resolved]


def _as_dict(arguments: Any) -> dict[str, Any]:
    """Return arguments by name. Older versions log them as typed: pretrained=a/b,revision=main."""
    if not isinstance(arguments, str):
        return dict(arguments or {})
    pairs = [part.partition("=") for part in arguments.split(",")]
    return {key.strip(): value.strip() for key, _, value in pairs}
