"""Read promptfoo's .json or .jsonl output, whose every column is a provider with a prompt."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sas_openml._core.errors import InputError
from sas_openml._sources.logs.tools.json_files import read_lines, reading
from sas_openml._sources.logs.tools.prompt_texts import (
    as_messages,
    chat_text,
    fixed_wording,
    outermost,
)
from sas_openml._sources.logs.tools.runs import Call, Measured, Run, as_number, instance_id

_TASK = "promptfoo"
_ERROR = 2
"""The `failureReason` of a call that failed. That of a failed assertion is 1."""
_LONGEST_LABEL = 60


class _Column(NamedTuple):
    number: int
    provider: str
    label: str
    """The prompt's label, which by default is its template."""


class _Result(NamedTuple):
    instance: str
    scores: dict[str, Any] | None
    """None if the call failed."""
    price: float | None


class PromptfooRun(Run):
    """One column of promptfoo's table: a provider with a prompt."""

    def __init__(self, file: str, column: _Column, template: str, config: Any) -> None:
        self.file = file
        self.task = _TASK
        self.model = column.provider
        self.column = column
        self.template = template
        self.prompt_config = config or {}
        self.prompts = {}
        self.metrics = ["score", "success"]
        self.row_ids: set[str] = set()
        self.results: list[_Result] = []

    @property
    def place(self) -> str:
        return f"column {self.column.number + 1} of {self.file}"

    def add(self, instance: str, row: Any) -> None:
        # A failed assertion has an `error` too, but it was graded.
        is_ungraded = row.get("error") and not row.get("gradingResult")
        scores = None
        if row.get("failureReason") != _ERROR and not is_ungraded:
            named = row.get("namedScores") or {}
            scores = named | {"score": row["score"], "success": row["success"]}
            self.metrics += [name for name in named if name not in self.metrics]
        self.results.append(_Result(instance, scores, row.get("cost")))
        if row.get("id"):
            self.row_ids.add(row["id"])

    def measure(self, metric: str) -> Measured:
        calls = []
        for instance, scores, price in self.results:
            value = math.nan if scores is None else as_number(scores.get(metric))
            calls.append(Call(instance, value, scores is None, price))
        return Measured(calls)


def is_output(content: Any) -> bool:
    """Say whether the content of a .json file is promptfoo's output."""
    results = content.get("results") if isinstance(content, dict) else None
    return isinstance(results, dict) and "stats" in results


def is_lines_file(file: Path) -> bool:
    """Tell promptfoo's lines from a log of the user's own, whose reader reports any damage."""
    with suppress(InputError), reading(file.name):
        first = next(read_lines(file))
        return {"promptIdx", "testIdx"} <= first.keys() and isinstance(first["provider"], dict)
    return False


def read_output(name: str, content: Any) -> list[PromptfooRun]:
    """Read the content of a .json file."""
    results = content["results"]
    templates = [prompt["raw"] for prompt in results.get("prompts") or ()]
    providers = (content.get("config") or {}).get("providers") or []
    return read_rows(name, results["results"], templates, providers)


def read_rows(
    name: str, rows: Iterable[Any], templates: Sequence[str] = (), providers: Any = ()
) -> list[PromptfooRun]:
    """Return a run for each column. A .jsonl file has neither `templates` nor `providers`."""
    runs: dict[_Column, PromptfooRun] = {}
    filled_in: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for row in rows:
        provider = row["provider"].get("label") or row["provider"]["id"]
        column = _Column(row.get("promptIdx", 0), provider, row["prompt"]["label"])
        if column not in runs:
            is_listed = column.number < len(templates)
            template = templates[column.number] if is_listed else column.label
            runs[column] = PromptfooRun(name, column, template, row["prompt"].get("config"))
        run = runs[column]
        instance = _instance(row)
        run.add(instance, row)
        if not filled_in[instance].get(run.template):
            filled_in[instance][run.template] = _filled_in(run.template, row["prompt"]["raw"])

    prompts = {instance: _joined(parts) for instance, parts in filled_in.items()}
    ordered = [runs[column] for column in sorted(runs)]
    for run, settings in zip(ordered, _settings(ordered, providers), strict=True):
        run.prompts = {result.instance: prompts[result.instance] for result in run.results}
        run.settings = [settings | run.prompt_config, {"prompt": run.template}]
    return ordered


