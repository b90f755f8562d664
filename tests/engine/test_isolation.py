"""Each job runs in a supervised process, so that its failure harms no other."""

import sys

import pytest
from support.breeding import offspring
from support.misbehaving import witnessed
from support.problems import QUICK_TREE, curved_table, planted_predictions
from support.running import computed, has_ended, run_quietly

from sas_openml import InputError

ONE_SPLIT = {"tables": {"frame": curved_table(), "target": "y"}, "folds": None, "test_share": 0.3}


def faulty(kind, fault, **params):
    name = f"support.misbehaving.{kind}"
    return {"name": name, "label": f"{kind} {fault}", "params": {"fault": fault, **params}}


@pytest.fixture(scope="module")
def nurseries(tmp_path_factory):
    return {fault: tmp_path_factory.mktemp("nursery") for fault in ("exit", None)}


@pytest.fixture(scope="module")
def troubled(tmp_path_factory, nurseries):
    learners = [faulty("Learner", fault) for fault in ("raise", "segfault", "nan", "hoard")]
    selectors = [faulty("Chooser", fault) for fault in ("raise", "nan", "narrow")]
    selectors += [faulty("Chooser", fault, nursery=str(path)) for fault, path in nurseries.items()]
    return run_quietly(
        tmp_path_factory.mktemp("troubled"),
        portfolio=[*learners, "lasso", QUICK_TREE],
        selectors=[*selectors, "knn"],
        memory_gb=0.9,
        **ONE_SPLIT,
    )


def test_each_fault_becomes_a_row_with_its_cause_and_the_rest_go_on(troubled):
    causes = {
        "Learner raise": "RuntimeError: the disk is made of cheese",
        "Learner segfault": "the worker was killed by signal 11 (Segmentation fault)",
        "Learner nan": "NaN",
        "Learner hoard": "out of memory",
        "Chooser raise": "cheese",
        "Chooser exit": "exited with status 3",
        "Chooser nan": "NaN",
        "Chooser narrow": "one score per algorithm",
    }
    failures = troubled.failures.set_index("method")
    assert set(failures.index) == set(causes)
    for method, cause in causes.items():
        assert cause in failures.loc[method, "error"]
    assert failures["cost"].isna().all()
    assert set(troubled.choices("table")["choice"]) == {"lasso", "tree"}


def test_a_jobs_children_end_whether_it_crashes_or_succeeds(troubled, nurseries):
    for nursery in nurseries.values():
        assert [has_ended(process) for process in offspring(nursery)] == [True] * 3


def test_a_hang_is_timed_out_and_its_processes_ended(tmp_path):
    (tmp_path / "breed").touch()
    hangs = faulty("Witness", "hang", folder=str(tmp_path))
    results = run_quietly(
        tmp_path / "run", portfolio=[hangs], selectors=["random"], timeout=1, **ONE_SPLIT
    )
    table = results.table.set_index("method")
    assert table.loc["Witness hang", "status"] == "timeout"
    assert table.loc["Witness hang", "error"] == "timed out after 1 seconds"
    assert table.loc["random", "error"] == "every learner failed on this fold"
    ((process, threads),) = witnessed(tmp_path)
    assert has_ended(process)
    assert threads == 1
    assert [has_ended(process) for process in offspring(tmp_path)] == [True] * 3


@pytest.fixture(scope="module")
def memory_errors(tmp_path_factory):
    """The limit has room for a worker's imports and for one such holding, but not for two."""
    holders = {"children": {"children": 2}, "forks": {"forks": 2}, "next": {}}
    selectors = [
        {"name": "support.misbehaving.Holder", "label": label, "params": {"gb": 0.41, **params}}
        for label, params in holders.items()
    ]
    settings = {"predictions": planted_predictions(40), "memory_gb": 0.8, "timeout": 60}
    results = run_quietly(tmp_path_factory.mktemp("memory"), selectors=selectors, **settings)
    return results.failures.set_index("method")["error"]


def test_children_count_towards_the_memory_limit(memory_errors):
    assert memory_errors["children"] == "out of memory: it used more than 0.8 GB"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells which pages are shared")
def test_pages_that_forked_children_share_count_once(memory_errors):
    assert "forks" not in memory_errors


def test_a_job_is_not_charged_for_what_earlier_ones_leaked(memory_errors):
    assert "next" not in memory_errors


def test_failures_are_retried_alone_unless_kept(tmp_path):
    mended = tmp_path / "mended"
    settings = ONE_SPLIT | {
        "portfolio": ["lasso", faulty("Learner", "raise", unless=str(mended))],
        "selectors": ["single_best"],
    }
    assert len(run_quietly(tmp_path / "run", **settings).failures) == 1
    mended.touch()
    assert len(run_quietly(tmp_path / "run", retry_failures=False, **settings).failures) == 1
    assert run_quietly(tmp_path / "run", **settings).failures.empty
    assert computed(tmp_path / "run") == ["table fold 0, lasso", "table fold 0, Learner raise"]


def test_a_folder_with_someone_elses_results_is_left_alone(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="would overwrite"):
        run_quietly(tmp_path, **ONE_SPLIT)
    assert (tmp_path / "results.csv").read_text() == "mine"
