"""Keep users' text as text in LaTeX and Markdown. Jinja does the same for HTML."""

import re
import unicodedata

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
    "\N{DAGGER}": r"$\dagger$",
}
# What pdflatex can set without a font package.
_LETTERS = "ßæÆœŒøØłŁ°µ€£"
_ACCENTED = "àáâãäåçèéêëìíîïñòóôõöùúûüýÿćčďěğńňőřśşšťůűźżž"


def code_point(character: str) -> str:
    """Stand in for a character that a font lacks, so that two names stay distinct."""
    return f"(U+{ord(character):04X})"


def one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def latex(text: str) -> str:
    def escape(character: str) -> str:
        is_known = " " <= character <= "~" or character in _LETTERS + _ACCENTED + _ACCENTED.upper()
        return _LATEX.get(character, character if is_known else code_point(character))

    return re.sub(r"([-',])(?=\1)", r"\1{}", "".join(map(escape, one_line(text))))  # ligatures


def markdown(text: str) -> str:
    """An underscore inside a word is no markup, so `sas_plus` stays readable."""
    escaped = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
