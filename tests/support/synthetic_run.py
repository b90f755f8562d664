"""Write a run folder with planned outcomes, in a fraction of the time that a real run takes.

`tests/report/test_real_run.py` checks that it has the same files and columns as a real one.
"""

import zlib
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sas_openml._analysis import concentration_note, gains_of
from sas_openml._config.experiment import Experiment
from sas_openml._config.losses import resolve_loss
from sas_openml._core.dataset import Origin
from sas_openml._core.loss import Loss, Measure
from sas_openml._core.matrix import Provenance
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._core.scores import gap_closed, improvement, unit_of
from sas_openml._core.seeds import digest
from sas_openml._store import Artefact, Store, layout
from sas_openml._store.codecs import pack_scenario
from sas_openml._store.manifest import (
    PROTOCOL_KEYS,
    DatasetRecord,
    FoldRecord,
    Manifest,
    MethodRecord,
)

COMBINERS = ("average", "greedy_ensemble", "stacking")
FEATURES = ("size", "colour", "is_new")
CONTROL = "knn (shuffled)"
_TABLES = {
    "results": layout.RESULT_COLUMNS,
    "gains": layout.GAIN_COLUMNS,
    "learning_curves": layout.CURVE_COLUMNS,
    "price_curves": layout.PRICE_COLUMNS,
}


def numbered(count, stem="table"):
    return [f"{stem}_{number}" for number in range(count)]


