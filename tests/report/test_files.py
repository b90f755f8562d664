"""The tables, figures and text that go into a paper."""

import csv
import re
import shutil
import subprocess
from contextlib import nullcontext
from pathlib import Path

import pandas as pd
import pytest
from support.synthetic_run import numbered

from sas_openml import InputError
from sas_openml._analysis import findings_of
from sas_openml._core.text import slug
from sas_openml._report import write_report, writing
from sas_openml._report.saving import save
from sas_openml._report.tables.latex import latex_table
from sas_openml._report.tables.overview import overview_tables
from sas_openml._report.text import escaping
from sas_openml._report.text.anonymous import path_remover, public_settings
from sas_openml._store import RunFolder


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def stems(folder, suffix):
    return {path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob(suffix)}


def test_everything_comes_in_every_format(hostile_report):
    tables, figures = hostile_report / "tables", hostile_report / "figures"
    assert stems(tables, "*.tex") == stems(tables, "*.md") == stems(tables, "*.csv")
    assert stems(figures, "*.pdf") == stems(figures, "*.png")
    assert stems(tables / slug("=1+1"), "*.csv") == {"methods", "learners", "shares", "personas"}
    assert stems(figures / slug("=1+1"), "*.pdf") == {
        *("rank_shares", "selection_shares", "performance_space"),
        *("training", "embedding", "learning_curve", "price", "price_in_money"),
    }


def test_pdfs_are_vector_drawings_with_fonts_that_publishers_take(hostile_report):
    for path in hostile_report.glob("figures/**/*.pdf"):
        contents = path.read_bytes()
        assert (b"/FontFile2" in contents) == (b"/BaseFont" in contents), path
        assert b"/Subtype /Image" not in contents and b"/Type3" not in contents, path


def test_no_cell_is_a_formula(hostile_report):
    cells = {
        cell
        for path in hostile_report.glob("tables/**/*.csv")
        for row in csv.reader(path.read_text("utf-8").splitlines())
        for cell in row
    }
    assert {"'=1+1", "'@SUM(1)", "a_b&c 50%", "<img src=x>"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]


@needs("pdftotext")
def test_figure_labels_stay_text(hostile_report, hostile_names):
    command = ["pdftotext", hostile_report / "figures/heat_map.pdf", "-"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert [name for name in hostile_names if name not in text] == []


@needs("pdflatex")
@pytest.mark.parametrize("layout", ["onecolumn", "twocolumn"])
def test_the_paper_and_every_table_fit_the_page(hostile_report, tmp_path, layout):
    folder = shutil.copytree(hostile_report, tmp_path / "report")
    paper = (folder / "paper.tex").read_text("utf-8").replace("{article}", f"[{layout}]{{article}}")
    others = (name for name in stems(folder / "tables", "*.tex") if f"tables/{name}." not in paper)
    inputs = "".join(f"\\input{{tables/{name}}}\\clearpage\n" for name in others)
    (folder / "all.tex").write_text(paper.replace(r"\end{document}", inputs + r"\end{document}"))
    typeset = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "all"]
    for command in (typeset, ["bibtex", "all"], typeset):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0 and "Warning--" not in done.stdout, done.stdout[-2000:]
    log = (folder / "all.log").read_text(errors="replace")
    assert re.findall("(?:Overfull|Missing character|Float too large|multiply).*", log) == []
    assert "Wolpert" in (cited := (folder / "all.bbl").read_text()) and "is made up" in cited


def test_a_latex_table_has_its_best_in_bold_its_spread_and_a_methods_own_name(make_run):
    records = {"average": {"latex": r"$\mu$-mix"}}
    run = make_run(2, {"a_b": 0.9, "average": 0.1}, folds=2, records=records)
    found, names = findings_of([run]), {"average": r"$\mu$-mix"}
    tables = {table.path: latex_table(table, names) for table in overview_tables(found)}
    best = found.scores.set_index(["dataset", "method"]).loc["table_0", "a_b"]
    (row,) = (line for line in tables["scores"].splitlines() if line.startswith(r"table\_0"))
    (bold,) = re.findall(r"\\textbf{\\boldmath (.*?) \$\\pm\$ (.*?)}", row)
    assert [*map(float, bold)] == pytest.approx(
        [best["score"], best["spread"]], abs=1e-3 * best["score"]
    )
    for part in (r"\label{tab:leaderboard}", r"\caption{Methods", r"{$\mu$-mix} &", r"a\_b &"):
        assert part in tables["leaderboard"]
    assert escaping.latex_prose("average won on average", names) == r"{$\mu$-mix} won on average"


