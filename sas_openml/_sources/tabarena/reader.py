"""Ask TabArena's own reader, which runs in another Python, what its repositories hold."""

import os
import pickle
import subprocess
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Literal

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._sources.tabarena import answering
from sas_openml._sources.tables.opening import existing

PYTHON = "SAS_OPENML_TABARENA_PYTHON"
"""The environment variable that names a Python with the `tabarena` package."""
_HOW_TO_INSTALL = (
    "It needs an older pandas than sas-openml, and so an environment of its own: "
    "`python -m venv tabarena-env && tabarena-env/bin/pip install tabarena`. "
    f"Then set {PYTHON}=tabarena-env/bin/python."
)
_LONGEST_REASON = 400

Side = Literal["val", "test"]
"""TabArena's validation rows are the task's training rows, each predicted out of fold."""


@dataclass(frozen=True, slots=True)
class Config:
    """One configuration of a model, as a repository holds it for one fold of one task."""

    folder: str
    task_id: int
    dataset: str
    fold: int
    """TabArena numbers a task's folds through all its repeats."""
    name: str
    family: str
    """The kind of model, such as GBM. A configuration of unknown kind is a family by itself."""
    fit_seconds: float | None
    predict_seconds: float | None


class Reader:
    """The asking end of `answering.py`. A fault in a repository raises `InputError`."""

    def __init__(self, process: subprocess.Popen[bytes], printed: IO[bytes]) -> None:
        assert process.stdin and process.stdout
        self._questions = process.stdin
        self._answers = process.stdout
        self._printed = printed
        status, reason = self._next_answer()
        if status == answering.NO_PACKAGE:
            raise InputError(
                f"--tabarena needs the package tabarena ({_short(reason)}). {_HOW_TO_INSTALL}"
            )

    def configs_by_task(self, folders: Iterable[Path]) -> dict[int, list[Config]]:
        """Open the repositories, and return all that they hold by the id of its OpenML task."""
        by_task: dict[int, list[Config]] = defaultdict(list)
        for folder in map(str, folders):
            for record in self._ask("contents", folder):
                by_task[record["task_id"]].append(Config(folder, **record))
        for configs in by_task.values():
            _check_distinct(configs)
        return dict(sorted(by_task.items()))

    def labels(self, config: Config, side: Side) -> tuple[Floats, Ints | None]:
        """Return the labels that go with its predictions, and their row numbers if stored."""
        labels, row_ids = self._ask("labels", config.folder, config.dataset, config.fold, side)
        return labels, row_ids

    def predictions(self, config: Config, side: Side) -> Floats:
        """Return its predictions as they are stored."""
        place = (config.folder, config.dataset, config.fold)
        return np.asarray(self._ask("predictions", *place, side, config.name), float)

    def _ask(self, method: str, folder: str, *arguments: object) -> Any:
        question = pickle.dumps((method, (folder, *arguments)))
        # If the reader has ended, the missing answer tells why. A buffer would fail again later.
        with suppress(BrokenPipeError):
            os.write(self._questions.fileno(), question)
        status, answer = self._next_answer()
        if status == answering.FAILED:
            raise InputError(
                f"the package tabarena cannot read {folder} ({_short(answer)}). Download it again, "
                "or use the release of the package that downloaded it."
            )
        return answer

    def _next_answer(self) -> tuple[str, Any]:
        try:
            status, answer = pickle.load(self._answers)
        except (EOFError, pickle.UnpicklingError):
            self._printed.seek(0)
            lines = self._printed.read().decode(errors="replace").strip().splitlines()
            reason = _short(lines[-1]) if lines else "it printed nothing"
            raise InputError(
                f"TabArena's reader stopped ({reason}). Check that {PYTHON} names a Python that "
                "has the package tabarena, and that there is memory enough."
            ) from None
        return status, answer


@contextmanager
def started_reader() -> Iterator[Reader]:
    """Start the reader's process, and end it afterwards."""
    # A `Path` would turn ./python into python, which is looked for elsewhere.
    python = os.path.expanduser(os.environ.get(PYTHON) or sys.executable)  # noqa: PTH111
    # -P keeps the script's folder off the path, where our modules could hide the package's.
    command = [python, "-P", answering.__file__]
    with ExitStack() as stack:
        printed = stack.enter_context(TemporaryFile())
        try:
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=printed
            )
        except OSError as error:
            raise InputError(
                f"{PYTHON} names {python}, which cannot run: {error.strerror}."
            ) from None
        stack.enter_context(process)
        stack.callback(process.kill)
        yield Reader(process, printed)


def repository_folders(paths: Iterable[Path]) -> list[Path]:
    """Return the repositories at or below the paths. TabArena keeps one for each method."""
    folders: set[Path] = set()
    for path in paths:
        found = _repositories_in(existing(path.expanduser()).resolve(), set())
        if not found:
            raise InputError(
                f"{path} holds none of TabArena's processed predictions: no folder in it has a "
                "context.json. Its downloads go to ~/.cache/tabarena/artifacts."
            )
        folders.update(found)
    return sorted(folders)


def _repositories_in(folder: Path, seen: set[Path]) -> list[Path]:
    """Search below a folder, but not inside a repository, which has thousands of folders."""
    if folder in seen:  # a link has led back
        return []
    seen.add(folder)
    if (folder / "context.json").is_file():
        return [folder]
    below = [path.resolve() for path in folder.glob("*/")]
    return [found for path in below for found in _repositories_in(path, seen)]


def _check_distinct(configs: list[Config]) -> None:
    """Refuse two runs of one configuration, since either might be meant."""
    first_folder: dict[tuple[int, str], str] = {}
    for config in configs:
        other = first_folder.setdefault((config.fold, config.name), config.folder)
        if other != config.folder:
            raise InputError(
                f"{config.name!r} is both in {other} and in {config.folder}. "
                "Give --tabarena once for each folder that you want."
            )


def _short(text: str) -> str:
    return textwrap.shorten(text, _LONGEST_REASON)
