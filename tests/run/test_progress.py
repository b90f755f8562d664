import pytest

from sas_openml._run import progress


def test_the_time_left_weighs_each_kind_and_size_and_waits_until_all_are_timed(
    tmp_path, monkeypatch
):
    clock = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    tracker = progress.Tracker(tmp_path, None)
    tracker.expect("small", ["slow", "quick"], rows=2000)
    tracker.expect("large", ["quick"] * 3, rows=6000)

    def after(title, seconds):
        clock[0] += seconds
        tracker.count("small", title, None, seconds)
        tracker.publish()
        return tracker.progress.seconds_left

    assert after("slow", 100) is None
    assert after("quick", 1) == pytest.approx(3 * 2)
