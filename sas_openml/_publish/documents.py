"""The documents that OpenML takes, within the server's limits.

A *flow* describes a method, a *run* holds its predictions for one task, and a *study* gathers
runs. Where XML is written here, its elements stand in the order that the server's schemas demand.
"""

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
import xmltodict

from sas_openml._core.dataset import Origin
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind
from sas_openml._core.seeds import digest
from sas_openml._publish.arff_text import Attributes, arff_lines
from sas_openml._publish.authorship import authorship_of
from sas_openml._sources.openml.plain_requests import Files
from sas_openml._store.manifest import Manifest

TAG = "sas-openml"
DEFAULT_TITLE = "Per-instance algorithm selection"
_LONGEST_TITLE = 256  # OpenML's limit
_PROTOCOL_KEYS = ("protocol", "inner_folds", "learner_rows", "clip", "tuning")
_MOST_SETTINGS = 60
"""The server looks a run's settings up with one join for each, and its database allows no more."""


@dataclass(frozen=True)
class Flow:
    """A method over one portfolio. Runs with different settings share it."""

    name: str
    version: str
    description: str
    dependencies: str
    parameters: dict[str, str | None]
    """The default of each setting that a run may give."""

    @property
    def key(self) -> tuple[str, str]:
        """What the server knows a flow by."""
        return self.name, self.version

    def for_openml(self) -> Any:
        """Return it as a new object of the `openml` package, which publishing will change."""
        about_parameter = {"data_type": "json", "description": None}
        return openml.flows.OpenMLFlow(
            name=self.name,
            description=self.description,
            model=None,
            components={},
            parameters=self.parameters,
            parameters_meta_info=dict.fromkeys(self.parameters, about_parameter),
            external_version=self.version,
            tags=[TAG],
            language="English",
            dependencies=self.dependencies,
        )


@dataclass(frozen=True)
class Submission:
    """One method's predictions for a whole task, under one seed. It becomes one run."""

    manifest: Manifest
    dataset: str
    origin: Origin
    label: str
    seed: int
    table: pd.DataFrame
    """The columns repeat, fold, row_id, prediction and truth, then each class's probability.

    A class is given as its position among the dataset's classes.
    """

    @cached_property
    def settings(self) -> dict[str, str]:
        """All that determines the result, apart from the versions in the flow."""
        experiment = self.manifest.experiment
        of_experiment = {key: experiment.get(key) for key in _PROTOCOL_KEYS}
        # The default goes unsaid, so that runs from before there was a choice keep their tags.
        loss = self.manifest.datasets[self.dataset].loss
        if loss != "absolute":
            of_experiment["loss"] = loss
        of_experiment["experiment_seed"] = experiment.get("seed")
        of_experiment["seed"] = self.seed

        params = self.manifest.methods[self.label].params
        of_method = {f"method.{name}": value for name, value in params.items()}
        if 1 + len(of_method) + len(of_experiment) > _MOST_SETTINGS:
            of_method = {"method": params}
        settings = _as_settings({"label": self.label, **of_method, **of_experiment})

        # Where the portfolio does not fit, the flow still has it, as its defaults.
        with_portfolio = settings | self._portfolio
        return with_portfolio if len(with_portfolio) <= _MOST_SETTINGS else settings

    @cached_property
    def flow(self) -> Flow:
        method = self.manifest.methods[self.label]
        author = authorship_of(self.manifest, self.label)
        parameters: dict[str, str | None] = {**dict.fromkeys(self.settings), **self._portfolio}
        is_combiner = method.kind == Kind.COMBINER
        does = "combines the predictions" if is_combiner else "picks for each row one"
        description = (
            f"The {method.kind} {author.credit}. It {does} of these learners, all "
            f"fitted inside the outer fold: {', '.join(self.manifest.learners)}."
        )
        # The server knows a flow by name and version, so the version covers all that may differ.
        details = digest(author.dependencies, parameters, *author.sources.items())
        prefix = "sas_openml." if author.is_ours else ""
        return Flow(
            name=prefix + _identifier(author.name),
            version=_ascii(f"{author.release},{details[:16]}", 128),
            description=_ascii(description, 1024),
            dependencies=_ascii(author.dependencies, 1024),
            parameters=parameters,
        )

    @cached_property
    def tag(self) -> str:
        """A hash of the whole run. Finding it on the server shows that the run was sent before."""
        numbers = hashlib.sha256(self.table.to_numpy("<f8").tobytes()).hexdigest()
        return f"{TAG}-{digest(self.origin.task_id, self.flow.key, self.settings, numbers)}"

    def files(self, flow_id: int) -> Files:
        """Return the run's description and its predictions.

        The package's `OpenMLRun` is not used, since it writes labels with quotes or braces into the
        ARFF so that they cannot be read back, and has no public way to take other ARFF.
        """
        classes = self.manifest.datasets[self.dataset].classes
        settings = [
            {"oml:name": name, "oml:value": value, "oml:component": flow_id}
            for name, value in self.settings.items()
        ]
        elements: dict[str, Any] = {
            "oml:task_id": self.origin.task_id,
            "oml:flow_id": flow_id,
            "oml:parameter_setting": settings,
            "oml:tag": [TAG, self.tag],
        }
        # A leave-one-out task declares no folds, so the server refuses a score for one.
        is_leave_one_out = not self.table.duplicated(["repeat", "fold"]).any()
        if not is_leave_one_out:
            elements["oml:output_data"] = {"oml:evaluation": _fold_scores(self.table, classes)}
        relation = f"openml_task_{self.origin.task_id}_predictions"
        return {
            "description": ("description.xml", _xml("oml:run", elements)),
            "predictions": ("predictions.arff", _predictions_arff(relation, self.table, classes)),
        }

    @cached_property
    def _portfolio(self) -> dict[str, str]:
        learners = self.manifest.datasets[self.dataset].provenance.learners
        return _as_settings({f"portfolio.{label}": learner for label, learner in learners.items()})


