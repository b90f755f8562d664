"""The `fit` and `predict` commands."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from sas_openml._analysis.wording import listing
from sas_openml._cli.settings import experiment_from
from sas_openml._config.experiment import Experiment, explain
from sas_openml._config.plugin_folders import importing_from
from sas_openml._config.table_source import TableSource
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError, describe
from sas_openml._core.text import printable
from sas_openml._estimator.folder import (
    DESCRIPTION,
    FILES,
    ModelFolder,
    check_free,
    fit_recipe,
    write_model,
)
from sas_openml._estimator.from_run import dataset_in, recipe_of
from sas_openml._estimator.model import Router
from sas_openml._estimator.predicting import write_predictions
from sas_openml._estimator.recipe import (
    DEFAULT,
    DEFAULT_FOR_RUNTIMES,
    DEFAULT_ROUTER,
    LOGS,
    PROTOCOL_KEYS,
    Recipe,
)
from sas_openml._sources import Log, load, sampling_of, whole_log
from sas_openml._store import RunFolder

_NAMED_COLUMNS = 5
_WITH_ANY_SOURCE = {"command", "directory", "to", "keep_rows", "max_price"}
_ONLY_WITH_LEARNERS = ("tables", "dataset", "loss", *PROTOCOL_KEYS)


def fit(arguments: Namespace) -> int:
    check_free(arguments.to)
    notes: list[str] = []
    dataset: Dataset | Log
    if arguments.directory is None and any(getattr(arguments, key) for key in LOGS):
        recipe, dataset = _from_log(arguments, notes)
    elif arguments.directory is None:
        recipe, dataset = _from_table(arguments, notes)
    elif (arguments.directory / DESCRIPTION).exists():
        recipe, dataset = _from_model(arguments)
    else:
        recipe, dataset = _from_run(arguments, notes)
    recipe = recipe.within(Experiment(max_price=arguments.max_price).max_price)
    if isinstance(dataset, Log) and dataset.split is not None:
        notes.append(f"Every instance trains, whatever its {dataset.split.name}.")
    _tell(notes)
    with _as_plain_messages(), importing_from(recipe.plugin_folders):
        model = fit_recipe(recipe, dataset)
        write_model(arguments.to, recipe, model, dataset if arguments.keep_rows else None)
    method, called = recipe.settings["selector"]["label"], ", ".join(model.called)
    rows = len(dataset.features)
    print(printable(f"{arguments.to}: {method}, fitted on {rows:,} rows, calls {called}."))
    if recipe.is_router:
        for line in _how_to_use(model.router):
            print(printable(line))
    return 0


def _how_to_use(router: Router) -> Iterator[str]:
    names = [repr(column.name) for column in router.featurizer.types.kept]
    if len(names) > _NAMED_COLUMNS + 1:
        names[_NAMED_COLUMNS:] = [f"{len(names) - _NAMED_COLUMNS} more columns"]
    yield f"For each new row, it needs {listing(names)}."
    if router.schedule:
        runs = (f"{name} for {seconds:.4g} s" for name, seconds in router.schedule)
        yield f"Its schedule runs before any feature is computed: {', then '.join(runs)}."


def predict(arguments: Namespace) -> int:
    given = {key: value for key, value in vars(arguments).items() if value is not None}
    try:
        source = TableSource(**{key: given[key] for key in given.keys() & TableSource.model_fields})
    except ValidationError as error:
        raise InputError(explain(error, (TableSource,))) from None
    to, folder = arguments.to, ModelFolder.open(arguments.model)
    for kept in (arguments.path, *(arguments.model / name for name in FILES)):
        if to.resolve() == kept.resolve() or (to.exists() and kept.exists() and to.samefile(kept)):
            raise InputError(f"--to would overwrite {kept}. Choose another name.")
    if to.is_dir():
        raise InputError(f"{to} is a folder. Name a file, such as {to / 'predictions.csv'}.")
    with _as_plain_messages(), importing_from(folder.about.recipe.plugin_folders):
        model = folder.model()
        drift = write_predictions(
            model.router.featurizer,
            lambda X: model.table(X, arguments.explain).drop(columns="neighbours", errors="ignore"),
            source,
            to,
            keep=arguments.keep or (),
            allow_odd=arguments.allow_odd,
        )
    _tell(drift.notes())
    print(printable(f"{to}: {drift.n_rows:,} rows."))
    return 0


def _from_table(arguments: Namespace, notes: list[str]) -> tuple[Recipe, Dataset]:
    if len(arguments.tables or ()) != 1 or arguments.dataset:
        raise InputError("fit takes one --table with its --target, a --log, or a run's folder.")
    experiment = experiment_from(Namespace(**vars(arguments), folds=1))
    datasets = load(experiment)
    dataset = next(datasets, None)
    if not isinstance(dataset, Dataset) or next(datasets, None):
        raise InputError(f"{arguments.tables[0]} is a folder. Name one table in it.")
    notes += (note for note in dataset.origin.notes if "test rows" not in note.lower())
    params = {key: getattr(experiment, key) for key in ("portfolio", *PROTOCOL_KEYS)}
    params["selector"] = arguments.method or DEFAULT["selector"]
    params["loss"] = experiment.loss or ("log_loss" if dataset.classes else "absolute")
    with importing_from([Path.cwd()]):
        return Recipe.of(params, experiment.seed), dataset


def _from_log(arguments: Namespace, notes: list[str]) -> tuple[Recipe, Log]:
    _refuse_flags(arguments, "a log", *vars(arguments).keys() - {*_ONLY_WITH_LEARNERS})
    experiment = experiment_from(arguments)
    log = whole_log(experiment, sampling_of(experiment))
    if (picked := experiment.subset(log.algorithms)) and {*picked} != {*log.algorithms}:
        names = ", ".join(log.algorithms)
        raise InputError(f"--portfolio picks among a log's or a cost table's algorithms: {names}.")
    notes += log.origin.notes
    method = arguments.method or (DEFAULT_FOR_RUNTIMES if log.cutoff else DEFAULT_ROUTER)
    folders = experiment.module_folders
    return Recipe.of_router(method, experiment.seed, experiment.presolve, folders), log


def _from_run(arguments: Namespace, notes: list[str]) -> tuple[Recipe, Dataset | Log]:
    run = RunFolder(arguments.directory)
    _refuse_flags(arguments, "a run", "dataset", "method")
    datasets, methods = run.manifest.datasets, run.manifest.methods
    if arguments.dataset is None and len(datasets) != 1:
        raise InputError(f"say which --dataset to fit on: {', '.join(datasets)}.")
    if arguments.method is None:
        raise InputError(f"say which --method to fit: {', '.join(methods)}.")
    dataset = arguments.dataset or next(iter(datasets))
    return recipe_of(run, dataset, arguments.method, notes), dataset_in(run, dataset, notes)


def _from_model(arguments: Namespace) -> tuple[Recipe, Dataset | Log]:
    _refuse_flags(arguments, "a model")
    folder = ModelFolder.open(arguments.directory)
    try:
        return folder.about.recipe, folder.dataset()
    except InputError as error:
        raise InputError(f"{folder.directory} cannot be fitted again: {error}.") from None


def _refuse_flags(arguments: Namespace, source: str, *allowed: str) -> None:
    for key, value in vars(arguments).items():
        if value is not None and key not in {*_WITH_ANY_SOURCE, *allowed}:
            flag = key.replace("_", "-").replace("tables", "table")
            raise InputError(f"--{flag} does not go with {source}, which has its own settings.")


def _tell(notes: Iterable[object]) -> None:
    for note in notes:
        print(printable(f"note: {note}"), file=sys.stderr, flush=True)


@contextmanager
def _as_plain_messages() -> Iterator[None]:
    """A plugin's fault is no traceback of ours, and a warning needs no file name."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _tell([message])
        try:
            yield
        except (InputError, OSError):
            raise
        except Exception as error:
            raise InputError(f"the model failed ({describe(error)}).") from None
