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
from sas_openml._report.escaping import bibtex
from sas_openml._report.figures.looks import method_looks
from sas_openml._report.figures.overview_charts import overview_charts
from sas_openml._report.figures.picture import Chart, Picture, render
from sas_openml._report.latex_names import latex_names_of
from sas_openml._report.markup import as_latex
from sas_openml._report.methods_paragraph import methods_files
from sas_openml._report.overview_tables import overview_tables
from sas_openml._report.record_tables import record_tables
from sas_openml._report.results_text import results_paragraphs
from sas_openml._report.table_formats import table_files

_FEW_DATASETS = 3  # With more, each one's own files would bury the rest, and take long to draw.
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
    one gets files of its own only under `all_figures`. At most `jobs` processes draw.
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
    latex_names = latex_names_of(study)

    tables = record_tables(study, anonymous)
    charts: list[Chart] = []
    for ranking in findings.rankings:
        tables += overview_tables(ranking)
        charts += overview_charts(ranking, looks)
    facts = {}
    own_tables = []
    for section in sections_of(findings, looks):
        contents = section.contents(in_full=all_figures)
        facts[section.dataset.name] = " ".join(contents.sentences)
        own_tables += contents.tables
        charts += contents.charts
    pictures = _draw([chart._replace(latex_names=latex_names) for chart in charts], jobs)
    in_paper = _figures_of_paper(findings, [picture.path for picture in pictures])

    context = {
        "findings": findings,
        "tables": {table.path: table for table in tables + own_tables},
        "figures": {picture.path: picture for picture in pictures},
        "in_paper": in_paper,
        "results": results_paragraphs(findings, in_paper),
        "facts": facts,
        "looks": looks,
        "all_figures": all_figures,
        "MIN_DATASETS": MIN_DATASETS,
    }
    environment = _template_environment(anonymous, latex_names)
    texts = methods_files(findings, latex_names)
    for name in _TEMPLATES:
        texts[name] = environment.get_template(name).render(context)
    for table in tables + own_tables if all_figures else tables:
        texts |= table_files(table, latex_names)

    files: dict[str, bytes] = {}
    for picture in pictures:
        files |= picture.files()
    return files | {name: text.encode() for name, text in texts.items()}


def _figures_of_paper(findings: Findings, drawn: list[str]) -> set[str]:
    """Return the paths of the figures that `paper.tex` shows."""
    paths = set()
    for ranking in findings.rankings:
        names = ["leaderboard", "price", "price_in_money", "ablation", "sweep"]
        if ranking.n_datasets > 1:
            names += ["heat_map", "room_to_gain"]
        if ranking.n_datasets >= MIN_DATASETS:
            names.append("critical_difference")
        paths |= {ranking.prefix + name for name in names}
    return paths.intersection(drawn)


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
        "prose": partial(as_latex, names=latex_names),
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
