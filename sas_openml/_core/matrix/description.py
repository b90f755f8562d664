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
    """Of the dataset. A protocol may keep some from the matrix."""

    def only(self, labels: Collection[str]) -> Self:
        learners = {label: learner for label, learner in self.learners.items() if label in labels}
        tuned = tuple(label for label in self.tuned if label in labels)
        return self.model_copy(update={"learners": learners, "tuned": tuned})


class FoldEntry(BaseModel):
    repeat: int
    fold: int
    algorithms: tuple[str, ...]
    learners: dict[str, FitRecord]
    categorical: tuple[str, ...]
    refit: tuple[str, FitRecord] | None
    encode_seconds: float = 0.0


class MatrixJson(BaseModel):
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
    """The SHA-256 of each."""

    def text(self) -> str:
        content = self.model_dump(mode="json")
        if Path(location := self.origin.location).is_absolute():
            content["origin"]["location"] = Path(location).name
        for key in ("provenance", "folds"):
            content[key] = _without_folders(content[key])
        return json.dumps(content | {"checksum": digest(content)}, indent=1)


def read_description(directory: Path) -> MatrixJson:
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
    return InputError(
        f"{path} is missing, damaged or edited since the matrix was frozen. "
        "Get a fresh copy, or export it again."
    )


def _without_folders(value: Any, key: str = "") -> Any:
    """Cut the absolute paths in parameters and errors down to their last part."""
    if isinstance(value, dict):
        inherited = key if key == "params" else None
        return {k: _without_folders(item, inherited or k) for k, item in value.items()}
    if isinstance(value, list):
        return [_without_folders(item, key) for item in value]
    is_free_text = isinstance(value, str) and key in ("params", "error")
    return _FOLDERS.sub("", value) if is_free_text else value
