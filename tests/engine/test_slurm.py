"""SLURM's commands are stand-ins here, but for the last test."""

import os
import shlex
import shutil
import signal
import subprocess

import pytest
import yaml
from support.misbehaving import witnessed
from support.problems import planted_predictions
from support.running import command, has_ended, numbers, run_quietly, started, wait_until
from support.slurm import PROGRAMS, StandIn, listed, slurm_cluster

from sas_openml import InputError

pytest.importorskip("dask_jobqueue")
LOOPBACK = {"scheduler_options": {"host": "127.0.0.1"}}


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    return StandIn(tmp_path / "bin", monkeypatch)


def run_on_slurm(out, slurm=LOOPBACK, **resources):
    settings = {"predictions": planted_predictions(40), "selectors": "random"}
    return run_quietly(out, scheduler="slurm", slurm=slurm, **settings, **resources)


def test_jobs_that_never_start_stop_the_command_with_their_last_words(slurm, tmp_path):
    slurm.will("die", "refuse", "die", "queue")
    (tmp_path / "slurm").mkdir()
    (tmp_path / "slurm" / "sas-openml-3.err").write_text("Loading\nNo module named distributed\n")
    with pytest.raises(ConnectionError, match=r"3 attempts.*No module named distributed"):
        run_on_slurm(tmp_path)


def test_a_refused_job_is_bad_input(slurm, tmp_path):
    slurm.will("refuse")
    with pytest.raises(InputError, match="SLURM refused the job: invalid partition"):
        run_on_slurm(tmp_path)


def test_a_job_that_dies_early_is_reported_and_replaced(slurm, tmp_path):
    slurm.will("die", "run")
    out = tmp_path / "it's 100% mine"
    settings = LOOPBACK | {"queue": "long", "walltime": "48:00:00", "nanny": False}
    results = run_on_slurm(out, settings, threads=4, memory_gb=6)
    assert results.failures.empty and "random" in set(results.table["method"])
    assert "SLURM job 1 ended before its worker connected" in (out / "run.log").read_text()
    assert slurm.cancelled() == ["2"]
    directives = [shlex.split(line)[1:] for line in slurm.script(2) if line.startswith("#SBATCH")]
    for wanted in (["-p", "long"], ["-t", "48:00:00"], ["--cpus-per-task=4"], ["--mem=6G"]):
        assert wanted in directives
    assert ["-e", f"{tmp_path}/it's 100%% mine/slurm/sas-openml-%J.err"] in directives


def test_ctrl_c_cancels_queued_jobs(slurm, job):
    def heed_ctrl_c():  # a shell's background job, such as a CI run, passes on an ignored SIGINT
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    slurm.will("queue", "queue")
    with (job.folder / "job.yaml").open("a") as file:
        yaml.safe_dump({"scheduler": "slurm", "slurm": LOOPBACK}, file)
    with started(*job.arguments, "--jobs", 2, preexec_fn=heed_ctrl_c) as process:
        wait_until(slurm.was_asked)
        process.send_signal(signal.SIGINT)
        output = process.communicate(timeout=60)[0]
    _, last_words = output.split("Waiting for SLURM to start the jobs.\n")
    assert last_words.startswith("sas-openml: interrupted.") and last_words.count("\n") == 1
    assert process.returncode == 130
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
