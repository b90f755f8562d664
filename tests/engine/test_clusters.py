"""Jobs on a Dask cluster."""

import pytest
from support.openml_server import closed_address
from support.running import command, numbers

pytest.importorskip("distributed")


def test_a_local_dask_cluster_gives_the_same_numbers(job, unbroken_numbers):
    assert command(*job.arguments, "--scheduler", "dask") == 0
    assert numbers(job.out) == unbroken_numbers


def test_an_absent_dask_scheduler_is_named(job, capsys, short_wait_for_dask):
    address = "tcp://" + closed_address().split("/")[2]
    assert command(*job.arguments, "--scheduler", address) == 2
    assert f"no Dask scheduler answers at {address}" in capsys.readouterr().err
    assert not (job.out / "workers.log").exists(), "training had begun"
