"""Everything that the report shows of one dataset."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice

import pandas as pd

from sas_openml._analysis import Findings
from sas_openml._analysis.standings.price import Currency, Frontier
from sas_openml._analysis.study.dataset import DatasetResults
from sas_openml._analysis.study.question import Question
from sas_openml._analysis.verdict.wording import count, listing
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind
from sas_openml._core.scenario import Scenario
from sas_openml._core.text import slug
from sas_openml._report.figures import dataset as figures
from sas_openml._report.figures.looks import Look, learner_colours
from sas_openml._report.figures.picture import Chart
from sas_openml._report.figures.price import price_chart
from sas_openml._report.networks import Diagnostics, describe_personas, read_networks
from sas_openml._report.shares import CHOICES, RANKS, learner_shares, shares_by_k
from sas_openml._report.tables import dataset as tables
from sas_openml._report.tables.table import Table

_NETWORKS_SHOWN, _RANKS_SHOWN = 4, 12
_POINTS = (
    "Each point is a training row of the first fold, coloured by its best learner. A tie goes to "
    "the learner that is best overall."
)

Part = Table | Chart | str


@dataclass(frozen=True)
class Section:
    """One dataset's share of the findings: small enough to send to a worker."""

    dataset: DatasetResults
    scores: pd.DataFrame
    frontiers: dict[Currency, Frontier]
    question: Question
    spread_over: str
    looks: Mapping[str, Look]
    learners: list[str]
    """Those of the whole report."""

    def parts(self) -> Iterator[Part]:
        """Yield tables, charts and sentences."""
        dataset, record, folder = self.dataset, self.dataset.record, slug(self.dataset.name)
        yield from _facts(dataset)
        if not dataset.n_finished:
            yield (
                f"It could not be used: {record.error}"
                if record.error
                else "None of its folds has finished."
            )
            return
        baseline = self.question.baseline_name
        yield from tables.score_tables(
            folder, self.scores, record.measure, baseline, self.spread_over
        )
        for currency, frontier in self.frontiers.items():
            yield price_chart(f"{folder}/", frontier, currency, self.looks)
        try:
            yield from self._from_the_store(folder)
        except InputError as error:
            yield f"Its figures are missing: {error}"

    def _from_the_store(self, folder: str) -> Iterator[Part]:
        dataset, measure = self.dataset, self.dataset.record.scale
        run, folds, _ = dataset.sources[0]
        position = next((place for place, fold in enumerate(folds) if fold.scenario), None)
        if position is None:
            yield "Every learner failed, so there is nothing to draw."
            return
        scenario, trained = (
            run.scenario(folds[position]),
            read_networks(dataset, position, self.question.focus),
        )
        networks = dict(islice(trained.items(), _NETWORKS_SHOWN))
        if len(trained) > len(networks):
            yield f"The figures show the first {len(networks)} of {len(trained)} Siamese networks."

        is_shown = (self.scores["kind"] == Kind.SELECTOR) & self.scores["score"].notna()
        ranks, choices = learner_shares(dataset, list(self.scores.index[is_shown]))
        by_k = shares_by_k(networks, scenario.algorithms, ranks.columns)
        strongest = list(ranks.iloc[0].sort_values(ascending=False, kind="stable").index)
        most_chosen = choices.max().sort_values(ascending=False, kind="stable").index
        colours = learner_colours(self.learners, list(most_chosen))
        yield tables.shares_table(folder, {RANKS: ranks, CHOICES: choices} | by_k)
        yield Chart(
            f"{folder}/rank_shares",
            "How often each learner holds each rank on the test rows. Tied learners share a rank."
            + f" The table goes on past rank {_RANKS_SHOWN}." * (len(ranks) > _RANKS_SHOWN),
            partial(figures.shares_figure, {RANKS: ranks.head(_RANKS_SHOWN)}, colours),
        )
        yield Chart(
            f"{folder}/selection_shares",
            "How often each method chooses each learner on the test rows, below the oracle."
            + " The choices by number of neighbours, k, are from the first fold." * bool(networks),
            partial(figures.shares_figure, {CHOICES: choices} | by_k, colours),
        )
        if len(pair := [name for name in strongest if name in scenario.algorithms][:2]) == 2:
            yield Chart(
                f"{folder}/performance_space",
                "The performance space of the two learners that are most often best, before and "
                f"after the metric. {_POINTS}",
                partial(figures.spaces_figure, scenario, measure, colours, pair),
            )
        if networks:
            yield from self._of_the_networks(folder, scenario, networks, colours)
        if len(dataset.learning_curves):
            yield Chart(
                f"{folder}/learning_curve",
                f"Each learner's {measure.name} by the size of its training set, within the first "
                "fold's training rows.",
                partial(figures.curves_figure, dataset.learning_curves, measure, colours),
            )

    def _of_the_networks(
        self,
        folder: str,
        scenario: Scenario,
        networks: dict[str, Diagnostics],
        colours: Mapping[str, str],
    ) -> Iterator[Part]:
        yield Chart(
            f"{folder}/training",
            f"The training of {listing(networks)} on the first fold. Methods that share a network "
            "appear once.",
            partial(figures.training_figure, networks, self.looks),
        )
        yield Chart(
            f"{folder}/embedding",
            "The embedding's first two principal components at the start and the end of training. "
            + _POINTS,
            partial(figures.embedding_figure, scenario, networks, colours),
        )
        label, network = next(iter(networks.items()))
        if network.personas:
            yield tables.personas_table(folder, label, describe_personas(network, scenario))


def sections_of(findings: Findings, looks: Mapping[str, Look]) -> Iterator[Section]:
    study, scores = findings.study, findings.scores
    learners = list(dict.fromkeys(name for d in study.datasets.values() for name in d.algorithms))
    for name, dataset in study.datasets.items():
        own = scores[scores["dataset"] == name].drop(columns="dataset").set_index("method")
        frontiers = {p.currency: p.datasets[name] for p in findings.prices if name in p.datasets}
        yield Section(dataset, own, frontiers, study.question, study.spread_over, looks, learners)


def _facts(dataset: DatasetResults) -> Iterator[str]:
    record, origin = dataset.record, dataset.record.origin
    if record.error or origin is None:
        return
    if origin.task_id:
        yield f"OpenML task {origin.task_id}."
    yield (
        f"{count(record.n_rows, 'row')}, {count(record.n_features, 'feature')}, "
        f"{dataset.n_finished} of {count(len(record.folds), 'fold')} finished."
    )
    if origin.target:
        yield f"The target is {origin.target}."
    yield f"The measure is {record.measure}: {'higher' if record.maximize else 'lower'} is better."
    if learners := dataset.single_best:
        by_fold = ", by fold" * (len(learners) > 1)
        yield f"The single best learner is {' or '.join(learners)}{by_fold}."
    yield from (*origin.notes, *record.notes)
