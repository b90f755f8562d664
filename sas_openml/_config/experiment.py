"""What to run: the same object whether it came from YAML, flags or Python."""

from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    InstanceOf,
    JsonValue,
    PlainSerializer,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from sas_openml._config.entry import Entry, import_path, spelled_out
from sas_openml._config.losses import loss_name
from sas_openml._config.plugin_folders import folders_in_use
from sas_openml._config.portfolios import PORTFOLIOS
from sas_openml._config.table_source import Names, TableSource
from sas_openml._config.validation import explain
from sas_openml._core.errors import InputError
from sas_openml._core.loss import Loss

SOURCES = ("tasks", "suites", "tables", "predictions", "costs", "aslib", "matrix")
DEFAULT_PORTFOLIO = PORTFOLIOS["strong"]
DEFAULT_SELECTORS = (
    "sas_plus",
    "sas_fast",
    "sas",
    "rf_regression",
    "single_best",
    "random",
    "oracle",
    "average",
    "stacking",
)


def _as_list(value: Any) -> Any:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]


def _as_names(value: Any) -> Any:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return _as_list(value)


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


OneOrMany = BeforeValidator(_as_list)
AnyCase = BeforeValidator(_lower)
Count = Annotated[int, Field(gt=0)]
Share = Annotated[float, Field(gt=0, lt=1)]


class Tuning(BaseModel, frozen=True, extra="forbid"):
    search: Annotated[str | type, PlainSerializer(import_path)] = "random"
    """`random`, `grid`, `smac`, `optuna`, or an amltk `Optimizer` as a class or an import path."""
    budget: Count = 10
    """Configurations tried for each learner and selector on each fold, the default first."""
    learners: bool = True
    selectors: bool = True

    @field_validator("search")
    @classmethod
    def _known_search(cls, value: str | type) -> str | type:
        if not isinstance(value, str) or {".", ":"} & set(value):
            return value
        if value.lower() not in ("random", "grid", "smac", "optuna"):
            raise ValueError(f"use random, grid, smac, optuna or an import path, not {value!r}")
        return value.lower()


Entries = Annotated[tuple[Entry, ...], Field(min_length=1)]
Paths = Annotated[tuple[Path, ...], OneOrMany]