def named(runs: Sequence[PromptfooRun]) -> list[Run]:
    """Leave out a second file of the same calls, and name the prompts if there are several."""
    kept: list[PromptfooRun] = []
    seen: set[str] = set()
    for run in sorted(runs, key=lambda run: run.file.endswith(".jsonl")):
        if not run.row_ids or not run.row_ids <= seen:
            kept.append(run)
        seen |= run.row_ids
    if len({run.column.label for run in kept}) > 1:
        for run in kept:
            label = " ".join(run.column.label.split())
            if len(label) > _LONGEST_LABEL:
                label = label[:_LONGEST_LABEL] + "..."
            run.model += f" with {label}"
    return list(kept)


def _instance(row: Any) -> str:
    """Return a test's id, from its assertions and variables, but not those that a run adds."""
    test = row.get("testCase") or {}
    declared = test.get("vars") or row["vars"]
    variables = {name: value for name, value in row["vars"].items() if name in declared}
    return instance_id(_TASK, "test", [variables, test.get("assert") or []])


def _filled_in(template: str, sent: str) -> list[str]:
    """Return what a test put into a template, or all that was sent if that cannot be told.

    The variables are no guide: they may hold the answer, or only name a file.
    """
    template = chat_text(as_messages(template) or template).strip()
    sent = chat_text(as_messages(sent) or sent).strip()
    opening, *later = fixed_wording(template)
    if not later or "{%" in template:
        return [sent]
    if sent == template:  # the call failed before its prompt was made
        return []
    *middle, closing = later
    if not (sent.startswith(opening) and sent.endswith(closing)):
        return [sent]
    rest = sent.removeprefix(opening).removesuffix(closing)
    parts = []
    # Mere punctuation stays, since the test's own text may hold it earlier.
    for wording in (one for one in middle if re.search(r"\w", one)):
        part, found, rest = rest.partition(wording)
        if not found:
            return [sent]
        parts.append(part.strip())
    return [*parts, rest.strip()]


def _joined(by_template: dict[str, list[str]]) -> str:
    """Return a test's prompt, which has once each part that any of the templates got."""
    parts = [part for _, own in sorted(by_template.items()) for part in own if part]
    return "\n".join(parts if len(by_template) == 1 else outermost(parts))


def _settings(runs: Sequence[PromptfooRun], providers: Any) -> list[dict[str, Any]]:
    """Return the settings of each column's provider.

    Rows do not hold them, and may spell a provider's id otherwise than the configuration does.
    But the columns go through the providers in order, and through the prompts for each.
    """
    # A new provider starts where the name changes, or where a prompt comes round again.
    owners = []
    names: list[str] = []
    prompts: set[tuple[str, str]] = set()
    for run in runs:
        prompt = (run.column.label, run.template)
        if names[-1:] != [run.column.provider] or prompt in prompts:
            names.append(run.column.provider)
            prompts.clear()
        prompts.add(prompt)
        owners.append(len(names) - 1)

    listed = [providers] if isinstance(providers, str) else providers
    options = [_options(provider) for provider in listed]
    labels = [one.get("label") for one in options]
    is_matched = len(labels) == len(names) and all(
        label in (None, "", name) for label, name in zip(labels, names, strict=True)
    )
    # A provider may be a file of settings, which the output does not hold either.
    are_files = [re.search(r"^file://.*\.(ya?ml|json)$", str(one.get("id"))) for one in options]
    if is_matched and not any(are_files):
        settings = [_own_settings(one) for one in options]
    else:
        # Nothing proves that two columns of one name are repeats, so they stay apart.
        seen: Counter[str] = Counter()
        settings = []
        for name in names:
            seen[name] += 1
            settings.append({"file": runs[0].file, "provider": seen[name]})
    return [settings[owner] for owner in owners]


def _options(provider: Any) -> dict[str, Any]:
    """Return a provider's options, from ID, {id: ID, config: ...} or {ID: {config: ...}}."""
    if not isinstance(provider, dict):
        return {"id": provider}
    if "id" in provider or len(provider) != 1:
        return provider
    ((name, options),) = provider.items()
    return {"id": name, **options} if isinstance(options, dict) else provider


def _own_settings(options: dict[str, Any]) -> dict[str, Any]:
    config = options.get("config") or {}
    return {
        **(config if isinstance(config, dict) else {"config": config}),
        "provider_id": options.get("id"),
        "transform": options.get("transform"),
        "env": options.get("env"),
    }
