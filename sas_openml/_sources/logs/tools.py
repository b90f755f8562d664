"""What lm-evaluation-harness, Inspect and promptfoo write, as a log in the long form."""

import json
import re
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import pandas as pd
import pyarrow as pa

from sas_openml._core.errors import InputError, describe, did_you_mean
from sas_openml._core.seeds import digest
from sas_openml._sources.logs.names import PROMPT, called
from sas_openml._sources.tables.files import blaming
from sas_openml._sources.tables.formats.grid import RawTable

_SAMPLES = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl")
_GRADES = {"c": 1, "p": 0.5, "i": 0, "n": 0, "yes": 1, "no": 0, "true": 1, "false": 0}
_ZSTD = 93
_Call = dict[str, Any]
"""A row of the log. Its `scores` has every metric's value, and `lower` those to minimise."""


def is_from_tool(path: Path) -> bool:
    return path.is_dir() or path.suffix in (".eval", ".json") or bool(_SAMPLES.fullmatch(path.name))


def read_tool(path: Path, given: Mapping[str, str]) -> RawTable:
    calls: list[_Call] = []
    for file in sorted(path.rglob("[!.]*")) if path.is_dir() else [path]:
        try:
            calls += _calls(file) if file.is_file() and is_from_tool(file) else []
        except (ValueError, LookupError, TypeError, AttributeError, OSError, BadZipFile) as error:
            raise InputError(f"{file.name} cannot be read ({describe(error)}).") from None
    if not calls:
        raise InputError(
            "it holds no samples of lm-evaluation-harness (--log_samples), Inspect or promptfoo. "
            "Name a log of your own by its file: a table, or JSON lines (.jsonl)."
        )
    frame, wanted = pd.DataFrame(calls), given.get("score") or given.get("cost")
    values, are_lower, chosen = pd.Series(float("nan"), frame.index), set(), set()
    for task, own in frame.groupby("task"):
        metrics = [*dict.fromkeys(name for scores in own["scores"] for name in scores)]
        fitting = [m for m in metrics if wanted in (None, m, m.partition("/")[0])]
        if metrics and not fitting:
            raise InputError(f"{task!r} has no {wanted!r}. {did_you_mean(wanted, metrics)}")
        for metric in fitting[:1]:
            with blaming(f"{metric!r} of {task!r}"):
                values[own.index] = [_number(scores.get(metric)) for scores in own["scores"]]
            are_lower.add(any(metric in lower for lower in own["lower"]))
            chosen |= {repr(metric)} if len(metrics) > 1 else set()
    if len(are_lower) > 1:
        raise InputError("higher is better in some tasks and lower in others. Judge them apart.")
    note = f"Of several metrics, {', '.join(sorted(chosen))} was used. --columns score=NAME picks."
    # Chat templates differ between models, and a selector sees a prompt before any is applied.
    frame["prompt"] = frame.groupby("instance")["prompt"].transform("first")
    frame["cost" if any(are_lower) or given.get("cost") else "score"] = values
    frame = frame.drop(columns=["scores", "lower"]).dropna(axis="columns", how="all")
    return RawTable(frame, (note,) if chosen else ())


def _call(
    task: str, key: object, content: object, algorithm: str, prompt: str, scores: Any, **more: Any
) -> _Call:
    """Runs may number their samples differently, so what was asked is part of an instance's id."""
    instance = f"{task}/{key}/{digest(content)[:8]}"
    named = {"instance": instance, "algorithm": algorithm, "prompt": prompt, "task": task}
    return named | {"scores": scores, "lower": ()} | more


def _number(value: Any) -> float:
    try:
        return float("nan" if value is None else _GRADES.get(str(value).lower(), value))
    except (TypeError, ValueError):
        fix = "Pick another metric with --columns score=NAME."
        raise InputError(f"{str(value)[:40]!r} is no number. {fix}") from None


