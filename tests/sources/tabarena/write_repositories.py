"""Write made-up results with TabArena's own code, and let it score them. It runs in its Python.

    python write_repositories.py RESULTS.pickle FOLDER

Each family gets a repository, as in TabArena's downloads. FOLDER/scores.csv has the errors that
the package computes from those repositories.
"""

import pickle
import sys
from pathlib import Path

import pandas as pd
from autogluon.core.metrics import get_metric
from tabarena.benchmark.result import ExperimentResults
from tabarena.repository import EvaluationRepository

PROBLEMS = {1: ("regression", "rmse"), 2: ("binary", "roc_auc"), 3: ("multiclass", "log_loss")}
TASKS = pd.DataFrame({"tid": list(PROBLEMS), "dataset": [f"data{n}" for n in PROBLEMS]})


def raw_result(result):
    """Return it in the form in which TabArena's runner leaves the result of one fit."""
    problem_type, metric = PROBLEMS[result["task_id"]]
    scorer = get_metric(metric, problem_type)
    artifacts = {"label": "y"}
    errors = {}
    for side in ("val", "test"):
        stored = result[side]
        artifacts[f"y_{side}"] = stored["labels"]
        artifacts[f"y_{side}_idx"] = stored["row_ids"]
        artifacts[f"pred_proba_dict_{side}"] = {result["name"]: stored["predictions"]}
        errors[side] = scorer.error(stored["labels"], stored["predictions"])
    repeat, fold = divmod(result["fold"], 3)
    task = {"tid": result["task_id"], "name": f"data{result['task_id']}"}
    task |= {"repeat": repeat, "fold": fold, "sample": 0, "split_idx": result["fold"]}
    return {
        "framework": result["name"],
        "task_metadata": task,
        "method_metadata": {"model_type": result["family"], "model_hyperparameters": {}},
        "problem_type": problem_type,
        "metric": metric,
        "metric_error": errors["test"],
        "metric_error_val": errors["val"],
        "time_train_s": 100 * result["seconds"],
        "time_infer_s": result["seconds"],
        "simulation_artifacts": artifacts,
    }


def scores(folder):
    repository = EvaluationRepository.from_dir(folder, verbose=False)
    for dataset, fold, config in repository.dataset_fold_config_pairs():
        scored, _ = repository.evaluate_ensemble(dataset, fold, [config], ensemble_size=1)
        yield dataset, fold, config, scored["metric_error"].item()


if __name__ == "__main__":
    results = pickle.loads(Path(sys.argv[1]).read_bytes())
    root = Path(sys.argv[2])
    scored = []
    for family in sorted({result["family"] for result in results}):
        raw = [raw_result(result) for result in results if result["family"] == family]
        folder = root / "methods" / family / "processed"
        ExperimentResults(TASKS).repo_from_results(raw).to_dir(folder)
        scored += scores(folder)
    table = pd.DataFrame(scored, columns=["dataset", "fold", "config", "error"])
    table.to_csv(root / "scores.csv", index=False)
