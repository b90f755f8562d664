"""Everything that the report shows of one dataset."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice

import pandas as pd

from sas_openml._analysis import Currency, DatasetRuns, Findings, Study
from sas_openml._analysis.price import frontier_of
from sas_openml._analysis.wording import count, listing
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind
from sas_openml._core.scenario import Scenario
from sas_openml._core.text import slug
from sas_openml._report.dataset_tables import personas_table, score_tables, shares_table
from sas_openml._report.figures import dataset as figures
from sas_openml._report.figures.looks import Look, learner_colours
from sas_openml._report.figures.picture import Chart
from sas_openml._report.figures.price import price_chart
from sas_openml._report.networks import Diagnostics, describe_personas, read_networks
from sas_openml._report.shares import CHOICES, RANKS, learner_shares, shares_by_k
from sas_openml._report.table import Table

_NETWORKS_SHOWN, _RANKS_SHOWN = 4, 12
_POINTS = "A point is a training row of the first fold, coloured by its best learner."

Part = Table | Chart | str


@dataclass(frozen=True)
class Section:
    study: Study
    dataset: DatasetRuns
    scores: pd.DataFrame
    looks: Mapping[str, Look]
    learners: list[str]
    """Those of the whole report."""

    def parts(self, with_charts: bool = True) -> Iterator[Part]:
        """Yield tables, charts and sentences."""
        folder = slug(self.dataset.name)
        yield from _facts(self.dataset)
        if not self.dataset.n_finished:
            return
        yield from score_tables(self.study, self.dataset, self.scores.drop(columns="dataset"))
        for currency in Currency if with_charts else ():
            if frontier := frontier_of(self.study, self.scores, currency):
                yield price_chart(f"{folder}/", frontier, self.looks)
        try:
            stored = self._from_the_store(folder)
            yield from (part for part in stored if with_charts or not isinstance(part, Chart))
        except InputError as error:
            yield f"Its figures are missing: {error}"

    def _from_the_store(self, folder: str) -> Iterator[Part]:
        dataset, measure = self.dataset, self.dataset.record.scale
        run, folds, _ = dataset.sources[0]
        position = next((place for place, fold in enumerate(folds) if fold.scenario), None)
        if position is None:
            yield "Every learner failed, so there is nothing to draw."
            return
        scenario = run.scenario(folds[position])
        trained = read_networks(dataset, position, self.study.question.focus)
        networks = dict(islice(trained.items(), _NETWORKS_SHOWN))
        is_shown = (self.scores["kind"] == Kind.SELECTOR) & self.scores["score"].notna()
        ranks, choices = learner_shares(dataset, list(self.scores.loc[is_shown, "method"]))
        by_k = shares_by_k(networks, scenario.algorithms, ranks.columns)
        strongest = list(ranks.iloc[0].sort_values(ascending=False, kind="stable").index)
        most_chosen = choices.max().sort_values(ascending=False, kind="stable").index
        colours = learner_colours(self.learners, list(most_chosen))
        yield shares_table(folder, {RANKS: ranks, CHOICES: choices} | by_k)
        yield Chart(
            f"{folder}/rank_shares",
            "How often each learner holds each rank on the test rows.",
            partial(figures.shares_figure, {RANKS: ranks.head(_RANKS_SHOWN)}, colours),
        )
        yield Chart(
            f"{folder}/selection_shares",
            "How often each method chooses each learner. Any choices by k are of the first fold.",
            partial(figures.shares_figure, {CHOICES: choices} | by_k, colours),
        )
        if len(pair := [name for name in strongest if name in scenario.algorithms][:2]) == 2:
            yield Chart(
                f"{folder}/performance_space",
                f"The costs of two learners before and after the SAS metric. {_POINTS}",
                partial(figures.spaces_figure, scenario, measure, colours, pair),
            )
        if networks:
            yield from self._of_the_networks(folder, scenario, networks, colours)
        if len(dataset.learning_curves):
            yield Chart(
                f"{folder}/learning_curve",
                f"Each learner's {measure.name} by its number of training rows, in the first fold.",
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
            f"The training of {listing(networks)} on the first fold.",
            partial(figures.training_figure, networks, self.looks),
        )
        yield Chart(
            f"{folder}/embedding",
            f"The embedding's principal components before and after training. {_POINTS}",
            partial(figures.embedding_figure, scenario, networks, colours),
        )
        label, network = next(iter(networks.items()))
        if network.personas:
            yield personas_table(folder, label, describe_personas(network, scenario))


def sections_of(findings: Findings, looks: Mapping[str, Look]) -> Iterator[Section]:
    study, scores = findings.study, findings.scores
    learners = list(dict.fromkeys(name for d in study.datasets.values() for name in d.algorithms))
    for name, dataset in study.datasets.items():
        yield Section(study, dataset, scores[scores["dataset"] == name], looks, learners)


def _facts(dataset: DatasetRuns) -> Iterator[str]:
    record, origin = dataset.record, dataset.record.origin
    if record.error or origin is None:
        yield f"It could not be used: {record.error}"
        return
    if origin.task_id:
        yield f"OpenML task {origin.task_id}."
    yield (
        f"{count(record.n_rows, 'row')}, {count(record.n_features, 'feature')}, "
        f"{dataset.n_finished} of {count(len(record.folds), 'fold')} finished."
    )
    if origin.target:
        yield f"The target is {origin.target}."
    if dataset.single_best:
        noun = "learner" if record.loss else "algorithm"
        yield f"The single best {noun} is {' or '.join(dataset.single_best)}."
    yield from (*origin.notes, *record.notes)
