"""What a reader must know before trusting the numbers."""

from collections.abc import Iterator

from sas_openml._analysis.comparable import differences
from sas_openml._analysis.ranking import RANKED, Ranking
from sas_openml._analysis.study import Study
from sas_openml._analysis.wording import count, listing
from sas_openml._core.identical import MEMORISING
from sas_openml._core.kinds import Status
from sas_openml._core.scores import PERCENT


def notes_on(study: Study, rankings: list[Ranking]) -> Iterator[str]:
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
        yield from _of_ranking(ranking)
    if study.runs[1:] and (differing := differences(study.runs)):
        yield f"The {len(study.runs)} merged runs differ in {listing(differing)}."


def _of_ranking(ranking: Ranking) -> Iterator[str]:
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
