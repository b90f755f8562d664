"""Collect everything that the report shows of one dataset: sentences, tables and charts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import pandas as pd

from sas_openml._analysis import Currency, DatasetRuns, Findings, Study
from sas_openml._analysis.frontier import frontier_of
from sas_openml._analysis.wording import count, listing
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind
from sas_openml._core.scenario import Scenario
from sas_openml._core.text import slug
from sas_openml._report import dataset_tables, shares
from sas_openml._report.breakdown_tables import breakdown_table
from sas_openml._report.diagnostics import Diagnostics, describe_personas, read_networks
from sas_openml._report.figures import dataset_charts
from sas_openml._report.figures.looks import Colours, Looks, learner_colours
from sas_openml._report.figures.picture import Chart
from sas_openml._report.figures.price_charts import price_chart
from sas_openml._report.shares import Shares
from sas_openml._report.table import Table

# More than these would make a figure too tall for a page.
_NETWORKS_SHOWN = 4
_RANKS_SHOWN = 12
_POINTS = "A point is a training row of the first fold, coloured by its best learner."


@dataclass(frozen=True)
class Contents:
    """What a section holds so far. Its charts are not yet drawn."""

    sentences: list[str]
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)


@dataclass(frozen=True)
class Section:
    """The part of a report that is about one dataset."""

    study: Study
    dataset: DatasetRuns
    scores: pd.DataFrame
    looks: Looks
    learners: list[str]
    """The learners of the whole report, which keep their colours from dataset to dataset."""

    @property
    def folder(self) -> str:
        """The folder of its files, below `tables/` and `figures/`."""
        return slug(self.dataset.name)

    def contents(self, in_full: bool = True) -> Contents:
        """Collect what the page always shows and, if `in_full`, the shares and the charts too.

        A folder that has lost its store still has its scores.
        """
        contents = Contents(list(_facts(self.dataset)))
        if not self.dataset.n_finished:
            return contents
        scores = self.scores.drop(columns="dataset")
        contents.tables.append(dataset_tables.methods_table(self.study, self.dataset, scores))
        contents.tables.append(dataset_tables.learners_table(self.study, self.dataset, scores))
        parts = self.dataset.breakdown
        if parts is not None and len(parts):
            path = f"{self.folder}/breakdown"
            contents.tables.append(breakdown_table(path, parts, self.study.question))
        if in_full:
            contents.charts.extend(self._price_charts())
        try:
            self._add_from_the_store(contents, in_full)
        except InputError as error:
            contents.sentences.append(f"Its figures are missing: {error}")
        return contents

    def _price_charts(self) -> Iterator[Chart]:
        for currency in Currency:
            frontier = frontier_of(self.study, self.scores, currency)
            if frontier:
                yield price_chart(f"{self.folder}/", frontier, self.looks, self.study.question)

    def _add_from_the_store(self, contents: Contents, in_full: bool) -> None:
        """Add what needs the matrix, the choices or the networks."""
        main = self.dataset.main
        if not main.filled_folds:
            contents.sentences.append("Every learner failed, so there is nothing to draw.")
            return
        first_fold = main.filled_folds[0]
        scenario = main.run.scenario(first_fold)
        position = main.folds.index(first_fold)
        trained = read_networks(self.dataset, position, self.study.question.focus)
        networks = dict(islice(trained.items(), _NETWORKS_SHOWN))
        if trained:
            self._add_personas(contents, trained, scenario)
        if not in_full:
            return

        is_scored_selector = (self.scores["kind"] == Kind.SELECTOR) & self.scores["score"].notna()
        selectors = list(self.scores.loc[is_scored_selector, "method"])
        counts = shares.rank_counts(self.dataset)
        ranks = shares.shares_of_ranks(counts)
        choices = shares.shares_of_choices(self.dataset, selectors, counts)
        by_k = [
            shares.shares_by_k(label, network, scenario.algorithms, counts.columns)
            for label, network in networks.items()
            if network.shares_by_k
        ]
        contents.tables.append(dataset_tables.shares_table(self.folder, [ranks, choices, *by_k]))

        colours = learner_colours(self.learners, most_chosen=_largest_first(choices.rows.max()))
        contents.charts.extend(self._share_charts(ranks, [choices, *by_k], colours))
        contents.charts.extend(self._first_fold_charts(scenario, ranks, networks, colours))

    def _add_personas(
        self, contents: Contents, networks: dict[str, Diagnostics], scenario: Scenario
    ) -> None:
        """Add the table of the first network whose personas hold, or say that there is none."""
        checked = {label: own for label, own in networks.items() if own.personas_are_checked}
        holding = [label for label, network in checked.items() if network.personas]
        if holding:
            label = holding[0]
            personas = describe_personas(checked[label], scenario)
            contents.tables.append(dataset_tables.personas_table(self.folder, label, personas))
        elif checked:
            labels = " or ".join(checked)
            contents.sentences.append(
                f"No persona of {labels} holds on held-out rows, so none is described."
            )
        else:
            contents.sentences.append(
                "This run's personas were not tested on held-out rows, so none is described."
            )

    def _share_charts(self, ranks: Shares, choices: list[Shares], colours: Colours) -> list[Chart]:
        first_ranks = ranks._replace(rows=ranks.rows.head(_RANKS_SHOWN))
        of_ranks = Chart(
            f"{self.folder}/rank_shares",
            "How often each learner holds each rank on the test rows.",
            partial(dataset_charts.shares_figure, [first_ranks], colours),
        )
        of_choices = Chart(
            f"{self.folder}/selection_shares",
            "How often each method chooses each learner. Any choices by k are of the first fold.",
            partial(dataset_charts.shares_figure, choices, colours),
        )
        return [of_ranks, of_choices]

    def _first_fold_charts(
        self, scenario: Scenario, ranks: Shares, networks: dict[str, Diagnostics], colours: Colours
    ) -> Iterator[Chart]:
        measure = self.dataset.record.scale
        most_often_best = _largest_first(ranks.rows.iloc[0])
        pair = [name for name in most_often_best if name in scenario.algorithms][:2]
        if len(pair) == 2:
            yield Chart(
                f"{self.folder}/performance_space",
                f"The costs of two learners before and after the SAS metric. {_POINTS}",
                partial(dataset_charts.spaces_figure, scenario, measure, colours, pair),
            )
        if networks:
            yield Chart(
                f"{self.folder}/training",
                f"The training of {listing(networks)} on the first fold.",
                partial(dataset_charts.training_figure, networks, self.looks),
            )
        embeddings = {label: own.embedding for label, own in networks.items() if own.embedding}
        if embeddings:
            yield Chart(
                f"{self.folder}/embedding",
                f"The embedding's principal components before and after training. {_POINTS}",
                partial(dataset_charts.embedding_figure, scenario, embeddings, colours),
            )
        curves = self.dataset.learning_curves
        if len(curves):
            yield Chart(
                f"{self.folder}/learning_curve",
                f"Each learner's {measure.name} by its number of training rows, in the first fold.",
                partial(dataset_charts.curves_figure, curves, measure, colours),
            )


def sections_of(findings: Findings, looks: Looks) -> Iterator[Section]:
    """Yield a section for each dataset, even for one that has no results."""
    datasets = findings.study.datasets
    names = (name for dataset in datasets.values() for name in dataset.algorithms)
    learners = list(dict.fromkeys(names))
    for name, dataset in datasets.items():
        scores = findings.scores[findings.scores["dataset"] == name]
        yield Section(findings.study, dataset, scores, looks, learners)


def _largest_first(values: pd.Series) -> list[str]:
    return list(values.sort_values(ascending=False, kind="stable").index)


def _facts(dataset: DatasetRuns) -> Iterator[str]:
    """Yield the sentences that open a dataset's section."""
    record = dataset.record
    origin = record.origin
    if record.error or origin is None:
        yield f"It could not be used: {record.error}"
        return
    if origin.task_id:
        suite = f", of suite {origin.suite_id}" if origin.suite_id else ""
        yield f"OpenML task {origin.task_id}{suite}."
    yield (
        f"{count(record.n_rows, 'row')}, {count(record.n_features, 'feature')}, "
        f"{dataset.n_finished} of {count(len(record.folds), 'fold')} finished."
    )
    if origin.target:
        yield f"The target is {origin.target}."
    if dataset.single_best:
        noun = "learner" if record.loss else "algorithm"
        yield f"The single best {noun} is {' or '.join(dataset.single_best)}."
    yield from origin.notes
    yield from record.notes
