"""Go through an experiment's sources, one dataset at a time.

A `Source` is one thing that an experiment names, and has one or more *members*: a suite has its
tasks, and a folder its files. The `Loader` opens each member, gives it a name of its own, and only
then builds it, since its sample and its folds follow from that name.
"""

import logging
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from sas_openml._config.experiment import LOG_KEYS, Experiment
from sas_openml._config.losses import resolve_loss
from sas_openml._config.table_source import TableSource
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError
from sas_openml._core.matrix import Matrix
from sas_openml._core.scenario import PENALTY
from sas_openml._sources.logs.reading import load_log, read_log
from sas_openml._sources.matrices.aslib import aslib_log, load_aslib, scenario_folders
from sas_openml._sources.matrices.aslib_files import read_description
from sas_openml._sources.matrices.frozen_folders import matrix_folders, sampled
from sas_openml._sources.matrices.predictions import load_predictions
from sas_openml._sources.names import DatasetNames
from sas_openml._sources.openml.servers import server_url
from sas_openml._sources.openml.tasks import build_task, fetch_task, suite_tasks
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tabarena.choosing import check_names
from sas_openml._sources.tabarena.matrices import StoredTask
from sas_openml._sources.tabarena.reader import repository_folders, started_reader
from sas_openml._sources.tables.datasets import folder_members, load_table
from sas_openml._sources.tables.opening import existing, table_files
from sas_openml._sources.tables.packaged import default_name, locate

log = logging.getLogger("sas_openml")

_Builder = Callable[[str, Sampling], Dataset | Matrix]
"""Makes a dataset or a matrix, once it has been given its name."""
_FileLoader = Callable[[TableSource, str, Sampling], Dataset | Matrix]
_TABARENA_KEYS = {"tasks", "suites", "server", "portfolio", "loss"}
"""These keys change the matrices that TabArena's predictions give."""


@dataclass(frozen=True)
class Unusable:
    """A member of a suite or a folder that cannot be used. The others go on."""

    name: str
    reason: str


@dataclass(frozen=True)
class _Member:
    """One dataset of a source, which has not been read yet."""

    identity: Hashable
    """A member that two sources share is loaded once."""
    name: str
    """What it is called unless, once opened, it gives a name itself."""
    detail: object
    """What tells it from an earlier member of the same name."""
    open: Callable[[], tuple[str | None, _Builder]]
    """Returns the name that it gives itself, if any, and its builder."""
    in_collection: bool
    """Whether it is one of a suite or a folder, so that a fault in it stops no other."""


@dataclass(frozen=True)
class Source:
    """One thing that an experiment names. A suite or a folder holds several datasets."""

    key: str
    """The experiment's key that lists it."""
    members: Callable[[], Iterable[_Member]]
    path: Path | None = None
    options: str = ""
    """The settings that change how it is read, as text that can be compared."""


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
    """Yield every dataset and matrix of an experiment."""
    loader = Loader(sampling_of(experiment))
    for source in sources_of(experiment):
        yield from loader.load(source)


def whole_log(experiment: Experiment, sampling: Sampling) -> Dataset:
    """Return all rows of the experiment's one log, cost table or ASlib scenario, without folds."""
    folders = [folder for path in experiment.aslib for folder in scenario_folders(existing(path))]
    count = len(experiment.log) + len(experiment.costs) + len(folders)
    if count != 1:
        raise InputError(f"a router needs one log, cost table or scenario, and there are {count}.")
    if folders:
        return aslib_log(folders[0], experiment, sampling)
    key = "log" if experiment.log else "costs"
    (source,) = experiment.log or experiment.costs
    return read_log(experiment, key, source, _name_of(source), sampling)


def sampling_of(experiment: Experiment) -> Sampling:
    """Return what the readers need to know of an experiment."""
    has_classes = None
    if "loss" in experiment.model_fields_set and experiment.loss is not None:
        has_classes = resolve_loss(experiment.loss).is_for_classes
    return Sampling(
        seed=experiment.seed,
        max_rows=experiment.max_rows,
        folds=experiment.folds,
        test_share=experiment.test_share,
        has_classes=has_classes,
    )


def sources_of(experiment: Experiment) -> Iterator[Source]:
    """Yield an experiment's sources, without reading any of them."""
    if experiment.tabarena:
        first, *others = experiment.tabarena  # together they are one source
        options = experiment.model_dump_json(include=_TABARENA_KEYS)
        options += str([str(path.expanduser().resolve()) for path in others])
        yield Source("tabarena", partial(_tabarena, experiment), first, options)
    elif experiment.tasks or experiment.suites:
        server = server_url(experiment.server)
        yield Source("tasks", partial(_tasks, server, experiment.tasks, experiment.suites))

    loaders: dict[str, _FileLoader] = {
        "tables": load_table,
        "predictions": load_predictions,
        "costs": partial(load_log, experiment, "costs"),
        "log": partial(load_log, experiment, "log"),
    }
    log_options = experiment.model_dump_json(include=set(LOG_KEYS), exclude_defaults=True)
    for key, loader in loaders.items():
        for table in getattr(experiment, key):
            options = table.model_dump_json(exclude={"path"}, exclude_defaults=True)
            if key in ("costs", "log") and log_options != "{}":
                options += log_options
            yield Source(key, partial(_files, key, loader, table), table.path, options)

    aslib_options = "feature costs" if experiment.feature_costs else ""
    if experiment.penalty != PENALTY:
        aslib_options += f" penalty {experiment.penalty}"
    for path in experiment.aslib:
        yield Source("aslib", partial(_scenarios, path, experiment), path, aslib_options)

    for path in experiment.matrix:
        yield Source("matrix", partial(_frozen, path), path)