def test_no_file_names_a_folder_of_the_author(hostile_report):
    for path in filter(Path.is_file, hostile_report.rglob("*")):
        assert b"Jane Doe" not in path.read_bytes(), path


def test_paths_are_cut_to_their_last_part(make_run):
    run = RunFolder(make_run(1, {}, settings={"aslib": "/data/Jane Doe/SAT"}))
    anonymous = path_remover([run])
    said = (
        "no '/mnt/J D/a b.csv', /data/Jane Doe/x/y.csv (/srv/jane/z.py) https://a.org/b 1 / 2 a/b"
    )
    assert anonymous(said) == "no 'a b.csv', y.csv (z.py) https://a.org/b 1 / 2 a/b"
    assert public_settings(run, anonymous)["aslib"] == ["SAT"]


def test_escaping():
    assert escaping.latex("a_b&c 50% --") == r"a\_b\&c 50\% -{}-"
    assert escaping.latex("\\input{x}") == r"\textbackslash{}input\{x\}"
    assert escaping.markdown("sas_plus | <i>_x_\n*") == r"sas_plus \| &lt;i&gt;\_x\_ \*"


def test_personas_in_words(hostile_report):
    personas = pd.read_csv(hostile_report / "tables" / slug("=1+1") / "personas.csv")
    size, colour, is_new = personas.loc[0, "features"].split("; ")
    assert size == "size is much higher (mean 0.900 against 0.0100)"
    assert colour.startswith("colour is green in 80% of its rows (")
    assert is_new == "is_new is 1 in 25% of its rows (50% overall)"


def test_the_methods_paragraph(hostile_report):
    text = (hostile_report / "methods.md").read_text("utf-8")
    for fact in ("crossfit protocol, 5 inner", "1 to 2 outer folds", "seed was 0", "numpy 2.4.6"):
        assert fact in text
    assert "stacking used the predictions" in text and "No hyperparameter search" in text


def test_a_run_with_nothing_finished_has_a_page(make_run):
    page = write_report([make_run(1, {"knn": 0}, finished={"table_0": 0})]).read_text("utf-8")
    assert "There is no answer yet" in page and "None of its folds has finished" in page


def test_a_run_without_its_store_keeps_its_tables(make_run):
    shutil.rmtree((run := make_run(1, {"knn": 0.1})) / "store")
    page = write_report([run], baseline="mlp")
    assert stems(page.parent / "tables/table_0", "*.csv") == {"methods", "learners"}
    assert "Its figures are missing" in page.read_text("utf-8")
    assert str(run.parent) not in page.read_text("utf-8")


@pytest.mark.parametrize(("jobs", "workers"), [(1, 1), (None, 2), (9, 2)])
def test_no_more_workers_than_jobs(make_run, monkeypatch, jobs, workers):
    def refuse(tasks, resources):
        raise InterruptedError(resources.jobs)

    monkeypatch.setattr(writing, "cpu_count", lambda: 2)
    monkeypatch.setattr(writing, "head_start", lambda *_: nullcontext())
    monkeypatch.setattr(writing, "run_all", refuse)
    names = numbered(40)
    with pytest.raises(InterruptedError, match=str(workers)):
        write_report([make_run(names, {}, unusable=dict.fromkeys(names, "empty"))], jobs=jobs)


def test_a_folder_that_is_no_run(tmp_path):
    with pytest.raises(InputError, match="is not a run folder"):
        write_report([tmp_path])


def test_a_new_report_removes_only_the_old_ones_files(tmp_path):
    save({"index.html": b"1", "figures/old/a.png": b"", "tables/b.csv": b""}, tmp_path, False)
    (tmp_path / "tables/mine.csv").touch()
    save({"index.html": b"2"}, tmp_path, False)
    assert stems(tmp_path, "[!.]*.*") == {"index", "tables/mine"}
    with pytest.raises(InputError, match="would be overwritten"):
        save({"index.html": b"3", "tables/mine.csv": b""}, tmp_path, False)
    assert (tmp_path / "index.html").read_bytes() == b"2"
