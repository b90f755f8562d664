"""The tables, figures and text that go into a paper."""

import csv
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from support.running import command

from sas_openml import InputError, Results


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def stems(folder, suffix):
    return {path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob(suffix)}


def own_tables(report):
    """The folder of the dataset "=1+1", whose name ends in a hash."""
    (folder,) = report.glob("tables/1-1-*")
    return folder


def test_everything_comes_in_every_format(hostile_report):
    tables, figures = hostile_report / "tables", hostile_report / "figures"
    assert stems(tables, "*.tex") == stems(tables, "*.md") == stems(tables, "*.csv")
    assert stems(figures, "*.pdf") == stems(figures, "*.png")
    assert stems(own_tables(hostile_report), "*.csv") == {
        "methods",
        "learners",
        "shares",
        "breakdown",
        "personas",
    }
    assert stems(figures, "*.pdf") >= {"leaderboard", "heat_map", "price", "price_in_money"}


@pytest.mark.parametrize(("datasets", "all_figures"), [(1, False), (4, False), (4, True)])
def test_many_datasets_get_their_own_figures_on_request(
    make_run, no_figures, datasets, all_figures
):
    run = make_run(datasets, {"sas": 0.1}, curves=True)
    page = Results.load(run).report(jobs=1, all_figures=all_figures)
    assert (page.parent / "tables/table_0").exists() == (all_figures or datasets == 1)
    assert page.read_text("utf-8").count("The personas of sas") == datasets
    own = {path.removeprefix("table_0/") for path in no_figures if path.startswith("table_0/")}
    every = {"rank_shares", "selection_shares", "performance_space", "price"}
    every |= {"training", "embedding", "learning_curve"}
    assert own == (every if all_figures or datasets == 1 else set())


def test_each_measure_has_its_own_files(make_run, no_figures):
    runs = [make_run(["a"], {"knn": 0.3}), make_run(["b"], {"knn": 0.3}, loss="squared")]
    assert command("report", *runs) == 0
    tables = runs[0] / "report/tables"
    for measure, run in zip(("mae", "rmse"), runs, strict=True):
        board = pd.read_csv(tables / f"regression_by_{measure}_leaderboard.csv", index_col="method")
        own = Results.load(run).table.set_index("method")["improvement"]
        assert list(board["mean"]) == pytest.approx(list(own[board.index]))


