"""`Results`: a run's folder as tables, findings, figures and a report."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.matrix import Matrix
from sas_openml._core.scores import per_dataset
from sas_openml._core.text import printable
from sas_openml._store import RunFolder

if TYPE_CHECKING:
    from amltk import History
    from matplotlib.figure import Figure

    from sas_openml._analysis import Findings
    from sas_openml.selectors._base import Method
    from sas_openml.selectors._personas import Persona

Labels = str | Iterable[str] | None


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """What a run found.

    Attributes
    ----------
    directory : Path
        The run folder.
    table : DataFrame
        Its results.csv, with one row per dataset, repeat, fold, seed and method.
    """

    directory: Path
    table: pd.DataFrame
    _findings: dict[str, "Findings"] = field(default_factory=dict)
    _selectors: dict[tuple[object, ...], "Method"] = field(default_factory=dict)

    @classmethod
    def load(cls, directory: str | Path) -> "Results":
        """Open a finished or partial run."""
        return cls(Path(directory), RunFolder(directory).results())

    @property
    def failures(self) -> pd.DataFrame:
        """The rows of `table` that failed or timed out, each with its cause in `error`."""
        return self.table[self.table["status"] != "ok"]

    def per_dataset(self) -> pd.DataFrame:
        """Return one row per dataset and method, which pools all folds and seeds."""
        return per_dataset(self.table)

    def summary(self) -> pd.DataFrame:
        """Return one row per method, best first, with its improvements over the single best.

        Datasets with different measures are never pooled: the index then has the measure too.
        """
        table = self.table[self.table["kind"] != "learner"]
        scores = per_dataset(table)
        measures = table.groupby("dataset")["measure"].first()
        scores["measure"] = scores["dataset"].map(measures)
        keys = ["measure", "method"] if measures.nunique() > 1 else ["method"]
        summary = scores.groupby(keys, sort=False).agg(
            kind=("kind", "first"),
            mean_improvement=("improvement", "mean"),
            median_improvement=("improvement", "median"),
            wins=("improvement", lambda values: int((values > 0).sum())),
            datasets=("cost", "count"),
            failed=("failed", "sum"),
            improvement_unit=("improvement_unit", "first"),
        )
        order = [*keys[:-1], "mean_improvement"]
        return summary.sort_values(order, ascending=False, kind="stable")

    def choices(self, dataset: str) -> pd.DataFrame:
        """Return each method's choice, cost and prediction for every test row of `dataset`."""
        run = RunFolder(self.directory)
        finished = [fold for fold in run.dataset(dataset).folds if fold.scenario]
        tables = [
            run.choices(dataset, fold).assign(repeat=fold.repeat, fold=fold.fold)
            for fold in finished
        ]
        return pd.concat(tables, ignore_index=True)

    def breakdown(self, dataset: str | None = None, method: str | None = None) -> pd.DataFrame:
        """Return each selector's improvement over the single best, split by the learner chosen.

        There is a row for each `dataset`, `method` and `learner`. `share` is that of the test rows
        of all folds and seeds. `won` is what the selector gained on some of them, and `lost`, which
        is negative, what it lost on the others. Their sum is `improvement`, and over a method's
        learners that adds up to its improvement in `per_dataset`.

        Parameters
        ----------
        dataset : str, default all
        method : str, default every selector that has a score, and the oracle
        """
        from sas_openml._analysis.breakdown import breakdown_of

        run = RunFolder(self.directory)
        records = run.manifest.datasets if dataset is None else {dataset: run.dataset(dataset)}
        tables = {}
        for name, record in records.items():
            finished = [fold for fold in record.folds if fold.finished]
            tables[name] = breakdown_of(run, name, finished)
        table = pd.concat(tables, names=["dataset", None]).reset_index("dataset")
        if method is not None:
            if method not in set(table["method"]):
                raise InputError(
                    f"{method!r} is no selector with a gain over the single best in this run. "
                    + did_you_mean(method, table["method"].unique())
                )
            table = table[table["method"] == method]
        return table.reset_index(drop=True)

    def matrix(self, dataset: str) -> Matrix:
        """Return the error matrix of `dataset`, to inspect or to freeze with `Matrix.save`."""
        return RunFolder(self.directory).matrix(dataset)

    def selector(
        self, dataset: str, method: str, fold: int = 0, *, repeat: int = 0, seed: int | None = None
    ) -> "Method":
        """Return a selector or a combiner as the run fitted it on one fold.

        It is fitted again on the stored matrix, which takes as long as it did in the run, and
        imports any plugin that the folder names. If it then answers the fold's test rows otherwise
        than it did, `InputError` is raised. It reads encoded rows, such as those of `matrix`. Its
        `feature_names_in_` names their columns, and its `algorithms_` what it chooses among.

        Parameters
        ----------
        dataset, method, fold, repeat
            As in the columns of `table`.
        seed : int, default the run's first
        """
        from sas_openml._run.fitted_again import fitted_again

        key = (dataset, method, repeat, fold, seed)
        if key not in self._selectors:
            self._selectors[key] = fitted_again(RunFolder(self.directory), *key)
        return self._selectors[key]

    def personas(
        self, dataset: str, method: str, fold: int = 0, *, repeat: int = 0, seed: int | None = None
    ) -> list["Persona"]:
        """Return those personas of a fold's `selector` that hold on held-out rows, if any.

        Each has its `share` of the training rows, the `best_name` of its algorithm, and its telling
        `features`, each with a `name`, a `mean` and the `overall` mean. The parameters are those
        of `selector`.
        """
        from sas_openml.selectors._personas import Personas

        found = self.selector(dataset, method, fold, repeat=repeat, seed=seed).personas_
        if not found:
            raise InputError(
                f"{method!r} looks for no personas. sas, sas_plus, sas_fast and sas_mix do."
            )
        return Personas(persona for persona in found if persona.features)

    def findings(
        self, *, focus: str | None = None, baseline: str | None = None, methods: Labels = None
    ) -> "Findings":
        """Return the verdict and every statistic, as the terminal and the report give them.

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

        if methods is not None and not isinstance(methods, str):
            methods = list(methods)  # an iterator can be read only once
        key = repr((focus, baseline, methods))
        if key not in self._findings:
            self._findings[key] = findings_of(
                [self.directory], focus=focus, baseline=baseline, methods=methods
            )
        return self._findings[key]

    def figures(
        self, *, focus: str | None = None, baseline: str | None = None, methods: Labels = None
    ) -> Mapping[str, "Figure"]:
        """Return the report's figures by name, each drawn when it is asked for.

        The parameters are those of `findings`.
        """
        from sas_openml._report import figures_of

        return figures_of(self.findings(focus=focus, baseline=baseline, methods=methods))

    def report(
        self,
        to: str | Path | None = None,
        *,
        focus: str | None = None,
        baseline: str | None = None,
        methods: Labels = None,
        jobs: int | None = None,
        all_figures: bool = False,
    ) -> Path:
        """Write the report, and return the path of its page.

        Parameters
        ----------
        to : path, default the run folder's `report`
        focus, baseline, methods
            As for `findings`.
        jobs : int, default one per core
            The most processes that may draw at once.
        all_figures : bool, default False
            Save each dataset's own figures and tables, however many datasets there are.
        """
        from sas_openml._report import write_report

        findings = self.findings(focus=focus, baseline=baseline, methods=methods)
        return write_report(findings, to, jobs=jobs, all_figures=all_figures)

    def history(self) -> "History":
        """Return every configuration that tuning tried, as an amltk History."""
        from amltk import History, Trial

        records = json.loads((self.directory / "trials.json").read_bytes())
        # amltk wants a folder for each trial's files, although ours have none.
        bucket = {"bucket": self.directory}
        return History.from_reports(Trial.Report.from_dict(record | bucket) for record in records)

    def __repr__(self) -> str:
        table = self.summary().to_string(float_format="{:.3g}".format)
        return printable(f"Results in {self.directory}\n{table}")

    def _repr_html_(self) -> str:
        table: str = self.summary().to_html(float_format="{:+.3g}".format, na_rep="", border=0)
        return f"{table}<p>The oracle sees the test labels, so it is only a bound.</p>"