@dataclass(frozen=True)
class Study:
    """All the runs of one upload."""

    manifest: Manifest
    title: str
    """As `study_title` returns it."""
    run_ids: list[int]

    @property
    def alias(self) -> str:
        # The default goes unsaid, so that studies from before there was a choice keep their alias.
        chosen_title = [] if self.title == DEFAULT_TITLE else [self.title]
        content = digest(sorted(self.run_ids), *chosen_title)
        return f"sas-{content[:28]}"  # the server allows 32 characters

    def for_openml(self) -> Any:
        """Return it as a new object of the `openml` package."""
        protocol = self.manifest.experiment.get("protocol")
        description = (
            f"Per-instance algorithm selection among {', '.join(self.manifest.learners)}, "
            f"evaluated with sas-openml under the {protocol} protocol."
        )
        return openml.study.create_study(
            name=self.title,
            description=_ascii(description, 4096),
            run_ids=self.run_ids,
            alias=self.alias,
        )

    def xml(self) -> str:
        """Return what the package would send. It has no public way to show that for a dry run."""
        study = self.for_openml()
        elements = {
            "oml:alias": study.alias,
            "oml:main_entity_type": study.main_entity_type,
            "oml:name": study.name,
            "oml:description": study.description,
            "oml:runs": {"oml:run_id": study.runs},
        }
        return _xml("oml:study", elements)


def study_title(given: str | None) -> str:
    """Return a title as the server will show it: on one line, and in ASCII."""
    if given is None:
        return DEFAULT_TITLE
    title = _escaped(" ".join(given.split()))
    if not 0 < len(title) <= _LONGEST_TITLE:
        raise InputError(
            f"--title comes to {len(title)} characters of ASCII, "
            f"and OpenML takes 1 to {_LONGEST_TITLE}."
        )
    return title


def _xml(root: str, elements: Mapping[str, Any]) -> str:
    """Return a document in OpenML's namespace, without the line that declares an encoding."""
    document = {root: {"@xmlns:oml": "http://openml.org/openml", **elements}}
    _, _, body = xmltodict.unparse(document, pretty=True).partition("\n")
    return str(body)


def _fold_scores(table: pd.DataFrame, classes: tuple[str, ...]) -> list[dict[str, str]]:
    """Return an element for each score of each fold, under the names that OpenML knows."""
    errors = (table["prediction"] - table["truth"]).abs()
    folds = [table["repeat"], table["fold"]]
    if classes:
        scores = {"predictive_accuracy": (errors == 0).groupby(folds).mean()}
    else:
        scores = {
            "mean_absolute_error": errors.groupby(folds).mean(),
            "root_mean_squared_error": (errors**2).groupby(folds).mean().pow(0.5),
        }
    return [
        {"@repeat": str(repeat), "@fold": str(fold), "oml:name": name, "oml:value": str(value)}
        for name, by_fold in scores.items()
        for (repeat, fold), value in by_fold.items()
    ]


def _predictions_arff(relation: str, table: pd.DataFrame, classes: tuple[str, ...]) -> str:
    """Return the predictions as ARFF, in which each class has its label again."""
    attributes: Attributes
    if classes:
        labels = np.array(classes, object)
        table = table.assign(prediction=labels[table["prediction"]], truth=labels[table["truth"]])
        table.insert(2, "sample", 0)
        attributes = [
            *((name, "NUMERIC") for name in ("repeat", "fold", "sample", "row_id")),
            ("prediction", classes),
            ("correct", classes),
            *((f"confidence.{label}", "NUMERIC") for label in classes),
        ]
    else:
        attributes = [(name, "NUMERIC") for name in table]
    rows = table.itertuples(index=False, name=None)
    return "".join(arff_lines(relation, attributes, rows))


def _as_settings(values: Mapping[str, object]) -> dict[str, str]:
    """Return names that the server allows, each with its value as JSON."""
    return {
        _identifier(name): _ascii(json.dumps(value, sort_keys=True), 2048)
        for name, value in values.items()
    }


def _escaped(text: str) -> str:
    """Spell all but printable ASCII as JSON does."""
    return re.sub(r"[^ -~]", lambda found: json.dumps(found[0])[1:-1], text)


def _ascii(text: str, limit: int) -> str:
    """Escape all but printable ASCII. Text that is too long is cut, and a hash keeps it apart."""
    text = _escaped(text)
    if len(text) <= limit:
        return text
    return f"{text[: limit - 20]}... {digest(text)[:16]}"


def _identifier(text: str) -> str:
    """Replace the characters that a name may not have. A hash then keeps it apart."""
    safe = re.sub(r"[^A-Za-z0-9_.:-]+", "_", text)[:200]
    return text if safe == text else f"{safe}_{digest(text)[:8]}"
