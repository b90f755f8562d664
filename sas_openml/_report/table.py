"""One table, as the page, LaTeX, Markdown and CSV each need it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

import pandas as pd

from sas_openml._core.scores import PERCENT, saving
from sas_openml._core.text import spreadsheet_safe
from sas_openml._report.escaping import latex, latex_prose, markdown

# Of one LaTeX float. What is still too wide is scaled down, if the paper loads graphicx.
_COLUMNS, _SPLIT_COLUMNS, _ROWS, _PROSE_ROWS, _LONG_TEXT = 6, 4, 32, 8, 40
_FLOAT = r"""\begin{%(float)s}[tp]
%(caption)s
\smallskip\centering\footnotesize\setlength{\tabcolsep}{3.5pt}
\sbox0{\begin{tabular}{@{}%(sides)s@{}}
\toprule
%(body)s
\bottomrule
\end{tabular}}
\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi
\usebox0
\end{%(float)s}
"""


class TableColumn(NamedTuple):
    title: str
    key: str
    show: Callable[..., str] = str
    """Gets the value under `key`, and then those under `also`."""
    also: tuple[str, ...] = ()
    style: Literal["number", "name", "prose"] = "number"
    note: str = ""
    """For the caption, wherever the column is shown."""
    is_minor: bool = False
    """Left out of a LaTeX table that has too many columns, the last such column first."""


Cell = tuple[str, bool]
"""A text, and whether it is bold."""


@dataclass(frozen=True)
class Table:
    path: str
    """Below `tables/`, without a suffix."""
    title: str
    data: pd.DataFrame
    """Its index is the first column."""
    wanted: Sequence[TableColumn]
    headings: Collection[str] | None = None
    """For each row, that of its block."""
    bold: Collection[tuple[str, str]] = ()
    """Pairs of an index and a column's key."""

    @cached_property
    def columns(self) -> list[TableColumn]:
        """The index, and the wanted columns that are not empty."""
        first = TableColumn(self.data.index.name.capitalize(), "", style="name")
        return [first, *(c for c in self.wanted if self.data[c.key].notna().any())]

    @cached_property
    def blocks(self) -> dict[str, list[list[Cell]]]:
        """The rows under each heading. The heading of an ungrouped table is empty."""
        blocks: dict[str, list[list[Cell]]] = {}
        headings = [""] * len(self.data) if self.headings is None else self.headings
        rows = self.data.to_dict("records")
        for name, heading, row in zip(self.data.index, headings, rows, strict=True):
            cells = [
                (c.show(row[c.key], *map(row.get, c.also)), (name, c.key) in self.bold)
                for c in self.columns[1:]
            ]
            blocks.setdefault(heading, []).append([(str(name), False), *cells])
        return blocks

    def caption(self, columns: Sequence[TableColumn] = ()) -> str:
        return " ".join([self.title, *(c.note for c in columns or self.columns if c.note)])

    def files(self, names: Mapping[str, str]) -> dict[str, str]:
        """`names` holds the LaTeX of each label that has its own."""
        csv = spreadsheet_safe(self.data.reset_index()).to_csv(index=False, lineterminator="\n")
        texts = {"tex": "".join(self._floats(names)), "md": self._markdown(), "csv": csv}
        return {f"tables/{self.path}.{suffix}": text for suffix, text in texts.items()}

    def _markdown(self) -> str:
        rules = ["---:" if column.style == "number" else ":---" for column in self.columns]
        lines = [[markdown(column.title) for column in self.columns], rules]
        for heading, rows in self.blocks.items():
            if heading:
                lines.append([f"**{markdown(heading)}**", *[""] * (len(rules) - 1)])
            lines += ([f"**{markdown(t)}**" if b else markdown(t) for t, b in row] for row in rows)
        body = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
        return f"{body}\n{markdown(self.caption())}\n"

    def _floats(self, names: Mapping[str, str]) -> Iterator[str]:
        """A table with too many columns or rows goes on in further floats."""
        columns, kept = self.columns, list(range(1, len(self.columns)))
        for place in reversed(kept.copy()):
            if columns[place].is_minor and len(kept) > _COLUMNS:
                kept.remove(place)
        rows = [(heading, row) for heading, block in self.blocks.items() for row in block]
        n_rows = _PROSE_ROWS if any(column.style == "prose" for column in columns) else _ROWS
        caption = latex_prose(self.caption([columns[place] for place in kept]), names)
        caption = rf"\caption{{{caption}}}\label{{tab:{self.path.replace('/', ':')}}}"
        n_columns = _COLUMNS if len(kept) <= _COLUMNS else _SPLIT_COLUMNS
        for left in range(0, len(kept), n_columns):
            shown = [0, *kept[left : left + n_columns]]
            for top in range(0, len(rows), n_rows):
                lines = [_latex_row([(columns[k].title, False) for k in shown], names)]
                for heading, block in groupby(rows[top : top + n_rows], lambda row: row[0]):
                    title = rf"\multicolumn{{{len(shown)}}}{{@{{}}l}}{{\slshape {latex(heading)}}}"
                    lines.append(rf"\midrule {title} \\" if heading else r"\midrule")
                    lines += (_latex_row([row[k] for k in shown], names) for _, row in block)
                yield _FLOAT % {
                    "float": "table*" if len(shown) > 3 else "table",
                    "caption": caption,
                    "sides": "".join("r" if columns[k].style == "number" else "l" for k in shown),
                    "body": "\n".join(lines),
                }
                caption = r"\addtocounter{table}{-1}\caption[]{Continued.}"


def _latex_row(cells: list[Cell], names: Mapping[str, str]) -> str:
    def code(text: str, is_bold: bool) -> str:
        if text in names:
            return f"{{{names[text]}}}"
        if len(text) > _LONG_TEXT:
            return rf"\parbox[t]{{13em}}{{\raggedright {latex(text, breakable=True)}\strut}}"
        return rf"\textbf{{\boldmath {latex(text)}}}" if is_bold else latex(text)

    return " & ".join(code(*cell) for cell in cells) + r" \\"


def lowest(costs: pd.Series, unit: str = PERCENT) -> list[str]:
    """The labels of the lowest value, with its ties. A value with no rival is not the best."""
    is_lowest = saving(costs.to_numpy(), costs.min(), unit) == 0
    return list(costs.index[is_lowest]) if costs.count() > 1 else []
