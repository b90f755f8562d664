import resource
import signal

import psutil
import pytest
from support.breeding import offspring
from support.misbehaving import witnessed
from support.problems import curved_table
from support.running import command, computed, has_ended, numbers, started, wait_until

from sas_openml import Results


@pytest.mark.parametrize(
    ("blow", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)], ids=str
)
def test_a_stopped_run_leaves_no_process_and_resumes_to_the_same_numbers(
    job, unbroken_numbers, capsys, blow, status
):
    def heed_ctrl_c():  # a shell's background job, such as a CI run, passes on an ignored SIGINT
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    job.stall.touch()
    (job.folder / "breed").touch()
    with started(*job.arguments, preexec_fn=heed_ctrl_c) as process:
        wait_until(lambda: offspring(job.folder))
        children = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
        process.send_signal(blow)
        assert "Traceback" not in process.communicate(timeout=120)[0]
    assert process.returncode == status
    workers = [worker for worker, _ in witnessed(job.folder)]
    wait_until(lambda: all(map(has_ended, workers + children + offspring(job.folder))), seconds=10)
    assert command("status", job.out) == 0
    assert "Stopped" in capsys.readouterr().out
    assert Results.load(job.out).failures.empty

    job.stall.unlink()
    (job.folder / "breed").unlink()
    assert command(*job.arguments, "--jobs", "2") == 0
    assert numbers(job.out) == unbroken_numbers
    assert len(witnessed(job.folder)) == 4 + 1  # only the fit in flight was done twice


def test_a_full_disk_stops_the_run_cleanly_and_fails_no_unit(job, unbroken_numbers):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    with started(*job.arguments, preexec_fn=small_disk) as process:
        output = process.communicate(timeout=120)[0]
    assert process.returncode == 1
    assert "File too large" in output
    assert "Traceback" not in output
    assert command(*job.arguments, "--keep-failures") == 0
    assert numbers(job.out) == unbroken_numbers


def test_damaged_files_are_noticed_and_redone(job, unbroken_numbers):
    command(*job.arguments)
    for number, path in enumerate(sorted(job.out.glob("store/*/*.npz"))):
        content = bytearray(path.read_bytes())
        content[60] ^= 1
        path.write_bytes([content, content[:50], b""][number % 3])
    for name in ("run.json", "results.parquet", "progress.json"):
        (job.out / name).write_text("{")
    assert command(*job.arguments) == 0
    assert numbers(job.out) == unbroken_numbers
    assert len(computed(job.out)) == 2 * job.n_units


def test_two_commands_on_one_folder_compute_everything_once(job, unbroken_numbers):
    job.stall.touch()
    with started(*job.arguments) as first:
        wait_until(lambda: witnessed(job.folder))
        with started(*job.arguments) as second:
            assert "Waiting" in second.stdout.readline()
            job.stall.unlink()
            first.communicate(timeout=120)
            second.communicate(timeout=120)
    assert (first.returncode, second.returncode) == (0, 0)
    assert numbers(job.out) == unbroken_numbers
    assert len(computed(job.out)) == job.n_units


def test_only_what_is_new_is_computed(job):
    def newly_computed(*flags):
        before = len(computed(job.out))
        assert command(*job.arguments, *map(str, flags)) == 0
        return computed(job.out)[before:]

    command(*job.arguments)
    assert newly_computed() == []
    assert command("run", str(job.out / "experiment.yaml")) == 0
    assert len(computed(job.out)) == job.n_units
    assert newly_computed("--selectors", "knn,random") == [
        "curved fold 0, knn",
        "curved fold 1, knn",
    ]

    curved_table(seed=1).to_csv(job.folder / "other.csv", index=False)
    tables = ["--table", job.folder / "other.csv", "--table", job.folder / "curved.csv"]
    assert [unit.split()[0] for unit in newly_computed(*tables, "--target", "y")] == ["other"] * 10


def test_changed_data_never_meets_a_stale_result(job, unbroken_numbers):
    command(*job.arguments)
    frame = curved_table()
    frame.loc[0, "y"] += 1
    frame.to_csv(job.folder / "curved.csv", index=False)
    command(*job.arguments)
    assert len(computed(job.out)) == 2 * job.n_units
    assert numbers(job.out) != unbroken_numbers
