"""Every statistic and the verdict, computed once for the terminal, the report and Python."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sas_openml._analysis.notes import notes_on
from sas_openml._analysis.ranking import Ranking, rankings_of
from sas_openml._analysis.scores import score_table
from sas_openml._analysis.study import Study, read_study
from sas_openml._analysis.verdict import verdict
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
        Up to four more sentences: what to use, and how sure that is.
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
    """Read finished or partial runs, and compare their methods.

    Parameters
    ----------
    folders : sequence of paths
    focus : str, optional
        The method that the verdict is about. It is tested against each rival.
    baseline : str, default "single_best"
        The method or learner over which improvements are measured.
    methods : iterable of str, optional
        Compare only these, with the focus, the baseline, the single best and the oracle.
    """
    study = read_study(folders, focus, baseline, methods)
    scores = score_table(study)
    rankings = rankings_of(study, scores)
    needed = " and ".join(filter(None, [focus, study.question.baseline_name]))
    waiting = f"There is no answer yet: no dataset has a score for {needed}."
    headline, *rest = verdict(rankings) if rankings else [waiting]
    return Findings(headline, rest, list(notes_on(study, rankings)), scores, study, rankings)
