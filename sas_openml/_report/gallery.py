"""The report's figures as Matplotlib objects."""

from collections.abc import Iterator, Mapping

from matplotlib.figure import Figure

from sas_openml._analysis import Findings
from sas_openml._core.errors import did_you_mean
from sas_openml._report.figures.looks import method_looks
from sas_openml._report.figures.overview import overview_charts
from sas_openml._report.figures.picture import Chart, figure_of
from sas_openml._report.section import sections_of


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
    looks = method_looks(findings.study.question.methods, findings.study.question.focus)
    charts = {c.path: c for ranking in findings.rankings for c in overview_charts(ranking, looks)}
    for section in sections_of(findings, looks):
        for chart in (part for part in section.parts() if isinstance(part, Chart)):
            charts[f"{section.dataset.name}/{chart.path.rpartition('/')[2]}"] = chart
    return Gallery(charts)