def _calls(file: Path) -> Iterator[_Call]:
    if match := _SAMPLES.fullmatch(file.name):
        yield from _harness(file, *match.groups())
    elif file.suffix == ".eval":
        with ZipFile(file) as archive:
            members = {info.filename: info for info in archive.infolist()}
            about = _member(archive, members.get("header.json") or members["_journal/start.json"])
            for info in (members[name] for name in members if re.match(r"samples/.*json$", name)):
                yield _inspect(about["eval"], _member(archive, info))
    elif isinstance(content := json.loads(file.read_bytes()), dict):
        if "eval" in content:
            yield from (_inspect(content["eval"], one) for one in content.get("samples") or ())
        elif isinstance(found := content.get("results"), dict) and "stats" in found:
            yield from _promptfoo(found)


def _harness(file: Path, task: str, date: str) -> Iterator[_Call]:
    if not (results := file.with_name(f"results_{date}.json")).is_file():
        raise InputError(f"only {results.name} names its model, and that is not beside it.")
    about = json.loads(results.read_bytes())
    directions = about.get("higher_is_better", {}).get(task, {})
    calls: dict[int, _Call] = {}
    with file.open("rb") as lines:
        for line in map(json.loads, filter(bytes.strip, lines)):  # one for each filter
            doc, request = line["doc"], next(iter(line["arguments"].values()))["arg_0"]
            prompt = str(next((doc[name] for name in called(PROMPT, doc)), request))
            new = _call(task, line["doc_id"], doc, about["model_name"], prompt, {}, lower=[])
            call = calls.setdefault(line["doc_id"], new)
            for metric in (name for name in line.get("metrics", directions) if name in line):
                call["scores"][name := f"{metric}/{line.get('filter', 'none')}"] = line[metric]
                call["lower"] += [name] if directions.get(metric) is False else []
    yield from calls.values()


def _member(archive: ZipFile, info: ZipInfo) -> Any:
    if info.compress_type != _ZSTD:
        return json.loads(archive.read(info))
    assert archive.fp is not None  # zipfile learns zstd only in Python 3.14
    archive.fp.seek(info.header_offset + 26)
    archive.fp.seek(sum(struct.unpack("<HH", archive.fp.read(4))), 1)
    packed = archive.fp.read(info.compress_size)
    return json.loads(pa.decompress(packed, info.file_size, "zstd", asbytes=True))


def _inspect(about: Any, sample: Any) -> _Call:
    def text(part: Any) -> str:
        if isinstance(part, str):
            return str(sample.get("attachments", {}).get(part.removeprefix("attachment://"), part))
        if isinstance(part, list):
            return "\n".join(filter(None, map(text, part)))
        return text(part.get("content") or part.get("text") or "")

    scores: dict[str, Any] = {}
    for scorer, score in ({} if sample.get("error") else sample.get("scores") or {}).items():
        scores |= score["value"] if isinstance(score["value"], dict) else {scorer: score["value"]}
    usage = (sample.get("model_usage") or {}).get(about["model"], {})  # a grader's is no price
    prompt, price = text(sample["input"]), usage.get("total_cost")
    return _call(about["task"], sample["id"], prompt, about["model"], prompt, scores, price=price)


def _promptfoo(found: Any) -> Iterator[_Call]:
    templates = " ".join(prompt["raw"] for prompt in found.get("prompts", ()))
    several = len({row["prompt"]["label"] for row in found["results"]}) > 1
    columns: dict[str, list[Any]] = {}
    for row in sorted(found["results"], key=lambda row: row.get("promptIdx", 0)):
        name = row["provider"].get("label") or row["provider"]["id"]
        name = f"{name} with {row['prompt']['label']}" if several else name
        alike = columns.setdefault(name, [])  # one provider under two settings
        alike += {row.get("promptIdx")} - {*alike}
        # A variable that no prompt uses is for the assertions, and may well be the answer.
        values = dict(sorted(row["vars"].items()))
        used = [key for key in values if re.search(rf"\b{re.escape(key)}\b", templates)]
        prompt = "\n".join(str(values[key]) for key in used) if used else row["prompt"]["raw"]
        # A failed assertion has an `error` too, but it was graded.
        failed = row.get("failureReason") == 2 or (
            row.get("error") and not row.get("gradingResult")
        )
        scores = {} if failed else {"score": row["score"], "success": row["success"]}
        scores |= {} if failed else row.get("namedScores") or {}
        name = f"{name} ({len(alike)})" if len(alike) > 1 else name
        yield _call("promptfoo", "test", values, name, prompt, scores, price=row.get("cost"))
