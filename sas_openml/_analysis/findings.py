"""Every statistic and the verdict, computed once for the terminal, the report and Python."""

import html
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sas_openml._analysis.comparable import differences
from sas_openml._analysis.ranking import RANKED, Ranking, rankings_of
from sas_openml._analysis.scores import score_table
from sas_openml._analysis.study import Study, read_study
from sas_openml._analysis.verdict import recommended, segment_of, verdict, without_segment
from sas_openml._analysis.wording import count, listing
from sas_openml._core.identical import MEMORISING
from sas_openml._core.kinds import Status
from sas_openml._core.scores import PERCENT
from sas_openml._core.text import printable


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """What one or several runs show.

    Datasets with different measures are ranked apart. `leaderboard`, `duels` and `ablation` then
    have the measure as the outer level of their index.

    Attributes
    ----------
    headline : str
        The answer, in one sentence.
    verdict : list of str
        Up to four more sentences: what to use, how sure that is, and what it costs or saves.
    notes : list of str
        What a reader must know before trusting the numbers.
    scores : DataFrame
        One row for each dataset and each learner or method.
    """

    headline: str
    verdict: list[str]
    notes: list[str]
    scores: pd.DataFrame
    study: Study
    rankings: list[Ranking]

    @property
    def leaderboard(self) -> pd.DataFrame:
        """One row per method, against the baseline. `mean` and `median` are improvements."""
        return self._of_all("leaderboard")

    @property
    def duels(self) -> pd.DataFrame:
        """The focus against each rival, with one row per rival."""
        return self._of_all("duels")

    @property
    def ablation(self) -> pd.DataFrame:
        """One row per variant, against its full method."""
        return self._of_all("ablation")

    @property
    def routing(self) -> pd.DataFrame:
        """For measured costs, one row per dataset and selector, and for mixing at random.

        With prices: `aiq`, and the share of money saved (`saving`) at the score of the `best`
        algorithm on the test rows. With two algorithms: `apgr`, `cpt_50` and `cpt_80`. `saving_p`
        and `apgr_p` test them against shuffled prompts. A saving that fails its test is left out.
        """
        return self._of_all("routing")

    def deployment(self, from_parent: bool = False) -> list[tuple[str, str]]:
        """The method to deploy for each measure, as a sentence and the command that fits it.

        `from_parent` writes the command for the folder that holds the run, with no other path.
        """
        found: list[tuple[str, str]] = []
        for ranking in self.rankings:
            method = recommended(ranking)
            if method is None:
                continue
            advice = {method: f"Deploy {method}"}
            if ranking.question.needs_segment(method):
                advice[method] += f", which needs each new row's {segment_of(ranking)}"
            if other := without_segment(ranking):
                advice[other] = f"Without that, deploy {other}"
            for label, sentence in advice.items():
                found += _how_to_fit(ranking, label, sentence, from_parent)
        return found

    def _of_all(self, name: str) -> pd.DataFrame:
        tables = {ranking.title: getattr(ranking, name) for ranking in self.rankings}
        if len(tables) > 1:
            return pd.concat(tables, names=["measure"])
        return next(iter(tables.values()), pd.DataFrame())

    def __repr__(self) -> str:
        return "\n".join(map(printable, [self.headline, *self.verdict, *self.notes]))

    def _repr_html_(self) -> str:
        texts = map(html.escape, [self.headline, *self.verdict, *self.notes])
        return "".join(f"<p>{text}</p>" for text in texts)


def findings_of(
    folders: Sequence[str | Path],
    *,
    focus: str | None = None,
    baseline: str | None = None,
    methods: str | Iterable[str] | None = None,
) -> Findings:
    """Compare the methods of finished or partial runs. `Results.findings` has the parameters."""
    study = read_study(folders, focus, baseline, methods)
    scores = score_table(study)
    rankings = rankings_of(study, scores)
    needed = " and ".join(filter(None, [focus, study.question.baseline_name]))
    waiting = f"There is no answer yet: no dataset has a score for {needed}."
    headline, *rest = verdict(rankings) if rankings else [waiting]
    return Findings(headline, rest, list(_notes(study, rankings)), scores, study, rankings)


def _how_to_fit(
    ranking: Ranking, method: str, advice: str, from_parent: bool
) -> Iterator[tuple[str, str]]:
    """Yield the advice with its command, if the method can be fitted on any dataset."""
    runs = [
        (dataset.name, part.run)
        for dataset in ranking.datasets
        for part in dataset.sources
        if method in part.methods and part.run.manifest.datasets[dataset.name].can_be_fitted
    ]
    if not runs:
        return
    name, run = runs[0]
    folder = run.directory.resolve().name if from_parent else str(run.directory)
    words = ["sas-openml", "fit", f"./{folder}" if folder[0] == "-" else folder]
    flags = {"--dataset": name} if len(run.manifest.datasets) > 1 else {}
    for flag, text in (flags | {"--method": method, "--to": "model"}).items():
        words += [f"{flag}={text}"] if text[0] == "-" else [flag, text]
    where = f" on {name}, for example" if runs[1:] else ""
    yield f"{advice}. To fit it{where}:", shlex.join(words)


def _notes(study: Study, rankings: list[Ranking]) -> Iterator[str]:
    datasets = study.datasets.values()
    noted: dict[str, list[str]] = {}
    for dataset in datasets:
        loaded = dataset.record.origin.notes if dataset.record.origin else ()
        for note in (*(note for note in loaded if MEMORISING in note), *dataset.record.notes):
            noted.setdefault(note, []).append(dataset.name)
    for note, names in noted.items():
        yield note if len(names) == len(datasets) else f"{listing(names)}: {note}"
    if any(run.manifest.format == 1 for run in study.runs):
        yield "An earlier release made this run, and its intervals are too narrow. Run it again."
    if hidden := study.question.left_out:
        yield f"Run, but left out of this comparison and of its corrections: {listing(hidden)}."
    planned = sum(len(dataset.record.folds) for dataset in datasets)
    if (finished := sum(dataset.n_finished for dataset in datasets)) < planned:
        yield f"These results are partial: {finished} of {count(planned, 'fold')} have finished."
    if failed := (study.results["status"] != Status.OK).sum():
        yield f"{failed} of {count(len(study.results), 'fit')} failed or timed out."
    if rankings and (left_out := len(datasets) - sum(r.n_datasets for r in rankings)):
        yield f"Left out for lack of a score: {left_out} of {len(datasets)} datasets."
    for ranking in rankings:
        yield from _notes_on_ranking(ranking)
    if study.runs[1:] and (differing := differences(study.runs)):
        yield f"The {len(study.runs)} merged runs differ in {listing(differing)}."


def _notes_on_ranking(ranking: Ranking) -> Iterator[str]:
    scores, board = ranking.scores, ranking.leaderboard.drop(ranking.question.baseline)
    has_no_percent = scores["cost"].notna() & scores["improvement"].isna()
    if len(perfect := scores.loc[has_no_percent & scores["method"].isin(board.index), "dataset"]):
        yield (
            f"The baseline's cost is zero on {listing(perfect.unique())}. Doing worse there counts "
            "as a loss, but has no percentage and is left out of the means."
        )
    if len(unranked := board.index[board["mean_rank"].isna() & board["group"].isin(RANKED)]):
        yield f"Not run on every dataset, and so not ranked: {listing(unranked)}."
    if ranking.unit != PERCENT and ranking.n_datasets > 1:
        yield f"Means over datasets assume that all of them measure {ranking.unit} in one unit."
