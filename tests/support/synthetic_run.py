"""Write a run folder with planned outcomes, in a fraction of the time that a real run takes."""

import zlib
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sas_openml._analysis import paired_gain
from sas_openml._bench.judging.scoring import judge
from sas_openml._config.experiment import Experiment
from sas_openml._core.dataset import Origin
from sas_openml._core.loss import Measure
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._core.seeds import digest
from sas_openml._store import Artefact, Store
from sas_openml._store.codecs import pack_scenario
from sas_openml._store.layout import CURVE_COLUMNS, GAIN_COLUMNS, RESULT_COLUMNS, choices_path
from sas_openml._store.manifest import DatasetRecord, FoldRecord, Manifest, MethodRecord

COMBINERS = ("average", "greedy_ensemble", "stacking")
FEATURES = ("size", "colour", "is_new")
CONTROL = "knn (shuffled)"


def numbered(count, stem="table"):
    return [f"{stem}_{number}" for number in range(count)]


@dataclass
class SyntheticRun:
    datasets: list[str]
    skills: dict[str, float]
    """The share of rows on which a method takes the best learner, or the worst if negative.
    On the other rows it takes the single best. A label that starts with `sas` has a network."""
    learners: tuple[str, ...] = ("lasso", "mlp", "catboost")
    folds: int = 1
    rows: int = 60
    failures: set[tuple[str, str]] = field(default_factory=set)
    """Pairs of dataset and method that fail on the first fold."""
    finished: dict[str, int] = field(default_factory=dict)
    """The number of folds, for a dataset that has not finished them all."""
    unusable: dict[str, str] = field(default_factory=dict)
    maximize: bool = False
    curves: bool = False
    settings: dict = field(default_factory=dict)

    def write(self, directory):
        self._directory, self._store = directory, Store(directory / "store")
        self._results, self._gains, self._curves = [], [], []
        self._methods = {
            label: MethodRecord(name=label, kind=_kind(label))
            for label in (*self.skills, "single_best", "oracle")
        }
        experiment = Experiment(tasks=[1], portfolio=self.learners, **self.settings)
        manifest = Manifest(
            experiment=experiment.model_dump(mode="json"),
            versions={"sas-openml": "0.1.0", "numpy": "2.4.6"},
            learners={name: MethodRecord(name=name, kind="learner") for name in self.learners},
            methods=self._methods,
            datasets={name: self._dataset(name) for name in self.datasets},
        )
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "run.json").write_text(manifest.model_dump_json(), encoding="utf-8")
        for name, rows, columns in [
            ("results", self._results, RESULT_COLUMNS),
            ("gains", self._gains, GAIN_COLUMNS),
            ("learning_curves", self._curves, CURVE_COLUMNS),
        ]:
            table = pd.DataFrame(rows, columns=list(columns)).astype(columns)
            table.to_parquet(directory / f"{name}.parquet")
        return directory

    def _dataset(self, name):
        if error := self.unusable.get(name):
            self._results += [
                _row(name, 0, label, method.kind, 0) | {"status": "failed", "error": error}
                for label, method in self._methods.items()
            ]
            return DatasetRecord(error=error)
        folds = [FoldRecord(repeat=0, fold=number) for number in range(self.folds)]
        costs = [self._fold(name, fold) for fold in folds[: self.finished.get(name)]]
        if name not in self.finished:
            self._add_gains(name, pd.concat(costs).dropna(axis=1))
        if self.curves:
            self._curves += [
                (name, learner, rows, *[place + 1 - 9 / rows, place + 1 + 30 / rows] * 2)
                for place, learner in enumerate(self.learners)
                for rows in (30, 100, 300, 1000)
            ]
        return DatasetRecord(
            origin=Origin(kind="table", location=name, target="y"),
            fingerprint=digest(name, self.folds, self.rows),
            n_rows=2 * self.rows,
            n_features=len(FEATURES),
            measure="accuracy" if self.maximize else "MAE",
            maximize=self.maximize,
            folds=folds,
        )

    def _fold(self, name, fold):
        """Record one fold, and return each method's cost on each test row."""
        scenario = self._scenario(name, fold.fold)
        fold.finished, fold.algorithms = True, list(self.learners)
        fold.scenario = digest(name, fold.fold, self.learners, self.rows)
        self._store.put(fold.scenario, pack_scenario(scenario))
        for place, learner in enumerate(self.learners):
            verdict = judge(scenario, choices=np.full(self.rows, place))
            self._results.append(
                _row(name, fold.fold, learner, "learner", self.rows) | verdict.metrics
            )

        costs, chosen = {}, []
        for label, skill in (self.skills | {"single_best": 0, "oracle": 1, CONTROL: -0.02}).items():
            row = _row(name, fold.fold, label, _kind(label), self.rows)
            if (name, label) in self.failures and fold.fold == 0:
                self._results.append(
                    row | {"status": "failed", "error": "ValueError: <b>1 & 2</b>"}
                )
                continue
            choices = _choices(scenario, skill, _generator(name, fold.fold, label))
            verdict = judge(scenario, choices=choices)
            costs[label] = verdict.costs
            if label == CONTROL:
                continue
            seconds = 0.01 * len(label) ** 2 if label in self.skills else 0
            self._results.append(row | verdict.metrics | {"fit_seconds": seconds})
            names = None if label in COMBINERS else np.array(self.learners)[choices]
            chosen.append(pd.DataFrame({"method": [label] * self.rows, "choice": names}))
            if label.startswith("sas") and fold.fold == 0:
                fold.methods[label] = [key := digest(fold.scenario, label)]
                diagnostics = _diagnostics(scenario, _generator(name, label))
                self._store.put(key, Artefact({"diagnostics": diagnostics}))
        path = choices_path(self._directory, name, 0, fold.fold)
        path.parent.mkdir(parents=True, exist_ok=True)
        pd.concat(chosen).astype("category").to_parquet(path, index=False)
        return pd.DataFrame(costs)

    def _scenario(self, name, fold):
        rng = _generator(name, fold)
        unit = 10.0 ** (zlib.crc32(name.encode()) % 7 - 2)

        def side():
            X = np.column_stack([rng.normal(size=self.rows), rng.integers(2, size=(self.rows, 2))])
            target = unit * rng.normal(0, 5, self.rows)
            noise = rng.normal(size=(self.rows, len(self.learners)))
            predictions = target[:, None] + unit * noise * np.linspace(1, 2, len(self.learners))
            if self.maximize:
                return Rows(X, -1 / (1 + np.abs(noise)), np.arange(self.rows))
            return Rows.from_predictions(X, target, predictions, np.arange(self.rows))

        measure = Measure("accuracy", True, "accuracy") if self.maximize else Measure()
        categories = {"colour": ["red", "green"]}
        return Scenario(0, fold, self.learners, FEATURES, side(), side(), categories, measure)

    def _add_gains(self, name, costs):
        for label in costs.columns.drop(["single_best", "oracle"]):
            gain = paired_gain(costs[label], costs["single_best"])
            self._gains.append((name, label, _kind(label), *gain, gain.p_value))


