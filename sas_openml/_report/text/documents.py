"""Fill the templates of the page, the paper and its references."""

import shlex
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import jinja2
import yaml

from sas_openml._analysis import Findings
from sas_openml._analysis.verdict.caveats import FAILURE_RULE
from sas_openml._analysis.verdict.wording import count, percent
from sas_openml._core.text import slug
from sas_openml._report.text.anonymous import public_settings
from sas_openml._report.text.citations import data_key, with_citations, without_citations
from sas_openml._report.text.escaping import latex, latex_prose, markdown
from sas_openml._report.text.methods import methods_paragraph


def documents(
    findings: Findings,
    shown: dict[str, Any],
    names: Mapping[str, str],
    anonymous: Callable[[str], str],
) -> dict[str, bytes]:
    """`shown` holds the finished tables and figures, and `names` the labels' own LaTeX."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "anonymous": anonymous,
        "counted": count,
        "data_key": data_key,
        # BibTeX counts braces even where they are escaped.
        "bibtex": lambda text: latex(text.translate(str.maketrans("{}", "()")), breakable=True),
        "percent": percent,
        "prose": partial(latex_prose, names=names),
        "settings": lambda run: yaml.safe_dump(
            public_settings(run, anonymous), sort_keys=False, allow_unicode=True
        ),
        "shell": shlex.quote,
        "slug": slug,
    }
    paragraph = methods_paragraph(findings)
    plain = without_citations(paragraph)
    context = shown | {"findings": findings, "failure_rule": FAILURE_RULE, "methods": plain}
    texts = {"methods.md": markdown(plain), "methods.tex": with_citations(paragraph, names)}
    for name in ("references.bib", "paper.tex", "index.html"):
        texts[name] = environment.get_template(name).render(context)
    return {name: f"{text}\n".encode() for name, text in texts.items()}
