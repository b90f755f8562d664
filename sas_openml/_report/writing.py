"""Write a report: collect every table and chart, draw them, fill the templates, and save all."""

import shlex
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import jinja2
from joblib import Parallel, cpu_count, delayed

from sas_openml._analysis import MIN_DATASETS, Findings
from sas_openml._core.errors import InputError
from sas_openml._core.files import replacing_output
from sas_openml._core.text import slug
from sas_openml._report.anonymous import path_remover
from sas_openml._report.dataset_section import sections_of
from sas_openml._report.escaping import bibtex, latex_prose
from sas_openml._report.figures.looks import method_looks
from sas_openml._report.figures.overview_charts import overview_charts
from sas_openml._report.figures.picture import Chart, Picture, render
from sas_openml._report.methods_paragraph import methods_files
from sas_openml._report.overview_tables import overview_tables
from sas_openml._report.record_tables import fitted_learners, record_tables
from sas_openml._report.table_formats import table_files

_FEW_DATASETS = 3  # Drawing takes most of the time, so with more it is done only on request.
_CHARTS_PER_WORKER = 20  # Fewer are drawn before a worker has started.
_TEMPLATES = ("references.bib", "paper.tex", "index.html")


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
    jobs = cpu_count() if jobs is None else min(jobs, cpu_count())
    all_figures = all_figures or len(findings.study.datasets) <= _FEW_DATASETS
    files = _files(findings, jobs, all_figures)

    own_folder = findings.study.runs[0].directory / "report"
    folder = own_folder if to is None else Path(to).expanduser()
    _save(files, folder, is_ours=folder.resolve() == own_folder.resolve())
    return folder / "index.html"


def _files(findings: Findings, jobs: int, all_figures: bool) -> dict[str, bytes]:
    """Return the contents of every file, by its path in the report's folder."""
    study = findings.study
    anonymous = path_remover(study.runs)
    looks = method_looks(study.question)
    records = study.question.methods | fitted_learners(study)
    latex_names = {label: record.latex for label, record in records.items() if record.latex}

    tables = record_tables(study, anonymous)
    charts: list[Chart] = []
    for ranking in findings.rankings:
        tables += overview_tables(ranking)
        charts += overview_charts(ranking, looks)
    facts = {}
    for section in sections_of(findings, looks):
        contents = section.contents(with_charts=all_figures)
        facts[section.dataset.name] = " ".join(contents.sentences)
        tables += contents.tables
        charts += contents.charts
    pictures = _draw(charts, jobs)

    context = {
        "findings": findings,
        "tables": {table.path: table for table in tables},
        "figures": {picture.path: picture for picture in pictures},
        "facts": facts,
        "looks": looks,
        "all_figures": all_figures,
        "MIN_DATASETS": MIN_DATASETS,
    }
    environment = _template_environment(anonymous, latex_names)
    texts = methods_files(findings, latex_names)
    for name in _TEMPLATES:
        texts[name] = environment.get_template(name).render(context)
    for table in tables:
        texts |= table_files(table, latex_names)

    files: dict[str, bytes] = {}
    for picture in pictures:
        files |= picture.files()
    return files | {name: text.encode() for name, text in texts.items()}


def _draw(charts: list[Chart], jobs: int) -> list[Picture]:
    n_workers = max(1, min(jobs, len(charts) // _CHARTS_PER_WORKER))
    batches = Parallel(n_workers)(delayed(render)([chart]) for chart in charts)
    return [picture for batch in batches for picture in batch]


def _template_environment(
    anonymous: Callable[[str], str], latex_names: Mapping[str, str]
) -> jinja2.Environment:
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
        "bibtex": bibtex,
        "prose": partial(latex_prose, names=latex_names),
        "shell": shlex.quote,
        "slug": slug,
    }
    return environment


def _save(files: Mapping[str, bytes], folder: Path, is_ours: bool) -> None:
    """Write `files`, and remove those that only an earlier report in `folder` had.

    A user's own files stay, and are never written over. In a folder that `is_ours`, any file with
    the name of one of `files` counts as a report's.
    """
    ours = list(files) if is_ours else []
    old_listing = folder / ".report-files"  # Earlier releases listed their files here.
    if old_listing.is_file():
        ours.append(old_listing.name)
        ours += old_listing.read_text("utf-8", "replace").splitlines()
    with replacing_output(folder, "report", [folder / name for name in ours]) as scratch:
        for name, contents in files.items():
            path = scratch / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents)
