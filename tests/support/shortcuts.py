"""Skip waits and lower sizes that would make a test slow. No user can, so these are private."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from sas_openml.selectors._registry import _registered

_CHUNK_SIZES = {
    "csv": "delimited._BLOCK",
    "jsonl": "json_lines._CHUNK_ROWS",
    "parquet": "parquet.CHUNK_CELLS",
    "xlsx": "grid.CHUNK_CELLS",
}


@pytest.fixture(scope="session", autouse=True)
def steady_machine():
    """A run would time this machine for its estimate, and get another pace each time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sas_openml._run.estimate.probe_seconds", lambda: 0.005)
        yield


@pytest.fixture
def no_pauses(monkeypatch):
    """Try OpenML again at once, and not over two minutes. Return the real pauses."""
    from sas_openml._sources.openml import client  # openml is slow to import

    real_pauses = client.PAUSES
    monkeypatch.setattr(client, "PAUSES", (0, 0))
    return real_pauses


@pytest.fixture
def waited(monkeypatch, no_pauses):
    """Return a list of the real pauses between tries of OpenML, which are not waited for."""
    from sas_openml._sources.openml import client

    pauses = []
    clock = SimpleNamespace(sleep=pauses.append, monotonic=lambda: sum(pauses))
    monkeypatch.setattr(client, "PAUSES", no_pauses)
    monkeypatch.setattr(client, "time", clock)
    monkeypatch.setattr(client, "_given_up", {})
    return pauses


@pytest.fixture
def short_wait_for_dask(monkeypatch):
    """Give up on a scheduler after half a second, and not after ten."""
    monkeypatch.setattr("sas_openml._engine.clusters._CONNECT_SECONDS", 0.5)


@contextmanager
def drawing_only(is_wanted):
    """Have a report draw only the figures whose paths are wanted. Yield a list of all paths."""
    from sas_openml._report.figures.picture import render  # Matplotlib is slow to import

    paths = []

    def render_wanted(charts):
        paths.extend(chart.path for chart in charts)
        return render([chart for chart in charts if is_wanted(chart.path)])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sas_openml._report.writing.render", render_wanted)
        yield paths


@pytest.fixture
def no_figures():
    """Figures take most of a report's time. Return a list of the paths of those left out."""
    with drawing_only(lambda path: False) as paths:
        yield paths


@pytest.fixture
def lower_limit(monkeypatch):
    """Lower a limit on a table's size, since the real ones take gigabytes to reach."""

    def lower_limit(name, value):
        monkeypatch.setattr(f"sas_openml._sources.tables.limits.{name}", value)

    return lower_limit


@pytest.fixture
def small_chunks(monkeypatch):
    """Have a format read in small chunks: of bytes for csv, rows for jsonl, and else cells."""

    def small_chunks(suffix, size):
        monkeypatch.setattr(f"sas_openml._sources.tables.formats.{_CHUNK_SIZES[suffix]}", size)

    return small_chunks


@pytest.fixture
def installed(monkeypatch):
    """Have the plugins in a folder found, as a new process would find them."""

    def installed(site):
        monkeypatch.syspath_prepend(site)
        _registered.cache_clear()

    yield installed
    _registered.cache_clear()
