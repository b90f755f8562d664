"""Keep users' text as text in LaTeX and Markdown. Jinja does the same for HTML."""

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


def code_point(character: str) -> str:
    """Stand in for a character that a font lacks, so that two names stay distinct."""
    return f"(U+{ord(character):04X})"


def one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(10_000)
def latex(text: str, breakable: bool = False) -> str:
    """If `breakable`, a line may end inside a word that is too long for a narrow column."""

    def escape(character: str) -> str:
        is_known = " " <= character <= "~" or character in _LETTERS + _ACCENTED + _ACCENTED.upper()
        return _LATEX.get(character, character if is_known else code_point(character))

    def word(letters: str) -> str:
        is_long = breakable and sum(map(len, map(escape, letters))) > 16
        pieces = re.findall(r"[^_:/]{1,4}[_:/]?|.", letters) if is_long else [letters]
        return r"\allowbreak{}".join("".join(map(escape, piece)) for piece in pieces)

    return re.sub(
        r"([-',])(?=\1)", r"\1{}", " ".join(map(word, one_line(text).split()))
    )  # ligatures


def latex_prose(text: str, names: Mapping[str, str]) -> str:
    """Give each label in `names` its own LaTeX, but not where `random` or `average` is a word."""
    labels = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    parts = re.split(rf"(?<![\w-])(?<! on )(?<! at )({labels})(?![\w-]| sample| search| mix)", text)
    return "".join(
        f"{{{names[part]}}}" if place % 2 else re.sub(r"(?s)\S(.*\S)?", _breakable, part)
        for place, part in enumerate(parts)
    )


def _breakable(text: re.Match[str]) -> str:
    return latex(text[0], breakable=True)


@lru_cache(10_000)
def markdown(text: str) -> str:
    """An underscore inside a word is no markup, so `sas_plus` stays readable."""
    escaped = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
