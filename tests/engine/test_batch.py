import os
import tempfile
from functools import partial

import pytest

from sas_openml._engine import Resources, run_all


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr("sas_openml._engine.batch.cpu_count", lambda: 2)


def test_results_come_in_order_from_workers_and_no_file_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    *powers, process = run_all([*(partial(pow, 2, n) for n in range(5)), os.getpid], Resources())
    assert powers == [1, 2, 4, 8, 16]
    assert process != os.getpid()
    assert not list(tmp_path.iterdir())


def test_one_job_starts_no_process():
    assert run_all([os.getpid, os.getpid], Resources(jobs=1)) == [os.getpid()] * 2


@pytest.mark.parametrize(
    ("task", "jobs", "cause"),
    [
        (partial(divmod, 1, 0), 1, "ZeroDivisionError"),
        (partial(divmod, 1, 0), 2, "ZeroDivisionError"),
        (partial(os._exit, 3), 2, "the worker exited with status 3"),
    ],
)
def test_a_failure_is_one_error_with_its_cause(task, jobs, cause):
    with pytest.raises(ChildProcessError, match=f"part 2 of 2 failed: {cause}"):
        run_all([os.getpid, task], Resources(jobs=jobs))
