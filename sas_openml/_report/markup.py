"""Mark citations and cross-references in plain text, which LaTeX resolves and Markdown drops.

The marks are Unicode's noncharacters, which no user's text should hold.
"""

import re
from collections.abc import Mapping

from sas_openml._report.escaping import latex_prose, markdown

_MARK = re.compile("\ufdd0((?:cite|ref){[a-z0-9_:-]+})\ufdd1")
_P_VALUE = re.compile(r"\bp (=|\\textless{}) ([01]\.\d+)")


def citation(key: str) -> str:
    """Mark a citation of an entry in `references.bib`."""
    return f"\ufdd0cite{{{key}}}\ufdd1"


def table_reference(path: str) -> str:
    """Refer to a table by its number."""
    return f"Table\ufdd0ref{{tab:{path}}}\ufdd1"


def figure_reference(path: str) -> str:
    """Refer to a figure by its number."""
    return f"Figure\ufdd0ref{{fig:{path}}}\ufdd1"


def as_latex(text: str, names: Mapping[str, str]) -> str:
    """Escape a marked text, and give each label in `names` its LaTeX."""
    pieces = []
    # The pattern has one group, so the parts are text and commands in turn.
    for place, part in enumerate(_MARK.split(text)):
        is_command = place % 2 == 1
        pieces.append(f"~\\{part}" if is_command else latex_prose(part, names))
    return _P_VALUE.sub(_as_formula, "".join(pieces))


def _as_formula(p_value: re.Match[str]) -> str:
    """Set a p-value as maths, in braces so that no line ends inside it."""
    relation = "=" if p_value[1] == "=" else "<"
    return f"${{p {relation} {p_value[2]}}}$"


def as_markdown(text: str) -> str:
    """Escape a marked text, without its marks."""
    return markdown(_MARK.sub("", text))
