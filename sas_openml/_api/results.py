"""What a run found."""

import html
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from sas_openml._core.matrix import Matrix
from sas_openml._core.scores import per_dataset
from sas_openml._core.text import printable
from sas_openml._store import RunFolder

if TYPE_CHECKING:
    from amltk import History
    from matplotlib.figure import Figure

    from sas_openml._analysis import Findings

Labels = str | Iterable[str] | None
_KIND_ORDER = ["selector", "combiner", "oracle"]
_HEADINGS = {
    "kind": "Kind",
    "mean_improvement": "Mean improvement, %",
    "median_improvement": "Median improvement, %",
    "wins": "Wins",
    "datasets": "Datasets",
    "failed": "Failed units",
}


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """`table` has one row per dataset, repeat, fold, seed and method."""

    directory: Path
    table: pd.DataFrame = field(repr=False)

    @classmethod
    def load(cls, directory: str | Path) -> "Results":
        """Open a finished or partial run."""
        return cls(Path(directory), RunFolder(directory).results())

    @property
    def failures(self) -> pd.DataFrame:
        return self.table[self.table["status"] != "ok"]

    def per_dataset(self) -> pd.DataFrame:
        """One row per dataset and method, with the test rows of all folds and seeds pooled."""
        return per_dataset(self.table)

    def summary(self) -> pd.DataFrame:
        """One row per method, best first. Improvements are percent below the single best's cost."""
        scores = per_dataset(self.table[self.table["kind"] != "learner"])
        summary = scores.groupby("method", sort=False).agg(
            kind=("kind", "first"),
            mean_improvement=("improvement", "mean"),
            median_improvement=("improvement", "median"),
            wins=("improvement", lambda values: int((values > 0).sum())),
            datasets=("cost", "count"),
            failed=("failed", "sum"),
        )
        return summary.sort_values("mean_improvement", ascending=False, kind="stable")

    def choices(self, dataset: str) -> pd.DataFrame:
        """Each method's choice, cost and prediction for every test row of `dataset`."""
        run = RunFolder(self.directory)
        return pd.concat(
            run.choices(dataset, fold).assign(repeat=fold.repeat, fold=fold.fold)
            for fold in run.dataset(dataset).folds
            if fold.scenario
        ).reset_index(drop=True)

    def matrix(self, dataset: str) -> Matrix:
        """The error matrix of `dataset`, to inspect or to freeze with `Matrix.save`."""
        return RunFolder(self.directory).matrix(dataset)

    def findings(
        self, *, focus: str | None = None, baseline: str | None = None, methods: Labels = None
    ) -> "Findings":
        """The verdict and every statistic, as the terminal and the report give them.

        Parameters
        ----------
        focus : str, optional
            The method that the verdict is about. It is tested against each rival.
        baseline : str, default "single_best"
            The method or learner over which improvements are measured.
        methods : iterable of str, optional
            Compare only these, with the focus, the baseline, the single best and the oracle.
        """
        from sas_openml._analysis import findings_of

        return findings_of([self.directory], focus=focus, baseline=baseline, methods=methods)

    def figures(
        self, *, focus: str | None = None, baseline: str | None = None, methods: Labels = None
    ) -> Mapping[str, "Figure"]:
        """The report's figures by name, each drawn when asked for. Parameters as for `findings`."""
        from sas_openml._report import figures_of

        return figures_of([self.directory], focus=focus, baseline=baseline, methods=methods)

    def report(
        self,
        to: str | Path | None = None,
        *,
        focus: str | None = None,
        baseline: str | None = None,
        methods: Labels = None,
        jobs: int | None = None,
    ) -> Path:
        """Write the report, and return the path of its page.

        Parameters
        ----------
        to : path, default the run folder's `report`
        focus, baseline, methods
            As for `findings`.
        jobs : int, default one per core
            The most processes that may draw at once.
        """
        from sas_openml._report import write_report

        return write_report(
            [self.directory], to, focus=focus, baseline=baseline, methods=methods, jobs=jobs
        )

    def history(self) -> "History":
        """Every configuration that tuning tried, as an amltk History."""
        from amltk import History, Trial

        records = json.loads((self.directory / "trials.json").read_bytes())
        return History.from_reports(
            Trial.Report.from_dict(record | {"bucket": self.directory}) for record in records
        )

    def __repr__(self) -> str:
        table = self.summary().to_string(float_format="{:.1f}".format)
        return printable(f"Results in {self.directory}\n{table}")

    def _repr_html_(self) -> str:
        summary = self.summary().sort_values(
            "kind", key=lambda kinds: kinds.map(_KIND_ORDER.index), kind="stable"
        )
        table = summary.rename(columns=_HEADINGS).rename_axis(None)
        report = self.directory / "report" / "index.html"
        notes = [
            "Improvement is percent below the single best learner's cost, and a win is a dataset "
            "with an improvement. The oracle sees the test labels, so it is only a bound.",
            f"Failed units: {len(self.failures)}. See .failures." * (not self.failures.empty),
            f"The full report is {report}." * report.is_file(),
        ]
        shown: str = table.to_html(float_format="{:+.1f}".format, na_rep="", border=0)
        return shown + "".join(f"<p>{html.escape(note)}</p>" for note in notes if note)
