"""Write a `Table` as LaTeX, Markdown and CSV. The page's own form is in `templates/parts.html`."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from sas_openml._core.text import spreadsheet_safe
from sas_openml._report.escaping import latex, latex_prose, markdown
from sas_openml._report.table import Cell, Table, TableColumn

# These limits keep a LaTeX float on its page. They do not count the column of names.
_MOST_COLUMNS = 6
_COLUMNS_IF_SPLIT = 5  # Such a table has a column for each method, and those are wide.
_MOST_COLUMNS_IF_NARROW = 2  # With more, a float spans both columns of a paper.
_MOST_LINES = 44
_HEADING_LINES = 2  # with its rule
_LONGEST_LINE = 40  # A cell with more characters is wrapped.

# What is still too wide is scaled down, if the paper loads graphicx.
_FLOAT = r"""\begin{%(float)s}[htbp]
%(caption)s
\medskip\centering\footnotesize\setlength{\tabcolsep}{3.5pt}
\sbox0{\begin{tabular}{@{}%(sides)s@{}}
\toprule
%(body)s
\bottomrule
\end{tabular}}
\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi
\usebox0
\end{%(float)s}
"""
_CONTINUED = r"\addtocounter{table}{-1}\caption[]{Continued.}"


class _Row(NamedTuple):
    heading: str
    cells: list[Cell]


def table_files(table: Table, latex_names: Mapping[str, str]) -> dict[str, str]:
    """Return the text of each file. `latex_names` has the LaTeX that a user chose for a label."""
    stem = f"tables/{table.path}"
    values = spreadsheet_safe(table.data.reset_index())
    return {
        f"{stem}.tex": _as_latex(table, latex_names),
        f"{stem}.md": _as_markdown(table),
        f"{stem}.csv": values.to_csv(index=False, lineterminator="\n"),
    }


def _as_markdown(table: Table) -> str:
    titles = [markdown(column.title) for column in table.columns]
    rules = ["---:" if column.style == "number" else ":---" for column in table.columns]
    lines = [titles, rules]
    for heading, rows in table.blocks.items():
        if heading:
            empty_cells = [""] * (len(titles) - 1)
            lines.append([_markdown_cell(Cell(heading, is_bold=True)), *empty_cells])
        for row in rows:
            lines.append([_markdown_cell(cell) for cell in row])
    body = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    return f"{body}\n{markdown(table.caption())}\n"


def _markdown_cell(cell: Cell) -> str:
    text = markdown(cell.text)
    return f"**{text}**" if cell.is_bold else text


def _as_latex(table: Table, names: Mapping[str, str]) -> str:
    """Write one float, or several under one number if there are too many columns or rows."""
    places = _places_to_keep(table.columns)
    rows = [_Row(heading, cells) for heading, block in table.blocks.items() for cells in block]
    columns_per_float = _MOST_COLUMNS if len(places) <= _MOST_COLUMNS else _COLUMNS_IF_SPLIT

    text = latex_prose(table.caption([table.columns[place] for place in places]), names)
    label = table.path.replace("/", ":")
    first_caption = rf"\caption{{{text}}}\label{{tab:{label}}}"

    floats: list[str] = []
    for some_places in _batches(places, columns_per_float):
        for some_rows in _pages(rows, [0, *some_places]):
            caption = _CONTINUED if floats else first_caption
            floats.append(_latex_float(table, [0, *some_places], some_rows, caption, names))
    return "".join(floats)


def _places_to_keep(columns: list[TableColumn]) -> list[int]:
    """Return the places of the columns after the names, less minor ones while they are too many."""
    places = list(range(1, len(columns)))
    minor = [place for place in places if columns[place].is_minor]
    while minor and len(places) > _MOST_COLUMNS:
        places.remove(minor.pop())
    return places


def _batches(places: list[int], size: int) -> list[list[int]]:
    return [places[start : start + size] for start in range(0, len(places), size)]


def _pages(rows: list[_Row], places: list[int]) -> list[list[_Row]]:
    """Divide the rows about evenly among floats, by the lines that they and their headings take."""
    heights = []
    heading = ""
    for row in rows:
        n_lines = max(len(_lines_of(row.cells[place])) for place in places)
        heights.append(n_lines + _HEADING_LINES if row.heading != heading else n_lines)
        heading = row.heading
    n_pages = math.ceil(sum(heights) / _MOST_LINES)

    pages: dict[int, list[_Row]] = {}
    for row, end in zip(rows, accumulate(heights), strict=True):
        pages.setdefault(math.ceil(n_pages * end / sum(heights)), []).append(row)
    return list(pages.values())


def _lines_of(cell: Cell) -> list[str]:
    """Wrap a cell's text, and never inside a word."""
    lines = textwrap.wrap(cell.text, _LONGEST_LINE, break_long_words=False, break_on_hyphens=False)
    return lines or [""]


def _latex_float(
    table: Table, places: list[int], rows: Sequence[_Row], caption: str, names: Mapping[str, str]
) -> str:
    """Write one float, of these rows and of the columns at `places`."""
    columns = [table.columns[place] for place in places]
    lines = [_latex_row([Cell(column.title) for column in columns], names)]
    # Small capitals, for one, cannot be slanted.
    upright = {label: rf"\upshape {name}" for label, name in names.items()}
    for heading, block in groupby(rows, key=lambda row: row.heading):
        if heading:
            across = rf"\multicolumn{{{len(columns)}}}{{@{{}}l}}"
            lines.append(rf"\midrule {across}{{\slshape {latex_prose(heading, upright)}}} \\")
        else:
            lines.append(r"\midrule")
        for row in block:
            lines.append(_latex_row([row.cells[place] for place in places], names))

    is_wide = len(columns) - 1 > _MOST_COLUMNS_IF_NARROW
    return _FLOAT % {
        "float": "table*" if is_wide else "table",
        "caption": caption,
        "sides": "".join("r" if column.style == "number" else "l" for column in columns),
        "body": "\n".join(lines),
    }


def _latex_row(cells: list[Cell], names: Mapping[str, str]) -> str:
    return " & ".join(_latex_cell(cell, names) for cell in cells) + r" \\"


def _latex_cell(cell: Cell, names: Mapping[str, str]) -> str:
    if cell.text in names:
        return f"{{{names[cell.text]}}}"
    lines = _lines_of(cell)
    text = r"\\".join(_latex_list(line, names) for line in lines)
    if len(lines) > 1:
        return rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{text}\end{{tabular}}"
    return rf"\textbf{{\boldmath {text}}}" if cell.is_bold else text


def _latex_list(text: str, names: Mapping[str, str]) -> str:
    """Escape a text, which may be a list of labels such as a dataset's single best learners."""
    items = text.removesuffix(",").split(", ")
    is_of_labels = any(item in names for item in items)
    return latex_prose(text, names) if is_of_labels else latex(text)