class Experiment(BaseModel, frozen=True, extra="forbid", validate_default=True):
    """Sources, learners, methods and protocol. `docs/experiment-file.md` explains each key."""

    tasks: Annotated[tuple[Count, ...], BeforeValidator(_as_names)] = ()
    suites: Annotated[tuple[Count, ...], BeforeValidator(_as_names)] = ()
    missing: Names = ()
    """Codes that stand for a gap in every table, beside a table's own."""
    tables: Annotated[tuple[TableSource, ...], OneOrMany] = ()
    predictions: Annotated[tuple[TableSource, ...], OneOrMany] = ()
    costs: Annotated[tuple[TableSource, ...], OneOrMany] = ()
    aslib: Paths = ()
    matrix: Paths = ()
    server: str | None = None

    portfolio: Entries = tuple(Entry(name=name, label=name) for name in DEFAULT_PORTFOLIO)
    selectors: Entries = tuple(Entry(name=name, label=name) for name in DEFAULT_SELECTORS)
    control: str | None = "knn"
    loss: Annotated[str | InstanceOf[Loss] | Callable[..., Any], PlainSerializer(loss_name)] = (
        "absolute"
    )
    feature_costs: bool = True
    presolve: bool | None = None
    """Whether selectors run a schedule first. By default, those that are made for runtimes do."""
    module_folders: Paths = ()
    """Searched for plugins, as the current folder is. An experiment file adds its own."""

    protocol: Annotated[Literal["crossfit", "holdout"], AnyCase] = "crossfit"
    folds: Count | None = None
    test_share: Share | None = None
    """Gives a table one split with this share of test rows, unless `folds` is set."""
    inner_folds: Annotated[int, Field(ge=2)] = 5
    learner_rows: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 0.5
    """Under `holdout`: a share of the training rows if below 1, else a number of rows."""
    max_rows: Count | None = None
    clip: bool = True
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    n_seeds: Count = 1
    tuning: Tuning | None = None
    learning_curve: bool = False

    out: Path | None = None
    """By default a folder in `runs/`, named after the first source."""
    jobs: Count | None = None
    threads: Count = 1
    timeout: Annotated[float, Field(gt=0, le=10**8)] | None = None
    memory_gb: Annotated[float, Field(gt=0)] | None = None
    scheduler: str = "local"
    slurm: dict[str, JsonValue] = {}
    retry_failures: bool = True
    fresh: Annotated[tuple[str, ...], BeforeValidator(_as_names)] = ()
    report: bool = True

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise InputError(explain(error, (Experiment, TableSource, Entry, Tuning))) from None

    @classmethod
    def from_yaml(cls, path: str | Path) -> Self:
        """Read an experiment file. Relative paths in it start at its own folder."""
        from sas_openml._config.experiment_file import read_settings

        settings = read_settings(Path(path))
        if beside := folders_in_use([Path(path).parent], settings):
            settings["module_folders"] = [*_as_list(settings.get("module_folders")), *beside]
        try:
            return cls(**settings)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @property
    def fits_learners(self) -> bool:
        return bool(self.tasks or self.suites or self.tables)

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.n_seeds)

    def subset(self, algorithms: Collection[str]) -> tuple[str, ...] | None:
        """Return the names that `portfolio` picks of a ready matrix, or None if it is not given."""
        if "portfolio" not in self.model_fields_set:
            return None
        names: list[str] = []
        for label in (entry.label for entry in self.portfolio):
            names += [label] if label in algorithms else PORTFOLIOS.get(label.lower(), [label])
        return tuple(dict.fromkeys(names))

    def require_sources(self) -> None:
        """Checked late, since a file may leave the data to the command line."""
        if not any(getattr(self, key) for key in SOURCES):
            raise InputError(
                "the experiment has no data. Give --task, --suite, --table, --predictions, "
                "--costs, --aslib or --matrix, or try `sas-openml run demo`."
            )

    @field_validator("portfolio", "selectors", mode="before")
    @classmethod
    def _spell_out(cls, value: Any, info: ValidationInfo) -> Any:
        sources = {key for key in SOURCES if info.data.get(key)}
        # A ready matrix may well have an algorithm that is called "strong": see `subset`.
        only_picks = sources & {"costs", "matrix"} and not sources & {"tasks", "suites", "tables"}
        has_presets = info.field_name == "portfolio" and not only_picks
        return spelled_out(_as_names(value), PORTFOLIOS if has_presets else {})

    @field_validator("tables", "predictions", "costs")
    @classmethod
    def _share_gap_codes(cls, tables: tuple[TableSource, ...], info: ValidationInfo) -> Any:
        codes = (dict.fromkeys((*t.missing, *info.data.get("missing", ()))) for t in tables)
        return tuple(
            table.model_copy(update={"missing": tuple(missing)})
            for table, missing in zip(tables, codes, strict=True)
        )

    @field_validator("scheduler")
    @classmethod
    def _known_scheduler(cls, value: str) -> str:
        if value.lower() in ("local", "dask", "slurm"):
            return value.lower()
        if value.startswith(("tcp://", "tls://")):
            return value
        raise ValueError("use local, dask, slurm or a Dask address such as tcp://host:8786")

    @model_validator(mode="after")
    def _distinct_labels(self) -> Self:
        labels = Counter(entry.label for entry in (*self.portfolio, *self.selectors))
        if repeated := [label for label, count in labels.items() if count > 1]:
            raise ValueError(f"{repeated[0]!r} is listed twice. Give each its own 'label'.")
        return self
