"""What a run found."""

import html
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from sas_openml._core.matrix import Matrix
from sas_openml._core.scores import per_dataset
from sas_openml._store import RunFolder

if TYPE_CHECKING:
    from amltk import History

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

    def history(self) -> "History":
        """Every configuration that tuning tried, as an amltk History."""
        from amltk import History, Trial

        records = json.loads((self.directory / "trials.json").read_bytes())
        return History.from_reports(
            Trial.Report.from_dict(record | {"bucket": self.directory}) for record in records
        )

    def __repr__(self) -> str:
        table = self.summary().to_string(float_format="{:.1f}".format)
        return f"Results in {self.directory}\n{table}"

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
