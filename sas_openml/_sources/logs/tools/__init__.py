"""Read what lm-evaluation-harness, Inspect and promptfoo write, as a log in the long form.

Each tool's module turns files into runs. `metrics` then chooses what they are judged by, and
`naming` decides which of them are one algorithm.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._sources.logs.tools import inspect_ai, lm_eval, promptfoo
from sas_openml._sources.logs.tools.json_files import FileFault, read_json, read_lines, reading
from sas_openml._sources.logs.tools.metrics import measure
from sas_openml._sources.logs.tools.naming import algorithm_names
from sas_openml._sources.logs.tools.runs import Call, Run
from sas_openml._sources.tables.formats.grid import RawTable


def is_from_tool(path: Path) -> bool:
    """Say whether a path is for these readers, and no table of the user's own."""
    if path.is_dir() or path.suffix in (".eval", ".json") or lm_eval.SAMPLES.fullmatch(path.name):
        return True
    return path.suffix == ".jsonl" and promptfoo.is_lines_file(path)


def read_tool(path: Path, given: Mapping[str, str]) -> RawTable:
    """Return a row for each call. `given` may name the metric, as the score or as the cost.

    The columns are instance, algorithm, prompt, task, and score or cost. There is a price if
    the tool logged any, and an error if any call failed without a score.
    """
    try:
        return _table_of_calls(path, given)
    except FileFault as fault:
        if path.is_file() and fault.file == path.name:  # the caller's message starts with the path
            raise InputError(fault.unnamed) from None
        raise


def _table_of_calls(path: Path, given: Mapping[str, str]) -> RawTable:
    runs = [run for run in _read_runs(path) if run.prompts]
    if not runs:
        raise InputError(
            "it holds no samples of lm-evaluation-harness (--log_samples), Inspect or promptfoo. "
            "Name a log of your own by its file: a table, or JSON lines (.jsonl)."
        )
    results = measure(runs, given.get("score"), given.get("cost"))
    names, notes = algorithm_names(runs)
    rows = [
        (name, run.task, *call)
        for name, run in zip(names, runs, strict=True)
        for call in results.calls.get(run, ())
    ]
    calls = pd.DataFrame(rows, columns=["algorithm", "task", *Call._fields])
    calls = calls[calls["value"].notna() | calls["has_failed"]].reset_index(drop=True)
    if calls.empty:
        raise InputError("none of its samples has a score.")

    frame = calls[["instance", "algorithm", "task"]]
    frame.insert(2, "prompt", calls["instance"].map(_prompts(runs)))
    frame["cost" if results.is_cost else "score"] = calls["value"] / _mean_sizes(calls)
    if calls["price"].notna().any():
        frame["price"] = calls["price"]
    if calls["has_failed"].any():
        frame["error"] = calls["has_failed"].map({True: "failed"})
    return RawTable(frame, (*results.notes, *notes))


def _read_runs(path: Path) -> list[Run]:
    """Read a file, or every file below a folder, with the reader of the tool that wrote it."""
    harness_files = {}
    inspect_runs = []
    promptfoo_runs = []
    for name, file in _files(path).items():
        with reading(name):
            if lm_eval.SAMPLES.fullmatch(file.name):
                harness_files[name] = file
            elif file.suffix == ".eval":
                inspect_runs.append(inspect_ai.read_archive(name, file))
            elif file.suffix == ".jsonl":
                promptfoo_runs += promptfoo.read_rows(name, read_lines(file))
            else:
                content = read_json(file)
                if inspect_ai.is_log(content):
                    inspect_runs.append(inspect_ai.read_log(name, content))
                elif promptfoo.is_output(content):
                    promptfoo_runs += promptfoo.read_output(name, content)
                del content  # before the next file is parsed
    return [
        *lm_eval.read_runs(harness_files),
        *inspect_ai.without_retried(inspect_runs),
        *promptfoo.named(promptfoo_runs),
    ]


def _files(path: Path) -> dict[str, Path]:
    """Return the files that may be a tool's, by the name that messages give them."""
    if not path.is_dir():
        return {path.name: path}
    files = {}
    for file in sorted(path.rglob("*")):
        name = file.relative_to(path)
        is_hidden = any(part.startswith(".") for part in name.parts)
        if not is_hidden and file.is_file() and is_from_tool(file):
            files[name.as_posix()] = file
    return files


def _prompts(runs: Sequence[Run]) -> dict[str, str]:
    """Return each instance's prompt, from the run that added least to it.

    A selector sees a prompt before any model's chat template or examples are added. Of runs that
    added equally little the longest counts, as one may have failed before it had the whole prompt.
    """
    best: dict[str, tuple[int, int, str]] = {}
    for run in runs:
        for instance, prompt in run.prompts.items():
            offer = (run.additions, -len(prompt), prompt)
            best[instance] = min(offer, best.get(instance, offer))
    return {instance: prompt for instance, (_, _, prompt) in best.items()}


def _mean_sizes(calls: pd.DataFrame) -> pd.Series:
    """Return each call's divisor, with which its task's mean is the tool's ratio of two sums."""
    of_task = calls.drop_duplicates("instance").groupby("task")["size"].mean()
    return calls["task"].map(of_task)
