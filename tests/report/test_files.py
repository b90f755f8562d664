"""The tables, figures and text that go into a paper."""

import csv
import shutil
import subprocess

import pandas as pd
import pytest

from sas_openml import InputError
from sas_openml._core.text import slug
from sas_openml._report import escaping, write_report
from sas_openml._report.saving import save
from sas_openml._report.section import section_parts
from sas_openml._report.study import read_study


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
        *("training", "embedding", "learning_curve"),
    }


def test_pdfs_are_vector_drawings_with_fonts_that_publishers_take(hostile_report):
    for path in hostile_report.glob("figures/**/*.pdf"):
        contents = path.read_bytes()
        assert b"/FontFile2" in contents, path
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
def test_the_paper_and_every_table_compile(hostile_report, tmp_path):
    folder = shutil.copytree(hostile_report, tmp_path / "report")
    inputs = "".join(f"\\input{{tables/{name}}}\n\n" for name in stems(folder / "tables", "*.tex"))
    paper = (folder / "paper.tex").read_text("utf-8")
    (folder / "all.tex").write_text(paper.replace(r"\end{document}", inputs + r"\end{document}"))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "all"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Missing character" not in (folder / "all.log").read_text(errors="replace")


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


def test_a_run_with_nothing_finished_has_a_page(make_run):
    page = write_report([make_run(1, {"knn": 0}, finished={"table_0": 0})]).read_text("utf-8")
    assert "There is no answer yet" in page and "None of its folds has finished" in page


def test_a_run_without_its_store_keeps_its_tables(make_run):
    shutil.rmtree((run := make_run(1, {"knn": 0.1})) / "store")
    *tables, note = section_parts(read_study([run]).datasets["table_0"], {}, [])
    assert [table.path for table in tables] == ["table_0/methods", "table_0/learners"]
    assert note.startswith("Its figures are missing")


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
