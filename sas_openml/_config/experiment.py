"""What to run: the same object whether it came from YAML, flags or Python.

A field's docstring is also its flag's help and its line in the manual.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BaseModel, BeforeValidator, Field, PlainSerializer, field_validator

from sas_openml._config.entry import PORTFOLIOS, Entry, spelled_out
from sas_openml._config.experiment_file import read_settings
from sas_openml._config.losses import loss_name
from sas_openml._config.objects import import_path
from sas_openml._config.plugin_folders import folders_in_use
from sas_openml._config.shorthands import as_list, as_names, as_roles, as_texts, in_lower_case
from sas_openml._config.table_source import Encoder, Names, TableSource
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.loss import Loss
from sas_openml._core.printing import Brief
from sas_openml._core.scenario import PENALTY

SOURCES = (
    "tasks",
    "suites",
    "tables",
    "predictions",
    "costs",
    "log",
    "aslib",
    "matrix",
    "tabarena",
)
"""The keys that name data."""
LOG_KEYS = (
    "instances",
    "columns",
    "segment",
    "algorithms",
    "higher_is_better",
    "solved",
    "failures",
    "cutoff",
    "penalty",
)
"""The keys that say how to read a log."""
DEFAULT_PORTFOLIO = PORTFOLIOS["strong"]
_DEFAULT_SELECTORS = (
    "sas_plus, sas_fast, sas, rf_regression, single_best, random, oracle, average, stacking, "
    "fixed_mix, sas_mix"
)
_LOG_SELECTORS = "kernel_ridge, ridge, knn, best_per_segment, single_best, random, oracle"
_SEARCHES = ("random", "grid", "smac", "optuna")


AnyCase = BeforeValidator(in_lower_case)
Count = Annotated[int, Field(gt=0)]
Ids = Annotated[tuple[Count, ...], BeforeValidator(as_names)]
Texts = Annotated[tuple[str, ...], BeforeValidator(as_texts)]
Paths = Annotated[tuple[Path, ...], BeforeValidator(as_list)]
Tables = Annotated[tuple[TableSource, ...], BeforeValidator(as_list)]
Entries = Annotated[tuple[Entry, ...], Field(min_length=1, validate_default=True)]
AnyLoss = Annotated[
    str | pydantic.InstanceOf[Loss] | Callable[..., Any], PlainSerializer(loss_name)
]


class Tuning(Brief, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """How to search for the parameters of learners and methods."""

    search: Annotated[str | type, PlainSerializer(import_path)] = "random"
    """Tune by random, grid, smac, optuna, or an amltk Optimizer as module:Class."""
    budget: Count = 10
    """Configurations tried for each learner and selector on each fold, the default first."""
    learners: bool = True
    """Tune the learners."""
    selectors: bool = True
    """Tune the methods."""

    @field_validator("search")
    @classmethod
    def _known_search(cls, value: str | type) -> str | type:
        if not isinstance(value, str):
            return value
        if "." in value or ":" in value:  # an import path
            return value
        if value.lower() not in _SEARCHES:
            raise ValueError(f"use random, grid, smac, optuna or an import path, not {value!r}")
        return value.lower()


class Experiment(Brief, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """What to run: the sources, the learners, the methods and the protocol.

    Its keyword arguments are the keys of an experiment file. Only a source is required.
    """

    tasks: Ids = ()
    """OpenML tasks, by id."""
    suites: Ids = ()
    """OpenML suites, by id."""
    missing: Names = ()
    """Codes that stand for a gap in every table, such as -999."""
    text: Names = ()
    """Columns to read as free text in every table or log. Sentences are found without this."""
    feature: Names = ()
    """Columns that are features in every table or log, such as those known beside a prompt."""
    encoder: Encoder = None
    """A sentence-transformers model for free text, by name or folder, in place of n-grams."""
    tables: Tables = ()
    """Your own tables, or folders of them."""
    predictions: Tables = ()
    """Tables of your own learners' predictions."""
    costs: Tables = ()
    """Tables of the measured costs of any algorithms."""
    log: Tables = ()
    """Logs with a row for each instance and algorithm, or an evaluation tool's output."""
    instances: TableSource | None = None
    """A table of a log's instances: instance, the features, and perhaps split."""
    columns: Annotated[dict[str, str], BeforeValidator(as_roles)] = {}
    """A log's other column names, as in instance=prompt_id,algorithm=solver+version."""
    segment: str | None = None
    """A column with a known kind of instance, which is no feature. In a log, by default task."""
    algorithms: Texts = ()
    """With costs: the columns that each hold one algorithm's results, under its plain name."""
    higher_is_better: bool | None = None
    """With algorithms: whether those columns hold scores, and not costs."""
    solved: Texts = ()
    """The statuses of the calls that ended well, where a log leaves that unclear."""
    failures: Annotated[Literal["count", "skip"] | None, AnyCase] = None
    """count (the default) gives a failed call the worst result, and skip makes it a gap. Either
    also settles what an empty result is."""
    cutoff: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """The time limit of a log of run times."""
    penalty: Annotated[float, Field(ge=1, le=10**5)] = PENALTY
    """An unsolved run costs this many time limits, in a log or an ASlib scenario."""
    aslib: Paths = ()
    """ASlib scenarios."""
    matrix: Paths = ()
    """Frozen matrices, or folders of them."""
    tabarena: Paths = ()
    """Folders of TabArena's processed predictions. Tasks and suites then pick among its tasks."""
    server: str | None = None
    """The address of another OpenML server."""

    portfolio: Annotated[Entries, Field(default="strong")]
    """Learners by name or import path, or strong, modern or paper. Of a matrix or of TabArena,
    those to use."""
    selectors: Annotated[Entries, Field(default=_DEFAULT_SELECTORS)]
    """Methods, by name or import path. Logs have their own default."""
    control: str | None = "knn"
    """The selector that is also fitted on shuffled features, or null for none."""
    loss: AnyLoss | None = None
    """absolute (the default for numbers), squared, pinball:Q, log_loss (the default for classes),
    brier, zero_one or module:object."""
    max_price: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """The mean price for a row that every selector keeps to: money in a log's own unit, or the
    learners' CPU seconds."""
    feature_costs: bool = True
    """Charge for the features of an ASlib scenario, as its rules say."""
    presolve: bool | None = None
    """Run a short schedule before choosing. By default, selectors made for runtimes do."""
    module_folders: Paths = ()
    """Folders to search for plugins, beside the current one and the experiment file's."""

    protocol: Annotated[Literal["refit", "crossfit", "holdout"], AnyCase] = "refit"
    """How the methods get costs to learn from: refit, crossfit or holdout."""
    folds: Count | None = None
    """How many of a task's folds to use (all by default), or to make for a table (5)."""
    test_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Give a table one split with this share of test rows, unless folds is set."""
    inner_folds: Annotated[int, Field(ge=2)] = 3
    """The folds inside each outer fold. Under crossfit the default is 5."""
    learner_rows: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 0.5
    """Under holdout, the number of the learners' rows, or their share if below 1."""
    max_rows: Count | None = None
    """Use a random sample of this many rows of a larger dataset."""
    clip: bool = True
    """Keep predictions within the training targets' range, except along a trend."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """Decides a table's folds, the sample of rows and every fit."""
    n_seeds: Count = 1
    """Fit each method under this many seeds, on the same matrix."""
    tuning: Tuning | None = None
    """How to search for parameters. By default nothing is tuned."""
    learning_curve: bool = False
    """Also measure each learner's error by number of rows."""

    out: Path | None = None
    """The run folder. By default one in runs/, named after the file or the first source."""
    jobs: Count | None = None
    """Workers. By default as many as the cores allow, or one SLURM job."""
    threads: Count = 1
    """Threads for each worker."""
    timeout: Annotated[float, Field(gt=0, le=10**8)] | None = None
    """Seconds for one learner or method on one fold, with its inner folds and tuning."""
    memory_gb: Annotated[float, Field(gt=0)] | None = None
    """GiB for one learner or method on one fold."""
    scheduler: str = "local"
    """local, dask, slurm, or a Dask address such as tcp://HOST:PORT."""
    slurm: dict[str, pydantic.JsonValue] = {}
    """Arguments for dask-jobqueue's SLURMCluster, such as queue and walltime."""
    retry_failures: bool = True
    """Retry what failed in an earlier command."""
    fresh: Annotated[tuple[str, ...], BeforeValidator(as_names)] = ()
    """Labels of learners or methods to compute again."""
    report: bool = True
    """Write the report at the end."""

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except pydantic.ValidationError as error:
            raise InputError(explain(error, (Experiment, TableSource, Entry, Tuning))) from None

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        """Print only the keys that were given, and of learners and methods only the labels."""
        for key, value in super().__repr_args__():
            if key in self.model_fields_set:
                has_entries = key in ("portfolio", "selectors")
                yield key, [entry.label for entry in value] if has_entries else value

    @classmethod
    def from_yaml(cls, path: str | Path) -> Self:
        """Read an experiment file. Relative paths in it start at its own folder."""
        settings = read_settings(Path(path))
        beside = folders_in_use([Path(path).parent], settings)
        if beside:
            given = as_list(settings.get("module_folders"))
            settings["module_folders"] = [*given, *beside]
        try:
            return cls(**settings)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @property
    def fits_learners(self) -> bool:
        """Whether it has a table, on which the portfolio must be fitted first."""
        return _fit_learners({key for key in SOURCES if getattr(self, key)})

    @property
    def seeds(self) -> range:
        """The seeds under which each method is fitted."""
        return range(self.seed, self.seed + self.n_seeds)

    def subset(self, algorithms: Collection[str]) -> tuple[str, ...] | None:
        """Return the names that `portfolio` picks of a ready matrix, or None if it is not given."""
        if "portfolio" not in self.model_fields_set:
            return None
        names: list[str] = []
        for entry in self.portfolio:
            preset = PORTFOLIOS.get(entry.label.lower())
            if preset and entry.label not in algorithms:
                names += preset
            else:
                names.append(entry.label)
        return tuple(dict.fromkeys(names))

    def require_sources(self) -> None:
        """Refuse one without data. This comes late, since a file may leave the data to flags."""
        if not any(getattr(self, key) for key in SOURCES):
            raise InputError(
                "the experiment has no data. Give --task, --suite, --table, --predictions, "
                "--costs, --log, --aslib, --matrix or --tabarena, or try `sas-openml run demo`."
            )

    @pydantic.model_validator(mode="after")
    def _default_inner_folds(self) -> Self:
        """Under crossfit the inner models answer, and with three folds each lacks too many rows."""
        if self.protocol == "crossfit" and "inner_folds" not in self.model_fields_set:
            vars(self)["inner_folds"] = 5  # so that it still counts as not given
        return self

    @field_validator("portfolio", "selectors", mode="before")
    @classmethod
    def _spell_out(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        # `info.data` has the fields above this one, which is why the sources come first.
        sources = {key for key in SOURCES if info.data.get(key)}
        if info.field_name == "selectors":
            is_log_of_scores = sources == {"log"} and not info.data.get("cutoff")
            if value is _DEFAULT_SELECTORS and is_log_of_scores:
                value = _LOG_SELECTORS
            return spelled_out(as_names(value), presets={})

        # A ready matrix may well have an algorithm that is called "strong": see `subset`.
        brings_algorithms = sources & {"costs", "log", "matrix", "tabarena"}
        only_picks = brings_algorithms and not _fit_learners(sources)
        return spelled_out(as_names(value), presets={} if only_picks else PORTFOLIOS)

    @field_validator("tables", "predictions", "costs", "log")
    @classmethod
    def _share_settings(cls, tables: Tables, info: pydantic.ValidationInfo) -> Tables:
        """Give each table what the experiment says of all tables, beside its own settings."""
        completed = []
        for table in tables:
            update = {"encoder": table.encoder or info.data.get("encoder")}
            for key in ("missing", "text", "feature"):
                names = getattr(table, key) + info.data.get(key, ())
                update[key] = tuple(dict.fromkeys(names))
            completed.append(table.model_copy(update=update))
        return tuple(completed)

    @field_validator("scheduler")
    @classmethod
    def _known_scheduler(cls, value: str) -> str:
        if value.lower() in ("local", "dask", "slurm"):
            return value.lower()
        if value.startswith(("tcp://", "tls://")):
            return value
        raise ValueError("use local, dask, slurm or a Dask address such as tcp://host:8786")

    @pydantic.model_validator(mode="after")
    def _distinct_labels(self) -> Self:
        labels = Counter(entry.label for entry in (*self.portfolio, *self.selectors))
        repeated = [label for label, count in labels.items() if count > 1]
        if repeated:
            raise ValueError(f"{repeated[0]!r} is listed twice. Give each its own 'label'.")
        return self


def _fit_learners(sources: set[str]) -> bool:
    """Say whether learners are fitted for these keys. TabArena has fitted those of its tasks."""
    if "tabarena" in sources:
        return "tables" in sources
    return bool(sources & {"tasks", "suites", "tables"})


def explain(error: pydantic.ValidationError, models: Sequence[type[BaseModel]]) -> str:
    """Return the first fault that validation found, as a sentence for the user.

    `models` are the outermost model and then those nested in it. Their keys are suggested in place
    of a misspelt one.
    """
    findings = error.errors()
    # A misspelt key also makes the right one go missing; the misspelling is the cause.
    unknown_keys = [finding for finding in findings if finding["type"] == "extra_forbidden"]
    finding = (unknown_keys or findings)[0]
    path = finding["loc"]
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in path]
    where = "".join(steps).removeprefix(".")
    if finding["type"] == "extra_forbidden":
        owners = models[:1] if len(path) == 1 else models[1:]
        keys = [key for model in owners for key in model.model_fields]
        return f"unknown key {where!r}. {did_you_mean(path[-1], keys)}"
    if finding["type"] == "value_error":
        reason = str(finding["ctx"]["error"])
        return f"{where}: {reason}" if where else reason
    if finding["type"] == "missing":
        return f"the key {where!r} is missing."
    given = str(finding["input"])[:80]
    return f"{where}: {finding['msg']}, but it is {given!r}."