def source_of_matrices(loaders: Mapping[str, Callable[[], Matrix]]) -> Source:
    """Return a source of matrices that are each opened when their turn comes."""
    return Source("matrix", lambda: [_matrix(name, load) for name, load in loaders.items()])


def _matrix(name: str, load: Callable[[], Matrix]) -> _Member:
    def open_matrix() -> tuple[str, _Builder]:
        matrix = load()
        return matrix.name, partial(sampled, matrix)

    return _Member(identity=name, name=name, detail=None, open=open_matrix, in_collection=False)


def _frozen(path: Path) -> Iterator[_Member]:
    for folder in matrix_folders(existing(path)):
        yield _matrix(str(folder.resolve()), partial(Matrix.load, folder))


def _tasks(server: str, tasks: Iterable[int], suites: Iterable[int]) -> Iterator[_Member]:
    for task_id in tasks:
        yield _task(server, task_id, None)
    for suite_id in suites:
        for task_id in suite_tasks(server, suite_id):
            yield _task(server, task_id, suite_id)


def _task(server: str, task_id: int, suite_id: int | None) -> _Member:
    def open_task() -> tuple[str, _Builder]:
        download = fetch_task(server, task_id)
        return download.description.name, partial(build_task, download, server, task_id, suite_id)

    return _Member(
        identity=task_id,
        name=f"task-{task_id}",
        detail=task_id,
        open=open_task,
        in_collection=suite_id is not None,
    )


def _tabarena(experiment: Experiment) -> Iterator[_Member]:
    """Yield TabArena's tasks, or those that the experiment names, while its reader runs."""
    server = server_url(experiment.server)
    folders = repository_folders(experiment.tabarena)
    loss = resolve_loss(experiment.loss) if experiment.loss else None
    picked = None
    if "portfolio" in experiment.model_fields_set:
        picked = [entry.name for entry in experiment.portfolio]
    with started_reader() as reader:
        by_task = reader.configs_by_task(folders)
        check_names(picked or (), chain.from_iterable(by_task.values()))
        for task_id, suite_id in _picked_tasks(experiment, server, by_task).items():
            stored = StoredTask(reader, by_task[task_id], server, task_id, suite_id, picked, loss)
            yield _stored_task(stored, in_collection=task_id not in experiment.tasks)


def _picked_tasks(
    experiment: Experiment, server: str, stored: Collection[int]
) -> dict[int, int | None]:
    """Return the ids of the `stored` tasks to use, each with that of the suite that named it."""
    if not experiment.tasks and not experiment.suites:
        return dict.fromkeys(stored)
    for task_id in experiment.tasks:
        if task_id not in stored:
            ids = ", ".join(map(str, stored))
            raise InputError(f"TabArena's folders have nothing for task {task_id}, only for {ids}.")
    picked: dict[int, int | None] = dict.fromkeys(experiment.tasks)
    for suite_id in experiment.suites:
        for task_id in suite_tasks(server, suite_id):
            if task_id in stored:
                picked.setdefault(task_id, suite_id)
            else:
                log.warning("Skipping task %d: TabArena's folders have nothing for it.", task_id)
    return picked


def _stored_task(stored: StoredTask, *, in_collection: bool) -> _Member:
    def open_task() -> tuple[str, _Builder]:
        download = fetch_task(stored.server, stored.task_id)
        return download.description.name, partial(stored.matrix, download)

    return _Member(
        identity=stored.task_id,
        name=stored.configs[0].dataset,
        detail=stored.task_id,
        open=open_task,
        in_collection=in_collection,
    )


def _files(key: str, loader: _FileLoader, source: TableSource) -> list[_Member]:
    """Return one member, or one for each file of a folder. A folder given as `log` is one log."""
    if key == "log" or source.path is None or not locate(source.path).is_dir():
        return [_file(key, loader, source, in_collection=False)]
    if key == "tables":
        members = folder_members(source, source.path)
    else:
        files = table_files(source.path)
        members = [source.model_copy(update={"path": file, "name": None}) for file in files]
    return [_file(key, loader, member, in_collection=True) for member in members]


def _file(key: str, loader: _FileLoader, source: TableSource, *, in_collection: bool) -> _Member:
    file = None if source.path is None else locate(source.path).resolve()
    folder_name = None if file is None else file.parent.name
    return _Member(
        identity=(key, file or id(source.frame), source.model_dump_json(exclude={"path"})),
        name=_name_of(source),
        detail=source.target if key == "tables" else folder_name,
        open=lambda: (None, partial(loader, source)),
        in_collection=in_collection,
    )


def _name_of(source: TableSource) -> str:
    if source.name:
        return source.name
    return "table" if source.path is None else default_name(source.path)


def _scenarios(path: Path, experiment: Experiment) -> Iterator[_Member]:
    def open_scenario(folder: Path) -> tuple[str, _Builder]:
        about = read_description(folder)
        return about.name, partial(load_aslib, folder, about, experiment)

    for folder in scenario_folders(existing(path)):
        resolved = folder.resolve()
        yield _Member(
            identity=resolved,
            name=resolved.name,
            detail=None,
            open=partial(open_scenario, folder),
            in_collection=folder != path,
        )
