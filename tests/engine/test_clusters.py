import json
import os
import shutil
import subprocess
from contextlib import ExitStack

import psutil
import pytest
from support.misbehaving import witnessed
from support.running import has_ended, numbers, started, wait_until
from support.slurm import PROGRAMS, listed, slurm_cluster

from sas_openml._cli import main
from sas_openml._engine import Resources
from sas_openml._engine.backends import slurm_settings

pytest.importorskip("distributed")


def test_a_dask_cluster_survives_a_killed_worker(job, unbroken_numbers):
    contact = job.folder / "scheduler.json"
    shared = ["--scheduler-file", contact, "--host", "127.0.0.1", "--no-dashboard"]
    quiet = ["--dashboard-address", "127.0.0.1:0"]
    job.stall.touch()
    with ExitStack() as stack:

        def start(*arguments, **options):
            return stack.enter_context(started(*arguments, **options))

        start("scheduler", "--port", "0", *shared, *quiet, module="dask")
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", *shared, *quiet, module="dask")
        command = start(*job.arguments, "--scheduler", json.loads(contact.read_text())["address"])
        wait_until(lambda: len(witnessed(job.folder)) > 2)
        psutil.Process(witnessed(job.folder)[-1][0]).parent().kill()
        job.stall.unlink()
        output = command.communicate(timeout=120)[0]
        assert command.returncode == 0, output
        wait_until(lambda: all(has_ended(worker) for worker, _ in witnessed(job.folder)))
    assert numbers(job.out) == unbroken_numbers


def test_a_local_dask_cluster_gives_the_same_numbers(job, unbroken_numbers):
    assert main([*job.arguments, "--scheduler", "dask"]) == 0
    assert numbers(job.out) == unbroken_numbers


def test_the_slurm_job_script_asks_for_what_the_experiment_says(tmp_path):
    slurm = pytest.importorskip("dask_jobqueue.slurm")
    experiment = Resources(threads=4, memory_gb=6, slurm={"queue": "long", "walltime": "48:00:00"})
    settings = slurm_settings(experiment, tmp_path)
    del settings["scheduler_options"]
    script = slurm.SLURMJob("tcp://127.0.0.1:8786", **settings).job_script()
    for line in ("-p long", "-t 48:00:00", "--cpus-per-task=4", "--mem=6G"):
        assert f"#SBATCH {line}" in script
    assert "--nthreads 1" in script


@pytest.mark.skipif(
    os.geteuid() != 0 or not all(map(shutil.which, PROGRAMS)), reason="needs SLURM, as root"
)
def test_slurm_jobs_are_replaced_when_lost_and_end_with_the_command(
    job, unbroken_numbers, tmp_path_factory, monkeypatch, capsys
):
    pytest.importorskip("dask_jobqueue")
    file = job.folder / "job.yaml"
    settings = file.read_text() + "scheduler: slurm\n"
    with slurm_cluster(tmp_path_factory.mktemp("slurm"), monkeypatch):
        file.write_text(settings + "slurm: {queue: absent, scheduler_options: {host: 127.0.0.1}}")
        assert main(job.arguments) == 2
        file.write_text(settings + "slurm: {queue: main, scheduler_options: {host: 127.0.0.1}}")
        job.stall.touch()
        with started(*job.arguments) as command:
            wait_until(lambda: len(witnessed(job.folder)) > 2)
            subprocess.run(["scancel", listed("squeue", "--format=%i").strip()], check=True)
            wait_until(lambda: has_ended(witnessed(job.folder)[0][0]))
            job.stall.unlink()
            output = command.communicate(timeout=120)[0]
        assert command.returncode == 0, output
        wait_until(lambda: not listed("squeue"))
    assert "invalid partition" in capsys.readouterr().err
    assert numbers(job.out) == unbroken_numbers
    assert len(list(job.out.glob("slurm/*.err"))) == 2
