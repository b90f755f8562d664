"""Go through an experiment's sources, one at a time."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError
from sas_openml._core.experiment import Experiment
from sas_openml._core.scenario import Matrices
from sas_openml._core.table_source import TableSource
from sas_openml._sources.files import existing, table_files
from sas_openml._sources.names import DatasetNames
from sas_openml._sources.predictions import load_predictions
from sas_openml._sources.tables import folder_members, load_table, locate


@dataclass(frozen=True)
class Unusable:
    """A member of a suite or a folder that cannot be used. The others go on."""

    name: str
    reason: str


@dataclass(frozen=True)
class _Member:
    identity: Hashable
    name: str
    detail: object
    """What tells it from an earlier member of the same name."""
    build: Callable[..., Dataset | Matrices]
    in_collection: bool


def load(experiment: Experiment) -> Iterator[Dataset | Matrices | Unusable]:
    """Yield each source once, under a name of its own. A bad one named directly raises."""
    names, seen = DatasetNames(), set()
    for member in _members(experiment):
        if member.identity in seen:
            continue
        seen.add(member.identity)
        name = names.claim(member.name, member.detail)
        try:
            yield member.build(name, experiment)
        except InputError as error:
            if not member.in_collection:
                raise
            yield Unusable(name, str(error))


def _members(experiment: Experiment) -> Iterator[_Member]:
    for source in experiment.tables:
        if source.path is not None and locate(source.path).is_dir():
            yield from (_table(member, True) for member in folder_members(source, source.path))
        else:
            yield _table(source, False)
    for path in experiment.predictions:
        is_folder = existing(path).is_dir()
        for file in table_files(path) if is_folder else [path]:
            build = partial(load_predictions, file)
            yield _Member(file.resolve(), file.stem, _folder_name(file), build, is_folder)


def _table(source: TableSource, in_collection: bool) -> _Member:
    path = source.path and locate(source.path)
    where = id(source.frame) if path is None else path.resolve()
    identity = (where, source.model_dump_json(exclude={"path"}))
    name = source.name or ("table" if path is None else path.stem)
    return _Member(identity, name, source.target, partial(load_table, source), in_collection)


def _folder_name(path: Path) -> str:
    return path.absolute().parent.name
