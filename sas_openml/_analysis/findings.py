"""Hold every statistic and the verdict, computed once for the terminal, the report and Python."""

import html
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sas_openml._analysis.advice import deployments
from sas_openml._analysis.caveats import caveats_of
from sas_openml._analysis.pooling import score_table
from sas_openml._analysis.ranking import Ranking, rankings_of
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
        return self._joined(lambda ranking: ranking.leaderboard)

    @property
    def duels(self) -> pd.DataFrame:
        """The focus against each rival, with one row per rival."""
        return self._joined(lambda ranking: ranking.duels)

    @property
    def ablation(self) -> pd.DataFrame:
        """One row per variant, against its full method."""
        return self._joined(lambda ranking: ranking.ablation)

    @property
    def routing(self) -> pd.DataFrame:
        """For measured costs, one row per dataset and selector, and for mixing at random.

        With prices it has `aiq` (the average improvement in quality), and the share of money saved
        (`saving`) at the score of the `best` algorithm on the test rows. With two algorithms it has
        `apgr` (the average performance gap recovered), and `cpt_50` and `cpt_80` (the shares of the
        calls that recover 50% and 80% of that gap). `saving_p` and `apgr_p` test them against
        shuffled prompts. A saving that fails its test is left out.
        """
        return self._joined(lambda ranking: ranking.routing)

    def deployment(self, from_parent: bool = False) -> list[tuple[str, str]]:
        """Return the method to deploy for each measure, as a sentence and the command to fit it.

        `from_parent` writes the command for the folder that holds the run, with no other path.
        """
        return [step for ranking in self.rankings for step in deployments(ranking, from_parent)]

    def _joined(self, table_of: Callable[[Ranking], pd.DataFrame]) -> pd.DataFrame:
        """Join one table of every ranking, under its measure if there are several."""
        if not self.rankings:
            return pd.DataFrame()
        if len(self.rankings) == 1:
            return table_of(self.rankings[0])
        tables = {ranking.title: table_of(ranking) for ranking in self.rankings}
        return pd.concat(tables, names=["measure"])

    @property
    def _sentences(self) -> list[str]:
        return [self.headline, *self.verdict, *self.notes]

    def __repr__(self) -> str:
        return printable("\n".join(self._sentences))

    def _repr_html_(self) -> str:
        return "".join(f"<p>{html.escape(sentence)}</p>" for sentence in self._sentences)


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
    if rankings:
        sentences = verdict(rankings)
    else:
        baseline_name = study.question.baseline_name
        needed = f"{focus} and {baseline_name}" if focus else baseline_name
        sentences = [f"There is no answer yet: no dataset has a score for {needed}."]
    return Findings(
        headline=sentences[0],
        verdict=sentences[1:],
        notes=caveats_of(study, rankings),
        scores=scores,
        study=study,
        rankings=rankings,
    )
