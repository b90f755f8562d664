"""`matrix.json`: all that a frozen matrix holds besides its rows."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from sas_openml._core.dataset import Origin
from sas_openml._core.errors import InputError
from sas_openml._core.loss import Measure
from sas_openml._core.matrix.fold import FitRecord
from sas_openml._core.scenario import PENALTY
from sas_openml._core.seeds import digest

FORMAT = 3
FILE = "matrix.json"
# The folders of an absolute path that starts a word: "/home/me/" in "at /home/me/model.py".
_FOLDERS = re.compile(r"""(?<![^\s"'(=\[])/(?:[^/\n"']+/)+""")


class Provenance(BaseModel, frozen=True):
    """How a run filled a matrix. It is empty for one that came with its costs or predictions."""

    learners: dict[str, dict[str, Any]] = {}
    """For each label, the learner's `name` and `params`."""
    protocol: dict[str, Any] | None = None
    """The experiment's protocol, inner_folds, learner_rows, clip, tuning, seed and loss."""
    tuned: tuple[str, ...] = ()
    versions: dict[str, str] = {}
    n_rows: int | None = None
    """The dataset's number of rows. A protocol may keep some from the matrix."""

    def __repr__(self) -> str:
        return f"<Provenance: learners {list(self.learners)}, protocol {self.protocol}>"

    def only(self, labels: Collection[str]) -> Self:
        """Return the provenance of just these learners."""
        learners = {label: learner for label, learner in self.learners.items() if label in labels}
        tuned = tuple(label for label in self.tuned if label in labels)
        return self.model_copy(update={"learners": learners, "tuned": tuned})


class FoldEntry(BaseModel):
    """What a fold holds besides its rows."""

    repeat: int
    fold: int
    algorithms: tuple[str, ...]
    learners: dict[str, FitRecord]
    categorical: tuple[str, ...]
    refit: tuple[str, FitRecord] | None
    encode_seconds: float = 0.0


class MatrixJson(BaseModel):
    """The whole file, but for its checksum."""

    format: int = FORMAT
    name: str
    id: str
    origin: Origin
    provenance: Provenance
    measure: Measure | None
    """None where it holds predictions, which any loss can judge."""
    cutoff: float | None = None
    penalty: float = PENALTY
    classes: tuple[str, ...] = ()
    features: tuple[str, ...]
    folds: list[FoldEntry]
    files: dict[str, str]
    """The SHA-256 of each of the other files."""

    def text(self) -> str:
        """Return the file's text. A matrix is for sharing, so it names no folder of its maker."""
        content = self.model_dump(mode="json")
        location = Path(self.origin.location)
        if location.is_absolute():
            content["origin"]["location"] = location.name
        for key in ("provenance", "folds"):
            content[key] = _without_folders(content[key])
        return json.dumps(content | {"checksum": digest(content)}, indent=1)


def read_description(directory: Path) -> MatrixJson:
    """Read a folder's `matrix.json`. One that is damaged, edited or too new raises `InputError`."""
    path = directory / FILE
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > FORMAT:
            raise InputError(
                f"{directory} is a matrix of format {content['format']}, and this release reads "
                f"up to {FORMAT}. Upgrade sas-openml."
            )
        if content.pop("checksum") == digest(content):
            about = MatrixJson.model_validate(content)
            if about.format < 3:
                about.origin = about.origin.migrated()
            return about
    except InputError:
        raise
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(
            f"{directory} is not a frozen matrix: it has no {FILE}. "
            "`sas-openml export RUN --format matrix` makes one."
        ) from None
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    raise damaged(path)


def damaged(path: Path) -> InputError:
    """Return the error for a file of a matrix that is not as it was written."""
    return InputError(
        f"{path} is missing, damaged or edited since the matrix was frozen. "
        "Get a fresh copy, or export it again."
    )


def _without_folders(value: Any, key: str = "") -> Any:
    """Cut the absolute paths in parameters and errors down to their last part."""
    if isinstance(value, dict):
        # Whatever lies within "params" is a parameter too, however deep.
        return {
            name: _without_folders(item, "params" if key == "params" else name)
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_without_folders(item, key) for item in value]
    is_free_text = isinstance(value, str) and key in ("params", "error")
    return _FOLDERS.sub("", value) if is_free_text else value
