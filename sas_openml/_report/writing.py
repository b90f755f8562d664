"""`write_report`: build every table and figure from the findings, and fill the templates."""

import shlex
from functools import partial
from itertools import chain
from pathlib import Path

import jinja2
from joblib import Parallel, cpu_count, delayed

from sas_openml._analysis import MIN_DATASETS, Findings
from sas_openml._core.errors import InputError
from sas_openml._core.text import slug
from sas_openml._report.anonymous import path_remover
from sas_openml._report.escaping import latex, latex_prose
from sas_openml._report.figures.looks import method_looks
from sas_openml._report.figures.overview import overview_charts
from sas_openml._report.figures.picture import FEW_DATASETS, Chart, render
from sas_openml._report.methods import methods_files
from sas_openml._report.overview import overview_tables
from sas_openml._report.record import fitted_learners, record_tables
from sas_openml._report.saving import save
from sas_openml._report.section import Part, sections_of
from sas_openml._report.table import Table

_CHARTS_PER_WORKER = 20  # fewer are drawn before a worker has started


def write_report(
    findings: Findings,
    to: str | Path | None = None,
    *,
    jobs: int | None = None,
    all_figures: bool = False,
) -> Path:
    """Write the page, tables and figures, and return the path of the page.

    They go to the first run's `report` folder by default. With more than a few datasets, each
    one's own figures are drawn only under `all_figures`, by at most `jobs` processes.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be 1 or more, not {jobs}.")
    own_folder = findings.study.runs[0].directory / "report"
    folder = own_folder if to is None else Path(to).expanduser()
    all_figures = all_figures or len(findings.study.datasets) <= FEW_DATASETS
    files = _files(findings, min(jobs or cpu_count(), cpu_count()), all_figures)
    save(files, folder, is_ours=folder.resolve() == own_folder.resolve())
    return folder / "index.html"


def _files(findings: Findings, jobs: int, all_figures: bool) -> dict[str, bytes]:
    study, anonymous = findings.study, path_remover(findings.study.runs)
    looks = method_looks(study.question.methods, study.question.focus)
    records = study.question.methods | fitted_learners(study)
    names = {label: record.latex for label, record in records.items() if record.latex}

    parts: list[Part] = list(record_tables(study, anonymous))
    for ranking in findings.rankings:
        parts += [*overview_tables(ranking), *overview_charts(ranking, looks)]
    facts = {}
    for section in sections_of(findings, looks):
        own = list(section.parts(with_charts=all_figures))
        facts[section.dataset.name] = " ".join(part for part in own if isinstance(part, str))
        parts += own
    tables = {part.path: part for part in parts if isinstance(part, Table)}
    charts = [part for part in parts if isinstance(part, Chart)]
    workers = Parallel(max(1, min(jobs, len(charts) // _CHARTS_PER_WORKER)))
    figures = {p.path: p for p in chain(*workers(delayed(render)([chart]) for chart in charts))}

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "anonymous": anonymous,
        # BibTeX counts braces even where they are escaped.
        "bibtex": lambda text: latex(text.translate(str.maketrans("{}", "()")), breakable=True),
        "prose": partial(latex_prose, names=names),
        "shell": shlex.quote,
        "slug": slug,
    }
    context = {"findings": findings, "tables": tables, "figures": figures, "facts": facts}
    context |= {"looks": looks, "all_figures": all_figures, "MIN_DATASETS": MIN_DATASETS}
    texts = methods_files(findings, names)
    for name in ("references.bib", "paper.tex", "index.html"):
        texts[name] = environment.get_template(name).render(context)
    for table in tables.values():
        texts |= table.files(names)
    files = {name: data for picture in figures.values() for name, data in picture.files().items()}
    return files | {name: text.encode() for name, text in texts.items()}
