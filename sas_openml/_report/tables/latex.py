"""A table as floats that fit a page as they are: nothing is scaled down.

LaTeX is not at hand to measure with, so widths are upper bounds for Computer Modern at 8 pt.
"""

import math
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from sas_openml._report.tables.table import Cell, Style, Table, caption_of
from sas_openml._report.text.escaping import latex, latex_prose

ONE_COLUMN, FULL_WIDTH = 229, 345
"""In points: a column of a two-column `article`, and the text of a one-column one."""
_WIDEST = {Style.NAME: 105, Style.NUMBER: FULL_WIDTH / 2, Style.PROSE: 130}
_PADDING, _LINES = 7, 42
_CONTINUED = r"\addtocounter{table}{-1}\caption[]{Continued.}"
_BOLD_MATHS = r"\boldmath "
_WIDTHS = {
    **dict.fromkeys("abdghknopquvxy", 4.8),
    **dict.fromkeys("0123456789/$\N{EN DASH}", 4.3),
    **dict.fromkeys("cefjrstzI_()\N{DAGGER}", 3.9),
    **dict.fromkeys("il.,:;'[]- ", 2.9),
    **dict.fromkeys("MW", 8.8),
}


class _Set(NamedTuple):
    """A cell in LaTeX, with the room that it needs."""

    code: str
    width: float
    lines: int = 1


def latex_table(table: Table, names: Mapping[str, str]) -> str:
    """`names` holds the LaTeX of each label that has its own."""
    columns, groups = table.columns, {}
    for heading, rows in table.groups.items():
        groups[heading] = [
            [_set(cell, _WIDEST[c.style], names) for cell, c in zip(row, columns, strict=True)]
            for row in rows
        ]
    body = [row for rows in groups.values() for row in rows]
    widths = [max((row[place].width for row in body), default=0) for place in range(len(columns))]
    header = [
        _title(c.title, room, c.style, names) for c, room in zip(columns, widths, strict=True)
    ]
    widths = [max(room, title.width) + _PADDING for room, title in zip(widths, header, strict=True)]

    kept = list(range(len(columns)))
    for place in reversed(range(len(columns))):
        if columns[place].is_spare and sum(widths[k] for k in kept) > FULL_WIDTH + _PADDING:
            kept.remove(place)
    floats, lines, widest = [""], 0, 0.0
    for block in _blocks(kept, widths):
        width = sum(widths[place] for place in block) - _PADDING
        kinds = "".join("r" if columns[place].style is Style.NUMBER else "l" for place in block)
        for height, code, needed in _tabulars(header, groups, block, kinds, width):
            if lines and lines + height > _LINES:
                floats, lines = [*floats, ""], 0
            floats[-1] += "\\par\\medskip\n" * bool(lines) + code
            lines, widest = lines + height, max(widest, needed)

    caption = latex_prose(caption_of(table.title, [columns[place] for place in kept]), names)
    name = "table" if widest <= ONE_COLUMN else "table*"
    first = f"\\caption{{{caption}}}\\label{{tab:{table.path.replace('/', ':')}}}"
    return f"% Needs booktabs, and a width of at most {math.ceil(widest)} pt.\n" + "".join(
        f"\\begin{{{name}}}[tp]\n{_CONTINUED if number else first}\n\\smallskip\\centering"
        f"\\fontsize{{8}}{{9.5}}\\selectfont\\setlength{{\\tabcolsep}}{{{_PADDING / 2}pt}}\n"
        f"{code}\\end{{{name}}}\n"
        for number, code in enumerate(floats)
    )


