"""Give the report's figures as Matplotlib objects, for `Results.figures`."""

from collections.abc import Iterator, Mapping

from matplotlib.figure import Figure

from sas_openml._analysis import Findings
from sas_openml._core.errors import did_you_mean
from sas_openml._report.dataset_section import sections_of
from sas_openml._report.figures.looks import method_looks
from sas_openml._report.figures.overview_charts import overview_charts
from sas_openml._report.figures.picture import Chart, figure_of
from sas_openml._report.latex_names import latex_names_of


class Gallery(Mapping[str, Figure]):
    """Figures by name. Each is drawn when it is first asked for."""

    def __init__(self, charts: dict[str, Chart]) -> None:
        self._charts = charts
        self._drawn: dict[str, Figure] = {}

    def __getitem__(self, name: str) -> Figure:
        if name not in self._charts:
            raise KeyError(f"there is no figure {name!r}. {did_you_mean(name, self._charts)}")
        if name not in self._drawn:
            self._drawn[name] = figure_of(self._charts[name])
        return self._drawn[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._charts)

    def __len__(self) -> int:
        return len(self._charts)

    def __repr__(self) -> str:
        return f"Figures: {list(self)}"


def figures_of(findings: Findings) -> Mapping[str, Figure]:
    """Return each figure of a report by its name, such as `leaderboard` or `DATASET/embedding`."""
    looks = method_looks(findings.study.question)
    charts = {}
    for ranking in findings.rankings:
        for chart in overview_charts(ranking, looks):
            charts[chart.path] = chart
    for section in sections_of(findings, looks):
        for chart in section.contents().charts:
            # A path starts with the dataset's name as a file has it, but users know its own.
            name = chart.path.removeprefix(section.folder)
            charts[section.dataset.name + name] = chart
    names = latex_names_of(findings.study)
    return Gallery({path: chart._replace(latex_names=names) for path, chart in charts.items()})
