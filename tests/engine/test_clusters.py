"""Jobs on a Dask cluster."""

import pytest
from support.running import command, numbers

pytest.importorskip("distributed")


def test_a_local_dask_cluster_gives_the_same_numbers(job, unbroken_numbers):
    assert command(*job.arguments, "--scheduler", "dask") == 0
    assert numbers(job.out) == unbroken_numbers