def _blocks(kept: list[int], widths: list[float]) -> Iterator[list[int]]:
    """Split the columns evenly into as few parts as fit. Each repeats the first column."""
    for n_blocks in range(1, len(kept) + 1):
        size = -(-max(len(kept) - 1, 1) // n_blocks)
        blocks = [[0, *kept[start : start + size]] for start in range(1, max(len(kept), 2), size)]
        if all(sum(widths[k] for k in block) <= FULL_WIDTH + _PADDING for block in blocks):
            break
    yield from blocks


def _tabulars(
    header: list[_Set],
    groups: dict[str, list[list[_Set]]],
    block: list[int],
    kinds: str,
    width: float,
) -> Iterator[tuple[int, str, float]]:
    """Yield the height in lines, the code and the width of each part that fits on a page."""

    def line(cells: list[_Set]) -> tuple[int, str]:
        return max(cells[k].lines for k in block), " & ".join(
            cells[k].code for k in block
        ) + " \\\\\n"

    pages: list[list[tuple[int, str]]] = [[]]
    for heading, rows in groups.items():
        title = _set(Cell(heading), room := max(width, ONE_COLUMN / 1.1), {})
        width = max(width, min(1.1 * title.width, FULL_WIDTH, 1.1 * room))
        rule = (1, "\\midrule\n")
        opening = [rule]
        if heading:
            code = f"\\multicolumn{{{len(block)}}}{{@{{}}l@{{}}}}{{\\slshape {title.code}}} \\\\\n"
            opening.append((title.lines, code))
        for row in map(line, rows):
            if pages[-1] and sum(height for height, _ in (*pages[-1], row)) > _LINES - 6:
                pages.append([])
                opening = opening or [rule]
            pages[-1] += [*opening, row]
            opening = []
    for page in pages:
        height, top = line(header)
        rows_code = "".join(code for _, code in page)
        yield (
            height + 1 + sum(height for height, _ in page),
            f"\\begin{{tabular}}{{@{{}}{kinds}@{{}}}}\n\\toprule\n{top}{rows_code}\\bottomrule\n\\end{{tabular}}\n",
            width,
        )


def _set(cell: Cell, room: float, names: Mapping[str, str]) -> _Set:
    """What is wider than `room` becomes a paragraph that may break anywhere."""
    label = cell.text.removesuffix(" \N{DAGGER}")
    if label in names:
        code = f"{{{names[label]}}}" + r" $\dagger$" * (label != cell.text)
    else:
        code = latex(cell.text)
    width = _width(code) * (1.17 if cell.is_bold else 1)
    if width > room:
        if label not in names:
            code = latex(cell.text, breakable=True)
        return _Set(
            f"\\parbox[t]{{{room:.0f}pt}}{{\\raggedright {code}\\strut}}",
            room,
            int(1.2 * width / room) + 1,
        )
    return _Set(f"\\textbf{{{_BOLD_MATHS * ('$' in code)}{code}}}" if cell.is_bold else code, width)


def _title(text: str, room: float, style: Style, names: Mapping[str, str]) -> _Set:
    """Stacked at its spaces and joints, to be no wider than its column if it can."""
    whole = _set(Cell(text), _WIDEST[Style.NAME], names)
    if whole.width <= room or whole.lines > 1 or text.removesuffix(" \N{DAGGER}") in names:
        return whole
    words = re.findall(r".+?(?:[_/-]|[ ](?![%\N{DAGGER}]|s$)|$)", text)
    room, lines = max(room, *(_width(latex(word)) for word in words)), [""]
    for word in words:
        if _width(latex(lines[-1] + word)) > room:
            lines.append("")
        lines[-1] += word
    side = "r" if style is Style.NUMBER else "l"
    stack = r"\\".join(map(latex, lines))
    code = (
        f"\\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stack}\\end{{tabular}}" if lines[1:] else stack
    )
    return _Set(code, room, len(lines))


@lru_cache(10_000)
def _width(code: str) -> float:
    """A command with an argument takes no room of its own, and any other that of a wide letter."""
    signs = re.sub(
        r"\\[a-zA-Z]+", "+", re.sub(r"\\[a-zA-Z]+\{(?!\})", "{", code.replace("$-$", "+"))
    )
    return sum(_WIDTHS.get(sign, 7.1) for sign in re.sub(r"\\(.)|[{}$^]", r"\1", signs))
