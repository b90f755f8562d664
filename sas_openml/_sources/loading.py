"""Go through an experiment's sources, one dataset at a time."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sas_openml._config.experiment import LOG_KEYS, Experiment
from sas_openml._config.losses import resolve_loss
from sas_openml._config.table_source import TableSource
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError
from sas_openml._core.matrix import Matrix
from sas_openml._core.scenario import PENALTY
from sas_openml._sources.logs.reading import load_log
from sas_openml._sources.matrices.aslib import load_aslib, scenario_folders
from sas_openml._sources.matrices.aslib_files import read_description
from sas_openml._sources.matrices.frozen import matrix_folders, sampled
from sas_openml._sources.matrices.predictions import load_predictions
from sas_openml._sources.names import DatasetNames
from sas_openml._sources.openml.servers import server_url
from sas_openml._sources.openml.tasks import build_task, fetch_task, suite_tasks
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.files import existing, table_files
from sas_openml._sources.tables.packaged import default_name, locate
from sas_openml._sources.tables.table import folder_members, load_table

_Builder = Callable[[str, Sampling], Dataset | Matrix]
_FileLoader = Callable[[TableSource, str, Sampling], Dataset | Matrix]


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


@dataclass(frozen=True)
class Source:
    """One thing that an experiment names. A suite or a folder holds several datasets."""

    key: str
    """The experiment's key that lists it."""
    members: Callable[[], Iterable[_Member]]
    path: Path | None = None
    options: str = ""
    """How it is read."""


class Loader:
    """Yields each dataset once, under a name of its own. A bad one named directly raises."""

    def __init__(self, sampling: Sampling) -> None:
        self.names = DatasetNames()
        self._sampling = sampling
        self._seen: set[Hashable] = set()

    def load(self, source: Source) -> Iterator[Dataset | Matrix | Unusable]:
        for member in source.members():
            if member.identity not in self._seen:
                self._seen.add(member.identity)
                yield self._load(member)

    def _load(self, member: _Member) -> Dataset | Matrix | Unusable:
        name = None
        try:
            own_name, build = member.open()
            name = self.names.claim(own_name or member.name, member.detail)
            return build(name, self._sampling)
        except InputError as error:
            if not member.in_collection:
                raise
            return Unusable(name or self.names.claim(member.name, member.detail), str(error))


def load(experiment: Experiment) -> Iterator[Dataset | Matrix | Unusable]:
    loader = Loader(sampling_of(experiment))
    for source in sources_of(experiment):
        yield from loader.load(source)


def sampling_of(experiment: Experiment) -> Sampling:
    e, loss = experiment, experiment.loss if "loss" in experiment.model_fields_set else None
    has_classes = None if loss is None else resolve_loss(loss).is_for_classes
    return Sampling(e.seed, e.max_rows, e.folds, e.test_share, has_classes)


def sources_of(experiment: Experiment) -> Iterator[Source]:
    if experiment.tasks or experiment.suites:
        server = server_url(experiment.server)
        yield Source("tasks", partial(_tasks, server, experiment.tasks, experiment.suites))
    loaders: dict[str, _FileLoader] = {"tables": load_table, "predictions": load_predictions}
    loaders |= {key: partial(load_log, experiment, key) for key in ("costs", "log")}
    of_logs = experiment.model_dump_json(include=set(LOG_KEYS), exclude_defaults=True)
    for key, loader in loaders.items():
        for table in getattr(experiment, key):
            options = table.model_dump_json(exclude={"path"}, exclude_defaults=True)
            options += of_logs if key in ("costs", "log") and of_logs != "{}" else ""
            members = partial(_files, loader, table, is_one=key == "log")
            yield Source(key, members, table.path, options)
    rules = "feature costs" if experiment.feature_costs else ""
    if experiment.penalty != PENALTY:
        rules += f" penalty {experiment.penalty}"
    for path in experiment.aslib:
        yield Source("aslib", partial(_scenarios, path, experiment), path, rules)
    yield from (Source("matrix", partial(_frozen, path), path) for path in experiment.matrix)


def source_of_matrices(loaders: Mapping[str, Callable[[], Matrix]]) -> Source:
    """Return a source of matrices that are each opened when their turn comes."""
    return Source("matrix", lambda: [_matrix(name, load) for name, load in loaders.items()])


def _matrix(name: str, load: Callable[[], Matrix]) -> _Member:
    def open_matrix() -> tuple[str, _Builder]:
        matrix = load()
        return matrix.name, partial(sampled, matrix)

    return _Member(name, name, None, open_matrix, False)


def _frozen(path: Path) -> Iterator[_Member]:
    for folder in matrix_folders(existing(path)):
        yield _matrix(str(folder.resolve()), partial(Matrix.load, folder))


def _tasks(server: str, tasks: Iterable[int], suites: Iterable[int]) -> Iterator[_Member]:
    yield from (_task(server, task_id, None) for task_id in tasks)
    for suite_id in suites:
        yield from (_task(server, task_id, suite_id) for task_id in suite_tasks(server, suite_id))


def _task(server: str, task_id: int, suite_id: int | None) -> _Member:
    def open_task() -> tuple[str, _Builder]:
        download = fetch_task(server, task_id)
        return download.description.name, partial(build_task, download, server, task_id, suite_id)

    return _Member(task_id, f"task-{task_id}", task_id, open_task, suite_id is not None)


def _files(loader: _FileLoader, source: TableSource, *, is_one: bool) -> list[_Member]:
    if is_one or source.path is None or not locate(source.path).is_dir():
        return [_file(loader, source, False)]
    if loader is load_table:
        return [_file(loader, member, True) for member in folder_members(source, source.path)]
    updates = ({"path": file, "name": None} for file in table_files(source.path))
    return [_file(loader, source.model_copy(update=update), True) for update in updates]


def _file(loader: _FileLoader, source: TableSource, in_collection: bool) -> _Member:
    path = source.path and locate(source.path)
    where = id(source.frame) if path is None else path.resolve()
    identity = (loader, where, source.model_dump_json(exclude={"path"}))
    name = source.name or ("table" if source.path is None else default_name(source.path))
    detail = source.target if loader is load_table else path and path.resolve().parent.name
    return _Member(identity, name, detail, lambda: (None, partial(loader, source)), in_collection)


def _scenarios(path: Path, experiment: Experiment) -> Iterator[_Member]:
    def open_scenario(folder: Path) -> tuple[str, _Builder]:
        about = read_description(folder)
        return about.name, partial(load_aslib, folder, about, experiment)

    for folder in scenario_folders(existing(path)):
        where = folder.resolve()
        yield _Member(where, where.name, None, partial(open_scenario, folder), folder != path)
