"""Time every built-in on folds of many sizes, and fit the laws behind a run's `Estimate:` line.

    python benchmarks/paces.py DATA_FOLDER [NAME...]

The folder holds tables/ and classification/ with an index.csv each, and logs/ and aslib/. Times
are added to results/paces.csv, except those that it has. Named built-ins are timed again, and then
no others. The laws go to sas_openml/_run/paces.yaml. `whole_run.py` checks them on other tables.
"""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

from sas_openml import Experiment
from sas_openml._config.entry import PORTFOLIOS, Entry
from sas_openml._core.matrix import Fold, Matrix
from sas_openml._portfolio import TrainingProtocol, resolve_learner
from sas_openml._portfolio.fill import FillSettings, FoldData, encode_fold
from sas_openml._run import estimate
from sas_openml._sources import load
from sas_openml.selectors import Combiner, get_selector
from sas_openml.selectors._calls import decide, train
from sas_openml.selectors._registry import available_selectors

HERE = Path(__file__).parent
TIMES = HERE / "results" / "paces.csv"
TABLES = {
    "tables/energy_efficiency": 300,
    "tables/geographical_origin_of_music": 1000,
    "tables/cpu_activity": 1500,
    "tables/cps88wages": 4000,
    "tables/pol": 4000,
    "tables/california_housing": 16_000,
    "classification/credit_g": 500,
    "classification/segment": 1500,
    "classification/letter": 1500,
    "classification/adult": 6000,
}
LOGS = ("m3", "routellm", "routerbench_slice")
SCENARIOS = ("MAXSAT12-PMS",)
# A few folds cannot settle every exponent, so each is pulled towards a usual one.
USUAL_LAW = np.array([0, 0.6, 0.2, 0.3, 0, 0.4, 0.3])
PULL = np.array([0, 0.3, 1, 0.5, 0.3, 0.3, 1])
# CPU seconds outside the fits, from the profile of a run on the machine of most times.
OVERHEAD = {"start": 4, "torch": 3, "fold": 0.3, "report": 4, "figures": 2}


def sources(folder: Path) -> Iterator[tuple[str, dict]]:
    for case, rows in TABLES.items():
        kind, name = case.split("/")
        target = pd.read_csv(folder / kind / "index.csv", index_col="name").at[name, "target"]
        (path,) = (folder / kind).glob(f"{name}.*")
        yield name, {"tables": {"path": path, "target": target}, "max_rows": rows * 5 // 4}
    for name in LOGS:
        files = folder / "logs" / name
        yield name, {"log": files / "log.parquet", "instances": files / "instances.parquet"}
    for name in SCENARIOS:
        yield name, {"aslib": folder / "aslib" / name}


def filled(dataset, names: list[str]) -> Fold:
    learners = [resolve_learner(Entry(name=name, label=name), dataset.task) for name in names]
    settings = FillSettings(TrainingProtocol("refit", 3), dataset.task.loss(None), seed=0)
    data = FoldData(encode_fold(dataset, dataset.splits[0]), settings)
    return data.fill(data.fit_each(learners))


def fit_method(name: str, fold: Fold) -> None:
    scenario = fold.scenario
    prices = [fold.learners[label].row_seconds or 1 for label in scenario.algorithms]
    data = scenario.train.for_training(scenario.task.loss(None), np.array(prices))
    method = get_selector(name, random_state=0)
    budgets = method.curve_budgets  # a run fits each, for its curve
    for one in [get_selector(name, budget=budget) for budget in budgets] or [method]:
        train(one, data)
        decide(one, scenario.test.X, scenario.test.predictions, scenario.test.segments)


def work_on(found) -> Iterator[tuple[str, Callable[[], object], Callable[[], object]]]:
    """Yield each built-in that suits the source, with what to prepare and what to time."""
    is_matrix = isinstance(found, Matrix)
    fold = cache(lambda: found.folds[0] if is_matrix else filled(found, PORTFOLIOS["strong"]))
    for name in () if is_matrix else (*PORTFOLIOS["strong"], *PORTFOLIOS["paper"]):
        yield name, tuple, partial(filled, found, [name])
    has_segments = is_matrix and fold().scenario.train.segments is not None
    for name, cls in available_selectors()[0].items():
        is_idle = cls.uses_segments and not has_segments
        if not (is_idle or (is_matrix and issubclass(cls, Combiner)) or name == "single_best"):
            yield name, fold, lambda name=name: fit_method(name, fold())


def measure(folder: Path, again: list[str]) -> pd.DataFrame:
    table = pd.read_csv(TIMES) if TIMES.exists() else pd.DataFrame(columns=["case", "name"])
    table = table[~table["name"].isin(again)]
    warm = set()
    for case, source in sources(folder):
        (found,) = load(Experiment(**source, folds=1))
        size = asdict(estimate.fold_sizes(found, len(PORTFOLIOS["strong"]))[0])
        size = {key: size[key] for key in ("rows", "features", "classes", "algorithms")}
        for name, prepare, work in work_on(found):
            is_known = ((table["case"] == case) & (table["name"] == name)).any()
            if is_known or (again and name not in again):
                continue
            prepare()
            if name not in warm and size["rows"] < 1000:  # the first fit imports its libraries
                work()
                warm.add(name)
            start = time.process_time()
            work()
            seconds = time.process_time() - start
            row = {"case": case, "name": name, **size, "seconds": seconds}
            row["probe"] = estimate.probe_seconds()
            table = pd.concat([table, pd.DataFrame([row])]) if len(table) else pd.DataFrame([row])
            table.to_csv(TIMES, index=False, float_format="%.4g")
    return table


def law_of(times: pd.DataFrame) -> list[float]:
    sizes = times[["rows", "features", "classes", "algorithms"]].itertuples(index=False)
    terms = np.array([estimate.FoldSize(*size).terms() for size in sizes])
    system = np.vstack([terms, np.diag(PULL)])
    wanted = np.append(np.log(times["seconds"].clip(1e-3)), PULL * USUAL_LAW)
    return np.linalg.lstsq(system, wanted)[0].round(2).tolist()


def write_laws(table: pd.DataFrame) -> None:
    probe = round(float(table["probe"].median()), 5)
    # Some built-ins may have been timed again on another machine.
    table = table.assign(seconds=table["seconds"] * probe / table["probe"])
    methods = available_selectors()[0]
    built_ins = {}
    for name, times in table.groupby("name", sort=False):
        pace = {"law": law_of(times)}
        cls = methods.get(name)
        if cls and issubclass(cls, Combiner):
            pace["kind"] = "combiner"
        if cls and cls.predict_params:
            pace["predict_params"] = list(cls.predict_params)
        if cls and cls.uses_torch:
            pace["uses_torch"] = True
        built_ins[name] = pace
    paces = {"probe": probe, "overhead": OVERHEAD, "built_ins": built_ins}
    text = yaml.safe_dump(paces, default_flow_style=None, sort_keys=False)
    header = "# Written by benchmarks/paces.py. `FoldSize.terms` says what each law multiplies.\n"
    Path(estimate.__file__).with_name("paces.yaml").write_text(header + text)


if __name__ == "__main__":
    import torch  # noqa: F401  # so that the limit on threads holds for it too

    with threadpool_limits(1):
        write_laws(measure(Path(sys.argv[1]), sys.argv[2:]))