def _kind(label):
    kinds = dict.fromkeys(COMBINERS, "combiner") | {"oracle": "oracle", CONTROL: "control"}
    return kinds.get(label, "selector")


def _generator(*names):
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def _row(dataset, fold, label, kind, n_test):
    place = {"dataset": dataset, "repeat": 0, "fold": fold, "seed": 0, "n_test": n_test}
    return place | {"method": label, "kind": kind, "status": "ok", "predict_seconds": 0.0}


def _choices(scenario, skill, rng):
    costs = scenario.test.costs
    extreme = costs.argmin(axis=1) if skill > 0 else costs.argmax(axis=1)
    return np.where(rng.random(len(costs)) < abs(skill), extreme, scenario.single_best)


def _diagnostics(scenario, rng):
    n_learners = len(scenario.algorithms)
    best = scenario.train.costs.argmin(axis=1)[:500]
    noise = rng.normal(size=(len(best), 2))
    steps = np.arange(0, 2001, 50)
    traits = [
        {"index": 0, "shift": 0.9, "mean": 0.9, "overall": 0.01, "mode": 0.5, "mode_share": 0.1},
        {"index": 1, "shift": 0.5, "mean": 0.8, "overall": 0.5, "mode": 1, "mode_share": 0.8},
        {"index": 2, "shift": -0.5, "mean": 0.25, "overall": 0.5, "mode": 0, "mode_share": 0.75},
    ]
    return {
        "personas": [
            {"size": int(size), "share": size / len(best), "best": place, "features": traits}
            for place, size in enumerate(np.bincount(best))
        ],
        "history": {
            "step": steps.tolist(),
            "loss": (1 / (1 + steps / rng.uniform(100, 900))).tolist(),
            "pair_accuracy": (0.9 - 0.4 / (1 + steps / rng.uniform(100, 900))).tolist(),
        },
        "embedding": {
            "first": noise.tolist(),
            "last": (noise / 3 + np.column_stack([best % 3, best // 3])).tolist(),
            "best": best.tolist(),
        },
        "shares_by_k": {
            k: rng.dirichlet(np.ones(n_learners)).tolist() for k in (3, 5, 16, 32, 128)
        },
    }
