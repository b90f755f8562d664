"""Everything that the report shows of one dataset."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice

import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._core.scenario import Scenario
from sas_openml._core.text import slug
from sas_openml._report import dataset_figures, dataset_tables
from sas_openml._report.colours import Look, learner_colours
from sas_openml._report.networks import Network, describe_personas, read_networks
from sas_openml._report.picture import Chart, Picture, render
from sas_openml._report.shares import CHOICES, RANKS, learner_shares, shares_by_k
from sas_openml._report.study import DatasetResults
from sas_openml._report.table import Table
from sas_openml._report.wording import count, listing

_NETWORKS_SHOWN, _RANKS_SHOWN = 4, 12


@dataclass(frozen=True)
class Section:
    name: str
    facts: str
    notes: list[str]
    tables: dict[str, Table]
    pictures: list[Picture]


def build_section(
    dataset: DatasetResults, looks: Mapping[str, Look], learners: list[str]
) -> Section:
    notes = list(dataset.record.origin.notes) if dataset.record.origin else []
    tables, pictures = {}, []
    for part in section_parts(dataset, looks, learners):
        if isinstance(part, Table):
            tables[part.path.rpartition("/")[2]] = part
        elif isinstance(part, Chart):
            pictures.append(render(part, is_one_of_many=True))
        else:
            notes.append(part)
    return Section(dataset.name, _facts(dataset), notes, tables, pictures)


def section_parts(
    dataset: DatasetResults, looks: Mapping[str, Look], learners: list[str]
) -> Iterator[Table | Chart | str]:
    """Yield tables, charts and notes. `learners` are those of the whole report."""
    if not dataset.n_finished:
        error = dataset.record.error
        yield f"It could not be used: {error}" if error else "None of its folds has finished."
        return
    scores = dataset_tables.dataset_scores(dataset)
    yield dataset_tables.methods_table(dataset, scores)
    yield dataset_tables.learners_table(dataset, scores)
    try:
        yield from _from_the_store(dataset, scores, looks, learners)
    except InputError as error:
        yield f"Its figures are missing: {error}"


def _from_the_store(
    dataset: DatasetResults, scores: pd.DataFrame, looks: Mapping[str, Look], learners: list[str]
) -> Iterator[Table | Chart | str]:
    run, folds, _ = dataset.sources[0]
    position = next((place for place, fold in enumerate(folds) if fold.scenario), None)
    if position is None:
        yield "Every learner failed, so there is nothing to draw."
        return
    scenario, folder = run.scenario(folds[position]), slug(dataset.name)
    trained = read_networks(dataset, position)
    networks = dict(islice(trained.items(), _NETWORKS_SHOWN))
    if len(trained) > len(networks):
        yield f"The figures show the first {len(networks)} of {len(trained)} Siamese networks."

    selectors = scores.index[(scores["kind"] == "selector") & scores["score"].notna()]
    ranks, choices = learner_shares(dataset, list(selectors))
    by_k = shares_by_k(networks, scenario.algorithms, ranks.columns)
    strongest = list(ranks.iloc[0].sort_values(ascending=False, kind="stable").index)
    most_chosen = choices.max().sort_values(ascending=False, kind="stable").index
    colours = learner_colours(learners, list(most_chosen))
    yield dataset_tables.shares_table(dataset, {RANKS: ranks, CHOICES: choices} | by_k)
    yield Chart(
        f"{folder}/rank_shares",
        "How often each learner holds each rank on the test rows. Tied learners share a rank."
        + f" The table goes on past rank {_RANKS_SHOWN}." * (len(ranks) > _RANKS_SHOWN),
        partial(dataset_figures.shares_figure, {RANKS: ranks.head(_RANKS_SHOWN)}, colours),
    )
    yield Chart(
        f"{folder}/selection_shares",
        "How often each method chooses each learner on the test rows, below the oracle's shares."
        + " The choices by number of neighbours, k, are from the first fold." * bool(networks),
        partial(dataset_figures.shares_figure, {CHOICES: choices} | by_k, colours),
    )
    if len(pair := [name for name in strongest if name in scenario.algorithms][:2]) == 2:
        yield Chart(
            f"{folder}/performance_space",
            "The performance space of the two learners that are most often best, before and after "
            "the metric. Each point is a training row of the first fold, coloured by its best "
            "learner.",
            partial(dataset_figures.spaces_figure, scenario, colours, pair),
        )
    if networks:
        yield from _of_the_networks(dataset, scenario, networks, looks, colours)
    if len(dataset.curves):
        yield Chart(
            f"{folder}/learning_curve",
            "Each learner's error by the size of its training set, within the first fold's "
            "training rows.",
            partial(dataset_figures.curves_figure, dataset.curves, colours),
        )


def _of_the_networks(
    dataset: DatasetResults,
    scenario: Scenario,
    networks: dict[str, Network],
    looks: Mapping[str, Look],
    colours: Mapping[str, str],
) -> Iterator[Table | Chart]:
    yield Chart(
        f"{slug(dataset.name)}/training",
        f"The training of {listing(networks)} on the first fold. Methods that share a network "
        "appear once.",
        partial(dataset_figures.training_figure, networks, looks),
    )
    yield Chart(
        f"{slug(dataset.name)}/embedding",
        "The embedding's first two principal components at the start and the end of training. "
        "Each point is a training row of the first fold, coloured by its best learner.",
        partial(dataset_figures.embedding_figure, scenario, networks, colours),
    )
    label, network = next(iter(networks.items()))
    if network.personas:
        yield dataset_tables.personas_table(dataset, label, describe_personas(network, scenario))


def _facts(dataset: DatasetResults) -> str:
    record, origin = dataset.record, dataset.record.origin
    if record.error or origin is None:
        return ""
    task = f"OpenML task {origin.task_id}. " if origin.task_id else ""
    target = f" The target is {origin.target}." if origin.target else ""
    return (
        f"{task}{count(record.n_rows, 'row')}, {count(record.n_features, 'feature')}, "
        f"{dataset.n_finished} of {count(len(record.folds), 'fold')} finished.{target} "
        f"The measure is {record.measure}: {'higher' if record.maximize else 'lower'} is better."
    )
