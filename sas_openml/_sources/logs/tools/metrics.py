"""Choose the metric of each task, and refuse one whose mean is not what the tool reports."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._sources.logs.tools.json_files import reading
from sas_openml._sources.logs.tools.runs import Call, Measured, Run


@dataclass(frozen=True)
class MeasuredRuns:
    """Every run's calls, under the metric that was chosen for its task."""

    calls: dict[Run, list[Call]]
    is_cost: bool
    notes: list[str]


def measure(runs: Sequence[Run], score: str | None, cost: str | None) -> MeasuredRuns:
    """Choose each task's metric, and return all calls under it.

    `score` picks a metric, whose direction the tool may know. `cost` picks one to minimise.
    """
    if score and cost:
        raise InputError("give --columns a score or a cost, not both.")
    wanted = score or cost
    by_task = defaultdict(list)
    for run in runs:
        by_task[run.task].append(run)

    calls = {}
    examples: dict[bool, str] = {}  # a metric that is a cost, under True, and one that is not
    one_of_several = []
    notes = []
    for task, own in by_task.items():
        offered = _distinct(name for run in own for name in run.metrics)
        if not offered:
            continue
        metric = _chosen(task, own, wanted)
        if len(offered) > 1:
            one_of_several.append(repr(metric))
        for run in own:
            measured = _measured(run, metric, is_named=bool(wanted))
            calls[run] = measured.calls
            notes += _notes(metric, measured)
            if run.metrics:
                examples.setdefault(measured.is_cost or bool(cost), f"{metric!r} of {task!r}")

    if not examples:
        raise InputError("none of its samples has a score.")
    if len(examples) > 1:
        raise InputError(
            f"higher is better in {examples[False]}, and lower in {examples[True]}. Judge them "
            "apart, or pick metrics of one kind, as in --columns score=acc+exact_match."
        )
    if one_of_several:
        listed = ", ".join(sorted(set(one_of_several)))
        notes.insert(0, f"Of several metrics, {listed} was used. --columns score=NAME picks.")
    return MeasuredRuns(calls, is_cost=True in examples, notes=_distinct(notes))


def _chosen(task: str, runs: Sequence[Run], wanted: str | None) -> str:
    """Return the one metric by which all runs of a task are judged."""
    scored = [run for run in runs if run.metrics]
    files: dict[str, str] = {}
    for run in scored:
        fitting = _fitting(run.metrics, wanted) if wanted else run.metrics
        if not fitting:
            hint = did_you_mean(wanted, run.metrics)
            raise InputError(f"{task!r} has no {wanted!r} in {run.file}. {hint}")
        files.setdefault(fitting[0], run.file)
    first, *others = files
    if not others:
        return first
    shared = [name for name in scored[0].metrics if all(name in run.metrics for run in scored)]
    fix = f"Pick one that all have, as in --columns score={shared[0]}." if shared else ""
    raise InputError(
        f"{task!r} is scored by {first!r} in {files[first]}, and by {others[0]!r} in "
        f"{files[others[0]]}. {fix or 'They share no metric, so judge them apart.'}"
    )


def _fitting(metrics: Sequence[str], wanted: str) -> list[str]:
    """Return the metrics that a name fits. It may omit parts, and a+b means a or else b."""
    for name in (wanted, *wanted.split("+")):
        if name in metrics:
            return [name]
        parts = set(name.split("/"))
        fitting = [metric for metric in metrics if parts <= set(metric.split("/"))]
        if fitting:
            return fitting
    return []


def _measured(run: Run, metric: str, *, is_named: bool) -> Measured:
    """Return a run's calls. Only a metric that the user named may differ from the tool's figure."""
    others = [name for name in run.metrics if name != metric]
    listed = ", ".join(others[:20])
    pick = f" Pick another metric with --columns score=NAME: {listed}." if others else ""
    with reading(run.file):
        try:
            measured = run.measure(metric)
        except InputError as error:
            raise InputError(f"{metric!r} cannot be averaged: {error}{pick}") from None
        if measured.other_summary and not is_named:
            raise InputError(
                f"{metric!r} is summed up by {measured.other_summary!r}, and its mean might name "
                f"another winner. To judge by the mean, pass --columns score={metric} if higher "
                f"is better, or cost={metric} if lower is.{pick}"
            )
    return measured


def _notes(metric: str, measured: Measured) -> list[str]:
    if measured.other_summary:
        return [f"The mean of {metric!r} is judged. The tool reports {measured.other_summary!r}."]
    if measured.meaning:
        return [f"The cost is {measured.meaning}, which ranks as {metric!r} does."]
    return []


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
