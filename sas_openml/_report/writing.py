"""`write_report`: build every part from the findings, and fill the templates."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from joblib import cpu_count

from sas_openml._analysis import Findings, findings_of
from sas_openml._core.errors import InputError
from sas_openml._engine import Resources, head_start, run_all
from sas_openml._report.figures.looks import method_looks
from sas_openml._report.figures.overview import overview_charts
from sas_openml._report.figures.picture import FEW_DATASETS, Chart, Picture, render
from sas_openml._report.saving import save
from sas_openml._report.section import Part, sections_of
from sas_openml._report.tables.latex import latex_table
from sas_openml._report.tables.overview import overview_tables
from sas_openml._report.tables.record import record_tables
from sas_openml._report.tables.table import Table
from sas_openml._report.text.anonymous import path_remover
from sas_openml._report.text.documents import documents
from sas_openml._store.manifest import Manifest

# Starting a worker takes about as long as drawing this many datasets.
_DATASETS_PER_WORKER = 8


class Finished(NamedTuple):
    """Parts that are ready to be shown and saved, by the last word of their paths."""

    sentences: list[str]
    tables: dict[str, Table]
    figures: dict[str, Picture]
    files: dict[str, bytes]


def write_report(
    folders: Sequence[str | Path],
    to: str | Path | None = None,
    *,
    focus: str | None = None,
    baseline: str | None = None,
    methods: str | Iterable[str] | None = None,
    jobs: int | None = None,
    all_figures: bool = False,
) -> Path:
    """Write the page, tables and figures of one or several runs.

    Parameters
    ----------
    folders : sequence of paths
    to : path, default the first folder's `report`
    focus, baseline, methods
        As for `findings_of`.
    jobs : int, default one per core
        The most processes that may draw at once.
    all_figures : bool
        Draw each dataset's own figures, however many datasets there are.

    Returns
    -------
    Path
        The page.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be 1 or more, not {jobs}.")
    datasets = {name for folder in folders for name in Manifest.read(Path(folder)).datasets}
    workers = max(1, min(jobs or cpu_count(), cpu_count(), len(datasets) // _DATASETS_PER_WORKER))
    with head_start(1, __name__, "scikit_posthocs") if workers > 1 else nullcontext():
        findings = findings_of(folders, focus=focus, baseline=baseline, methods=methods)
        files = _files(findings, workers, all_figures or len(datasets) <= FEW_DATASETS)
    own_folder = Path(folders[0]) / "report"
    folder = own_folder if to is None else Path(to).expanduser()
    save(files, folder, is_ours=folder.resolve() == own_folder.resolve())
    return folder / "index.html"


def _files(findings: Findings, workers: int, all_figures: bool) -> dict[str, bytes]:
    study = findings.study
    looks = method_looks(study.question.methods, study.question.focus)
    anonymous = path_remover(study.runs)
    names = {
        label: m.latex for label, m in (study.question.methods | study.learners).items() if m.latex
    }
    parts: list[Part] = [
        *overview_tables(findings),
        *record_tables(study, anonymous),
        *overview_charts(findings, looks),
    ]
    # In batches, since each task takes a copy of the runs' records with it.
    makers = [section.parts for section in sections_of(findings, looks)]
    size = -(-len(makers) // (5 * workers))
    tasks = [partial(_finish_all, [parts.copy], True, names)]
    tasks += [
        partial(_finish_all, makers[at : at + size], all_figures, names)
        for at in range(0, len(makers), size)
    ]
    overview, *sections = chain.from_iterable(run_all(tasks, Resources(workers)))

    shown = {"overview": overview, "sections": dict(zip(study.datasets, sections, strict=True))}
    files = {name: data for part in (overview, *sections) for name, data in part.files.items()}
    return files | documents(findings, shown | {"looks": looks}, names, anonymous)


def _finish_all(
    makers: Sequence[Callable[[], Iterable[Part]]], draws: bool, names: Mapping[str, str]
) -> list[Finished]:
    return [_finish(list(make()), draws, names) for make in makers]


def _finish(parts: list[Part], draws: bool, names: Mapping[str, str]) -> Finished:
    tables = [part for part in parts if isinstance(part, Table)]
    pictures = render([part for part in parts if isinstance(part, Chart) and draws])
    files = {name: data for picture in pictures for name, data in picture.files().items()}
    for table in tables:
        texts = {"tex": latex_table(table, names), "md": table.markdown(), "csv": table.csv}
        files |= {f"tables/{table.path}.{suffix}": text.encode() for suffix, text in texts.items()}
    return Finished(
        [part for part in parts if isinstance(part, str)],
        {table.path.rpartition("/")[2]: table for table in tables},
        {picture.path.rpartition("/")[2]: picture for picture in pictures},
        files,
    )