def test_shares_count_the_choices(hostile_report):
    choices = Results.load(hostile_report.parent).choices("=1+1").query("method == 'sas'")
    shares = pd.read_csv(own_tables(hostile_report) / "shares.csv", index_col=0)
    assert shares.loc["sas", "lasso"] == pytest.approx(100 * (choices["choice"] == "lasso").mean())
    assert shares.loc["oracle"].tolist() == shares.loc["rank 1"].tolist()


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
    line = ["pdftotext", hostile_report / "figures/heat_map.pdf", "-"]
    text = subprocess.run(line, capture_output=True, text=True, check=True).stdout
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
    for line in (typeset, ["bibtex", "all"], typeset):
        done = subprocess.run(line, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0 and "Warning--" not in done.stdout, done.stdout[-2000:]
    log = (folder / "all.log").read_text(errors="replace")
    assert re.findall("(?:Overfull|Missing character|Float too large|multiply).*", log) == []
    assert "Wolpert" in (cited := (folder / "all.bbl").read_text()) and "is made up" in cited


def test_a_latex_table_has_its_best_in_bold_and_a_methods_own_name(make_run, no_figures):
    records = {"average": {"latex": r"$\mu$-mix"}}
    results = Results.load(make_run(2, {"a_b": 0.9, "average": 0.1}, folds=2, records=records))
    found = results.findings()
    tables = {path.stem: path.read_text() for path in results.report().parent.glob("tables/*.tex")}
    best = found.scores.set_index(["dataset", "method"]).loc["table_0", "a_b"]
    (row,) = (line for line in tables["scores"].splitlines() if line.startswith(r"table\_0"))
    (bold,) = re.findall(r"\\textbf{\\boldmath (.*?) \$\\pm\$ (.*?)}", row)
    assert [*map(float, bold)] == pytest.approx(
        [best["score"], best["spread"]], abs=1e-3 * best["score"]
    )
    for part in (r"\label{tab:leaderboard}", r"\caption{Methods", r"{$\mu$-mix} &", r"a\_b &"):
        assert part in tables["leaderboard"]


def test_no_file_names_a_folder_of_the_author(hostile_report):
    for path in filter(Path.is_file, hostile_report.rglob("*")):
        assert b"Jane Doe" not in path.read_bytes(), path


def test_paths_are_cut_to_their_last_part(make_run, no_figures):
    said = (
        "no '/mnt/J D/a b.csv', /data/Jane Doe/x/y.csv (/srv/jane/z.py) https://a.org/b 1 / 2 a/b"
    )
    run = make_run(["a"], {}, settings={"aslib": "/data/Jane Doe/SAT"}, unusable={"a": said})
    failures = pd.read_csv(Results.load(run).report().parent / "tables/failures.csv")
    assert failures.loc[0, "cause"] == "no 'a b.csv', y.csv (z.py) https://a.org/b 1 / 2 a/b"


def test_names_become_distinct_plain_file_names(make_run, no_figures):
    names = ["cars", "Cars", "../cars", "cars/", "..", "数据", "表格", "x" * 300, "x" * 301]
    results = Results.load(make_run(names, {"knn": 0.1}))
    report = results.report(all_figures=True, jobs=1).parent
    folders = [path.parent.name for path in report.glob("tables/*/methods.csv")]
    assert len(folders) == len(names) and "cars" in folders
    assert all(re.fullmatch(r"[a-z0-9_-]{1,70}", name) for name in folders)


def test_personas_in_words(hostile_report):
    personas = pd.read_csv(own_tables(hostile_report) / "personas.csv")
    size, colour, is_new = personas.loc[0, "features"].split("; ")
    assert size == "size is much higher (mean 0.900 against 0.0100)"
    assert colour.startswith("colour is green in 80% of its rows (")
    assert is_new == "is_new is 1 in 25% of its rows (50% overall)"


def test_the_methods_paragraph(hostile_report):
    text = (hostile_report / "methods.md").read_text("utf-8")
    for fact in ("refit protocol, 3 inner", "1 to 2 outer folds", "seed was 0", "numpy 2.4.6"):
        assert fact in text
    assert (
        "stacking used the target and the predictions" in text
        and "No hyperparameter search" in text
    )


def test_no_paper_is_cited_for_a_method_that_is_ours(make_run, no_figures):
    ours = ("sas_plus", "sas_fast", "gbm_regression", "rf_tuned")
    run = make_run(1, dict.fromkeys([*ours, "sas", "stacking"], 0.1))
    text = Results.load(run).report().with_name("methods.tex").read_text().replace(r"\_", "_")
    cited = set(re.findall(r"(\w+)~\\cite", text))
    assert cited >= {"sas", "stacking"} and not cited.intersection(ours)


def test_a_run_with_nothing_finished_has_a_page(make_run):
    page = (
        Results.load(make_run(1, {"knn": 0}, finished={"table_0": 0})).report().read_text("utf-8")
    )
    assert "There is no answer yet" in page and "0 of 1 fold finished" in page


def test_a_run_without_its_store_keeps_its_tables(make_run, no_figures):
    shutil.rmtree((run := make_run(1, {"knn": 0.1})) / "store")
    page = Results.load(run).report(baseline="mlp")
    assert stems(page.parent / "tables/table_0", "*.csv") == {"methods", "learners", "breakdown"}
    assert "Its figures are missing" in page.read_text("utf-8")
    assert str(run.parent) not in page.read_text("utf-8")


def test_a_new_report_removes_only_the_old_ones_files(make_run, no_figures, tmp_path):
    results, folder = Results.load(make_run(1, {"knn": 0.1})), tmp_path / "paper"
    results.report(folder, focus="knn")
    assert (folder / "tables/focus.csv").is_file()
    (folder / "tables/mine.csv").touch()
    results.report(folder)
    assert stems(folder / "tables", "*.csv") & {"focus", "mine"} == {"mine"}
    (folder / "tables/focus.csv").write_text("mine")
    with pytest.raises(InputError, match=r"focus\.csv"):
        results.report(folder, focus="knn")
    assert (folder / "tables/focus.csv").read_text() == "mine"


def test_escaping(make_run, no_figures):
    names = ["a_b&c 50% --", "\\input{x}", "sas_plus | <i>_x_\n*"]
    tables = Results.load(make_run(names, {})).report().parent / "tables"
    latex = (tables / "datasets.tex").read_text("utf-8")
    assert "\n" + r"a\_b\&c 50\% -{}- &" in latex
    assert "\n" + r"\textbackslash{}input\{x\} &" in latex
    markdown = (tables / "datasets.md").read_text("utf-8")
    assert r"| sas_plus \| &lt;i&gt;\_x\_ \* |" in markdown
