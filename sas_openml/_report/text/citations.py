"""Mark in a sentence what to cite from `references.bib`."""

import re
from collections.abc import Mapping

from sas_openml._core.text import slug
from sas_openml._report.text.escaping import latex_prose

SAS, OPENML, TESTS = "beel2020siamese", "vanschoren2013openml", "demsar2006statistical"
_BY_NAME = {
    **dict.fromkeys(("sas", "sas_plus", "sas_fast"), SAS),
    **dict.fromkeys(("rf_regression", "rf_tuned", "gbm_regression"), "xu2008satzilla"),
    **dict.fromkeys(("lightgbm", "strong_lightgbm"), "ke2017lightgbm"),
    **dict.fromkeys(("catboost", "strong_catboost"), "prokhorenkova2018catboost"),
    "ola": "woods1997local",
    "knora_u": "ko2008dynamic",
    "meta_des": "cruz2015metades",
    "stacking": "wolpert1992stacked",
    "greedy_ensemble": "caruana2004ensemble",
    "scikit-learn": "pedregosa2011scikit",
}
# Two of Unicode's noncharacters, which are set aside for a program's own use.
_MARK = re.compile("\ufdd0([a-z0-9_:,-]+)\ufdd1")


def cite(*keys: str) -> str:
    return f"\ufdd0{','.join(keys)}\ufdd1" if keys else ""


def cited(label: str, name: str) -> str:
    return label + (cite(_BY_NAME[name]) if name in _BY_NAME else "")


def data_key(dataset: str) -> str:
    return f"data:{slug(dataset)}"


def without_citations(text: str) -> str:
    return _MARK.sub("", text)


def with_citations(text: str, names: Mapping[str, str]) -> str:
    """Return LaTeX."""
    return "".join(
        f"~\\cite{{{part}}}" if place % 2 else latex_prose(part, names)
        for place, part in enumerate(_MARK.split(text))
    )
