"""What a job starts, holds and imports, and how a cluster loses it.

These faults are put into the engine itself, since each worker of a run takes seconds to start.
"""

import importlib
import json
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psutil
import pytest
from support.openml_server import closed_address
from support.running import command, has_ended, started, wait_until
from support.slurm import StandIn
from support.tasks import Listed, breed, hold, hold_in_children, offspring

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


@pytest.mark.parametrize(
    ("then", "error"),
    [
        (int, ""),
        (partial(time.sleep, 600), "timed out after 2 seconds"),
        (os.abort, "the worker was killed by signal 6 (Aborted)"),
    ],
)
def test_a_tasks_children_end_however_it_does(outcomes, tmp_path, then, error):
    (outcome,) = outcomes(partial(breed, tmp_path, then), timeout=2)
    assert outcome.error == error
    assert [has_ended(process) for process in offspring(tmp_path)] == [True] * 3


def test_nothing_outlives_a_killed_command(tmp_path):
    with started(tmp_path, "local", module="support.tasks") as process:
        wait_until(lambda: offspring(tmp_path))
        children = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    wait_until(lambda: all(map(has_ended, children + offspring(tmp_path))), seconds=10)


def test_children_count_towards_the_memory_limit(outcomes):
    (outcome,) = outcomes(partial(hold_in_children, 0.15, 2), memory_gb=0.3, timeout=30)
    assert outcome.error == "out of memory: it used more than 0.3 GB"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells which pages are shared")
def test_pages_that_forked_children_share_count_once(outcomes):
    (outcome,) = outcomes(partial(hold, 0.15, forks=2), memory_gb=0.3)
    assert outcome.error == ""


def test_a_task_is_not_charged_for_what_earlier_ones_leaked(outcomes):
    found = outcomes(partial(hold, 0.15), partial(hold, 0.15), partial(hold, 0.4), memory_gb=0.3)
    assert [outcome.status for outcome in found] == ["ok", "ok", "failed"]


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


def test_a_task_that_cannot_be_pickled_fails_alone(outcomes):
    first, second = outcomes(partial(id, threading.Lock()), int)
    assert "cannot be sent to a worker" in first.error
    assert second.value == 0


def test_workers_get_the_commands_modules_and_classes_from_main(tmp_path):
    folder = tmp_path / "at 10:30"
    folder.mkdir()
    (folder / "mine.py").write_text("FACTOR = 7")
    script = f"""
import sys
from pathlib import Path
sys.path.append({str(Path(__file__).parents[1])!r})
from support.tasks import Listed, Resources, execute
sys.path.append({str(folder)!r})
class Typed:
    def __call__(self):
        import mine
        self.value = 6 * mine.FACTOR
        return self
queue = Listed(Typed())
execute(queue, Resources(), Path({str(tmp_path)!r}))
back = queue.outcomes[0].value
print(isinstance(back, Typed), back.value)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True 42\n"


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


def test_an_absent_dask_scheduler_is_named(job, monkeypatch, capsys):
    pytest.importorskip("distributed")
    monkeypatch.setattr("sas_openml._engine.clusters._CONNECT_SECONDS", 0.5)
    address = "tcp://" + closed_address().split("/")[2]
    assert command(*job.arguments, "--scheduler", address) == 2
    assert f"no Dask scheduler answers at {address}" in capsys.readouterr().err
    assert not (job.out / "workers.log").exists(), "training had begun"


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    pytest.importorskip("dask_jobqueue")
    return StandIn(tmp_path / "bin", monkeypatch)


def test_a_slurm_job_that_dies_early_is_reported_and_replaced(slurm, tmp_path, caplog):
    slurm.will("die", "run")
    folder = tmp_path / "it's 100% mine"
    settings = {"queue": "long", "walltime": "48:00:00", "nanny": False}
    settings["scheduler_options"] = {"host": "127.0.0.1"}
    queue = Listed(partial(pow, 2, 3), partial(pow, 2, 4))
    execute(queue, Resources(scheduler="slurm", slurm=settings, threads=4, memory_gb=6), folder)
    assert [outcome.value for outcome in queue.outcomes] == [8, 16]
    assert "SLURM job 1 ended before its worker connected" in caplog.text
    assert slurm.cancelled() == ["2"]
    directives = [shlex.split(line)[1:] for line in slurm.script(2) if line.startswith("#SBATCH")]
    for wanted in (["-p", "long"], ["-t", "48:00:00"], ["--cpus-per-task=4"], ["--mem=6G"]):
        assert wanted in directives
    assert ["-e", f"{tmp_path}/it's 100%% mine/slurm/sas-openml-%J.err"] in directives


def test_ctrl_c_cancels_queued_slurm_jobs(slurm, tmp_path):
    slurm.will("queue", "queue")
    with started(tmp_path, "slurm", module="support.tasks") as process:
        wait_until(slurm.was_asked)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == ""
    assert process.returncode == 130
    assert slurm.cancelled() == ["1", "2"]
