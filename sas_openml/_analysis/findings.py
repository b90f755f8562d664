"""Every statistic and the verdict, computed once for the terminal, the report and Python."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sas_openml._analysis.standings.board import Standings, rank_methods
from sas_openml._analysis.standings.duels import with_row_tests
from sas_openml._analysis.standings.price import Currency, Prices, prices_of
from sas_openml._analysis.standings.scores import score_table
from sas_openml._analysis.study.merging import Study, read_study
from sas_openml._analysis.verdict.answer import headline, paragraphs
from sas_openml._analysis.verdict.caveats import caveats
from sas_openml._core.text import printable


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """What one or several runs show.

    Attributes
    ----------
    headline : str
        The answer, in a sentence or two.
    verdict : list of str
        The paragraphs that support it.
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
    standings: Standings | None
    """None until some dataset has a score."""
    prices: list[Prices]

    @property
    def leaderboard(self) -> pd.DataFrame:
        """One row per method, against the baseline. `mean` and `median` are improvements."""
        return self.standings.board if self.standings else pd.DataFrame()

    @property
    def duels(self) -> pd.DataFrame:
        """The focus against each rival, with one row per rival."""
        return self.standings.duels if self.standings else pd.DataFrame()

    @property
    def ablation(self) -> pd.DataFrame:
        """One row per variant, against its full method."""
        return self.standings.ablation if self.standings else pd.DataFrame()

    def __repr__(self) -> str:
        return "\n\n".join(map(printable, [self.headline, *self.verdict, *self.notes]))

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
    standings = rank_methods(study, scores)
    tested = with_row_tests(study, scores)
    notes = list(caveats(study, standings))
    if standings is None:
        needed = filter(None, [focus, study.question.baseline_name])
        waiting = f"There is no answer yet: no dataset has a score for {' and '.join(needed)}."
        return Findings(waiting, [], notes, tested, study, None, [])
    prices = [p for currency in Currency if (p := prices_of(study, scores, currency))]
    verdict = paragraphs(standings, prices)
    return Findings(headline(study, standings), verdict, notes, tested, study, standings, prices)
