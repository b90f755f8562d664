"""Keep users' text as text in LaTeX and Markdown. Jinja does the same for HTML."""

import html
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

_LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    # At the start of a row, these would be read as arguments of the line break before it.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "\N{MINUS SIGN}": "$-$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{SUPERSCRIPT TWO}": "$^2$",
    "\N{EN DASH}": r"\textendash{}",
    "\N{PLUS-MINUS SIGN}": r"$\pm$",
    "\N{MICRO SIGN}": r"$\mu$",
    "\N{DAGGER}": r"$\dagger$",
}
# What pdflatex can set without a font package.
_LETTERS = "ßæÆœŒøØłŁ°€£"
_ACCENTED = "àáâãäåçèéêëìíîïñòóôõöùúûüýÿćčďěğńňőřśşšťůűźżž"
_SETTABLE = _LETTERS + _ACCENTED + _ACCENTED.upper()

# LaTeX would join two of these into a dash or a quotation mark.
_LIGATURE = re.compile(r"([-',])(?=\1)")
_WITHOUT_OUTER_SPACE = re.compile(r"\S(.*\S)?", re.DOTALL)
# Signs of markup, and an underscore unless it stands between two letters or digits.
_MARKDOWN_SIGN = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_CACHED = 10_000  # The same names and numbers fill the cells of many tables.


def code_point(character: str) -> str:
    """Stand in for a character that a font lacks, so that two names stay distinct."""
    return f"(U+{ord(character):04X})"


def one_line(text: str) -> str:
    """Turn each run of white space into one space, and join each accent to its letter."""
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(_CACHED)
def latex(text: str) -> str:
    """Escape a text for LaTeX."""
    return _LIGATURE.sub(r"\1{}", _latex_letters(one_line(text)))


def _latex_letters(letters: str) -> str:
    escaped = []
    for character in letters:
        if character in _LATEX:
            escaped.append(_LATEX[character])
        elif " " <= character <= "~" or character in _SETTABLE:
            escaped.append(character)
        else:
            escaped.append(code_point(character))
    return "".join(escaped)


def latex_prose(text: str, names: Mapping[str, str]) -> str:
    """Escape sentences for LaTeX, and give each label in `names` the LaTeX that a user chose."""
    # The pattern has one group, so the parts are text and labels in turn.
    parts = _label_pattern(names).split(text) if names else [text]
    escaped = []
    for place, part in enumerate(parts):
        is_label = place % 2 == 1
        if is_label:
            escaped.append(f"{{{names[part]}}}")
        else:  # `latex` alone would drop the spaces beside a label
            escaped.append(_WITHOUT_OUTER_SPACE.sub(lambda found: latex(found[0]), part))
    return "".join(escaped)


def _label_pattern(names: Mapping[str, str]) -> re.Pattern[str]:
    """Match a whole label, but not the words of "on average", "at random" or "random mix"."""
    longest_first = sorted(names, key=len, reverse=True)
    any_label = "|".join(map(re.escape, longest_first))
    not_after = r"(?<![\w-])(?<! on )(?<! at )(?<!=)"
    not_before = r"(?![\w=-]| sample| search| mix)"
    return re.compile(f"{not_after}({any_label}){not_before}")


def bibtex(text: str) -> str:
    """Escape a text for a field of BibTeX, which counts braces even where they are escaped."""
    without_braces = text.replace("{", "(").replace("}", ")")
    return latex(without_braces)


@lru_cache(_CACHED)
def markdown(text: str) -> str:
    """Escape a text for Markdown. An underscore in a word stays, so `sas_plus` is readable."""
    escaped = _MARKDOWN_SIGN.sub(r"\\\g<0>", one_line(text))
    return html.escape(escaped, quote=False)
