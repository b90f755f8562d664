"""Made-up results of models on the loopback server's tasks, arranged as TabArena keeps them."""

from contextlib import nullcontext

import numpy as np

from sas_openml._sources.tabarena.reader import Reader
from support.openml_server import regression_frame

NUMBERS = 1
TWO_CLASSES = 2
THREE_CLASSES = 3
# TabArena's codes need not follow the order in which a task declares its classes.
CODES = {TWO_CLASSES: {"yes": 0, "no": 1}, THREE_CLASSES: {"mid": 0, "high": 1, "low": 2}}
NOISE = {"Tree_1": 0.9, "Tree_2": 0.1, "Tree_3": 0.5, "Net_1": 0.3, "Net_2": 1.2}
SECONDS = {"Tree_1": 1.0, "Tree_2": 2.0, "Tree_3": 3.0, "Net_1": 8.0, "Net_2": 9.0}
N_ROWS = 120


def frame_of(task_id):
    frame = regression_frame(N_ROWS, seed=task_id)
    if task_id == TWO_CLASSES:
        frame["y"] = np.where(frame["y"] > 0, "yes", "no")
    if task_id == THREE_CLASSES:
        frame["y"] = np.select([frame["y"] < -1, frame["y"] > 1], ["low", "high"], "mid")
    return frame


def serve_tasks(server):
    for task_id in (NUMBERS, TWO_CLASSES, THREE_CLASSES):
        has_classes = task_id in CODES
        server.add_task(task_id, frame_of(task_id), repeats=2, classification=has_classes)


def results_of(server, task_id):
    """Return a result for each configuration and fold. Its rows are in the server's order."""
    target = frame_of(task_id)["y"]
    labels = np.array(target.map(CODES[task_id]) if task_id in CODES else target)
    random = np.random.default_rng(task_id)
    results = []
    for (repeat, fold), test in server.test_rows[task_id].items():
        order = np.random.default_rng(repeat).permutation(N_ROWS)
        rows = {"val": order[~np.isin(order, test)], "test": np.array(test)}
        for name, noise in NOISE.items():
            result = {"task_id": task_id, "fold": 3 * repeat + fold, "name": name}
            result |= {"family": name.split("_")[0], "seconds": SECONDS[name]}
            for side, row_ids in rows.items():
                result[side] = {
                    "row_ids": row_ids,
                    "labels": labels[row_ids],
                    "predictions": _predictions(labels[row_ids], task_id, noise, random),
                }
            results.append(result)
    return results


def _predictions(labels, task_id, noise, random):
    if task_id == NUMBERS:
        return (labels + random.normal(0, noise, len(labels))).astype(np.float32)
    is_true = np.eye(len(CODES[task_id]))[labels]
    odds = np.exp(is_true / (noise + 0.2) + random.normal(size=is_true.shape))
    probabilities = (odds / odds.sum(axis=1, keepdims=True)).astype(np.float32)
    return probabilities[:, 1] if task_id == TWO_CLASSES else probabilities


class InMemory(Reader):
    """Answers as the package would, with each family in a folder of that name."""

    def __init__(self, results):
        self.results = results

    def _ask(self, method, folder, dataset=None, fold=None, side=None, name=None):
        found = [one for one in self.results if folder.endswith(one.get("folder", one["family"]))]
        if method == "contents":
            return [
                {key: one[key] for key in ("task_id", "fold", "name", "family")}
                | {"dataset": str(one["task_id"]), "fit_seconds": 1.0}
                | {"predict_seconds": one["seconds"]}
                for one in found
            ]
        stored = {
            one["name"]: one[side]
            for one in found
            if (str(one["task_id"]), one["fold"]) == (dataset, fold)
        }
        if method == "predictions":
            return stored[name]["predictions"]
        first = next(iter(stored.values()))
        return first["labels"], first["row_ids"]


def read_from_memory(results, monkeypatch):
    """Replace the private reader, which would start a process for each case."""
    reader = nullcontext(InMemory(results))
    monkeypatch.setattr("sas_openml._sources.loading.started_reader", lambda: reader)
