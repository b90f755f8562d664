"""Turn a name in LaTeX into text that Matplotlib draws alike, since drawing runs no LaTeX."""

import re

from matplotlib.mathtext import MathTextParser

_MATHS = re.compile(r"((?<!\\)\$.+?(?<!\\)\$)")
_CHANGE_OF_FONT = re.compile(
    r"\\(text(bf|it|normal|rm|sc|sf|sl|tt|up)|emph|mbox|xspace|(bf|md)series|(it|sc|sl|up)shape"
    r"|(rm|sf|tt)family|bf|em|it|rm|sc|sf|tt)(?![a-zA-Z]) *"
)
_RAISED = re.compile(r"\\textsuperscript{([^{}$]*)}")
_LOWERED = re.compile(r"\\textsubscript{([^{}$]*)}")
_BRACE = re.compile(r"(?<!\\)[{}]")
_SPACE = re.compile(r"\\[ ,;]|~")
_ESCAPED_SIGN = re.compile(r"\\([#%&_{}])")


def drawable(latex: str) -> str | None:
    """Return the name with its maths but without its fonts, or None if it needs LaTeX itself."""
    latex = _RAISED.sub(r"$^{\\mathrm{\1}}$", latex)
    latex = _LOWERED.sub(r"$_{\\mathrm{\1}}$", latex)
    pieces = []
    # The pattern has one group, so the parts are text and maths in turn.
    for place, part in enumerate(_MATHS.split(latex)):
        is_maths = place % 2 == 1
        piece = _checked_maths(part) if is_maths else _plain_text(part)
        if piece is None:
            return None
        pieces.append(piece)
    return "".join(pieces).strip() or None


def _checked_maths(maths: str) -> str | None:
    try:
        MathTextParser("path").parse(maths)
    except ValueError:
        return None
    return maths


def _plain_text(latex: str) -> str | None:
    text = _CHANGE_OF_FONT.sub("", latex)
    text = _BRACE.sub("", text)
    text = _SPACE.sub(" ", text)
    text = _ESCAPED_SIGN.sub(r"\1", text)
    is_understood = "\\" not in text and "$" not in text
    return text if is_understood else None
