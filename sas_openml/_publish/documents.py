"""Flows, runs and studies as the `openml` client's objects, within the server's limits."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import openml
import pandas as pd

from sas_openml._core.dataset import Origin
from sas_openml._core.seeds import digest
from sas_openml._store.manifest import Manifest

TAG = "sas-openml"
_PROTOCOL = ("protocol", "inner_folds", "learner_rows", "clip", "tuning")
_MOST_SETTINGS = 60
"""The server looks a setup up with one join for each, and its database allows no more."""


def latin(text: str, limit: int) -> str:
    """Return printable ASCII. Text that is too long is cut, and a hash keeps it distinct."""
    text = re.sub(r"[^ -~]", lambda found: json.dumps(found[0])[1:-1], text)
    return text if len(text) <= limit else f"{text[: limit - 20]}... {digest(text)[:16]}"


def identifier(text: str) -> str:
    safe = re.sub(r"[^A-Za-z0-9_.:-]+", "_", text)[:200]
    return text if safe == text else f"{safe}_{digest(text)[:8]}"


def _values(settings: Mapping[str, object]) -> dict[str, str]:
    return {
        identifier(name): latin(json.dumps(value, sort_keys=True), 2048)
        for name, value in settings.items()
    }


def _portfolio(manifest: Manifest) -> dict[str, str]:
    return _values(
        {
            f"portfolio.{label}": {"name": learner.name, "params": learner.params}
            for label, learner in manifest.learners.items()
        }
    )


def run_settings(manifest: Manifest, label: str, seed: int) -> dict[str, str]:
    """Everything that a run sets: with its flow's versions, all that determines the result."""
    params = manifest.methods[label].params
    own = {f"method.{name}": value for name, value in params.items()}
    protocol = {key: manifest.experiment.get(key) for key in _PROTOCOL}
    # The default goes unsaid, so that runs from before there was a choice keep their tags.
    if (loss := manifest.experiment.get("loss", "absolute")) != "absolute":
        protocol["loss"] = loss
    seeds = {"experiment_seed": manifest.experiment.get("seed"), "seed": seed}
    settings = _values({"label": label, **own, **protocol, **seeds})
    if len(settings) > _MOST_SETTINGS:
        settings = _values({"label": label, "method": params, **protocol, **seeds})
    in_full = settings | _portfolio(manifest)  # the flow has the portfolio too, as its defaults
    return in_full if len(in_full) <= _MOST_SETTINGS else settings


def make_flow(manifest: Manifest, label: str) -> Any:
    """One flow serves all settings of a method over one portfolio."""
    method, portfolio = manifest.methods[label], _portfolio(manifest)
    parameters = dict.fromkeys(run_settings(manifest, label, 0)) | portfolio
    dependencies = " ".join(f"{name}=={version}" for name, version in manifest.versions.items())
    does = "combines the predictions" if method.kind == "combiner" else "picks for each row one"
    description = (
        f"The {method.kind} {method.name} of sas-openml. It {does} of these learners, all fitted "
        f"inside the outer fold: {', '.join(manifest.learners)}."
    )
    # The server knows a flow by name and version, so the version covers whatever else may differ.
    contents = digest(dependencies, parameters)[:16]
    return openml.flows.OpenMLFlow(
        name=f"sas_openml.{identifier(method.name)}",
        description=latin(description, 1024),
        model=None,
        components={},
        parameters=parameters,
        parameters_meta_info={
            key: {"data_type": "json", "description": None} for key in parameters
        },
        external_version=latin(f"sas-openml=={manifest.versions.get(TAG)},{contents}", 128),
        tags=[TAG],
        language="English",
        dependencies=latin(dependencies, 1024),
    )


class _Run(openml.runs.OpenMLRun):
    attributes: list[tuple[str, Any]]

    def _generate_arff_dict(self) -> dict[str, Any]:
        """The client would download the task and the flow, only to learn the columns."""
        relation = f"openml_task_{self.task_id}_predictions"
        return {"relation": relation, "attributes": self.attributes, "data": self.data_content}


@dataclass(frozen=True)
class Result:
    """One method's predictions for a whole task, under one seed."""

    origin: Origin
    flow: Any
    settings: dict[str, str]
    predictions: pd.DataFrame
    classes: tuple[str, ...] = ()

    @property
    def tag(self) -> str:
        """The server stores a run as often as it is sent. This tag shows that it has been."""
        numbers = hashlib.sha256(self.predictions.to_numpy("<f8").tobytes()).hexdigest()
        flow = (self.flow.name, self.flow.external_version)
        return f"{TAG}-{digest(self.origin.task_id, flow, self.settings, numbers)}"

    def as_run(self, flow_id: int) -> Any:
        table = self.predictions
        # A leave-one-out task declares no folds, so the server refuses a score for one.
        leaves_one_out = not table.duplicated(["repeat", "fold"]).any()
        rows, attributes = self._as_arff()
        run = _Run(
            model=self.flow.name,  # the client saves no run that has none
            task_id=self.origin.task_id,
            flow_id=flow_id,
            dataset_id=self.origin.dataset_id,
            tags=[TAG, self.tag],
            data_content=list(rows.itertuples(index=False, name=None)),
            parameter_settings=[
                {"oml:name": name, "oml:value": value, "oml:component": flow_id}
                for name, value in self.settings.items()
            ],
            fold_evaluations=None if leaves_one_out else self._scores(),
        )
        run.attributes = attributes
        return run

    def _scores(self) -> dict[str, Any]:
        table = self.predictions
        errors, folds = (
            (table["prediction"] - table["truth"]).abs(),
            [table["repeat"], table["fold"]],
        )
        if self.classes:
            return {"predictive_accuracy": _by_repeat((errors == 0).groupby(folds).mean())}
        return {
            "mean_absolute_error": _by_repeat(errors.groupby(folds).mean()),
            "root_mean_squared_error": _by_repeat((errors**2).groupby(folds).mean() ** 0.5),
        }

    def _as_arff(self) -> tuple[pd.DataFrame, list[tuple[str, Any]]]:
        table = self.predictions
        if not self.classes:
            return table, [(name, "NUMERIC") for name in table]
        labels = {
            key: np.array(self.classes, object)[table[key].astype(int)]
            for key in ("prediction", "truth")
        }
        table = table.assign(**labels)
        table.insert(2, "sample", 0)
        attributes: list[tuple[str, Any]] = [(name, "NUMERIC") for name in table.columns[:4]]
        attributes += [(name, list(self.classes)) for name in ("prediction", "correct")]
        return table, attributes + [(f"confidence.{label}", "NUMERIC") for label in self.classes]


def _by_repeat(scores: pd.Series) -> dict[int, dict[int, float]]:
    return {repeat: scores[repeat].to_dict() for repeat in scores.index.unique("repeat")}


def make_study(manifest: Manifest, run_ids: list[int]) -> Any:
    description = (
        f"Per-instance algorithm selection among {', '.join(manifest.learners)}, under the "
        f"{manifest.experiment.get('protocol')} protocol of sas-openml."
    )
    return openml.study.create_study(
        name="Per-instance algorithm selection with sas-openml",
        description=latin(description, 4096),
        run_ids=run_ids,
        alias=f"sas-{digest(sorted(run_ids))[:28]}",
    )
