"""One table, as the page, LaTeX, Markdown and CSV each need it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd

from sas_openml._core.text import spreadsheet_safe
from sas_openml._report.escaping import latex, markdown
from sas_openml._report.wording import signed

Style = Literal["name", "number", "prose"]


class Column(NamedTuple):
    title: str
    cell: Callable[[Mapping[str, Any]], str]
    style: Style = "number"


def column(
    title: str, key: str, show: Callable[[Any], str] = str, style: Style = "number"
) -> Column:
    return Column(title, lambda row: show(row[key]), style)


def with_interval(title: str, key: str, low: str, high: str) -> Column:
    def cell(row: Mapping[str, Any]) -> str:
        interval = "" if pd.isna(row[low]) else f" [{signed(row[low])}, {signed(row[high])}]"
        return signed(row[key]) + interval

    return Column(title, cell)


@dataclass(frozen=True)
class Table:
    path: str
    """Below `tables/`, without a suffix."""
    caption: str
    titles: list[str]
    styles: list[Style]
    groups: dict[str, list[list[str]]]
    """The rows under each heading. The heading of an ungrouped table is empty."""
    csv: str
    """The same rows at full precision."""

    def files(self) -> dict[str, bytes]:
        texts = {"tex": self._latex(), "md": self._markdown(), "csv": self.csv}
        return {f"tables/{self.path}.{suffix}": text.encode() for suffix, text in texts.items()}

    def _latex(self) -> str:
        def line(cells: list[str]) -> str:
            return " & ".join(map(latex, cells)) + r" \\"

        prose = rf"p{{{0.55 / max(self.styles.count('prose'), 1):.2f}\linewidth}}"
        columns = "".join({"name": "l", "number": "r"}.get(style, prose) for style in self.styles)
        lines = [f"% {latex(self.caption)}", rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
        lines.append(line(self.titles))
        for heading, rows in self.groups.items():
            lines.append(r"\midrule")
            if heading:
                lines.append(
                    rf"\multicolumn{{{len(self.titles)}}}{{l}}{{\emph{{{latex(heading)}}}}} \\"
                )
            lines += map(line, rows)
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])

    def _markdown(self) -> str:
        rules = ["---:" if style == "number" else ":---" for style in self.styles]
        lines = [list(map(markdown, self.titles)), rules]
        for heading, rows in self.groups.items():
            if heading:
                lines.append([f"**{markdown(heading)}**", *[""] * (len(rules) - 1)])
            lines += (list(map(markdown, row)) for row in rows)
        body = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
        return f"{body}\n{markdown(self.caption)}\n"


def tabulate(
    path: str,
    caption: str,
    data: pd.DataFrame,
    columns: list[Column],
    headings: "pd.Series | None" = None,
) -> Table:
    """The index of `data` is the first column. `headings` gives each row's group."""
    groups: dict[str, list[list[str]]] = {}
    for position, row in enumerate(data.to_dict("records")):
        cells = [str(data.index[position]), *(column.cell(row) for column in columns)]
        groups.setdefault("" if headings is None else headings.iloc[position], []).append(cells)
    parts = (data.index.to_frame(index=False), data.reset_index(drop=True))
    return Table(
        path,
        caption,
        [data.index.name.capitalize(), *(column.title for column in columns)],
        ["name", *(column.style for column in columns)],
        groups,
        pd.concat(map(spreadsheet_safe, parts), axis=1).to_csv(index=False, lineterminator="\n"),
    )
