"""What a task starts, holds and imports."""

import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import psutil
import pytest
from support.running import has_ended, started, wait_until
from support.tasks import Listed, breed, hold, hold_in_children, offspring

from sas_openml._engine import Resources, execute, head_start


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
    with started(tmp_path, "local", module="support.tasks") as command:
        wait_until(lambda: offspring(tmp_path))
        children = [child.pid for child in psutil.Process(command.pid).children(recursive=True)]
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