@dataclass
class SyntheticRun:
    datasets: list[str]
    skills: dict[str, float]
    """The share of rows on which a method takes the best learner, or the worst if negative.
    On the other rows it takes the single best. A label that starts with `sas` has a network."""
    learners: tuple[str, ...] = ("lasso", "mlp", "catboost")
    """Each is worse than the one before, and takes half as long: the last takes 1 microsecond."""
    folds: int = 1
    rows: int = 60
    failures: set[tuple[str, str]] = field(default_factory=set)
    """Pairs of dataset and method that fail on the first fold."""
    finished: dict[str, int] = field(default_factory=dict)
    """The number of folds, for a dataset that has not finished them all."""
    unusable: dict[str, str] = field(default_factory=dict)
    loss: str | Loss = "absolute"
    maximize: bool = False
    curves: bool = False
    overheads: dict[str, float] = field(default_factory=dict)
    """A method's own microseconds for each row. By default, the length of its label."""
    has_prices: bool = False
    """A microsecond of a learner then costs 0.01."""
    records: dict[str, dict] = field(default_factory=dict)
    """Fields of a method's record, such as `variant_of`."""
    diagnostics: dict[str, dict] = field(default_factory=dict)
    """Parts of a network's diagnostics, such as `history`, in place of the usual ones."""
    dependence: str | None = None
    """With "groups" or "times", each row has its own group or time."""
    matrix: str = ""
    """Goes into each matrix's id."""
    settings: dict = field(default_factory=dict)

    def __post_init__(self):
        self.loss = resolve_loss(self.loss)

    def write(self, directory):
        self._directory = directory
        self._store = Store(directory / "store")
        self._tables = {name: [] for name in _TABLES}
        self._scale = Measure("accuracy", True, "accuracy") if self.maximize else self.loss.measure
        self._unit = unit_of(self._scale, not self.maximize)
        self._experiment = Experiment(tasks=[1], portfolio=self.learners, **self.settings)
        self._methods = {
            label: MethodRecord(
                **{"name": label, "kind": _kind(label)} | self.records.get(label, {})
            )
            for label in (*self.skills, "single_best", "oracle")
        }
        manifest = Manifest(
            experiment=self._experiment.model_dump(mode="json"),
            versions={"sas-openml": "0.1.0", "numpy": "2.4.6"},
            learners={name: MethodRecord(name=name, kind="learner") for name in self.learners},
            methods=self._methods,
            datasets={name: self._dataset(name) for name in self.datasets},
            used={
                label: ["target", "predictions"] if label in COMBINERS else []
                for label in self.skills
            },
        )
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "run.json").write_text(manifest.model_dump_json(), encoding="utf-8")
        for name, columns in _TABLES.items():
            table = pd.DataFrame(self._tables[name], columns=list(columns)).astype(columns)
            table.to_parquet(directory / f"{name}.parquet")
        return directory

    def _dataset(self, name):
        error = self.unusable.get(name)
        if error:
            self._tables["results"] += [
                _row(name, 0, 0, label, method.kind, 0) | {"status": "failed", "error": error}
                for label, method in self._methods.items()
            ]
            return DatasetRecord(error=error)
        folds = [FoldRecord(repeat=0, fold=number) for number in range(self.folds)]
        notes = []
        costs = [self._fold(name, fold) for fold in folds[: self.finished.get(name)]]
        if name not in self.finished:
            whole = pd.concat(costs).dropna(axis=1)
            costs = {(label, _kind(label)): whole[label].to_numpy() for label in whole}
            self._tables["gains"] += [
                g | {"dataset": name}
                for g in gains_of(costs, np.arange(len(whole)), n_folds=self.folds, unit=self._unit)
            ]
            notes = list(filter(None, [concentration_note(costs)]))
        if self.curves:
            self._tables["learning_curves"] += [
                (name, learner, rows, place + 1 - 9 / rows, place + 1 + 30 / rows)
                for place, learner in enumerate(self.learners)
                for rows in (30, 100, 300, 1000)
            ]
        settings = self._experiment.model_dump(mode="json")
        provenance = Provenance(
            learners={name: {"name": name, "params": {}} for name in self.learners},
            protocol={key: settings[key] for key in PROTOCOL_KEYS},
        )
        fingerprint = digest(name, self.folds, self.rows)
        return DatasetRecord(
            origin=Origin(
                kind="costs" if self.maximize else "table",
                location=name,
                target="y",
                credit=f"{name} is made up.",
            ),
            fingerprint=fingerprint,
            n_rows=2 * self.rows,
            n_features=len(FEATURES),
            measure=self._scale.name,
            maximize=self._scale.maximize,
            cost_name=self._scale.cost_name,
            is_root=self._scale.is_root,
            loss=None if self.maximize else self.loss.objective,
            matrix=None if name in self.finished else digest(fingerprint, self.matrix)[:32],
            notes=notes,
            provenance=provenance,
            folds=folds,
        )

    def _fold(self, name, fold):
        """Record one fold, and return each method's mean cost over seeds on each test row."""
        scenario = self._scenario(name, fold.fold)
        seeds = self._experiment.seeds
        fold.finished = True
        fold.algorithms = list(self.learners)
        fold.scenario = digest(name, fold.fold, self.learners, self.rows)
        fold.id = digest(name, fold.fold, self.rows, self.matrix)
        self._store.put(fold.scenario, pack_scenario(scenario))
        results = self._tables["results"]
        test = scenario.test
        costs = {}
        chosen = []
        for place, learner in enumerate(self.learners):
            row = _row(name, fold.fold, seeds[0], learner, "learner", self.rows)
            results.append(row | self._metrics(scenario, np.full(self.rows, place)))
        for label, skill in (self.skills | {"single_best": 0, "oracle": 1, CONTROL: -0.02}).items():
            for seed in seeds:
                row = _row(name, fold.fold, seed, label, _kind(label), self.rows)
                if (name, label) in self.failures and fold.fold == 0:
                    results.append(row | {"status": "failed", "error": "ValueError: <b>1 & 2</b>"})
                    continue
                choices = _choices(
                    scenario, skill, _generator(name, fold.fold, label, *[seed][:seed])
                )
                picked = (np.arange(self.rows), choices)
                costs[label] = costs.get(label, 0) + test.costs[picked] / len(seeds)
                if label == CONTROL:
                    continue
                results.append(row | self._metrics(scenario, choices, label))
                names = None if label in COMBINERS else np.array(self.learners)[choices]
                answers = np.nan if self.maximize else test.predictions[picked]
                columns = {"seed": seed, "method": label, "row_id": test.row_ids, "choice": names}
                columns |= {"cost": test.costs[picked], "prediction": answers, "truth": test.target}
                chosen.append(pd.DataFrame(columns))
                if label in self.skills and label not in COMBINERS:
                    self._add_price_curve(scenario, choices, row)
            if label.startswith("sas") and fold.fold == 0:
                key = digest(fold.scenario, label)
                fold.methods[label] = [key]
                diagnostics = _diagnostics(scenario, _generator(name, label))
                diagnostics |= self.diagnostics.get(label, {})
                self._store.put(key, Artefact({"diagnostics": diagnostics}))
        path = layout.choices_path(self._directory, name, 0, fold.fold)
        path.parent.mkdir(parents=True, exist_ok=True)
        kinds = {"method": "category", "choice": "category", "truth": float}
        pd.concat(chosen).astype(kinds).to_parquet(path, index=False)
        return pd.DataFrame(costs)

    def _add_price_curve(self, scenario, choices, row):
        """As the weight grows, more and more rows go to the cheapest learner."""
        for weight in (0, 0.3, 0.6, 1):
            cheaper = np.where(np.arange(self.rows) < weight * self.rows, -1, choices)
            metrics = self._metrics(scenario, cheaper, row["method"])
            self._tables["price_curves"].append(row | metrics | {"weight": weight})

    def _metrics(self, scenario, choices, label=None):
        test = scenario.test
        picked = (np.arange(self.rows), choices)
        cost = test.costs[picked].mean()
        lowest = test.costs.min(axis=1)
        single_best = test.costs[:, scenario.single_best].mean()
        times = 2.0 ** np.arange(len(self.learners))[::-1]
        called = times.sum() if label in COMBINERS else times[choices].mean()
        own = self.overheads.get(label, len(label)) if label in self.skills else 0
        metrics = {
            "cost": cost,
            "score": self._scale.score(cost),
            "measure": self._scale.name,
            "improvement_unit": self._unit,
            "improvement": float(improvement(cost, single_best, self._unit)),
            "gap_closed": float(gap_closed(cost, single_best, lowest.mean())),
            "selection_accuracy": None
            if label in COMBINERS
            else (test.costs[picked] == lowest).mean(),
            "fit_seconds": 0.01 * own**2,
            "predict_seconds": 1e-6 * own * self.rows,
            "serve_seconds": 1e-6 * (own + called) * self.rows,
            "price": 0.01 * called if self.has_prices else None,
        }
        if self.maximize:
            return metrics
        errors = test.predictions[picked] - test.target
        squared = np.square(errors).mean()
        return metrics | {
            "mae": np.abs(errors).mean(),
            "rmse": squared**0.5,
            "r2": 1 - squared / test.target.var(),
        }

    def _scenario(self, name, fold):
        rng = _generator(name, fold)
        unit = 10.0 ** (zlib.crc32(name.encode()) % 7 - 2)

        def side():
            X = np.column_stack([rng.normal(size=self.rows), rng.integers(2, size=(self.rows, 2))])
            target = unit * rng.normal(0, 5, self.rows)
            ids = np.arange(self.rows) + fold * self.rows
            noise = rng.normal(size=(self.rows, len(self.learners)))
            predictions = target[:, None] + unit * noise * np.linspace(1, 2, len(self.learners))
            dependence = {self.dependence: ids} if self.dependence else {}
            if self.maximize:
                return Rows(X, -1 / (1 + np.abs(noise)), ids, **dependence)
            costs = self.loss.costs(target, predictions)
            return Rows(X, costs, ids, target, predictions, **dependence)

        return Scenario(
            0,
            fold,
            self.learners,
            FEATURES,
            side(),
            side(),
            {"colour": ["red", "green"]},
            self._scale,
        )


def _kind(label):
    kinds = dict.fromkeys(COMBINERS, "combiner") | {"oracle": "oracle", CONTROL: "control"}
    return kinds.get(label, "selector")


def _generator(*names):
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def _row(dataset, fold, seed, label, kind, n_test):
    place = {"dataset": dataset, "repeat": 0, "fold": fold, "seed": seed, "n_test": n_test}
    return place | {"method": label, "kind": kind, "status": "ok"}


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
        "personas_are_checked": True,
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
