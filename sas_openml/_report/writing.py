"""`write_report`: read the runs, build every part, and fill the templates."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import joblib
import yaml

from sas_openml._core.text import slug
from sas_openml._report import escaping
from sas_openml._report.answer import answer
from sas_openml._report.caveats import FAILURE_RULE, caveats
from sas_openml._report.colours import Look, method_looks
from sas_openml._report.methods_text import methods_paragraph
from sas_openml._report.overview_figures import overview_charts
from sas_openml._report.overview_tables import overview_tables
from sas_openml._report.picture import Picture, render
from sas_openml._report.saving import save
from sas_openml._report.section import Section, build_section
from sas_openml._report.standings import Standings, rank_methods
from sas_openml._report.study import Study, read_study
from sas_openml._report.table import Table
from sas_openml._report.wording import count, percent

# Starting a worker takes about as long as drawing this many datasets.
_DATASETS_PER_WORKER = 6


def write_report(directories: Sequence[str | Path], to: str | Path | None = None) -> Path:
    """Write the page, tables and figures of one or several runs. Return the page's path."""
    study = read_study(directories)
    standings = rank_methods(study)
    looks = method_looks(study.methods)
    pictures, sections = _draw(study, standings, looks)
    tables = list(overview_tables(study, standings))
    paragraph = methods_paragraph(study)

    files = {"methods.md": escaping.markdown(paragraph), "methods.tex": escaping.latex(paragraph)}
    context = {
        "study": study,
        "standings": standings,
        "answer": answer(study, standings),
        "caveats": list(caveats(study, standings)),
        "failure_rule": FAILURE_RULE,
        "methods": paragraph,
        "looks": looks,
        "tables": {table.path: table for table in tables},
        "figures": {picture.path: picture for picture in pictures},
        "sections": sections,
    }
    files |= {name: _fill(name, context) for name in ("references.bib", "paper.tex", "index.html")}
    parts: list[Table | Picture] = [*tables, *pictures]
    for section in sections:
        parts += [*section.tables.values(), *section.pictures]
    contents = {name: data for part in parts for name, data in part.files().items()}
    contents |= {name: f"{text}\n".encode() for name, text in files.items()}

    own_folder = study.runs[0].directory / "report"
    folder = own_folder if to is None else Path(to).expanduser()
    save(contents, folder, is_ours=folder.resolve() == own_folder.resolve())
    return folder / "index.html"


def _draw(
    study: Study, standings: Standings | None, looks: Mapping[str, Look]
) -> tuple[list[Picture], list[Section]]:
    datasets = study.datasets.values()
    learners = list(dict.fromkeys(name for dataset in datasets for name in dataset.algorithms))
    charts = list(overview_charts(standings, looks)) if standings else []
    jobs = [joblib.delayed(render)(chart) for chart in charts]
    jobs += [joblib.delayed(build_section)(dataset, looks, learners) for dataset in datasets]
    started = sum(dataset.n_finished > 0 for dataset in datasets)
    workers = max(1, min(joblib.cpu_count(), started // _DATASETS_PER_WORKER))
    # Named, since a user's own choice of threads would mix up Matplotlib's global settings.
    done = joblib.Parallel(workers, backend="loky", idle_worker_timeout=2)(jobs)
    return done[: len(charts)], done[len(charts) :]


def _fill(template: str, context: dict[str, Any]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sas_openml._report"),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": count,
        "latex": escaping.latex,
        "percent": percent,
        "shell": lambda path: shlex.quote(str(path)),
        "slug": slug,
        "yaml": lambda settings: yaml.safe_dump(settings, sort_keys=False, allow_unicode=True),
    }
    return environment.get_template(template).render(context)
