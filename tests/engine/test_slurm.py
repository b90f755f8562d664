"""SLURM's commands are stand-ins here, but for the last test."""

import os
import shlex
import shutil
import signal
import subprocess
from functools import partial

import pytest
from support.misbehaving import witnessed
from support.running import command, has_ended, numbers, started, wait_until
from support.slurm import PROGRAMS, StandIn, listed, slurm_cluster
from support.tasks import Listed

from sas_openml import InputError
from sas_openml._engine import Resources, execute

pytest.importorskip("dask_jobqueue")
LOOPBACK = {"scheduler_options": {"host": "127.0.0.1"}}


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    return StandIn(tmp_path / "bin", monkeypatch)


def powers(folder, slurm=(), **resources):
    queue = Listed(partial(pow, 2, 3), partial(pow, 2, 4))
    execute(queue, Resources(scheduler="slurm", slurm=LOOPBACK | dict(slurm), **resources), folder)
    return [outcome.value for outcome in queue.outcomes]


def test_a_job_that_dies_early_is_reported_and_replaced(slurm, tmp_path, caplog):
    slurm.will("die", "run")
    folder = tmp_path / "it's 100% mine"
    settings = {"queue": "long", "walltime": "48:00:00", "nanny": False}
    assert powers(folder, settings, threads=4, memory_gb=6) == [8, 16]
    assert "SLURM job 1 ended before its worker connected" in caplog.text
    assert slurm.cancelled() == ["2"]
    directives = [shlex.split(line)[1:] for line in slurm.script(2) if line.startswith("#SBATCH")]
    for wanted in (["-p", "long"], ["-t", "48:00:00"], ["--cpus-per-task=4"], ["--mem=6G"]):
        assert wanted in directives
    assert ["-e", f"{tmp_path}/it's 100%% mine/slurm/sas-openml-%J.err"] in directives


def test_jobs_that_never_start_stop_the_command_with_their_last_words(slurm, tmp_path):
    slurm.will("die", "refuse", "die", "queue")
    (tmp_path / "slurm").mkdir()
    (tmp_path / "slurm" / "sas-openml-3.err").write_text("Loading\nNo module named distributed\n")
    with pytest.raises(ConnectionError, match=r"3 attempts.*No module named distributed"):
        powers(tmp_path)


def test_a_refused_job_is_bad_input(slurm, tmp_path):
    slurm.will("refuse")
    with pytest.raises(InputError, match="SLURM refused the job: invalid partition"):
        powers(tmp_path)


def test_ctrl_c_cancels_queued_jobs(slurm, tmp_path):
    slurm.will("queue", "queue")
    with started(tmp_path, "slurm", module="support.tasks") as command:
        wait_until(slurm.was_asked)
        command.send_signal(signal.SIGINT)
        assert command.communicate(timeout=60)[0] == ""
    assert command.returncode == 130
    assert slurm.cancelled() == ["1", "2"]


@pytest.mark.skipif(
    os.geteuid() != 0 or not all(map(shutil.which, PROGRAMS)), reason="needs SLURM, as root"
)
def test_real_jobs_are_replaced_when_lost_and_end_with_the_command(
    job, unbroken_numbers, tmp_path_factory, monkeypatch, capsys
):
    file = job.folder / "job.yaml"
    out = job.folder / "it's #1, 100%j"
    settings = (
        file.read_text() + "scheduler: slurm\nslurm:\n scheduler_options: {host: 127.0.0.1}\n"
    )
    with slurm_cluster(tmp_path_factory.mktemp("slurm"), monkeypatch):
        file.write_text(settings + " queue: absent")
        assert command(*job.arguments) == 2
        first_dies = "test $SLURM_JOB_ID -gt 2 || { echo no module >&2; exit 1; }"
        file.write_text(settings + f" job_script_prologue: ['{first_dies}']")
        job.stall.touch()
        with started(*job.arguments, "--out", out) as process:
            wait_until(lambda: len(witnessed(job.folder)) > 2)
            subprocess.run(["scancel", listed("squeue", "--format=%i").strip()], check=True)
            wait_until(lambda: has_ended(witnessed(job.folder)[0][0]))
            job.stall.unlink()
            output = process.communicate(timeout=120)[0]
        assert process.returncode == 0, output
        wait_until(lambda: not listed("squeue"))
    assert "invalid partition" in capsys.readouterr().err
    assert "ends with 'no module'" in (out / "run.log").read_text()
    assert numbers(out) == unbroken_numbers
