"""Say what each method of a study is, from the parameters with which it ran.

`sas` is described at length, since its parameters decide whether it is the published
one, or is trained at all. A variant is described by how it differs from its full method.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from sas_openml._analysis import Question
from sas_openml._analysis.sweeps import Sweep
from sas_openml._analysis.wording import listing
from sas_openml._report.markup import citation
from sas_openml._store.manifest import MethodRecord

_VARIED = object()
_OF_SAS = ("space", "pairing", "loss", "k", "weighting", "vote")
# What each of the other built-in methods does. That holds under any of its parameters.
_WHAT_IT_DOES = {
    "sas_plus": (
        "finds a row's neighbours with randomised trees, and lets their costs vote as "
        "cross-fitted networks correct them"
    ),
    "sas_fast": "distils sas_plus into one small network and personas that vote by their nearness",
    "rf_regression": "predicts every algorithm's cost with one random forest",
    "rf_tuned": "fits a random forest to costs that are centred by row",
    "gbm_regression": "predicts each cost above the single best's with boosted trees",
    "knn": "takes the lowest mean cost among the nearest training rows",
    "multiclass": "classifies rows by their best algorithm with a random forest",
    "pairwise": "has a cost-weighted classifier for every two algorithms",
    "ridge": "predicts the costs by ridge regression",
    "kernel_ridge": "predicts the costs by ridge regression with a Gaussian kernel",
    "best_per_segment": "is told each row's segment and takes that segment's best algorithm",
    "ola": "takes the learner that is right most often on the nearest training rows",
    "random": "chooses uniformly",
    "average": "takes the plain mean of the predictions",
    "greedy_ensemble": "keeps adding the learner that lowers the training loss most",
    "stacking": "corrects a weighted mean of the learners with boosted trees",
    "fixed_mix": "corrects a blend of the few learners that fit a budget of time",
    "sas_mix": "lets a network choose and weigh a few learners for each row, within a budget",
    "knora_u": "gives a learner a vote for each nearby training row that it gets right",
    "meta_des": "learns from a learner's local record whether it may vote",
}


def descriptions(question: Question) -> Iterator[str]:
    """Yield the sentences on the built-in methods, then on the ablations and on the sweeps."""
    methods = question.methods
    # A sweep without a full method is described once, by what all its points share.
    described = {label: methods[label] for label in methods if label not in question.unranked}
    for sweep in question.sweeps:
        if not sweep.points.keys().isdisjoint(question.lone_points):
            described.setdefault(sweep.label, _shared_by(sweep, methods))

    clauses = [
        f"{label} {_WHAT_IT_DOES[record.name]}"
        for label, record in described.items()
        if record.name in _WHAT_IT_DOES
    ]
    if clauses:
        yield f"In brief, {'; '.join(clauses)}."

    siamese = {label: record for label, record in described.items() if record.name == "sas"}
    if siamese:
        yield from _sas(siamese)
    if any(map(_learns_by_vote, methods.values())):
        yield (
            "With loss=vote, which is not part of the published method, no pairs are mined: rows "
            "vote for one another, weighted by a softmax of minus their distance, and the loss is "
            "how badly that predicts each row's own performance, as in neighbourhood components "
            f"analysis{citation('goldberger2004neighbourhood')}."
        )

    swept = {point for sweep in question.sweeps for point in sweep.points}
    for label, full in question.variants.items():
        if label not in swept:
            yield _variant(label, methods[label], full, methods[full])
    for sweep in question.sweeps:
        yield _sweep(sweep, methods)


def _is_untrained(record: MethodRecord) -> bool:
    return record.name == "sas" and record.params.get("steps") == 0


def _learns_by_vote(record: MethodRecord) -> bool:
    return record.name == "sas" and record.params.get("loss") == "vote"


def _settings(params: Mapping[str, Any]) -> str:
    return listing(f"{key}={_value(value)}" for key, value in params.items())


def _value(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _shared_by(sweep: Sweep, methods: Mapping[str, MethodRecord]) -> MethodRecord:
    """Return the record of a sweep's points, in which a swept parameter has no value."""
    record = methods[next(iter(sweep.points))]
    params = record.params | dict.fromkeys(sweep.parameters, _VARIED)
    return record.model_copy(update={"params": params})


def _sas(records: Mapping[str, MethodRecord]) -> Iterator[str]:
    yield (
        f"In {listing(records)}, which is Siamese Algorithm Selection{citation('beel2020siamese')}"
        ", a network is trained to place close together the rows on which the algorithms perform "
        "alike, and a new row's nearest training rows vote."
    )
    settings = {label: _main_settings(record) for label, record in records.items()}
    first, *others = settings.values()
    shared = {
        key: value for key, value in first.items() if all(own.get(key) == value for own in others)
    }
    if shared:
        yield f"We set {_settings(shared)}."
    for label, own in settings.items():
        differing = {key: value for key, value in own.items() if key not in shared}
        if differing:
            yield f"For {label} we set {_settings(differing)}."
    untrained = [label for label, record in records.items() if _is_untrained(record)]
    if untrained:
        yield f"In {listing(untrained)}, the network is left untrained."


def _main_settings(record: MethodRecord) -> dict[str, Any]:
    """Return the parameters that tell one form of `sas` from another, unless they are swept."""
    settings = {key: record.params.get(key, _VARIED) for key in _OF_SAS}
    if _learns_by_vote(record):
        del settings["pairing"]
    return {key: value for key, value in settings.items() if value is not _VARIED}


def _changes(record: MethodRecord, full: MethodRecord) -> dict[str, Any]:
    return {
        key: value
        for key, value in record.params.items()
        if key not in full.params or full.params[key] != value
    }


def _variant(label: str, record: MethodRecord, full: str, of_full: MethodRecord) -> str:
    if record.name != of_full.name:
        untrained = ", whose network is left untrained" if _is_untrained(record) else ""
        other = "another method" if record.name == label else f"the method {record.name}"
        return f"The variant {label} of {full} is {other}{untrained}."
    changes = _changes(record, of_full)
    if not changes:
        return f"The variant {label} has the parameters of {full}."
    is_newly_untrained = _is_untrained(record) and "steps" in changes
    effect = ", which leaves the network untrained" if is_newly_untrained else ""
    return f"The variant {label} is {full} with {_settings(changes)}{effect}."


def _sweep(sweep: Sweep, methods: Mapping[str, MethodRecord]) -> str:
    ranges = []
    for key in sweep.parameters:
        values = dict.fromkeys(_value(setting[key]) for setting in sweep.points.values())
        ranges.append(f"{key} in {{{', '.join(values)}}}")
    text = f"In a sweep we ran {sweep.label} with {listing(ranges)}"

    first = methods[next(iter(sweep.points))]
    if sweep.label in methods:
        changes = _changes(first, methods[sweep.label])
        fixed = {key: value for key, value in changes.items() if key not in sweep.parameters}
        if fixed:
            text += f", all with {_settings(fixed)}"
    if any(_is_untrained(methods[point]) for point in sweep.points):
        text += ", where steps=0 leaves the network untrained"
    return f"{text}."
