"""How many workers there are, when they start, and how a supervisor or a cluster loses one.

No result shows the first two. The losses are put into the engine itself, since each new worker
of a run takes seconds to start.
"""

import importlib
import json
import os
import signal
import sys
import time
from contextlib import ExitStack

import psutil
import pytest
from support.breeding import offspring
from support.running import has_ended, started, wait_until
from support.tasks import Listed

from sas_openml._engine import Resources, execute, head_start
from sas_openml._engine.execution import _local_workers

pytestmark = pytest.mark.fresh_workers


@pytest.fixture
def outcomes(tmp_path):
    def outcomes(*functions, **resources):
        queue = Listed(*functions)
        execute(queue, Resources(jobs=1, **resources), tmp_path)
        return queue.outcomes

    return outcomes


def test_a_task_starts_again_if_its_worker_is_ended_from_outside(outcomes, tmp_path):
    def first_time_cancelled():
        if not (tmp_path / "cancelled").exists():
            (tmp_path / "cancelled").touch()
            os.kill(os.getppid(), signal.SIGTERM)
            time.sleep(600)
        return "done"

    assert [outcome.value for outcome in outcomes(first_time_cancelled)] == ["done"]


def test_a_worker_with_a_head_start_serves_the_run_or_ends_unused(outcomes, tmp_path):
    def has_imported():
        print("in the log", flush=True)
        return "wave" in sys.modules

    before = psutil.Process().children()
    with head_start(1, "wave"), head_start(1):
        assert outcomes(has_imported)[0].value
    assert (tmp_path / "workers.log").read_text() == "in the log\n"
    with head_start(2, "wave"):
        assert not outcomes(has_imported)[0].value
    assert psutil.Process().children() == before


@pytest.mark.parametrize(
    ("jobs", "threads", "workers"), [(None, 1, 8), (None, 3, 2), (3, 1, 3), (20, 1, 8), (8, 4, 2)]
)
def test_workers_times_threads_fit_in_the_cores(monkeypatch, jobs, threads, workers):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    assert _local_workers(Resources(jobs=jobs, threads=threads)) == workers


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """A Dask cluster with two workers, in processes that know nothing of the command."""
    pytest.importorskip("distributed")
    contact = tmp_path_factory.mktemp("dask") / "scheduler.json"
    shared = ["--scheduler-file", contact, "--host", "127.0.0.1", "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        stack.enter_context(started("scheduler", "--port", "0", *shared, module="dask"))
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        for _ in range(2):
            worker = started("worker", "--nthreads", "1", "--no-nanny", *shared, module="dask")
            stack.enter_context(worker)
        yield json.loads(contact.read_text())["address"]


def test_a_users_module_reaches_the_workers_and_outlives_one(address, tmp_path, monkeypatch):
    (tmp_path / "beside_the_file.py").write_text("def answer(): return 42")
    monkeypatch.syspath_prepend(tmp_path)
    answer = importlib.import_module("beside_the_file").answer

    def kills_its_first_dask_worker():
        if not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            psutil.Process().parent().parent().kill()
        return answer()

    queue = Listed(answer, kills_its_first_dask_worker, answer)
    execute(queue, Resources(scheduler=address), tmp_path)
    assert [outcome.value for outcome in queue.outcomes] == [42] * 3


def test_a_killed_command_leaves_nothing_on_the_cluster(address, tmp_path):
    with started(tmp_path, address, module="support.tasks"):
        wait_until(lambda: offspring(tmp_path))
    wait_until(lambda: all(map(has_ended, offspring(tmp_path))), seconds=20)
