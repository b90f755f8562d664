"""The figures' typeface.

A PDF embeds only the letters that it uses. Picking them out of all of DejaVu Sans takes longer than
drawing the figure, so the common ones are picked once and kept in Matplotlib's cache.
"""

from functools import cache
from pathlib import Path

from matplotlib import get_cachedir
from matplotlib.font_manager import findfont, fontManager, get_font

from sas_openml._core.files import replacing

FULL_FONT = "DejaVu Sans"
_SMALL_FONT = "SasOpenmlSans"
_COMMON = (
    "".join(map(chr, range(32, 127)))
    + "\N{MINUS SIGN}\N{EN DASH}\N{MULTIPLICATION SIGN}\N{PLUS-MINUS SIGN}\N{DAGGER}"
    + "\N{HORIZONTAL ELLIPSIS}"
)
_NAMES = {1: _SMALL_FONT, 2: "Regular", 4: _SMALL_FONT, 6: _SMALL_FONT}  # by OpenType name ID


@cache
def font_families() -> list[str]:
    """The common letters, then the font to fall back on for any other."""
    path = Path(get_cachedir()) / f"{_SMALL_FONT}.ttf"
    if not path.is_file():
        with replacing(path) as scratch:
            _write_common_letters(scratch)
    fontManager.addfont(path)
    return [_SMALL_FONT, FULL_FONT]


def can_draw(letter: str) -> bool:
    return letter.isprintable() and bool(get_font(findfont(FULL_FONT)).get_char_index(ord(letter)))


def _write_common_letters(path: Path) -> None:
    from fontTools import subset

    options = subset.Options(hinting=False, legacy_kern=True)
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
    with subset.load_font(findfont(FULL_FONT), options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=_COMMON)
        subsetter.subset(font)
        for record in font["name"].names:
            record.string = _NAMES.get(record.nameID, record.string)
        font.save(path)
