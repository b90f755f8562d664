"""Find the matrices that `enter` is to use: those that come with the package, or a user's own."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sas_openml._analysis import benchmark
from sas_openml._config.shorthands import as_names
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.matrix import Matrix
from sas_openml._core.matrix.description import read_description
from sas_openml._sources.matrices.frozen_folders import matrix_folders
from sas_openml._sources.matrices.shipped import read_shipped
from sas_openml._store import RunFolder


class Offer(NamedTuple):
    """A matrix that has not been read yet."""

    load: Callable[[], Matrix]
    folder: Path | None = None
    """Where it lies, if it is frozen already."""


def matrices_to_enter(
    source: str | Path, datasets: str | Iterable[str] | None
) -> tuple[str, dict[str, Offer]]:
    """Return the suite and its matrices by name, from a suite's name or from a folder."""
    if isinstance(source, str):
        suite = source
        offered = shipped_matrices(suite)
    else:
        suite, offered = _of_one_suite(source)
    if datasets is None:
        return suite, offered

    wanted = as_names(datasets) if isinstance(datasets, str) else list(datasets)
    if not wanted:
        raise InputError(f"--datasets names no table. {did_you_mean('', offered)}")
    for name in wanted:
        if name not in offered:
            raise InputError(f"{source} has no table {name!r}. {_hint(name, suite, offered)}")
    return suite, {name: offer for name, offer in offered.items() if name in wanted}


def shipped_matrices(suite: str) -> dict[str, Offer]:
    """Return the suite's matrices that come with the package, by name."""
    folder = benchmark.published_folder(suite) / "predictions"
    tables = benchmark.suite_tables(suite)
    return {name: Offer(partial(read_shipped, folder, table)) for name, table in tables.items()}


def _hint(name: str, suite: str, offered: Iterable[str]) -> str:
    for other in benchmark.SUITES:
        if other != suite and name in benchmark.published_matrices(other).index:
            return f"It is one of {other}."
    return did_you_mean(name, offered)


def _of_one_suite(folder: Path) -> tuple[str, dict[str, Offer]]:
    """Return the first suite of which a folder has any matrix, with those that it has."""
    own = _in_run(RunFolder(folder)) if (folder / "run.json").is_file() else _frozen_in(folder)
    for suite in benchmark.SUITES:
        names = benchmark.published_matrices(suite).index
        offered = {name: own[name] for name in names if name in own}
        if offered:
            return suite, offered
    advice = benchmark.ways_to_matrices("r24")
    raise InputError(f"{folder} holds no matrix of a published suite. {advice}")


def _in_run(run: RunFolder) -> dict[str, Offer]:
    return {name: Offer(partial(run.matrix, name)) for name in run.manifest.datasets}


def _frozen_in(parent: Path) -> dict[str, Offer]:
    found: dict[str, Offer] = {}
    for folder in matrix_folders(parent):
        name = read_description(folder).name
        if name in found:
            raise InputError(f"{found[name].folder} and {folder} are both {name!r}. Keep one.")
        found[name] = Offer(partial(Matrix.load, folder), folder)
    return found
