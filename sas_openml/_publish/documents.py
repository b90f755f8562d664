"""Flows, runs and studies as the `openml` client's objects, within the server's limits."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import openml
import pandas as pd

from sas_openml._core.dataset import Origin
from sas_openml._core.seeds import digest
from sas_openml._publish.arff_text import Attributes, arff_lines
from sas_openml._store.manifest import Manifest

TAG = "sas-openml"
_PROTOCOL = ("protocol", "inner_folds", "learner_rows", "clip", "tuning")
_MOST_SETTINGS = 60
"""The server looks a setup up with one join for each, and its database allows no more."""


class _Run(openml.runs.OpenMLRun):
    def _get_file_elements(self) -> dict[str, tuple[str, str]]:
        """`data_content` is the ARFF, which the client would write with broken labels."""
        return {
            "description": ("description.xml", self._to_xml()),
            "predictions": ("predictions.arff", self.data_content),
        }


@dataclass(frozen=True)
class Submission:
    """One method's predictions for a whole task, under one seed. A class is its position."""

    manifest: Manifest
    dataset: str
    origin: Origin
    label: str
    seed: int
    table: pd.DataFrame

    @cached_property
    def _portfolio(self) -> dict[str, str]:
        learners = self.manifest.datasets[self.dataset].provenance.learners
        return _values({f"portfolio.{label}": learner for label, learner in learners.items()})

    @cached_property
    def settings(self) -> dict[str, str]:
        """With the flow's versions, all that determines the result."""
        experiment, params = self.manifest.experiment, self.manifest.methods[self.label].params
        rest = {key: experiment.get(key) for key in _PROTOCOL}
        # The default goes unsaid, so that runs from before there was a choice keep their tags.
        if (loss := self.manifest.datasets[self.dataset].loss) != "absolute":
            rest["loss"] = loss
        rest |= {"experiment_seed": experiment.get("seed"), "seed": self.seed}
        own = {f"method.{name}": value for name, value in params.items()}
        if 1 + len(own) + len(rest) > _MOST_SETTINGS:
            own = {"method": params}
        settings = _values({"label": self.label, **own, **rest})
        in_full = settings | self._portfolio  # the flow has the portfolio too, as its defaults
        return in_full if len(in_full) <= _MOST_SETTINGS else settings

    @cached_property
    def flow(self) -> Any:
        """One flow serves all settings of a method over one portfolio."""
        method, versions = self.manifest.methods[self.label], self.manifest.versions
        parameters = dict.fromkeys(self.settings) | self._portfolio
        dependencies = " ".join(f"{name}=={version}" for name, version in versions.items())
        does = "combines the predictions" if method.kind == "combiner" else "picks for each row one"
        description = (
            f"The {method.kind} {method.name} of sas-openml. It {does} of these learners, all "
            f"fitted inside the outer fold: {', '.join(self.manifest.learners)}."
        )
        # The server knows a flow by name and version, so the version covers all that may differ.
        version = f"sas-openml=={versions.get(TAG)},{digest(dependencies, parameters)[:16]}"
        kind = {"data_type": "json", "description": None}
        return openml.flows.OpenMLFlow(
            name=f"sas_openml.{_identifier(method.name)}",
            description=_ascii(description, 1024),
            model=None,
            components={},
            parameters=parameters,
            parameters_meta_info=dict.fromkeys(parameters, kind),
            external_version=_ascii(version, 128),
            tags=[TAG],
            language="English",
            dependencies=_ascii(dependencies, 1024),
        )

    @property
    def flow_key(self) -> tuple[str, str]:
        return self.flow.name, self.flow.external_version

    @cached_property
    def tag(self) -> str:
        """The server stores a run as often as it is sent. This tag shows that it has been."""
        numbers = hashlib.sha256(self.table.to_numpy("<f8").tobytes()).hexdigest()
        return f"{TAG}-{digest(self.origin.task_id, self.flow_key, self.settings, numbers)}"

    def as_run(self, flow_id: int) -> Any:
        table, classes = self.table, self.manifest.datasets[self.dataset].classes
        return _Run(
            task_id=self.origin.task_id,
            flow_id=flow_id,
            dataset_id=self.origin.dataset_id,
            tags=[TAG, self.tag],
            data_content=_arff(f"openml_task_{self.origin.task_id}_predictions", table, classes),
            parameter_settings=[
                {"oml:name": name, "oml:value": value, "oml:component": flow_id}
                for name, value in self.settings.items()
            ],
            fold_evaluations=_scores(table, classes),
        )


def _scores(table: pd.DataFrame, classes: tuple[str, ...]) -> dict[str, Any] | None:
    """A leave-one-out task declares no folds, so the server refuses a score for one."""
    if not table.duplicated(["repeat", "fold"]).any():
        return None
    errors = (table["prediction"] - table["truth"]).abs()

    def means(values: pd.Series, power: float = 1) -> dict[int, dict[int, float]]:
        repeats = values.groupby([table["repeat"], table["fold"]]).mean().pow(power)
        return {repeat: repeats[repeat].to_dict() for repeat in repeats.index.unique("repeat")}

    if classes:
        return {"predictive_accuracy": means(errors == 0)}
    return {"mean_absolute_error": means(errors), "root_mean_squared_error": means(errors**2, 0.5)}


def _arff(relation: str, table: pd.DataFrame, classes: tuple[str, ...]) -> str:
    attributes: Attributes = [(name, "NUMERIC") for name in table]
    if classes:
        labels = {key: np.array(classes, object)[table[key]] for key in ("prediction", "truth")}
        table = table.assign(**labels)
        table.insert(2, "sample", 0)
        attributes = [
            *((name, "NUMERIC") for name in table.columns[:4]),
            *((name, classes) for name in ("prediction", "correct")),
            *((f"confidence.{label}", "NUMERIC") for label in classes),
        ]
    return "".join(arff_lines(relation, attributes, table.itertuples(index=False, name=None)))


def make_study(manifest: Manifest, run_ids: list[int]) -> Any:
    description = (
        f"Per-instance algorithm selection among {', '.join(manifest.learners)}, under the "
        f"{manifest.experiment.get('protocol')} protocol of sas-openml."
    )
    return openml.study.create_study(
        name="Per-instance algorithm selection with sas-openml",
        description=_ascii(description, 4096),
        run_ids=run_ids,
        alias=f"sas-{digest(sorted(run_ids))[:28]}",
    )


def _ascii(text: str, limit: int) -> str:
    """Text that is too long is cut, and a hash keeps it distinct."""
    text = re.sub(r"[^ -~]", lambda found: json.dumps(found[0])[1:-1], text)
    return text if len(text) <= limit else f"{text[: limit - 20]}... {digest(text)[:16]}"


def _identifier(text: str) -> str:
    safe = re.sub(r"[^A-Za-z0-9_.:-]+", "_", text)[:200]
    return text if safe == text else f"{safe}_{digest(text)[:8]}"


def _values(settings: Mapping[str, object]) -> dict[str, str]:
    texts = {name: json.dumps(value, sort_keys=True) for name, value in settings.items()}
    return {_identifier(name): _ascii(text, 2048) for name, text in texts.items()}
