"""Jobs on a Dask or SLURM cluster."""

import importlib
import json
from contextlib import ExitStack

import psutil
import pytest
from support.running import command, has_ended, numbers, started, wait_until
from support.tasks import Listed, offspring

from sas_openml._engine import Resources, execute

pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """A Dask cluster with two workers, in processes that know nothing of the command."""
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


def test_a_local_dask_cluster_gives_the_same_numbers(job, unbroken_numbers):
    assert command(*job.arguments, "--scheduler", "dask") == 0
    assert numbers(job.out) == unbroken_numbers
