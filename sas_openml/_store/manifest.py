"""The contents of `run.json`: what a run folder holds and how it was made."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from sas_openml._core.dataset import Origin
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind, SourceKind
from sas_openml._core.loss import Measure
from sas_openml._core.matrix import FitRecord, Provenance
from sas_openml._core.scores import unit_of

FORMAT = 4
PROTOCOL_KEYS = ("protocol", "inner_folds", "learner_rows", "clip", "tuning", "seed", "loss")


class PluginRecord(BaseModel):
    """Where the class of a method that is not ours came from."""

    module: str
    class_name: str
    package: str | None = None
    """The distribution that holds it. A loose file has none, and no version."""
    version: str | None = None
    requirements: dict[str, str | None] = {}
    """What the distribution requires and the code imports, with the versions installed."""


class MethodRecord(BaseModel):
    """A learner or a method, as the run fitted it."""

    name: str
    kind: Kind
    params: dict[str, Any] = {}
    """Every parameter, defaults included."""
    latex: str | None = None
    variant_of: str | None = None
    needs_segment: bool = False
    plugin: PluginRecord | None = None
    """None for a built-in, for a learner, and in formats 1 to 3."""


class FoldRecord(BaseModel):
    """Where the store has one fold's matrix and answers."""

    repeat: int
    fold: int
    finished: bool = False
    """Whether the fold's rows are in the results. A fold is written whole or not at all."""
    scenario: str | None = None
    """The store key of its matrix. None until finished, or if every learner failed."""
    id: str | None = None
    """Its part of the matrix's id. Format 1 has none: see `RunFolder.fold_id`."""
    algorithms: list[str] = []
    """The portfolio that all methods had: failed learners are not in it."""
    learners: dict[str, FitRecord] = {}
    methods: dict[str, list[str]] = {}
    """For each method's label, its store key under each seed."""
    encode_seconds: float = 0.0
    columns: dict[str, str] = {}
    curves: dict[str, str] = {}
    """For each learner, the store key of its predictions and of its learning curve."""


class DatasetRecord(BaseModel):
    """One dataset of a run: what it is, how it is measured, and its folds."""

    origin: Origin | None = None
    fingerprint: str = ""
    """A hash of the data and its outer splits."""
    rows: str | None = None
    """The store key of the table that its learners were fitted on, or of its log."""
    encoder_id: str | None = None
    """What tells its pretrained encoder from a later one of the same name."""
    segment: str | None = None
    """The name of its log's segment column."""
    n_rows: int = 0
    n_features: int = 0
    classes: tuple[str, ...] = ()
    feature_costs: bool = False
    """Whether selectors paid for features, by ASlib's rules."""
    measure: str = "MAE"
    maximize: bool = False
    cost_name: str = "absolute error"
    is_root: bool = False
    loss: str | None = None
    """As `--loss` names it. None where costs were measured."""
    matrix: str | None = None
    """The id of its matrix, once every fold has one."""
    provenance: Provenance = Provenance()
    is_frozen: bool = False
    """Whether this run got it as a frozen matrix. `origin` is then that of the matrix's data."""
    notes: list[str] = []
    """What the run found that a reader should know. The origin has those from loading."""
    folds: list[FoldRecord] = []
    error: str | None = None
    """Why the dataset could not be used at all."""

    @property
    def scale(self) -> Measure:
        """Its measure as one value. The file has that in four fields."""
        return Measure(self.measure, self.maximize, self.cost_name, self.is_root)

    @property
    def unit(self) -> str:
        """The unit of its improvements."""
        return unit_of(self.scale, self.loss is not None)

    @property
    def protocol(self) -> dict[str, Any] | None:
        return self.provenance.protocol

    @property
    def can_be_fitted(self) -> bool:
        """Whether `fit` can make a model of it: it has learners, or came from a log."""
        if self.provenance.learners or self.origin is None:
            return self.protocol is not None
        is_log = self.origin.kind in (SourceKind.COSTS, SourceKind.ASLIB)
        return is_log and not self.is_frozen

    @property
    def hides_segment(self) -> bool:
        """Whether selectors did without the segment's column."""
        return all(column["name"] != self.segment for column in self._feature_columns)

    @property
    def input_name(self) -> str:
        """What selectors read of a row, in a word."""
        kinds = [column.get("kind") for column in self._feature_columns]
        return "prompt" if kinds == ["free text"] else "features"

    @property
    def _feature_columns(self) -> Any:
        types = self.origin.column_types if self.origin else None
        return types["kept"] if types else []

    def under(self, scale: Measure) -> "DatasetRecord":
        """Return the record with another measure."""
        fields = {
            "measure": scale.name,
            "maximize": scale.maximize,
            "cost_name": scale.cost_name,
            "is_root": scale.is_root,
        }
        return self.model_copy(update=fields)


class Manifest(BaseModel):
    """The whole of `run.json`."""

    format: int = FORMAT
    """The format that the folder was written in."""
    experiment: dict[str, Any]
    versions: dict[str, str]
    learners: dict[str, MethodRecord]
    methods: dict[str, MethodRecord]
    datasets: dict[str, DatasetRecord]
    used: dict[str, list[str]] = {}
    """For each method that ran, which of `target` and `predictions` its fit read."""
    tuned: list[str] = []
    """The learners and methods for which a search really ran."""
    code: dict[str, dict[str, str]] = {}
    """For each learner and method, a hash or a version of each module and library behind it."""
    processors: list[str] = []
    """Those on which networks were trained."""
    devices: dict[str, list[str]] = {}
    """For each network, the kinds of device on which its results were really computed."""

    @classmethod
    def read(cls, directory: Path) -> "Manifest":
        """Read a folder's manifest as its format wrote it. `RunFolder` also migrates it."""
        path = directory / "run.json"
        if not path.is_file():
            raise InputError(f"{directory} is not a run folder: it has no run.json.")
        try:
            check_format(directory)
            return cls.model_validate_json(path.read_bytes())
        except ValidationError:
            raise InputError(f"{path} is damaged. Run the experiment again to mend it.") from None


class _Header(BaseModel):
    format: int


def check_format(directory: Path) -> None:
    """Refuse a folder that a later release wrote."""
    found = _Header.model_validate_json((directory / "run.json").read_bytes()).format
    if found > FORMAT:
        raise InputError(
            f"{directory} has format {found}, and this release reads up to {FORMAT}. "
            "Upgrade sas-openml."
        )
