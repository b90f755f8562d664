"""The `fit` command: make a model from a table, a log, a run's folder or another model."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from sas_openml._analysis.wording import listing
from sas_openml._cli.key_flags import flag_of
from sas_openml._cli.messages import as_plain_messages, tell
from sas_openml._cli.settings import experiment_from, given_flags
from sas_openml._config.experiment import Experiment
from sas_openml._config.plugin_folders import importing_from
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError
from sas_openml._core.notes import NoteKind
from sas_openml._core.text import printable
from sas_openml._estimator.fitting import fit_model
from sas_openml._estimator.model import Model
from sas_openml._estimator.model_folder import DESCRIPTION, ModelFolder, check_free, write_model
from sas_openml._estimator.recipe import (
    DEFAULT,
    DEFAULT_FOR_RUNTIMES,
    DEFAULT_ROUTER,
    LOGS,
    PROTOCOL_KEYS,
    Recipe,
)
from sas_openml._estimator.run_recipe import recipe_of
from sas_openml._estimator.run_rows import rows_of
from sas_openml._sources import load, sampling_of, whole_log
from sas_openml._store import RunFolder

_NAMED_COLUMNS = 5
_WITH_ANY_SOURCE = ("command", "directory", "to", "keep_rows", "max_price")
_ONLY_WITH_LEARNERS = ("tables", "dataset", "loss", *PROTOCOL_KEYS)


def fit(arguments: Namespace) -> int:
    """Fit a model on all rows, write its folder, and say what it needs and calls."""
    check_free(arguments.to)
    notes: list[str] = []
    recipe, training = _recipe_and_rows(arguments, notes)
    max_price = Experiment(max_price=arguments.max_price).max_price  # checked, and as a number
    recipe = recipe.within(max_price)
    if training.split_labels is not None:
        notes.append(f"Every instance trains, whatever its {training.split_labels.name}.")
    tell(notes)

    with as_plain_messages(), importing_from(recipe.plugin_folders):
        model = fit_model(training, recipe.settings, recipe.seed)
        write_model(arguments.to, recipe, model, training if arguments.keep_rows else None)

    fitted = f"{recipe.method_label}, fitted on {len(training.features):,} rows"
    print(printable(f"{arguments.to}: {fitted}, calls {', '.join(model.called)}."))
    if model.is_router:
        for line in _how_to_use(model):
            print(printable(line))
    return 0


def _recipe_and_rows(arguments: Namespace, notes: list[str]) -> tuple[Recipe, Dataset]:
    if arguments.directory is None:
        has_log = any(getattr(arguments, key) for key in LOGS)
        return _from_log(arguments, notes) if has_log else _from_table(arguments, notes)
    if (arguments.directory / DESCRIPTION).exists():
        return _from_model(arguments)
    return _from_run(arguments, notes)


def _from_table(arguments: Namespace, notes: list[str]) -> tuple[Recipe, Dataset]:
    if len(arguments.tables or ()) != 1 or arguments.dataset:
        raise InputError("fit takes one --table with its --target, a --log, or a run's folder.")
    # A table is read with its splits. These go unused, so one is enough.
    experiment = experiment_from(Namespace(**vars(arguments), folds=1))
    datasets = load(experiment)
    dataset = next(datasets, None)
    if not isinstance(dataset, Dataset) or next(datasets, None):
        raise InputError(f"{arguments.tables[0]} is a folder. Name one table in it.")
    notes += dataset.origin.notes_about(NoteKind.DATA)  # a model has no test rows

    params = {key: getattr(experiment, key) for key in ("portfolio", *PROTOCOL_KEYS)}
    params["selector"] = arguments.method or DEFAULT["selector"]
    params["loss"] = experiment.loss or ("log_loss" if dataset.classes else "absolute")
    with importing_from([Path.cwd()]):  # the loss may be the user's own
        return Recipe.of(params, experiment.seed), dataset


def _from_log(arguments: Namespace, notes: list[str]) -> tuple[Recipe, Dataset]:
    _refuse_flags(arguments, "a log", allowed=vars(arguments).keys() - _ONLY_WITH_LEARNERS)
    experiment = experiment_from(arguments)
    log = whole_log(experiment, sampling_of(experiment))
    picked = experiment.subset(log.algorithms)
    if picked and set(picked) != set(log.algorithms):
        names = ", ".join(log.algorithms)
        raise InputError(f"--portfolio picks among a log's or a cost table's algorithms: {names}.")
    notes += log.origin.notes

    method = arguments.method or (DEFAULT_FOR_RUNTIMES if log.cutoff else DEFAULT_ROUTER)
    folders = experiment.module_folders
    return Recipe.of_router(method, experiment.seed, experiment.presolve, folders), log


def _from_run(arguments: Namespace, notes: list[str]) -> tuple[Recipe, Dataset]:
    run = RunFolder(arguments.directory)
    _refuse_flags(arguments, "a run", allowed=("dataset", "method"))
    datasets = list(run.manifest.datasets)
    if arguments.dataset is None and len(datasets) != 1:
        raise InputError(f"say which --dataset to fit on: {', '.join(datasets)}.")
    if arguments.method is None:
        raise InputError(f"say which --method to fit: {', '.join(run.manifest.methods)}.")
    dataset = arguments.dataset or datasets[0]
    recipe = recipe_of(run, dataset, arguments.method, notes)
    return recipe, rows_of(run, dataset, notes)


def _from_model(arguments: Namespace) -> tuple[Recipe, Dataset]:
    _refuse_flags(arguments, "a model", allowed=())
    folder = ModelFolder.open(arguments.directory)
    try:
        return folder.about.recipe, folder.training_rows()
    except InputError as error:
        raise InputError(f"{folder.directory} cannot be fitted again: {error}.") from None


def _refuse_flags(arguments: Namespace, source: str, allowed: Iterable[str]) -> None:
    """Refuse a flag that would otherwise be ignored."""
    applicable = {*_WITH_ANY_SOURCE, *allowed}
    idle = [key for key in given_flags(arguments) if key not in applicable]
    if idle:
        flag = flag_of(idle[0])
        raise InputError(f"{flag} does not go with {source}, which has its own settings.")


def _how_to_use(router: Model) -> Iterator[str]:
    names = [repr(column.name) for column in router.featurizer.types.kept]
    n_others = len(names) - _NAMED_COLUMNS
    if n_others > 1:
        names[_NAMED_COLUMNS:] = [f"{n_others} more columns"]
    yield f"For each new row, it needs {listing(names)}."
    if router.schedule:
        runs = [f"{name} for {seconds:.4g} s" for name, seconds in router.schedule]
        yield f"Its schedule runs before any feature is computed: {', then '.join(runs)}."
