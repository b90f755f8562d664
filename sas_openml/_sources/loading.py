"""Go through an experiment's sources, one at a time."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sas_openml._config.experiment import Experiment
from sas_openml._config.table_source import TableSource
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError
from sas_openml._core.scenario import Matrices
from sas_openml._sources.matrices.aslib import load_aslib, scenario_folders
from sas_openml._sources.matrices.aslib_files import read_description
from sas_openml._sources.matrices.predictions import load_predictions
from sas_openml._sources.names import DatasetNames
from sas_openml._sources.openml.servers import server_url
from sas_openml._sources.openml.tasks import build_task, fetch_task, suite_tasks
from sas_openml._sources.tables.files import existing, table_files, unpacked_name
from sas_openml._sources.tables.roles import locate
from sas_openml._sources.tables.table import folder_members, load_table

_Builder = Callable[[str, Experiment], Dataset | Matrices]


@dataclass(frozen=True)
class Unusable:
    """A member of a suite or a folder that cannot be used. The others go on."""

    name: str
    reason: str


@dataclass(frozen=True)
class _Member:
    identity: Hashable
    name: str
    """What it is called unless, once opened, it gives a name itself."""
    detail: object
    """What tells it from an earlier member of the same name."""
    open: Callable[[], tuple[str | None, _Builder]]
    in_collection: bool


def load(experiment: Experiment) -> Iterator[Dataset | Matrices | Unusable]:
    """Yield each source once, under a name of its own. A bad one named directly raises."""
    names, seen = DatasetNames(), set()
    for member in _members(experiment):
        if member.identity not in seen:
            seen.add(member.identity)
            yield _load_member(member, names, experiment)


def _load_member(
    member: _Member, names: DatasetNames, experiment: Experiment
) -> Dataset | Matrices | Unusable:
    name = None
    try:
        own_name, build = member.open()
        name = names.claim(own_name or member.name, member.detail)
        return build(name, experiment)
    except InputError as error:
        if not member.in_collection:
            raise
        return Unusable(name or names.claim(member.name, member.detail), str(error))


def _members(experiment: Experiment) -> Iterator[_Member]:
    if experiment.tasks or experiment.suites:
        server = server_url(experiment.server)
        yield from (_task(server, task_id, None) for task_id in experiment.tasks)
        for suite_id in experiment.suites:
            yield from (
                _task(server, task_id, suite_id) for task_id in suite_tasks(server, suite_id)
            )
    for source in experiment.tables:
        if source.path is not None and locate(source.path).is_dir():
            yield from (_table(member, True) for member in folder_members(source, source.path))
        else:
            yield _table(source, False)
    for source in experiment.predictions:
        if source.path is not None and locate(source.path).is_dir():
            for file in table_files(source.path):
                yield _predictions(source.model_copy(update={"path": file, "name": None}), True)
        else:
            yield _predictions(source, False)
    for path in experiment.aslib:
        yield from (_aslib(folder, folder != path) for folder in scenario_folders(existing(path)))


def _task(server: str, task_id: int, suite_id: int | None) -> _Member:
    def open_task() -> tuple[str, _Builder]:
        download = fetch_task(server, task_id)
        return download.description.name, partial(build_task, download, server, task_id, suite_id)

    return _Member(task_id, f"task-{task_id}", task_id, open_task, suite_id is not None)


def _table(source: TableSource, in_collection: bool) -> _Member:
    return _users_file(source, source.target, load_table, in_collection)


def _predictions(source: TableSource, in_collection: bool) -> _Member:
    folder = source.path and source.path.resolve().parent.name
    return _users_file(source, folder, load_predictions, in_collection)


def _users_file(
    source: TableSource,
    detail: object,
    loader: Callable[[TableSource, str, Experiment], Dataset | Matrices],
    in_collection: bool,
) -> _Member:
    path = source.path and locate(source.path)
    where = id(source.frame) if path is None else path.resolve()
    identity = (loader, where, source.model_dump_json(exclude={"path"}))
    name = source.name or ("table" if path is None else unpacked_name(path).stem)
    return _Member(identity, name, detail, lambda: (None, partial(loader, source)), in_collection)


def _aslib(folder: Path, in_collection: bool) -> _Member:
    def open_scenario() -> tuple[str, _Builder]:
        about = read_description(folder)
        return about.name, partial(load_aslib, folder, about)

    return _Member(folder.resolve(), folder.resolve().name, None, open_scenario, in_collection)
