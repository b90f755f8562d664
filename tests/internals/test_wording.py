"""Words for planned outcomes. Only `run` prints a summary, and only of what it has computed."""

import pytest

from sas_openml import Results
from sas_openml._cli.summary import print_summary
from sas_openml._report.escaping import latex_prose


@pytest.mark.parametrize("datasets", [1, 7])
def test_one_table_fits_80_columns_with_whole_names(make_run, capsys, monkeypatch, datasets):
    monkeypatch.setenv("COLUMNS", "40")
    name = "my_package.selectors.trees:ShallowTreeSelector"
    results = Results.load(make_run(datasets, {name: 0.5, "knn": 0.1, "stacking": 0.6}))
    print_summary(results, 0, False)
    found, printed = results.findings(), capsys.readouterr().out
    table, verdict = printed.split(found.headline)
    assert max(map(len, table.splitlines())) <= 80
    (row,) = (line for line in table.splitlines() if line.startswith(name))
    assert (
        "{mean:+.1f} [{mean_low:+.1f}, {mean_high:+.1f}]".format(**found.leaderboard.loc[name])
        in row
    )
    assert verdict.strip().splitlines()[:-4] == found.verdict and len(found.verdict) <= 4
    assert printed.endswith(" --method stacking --to model\n")


def test_a_name_cannot_steer_the_terminal(make_run, capsys):
    print_summary(Results.load(make_run(1, {"k\x1b[2J\n": 0.5})), 0, False)
    printed = capsys.readouterr().out
    assert printed.replace("\n", "").isprintable() and r"k\x1b[2J\n" in printed


def test_a_label_that_is_also_a_word_gets_its_latex_only_as_a_label():
    assert latex_prose("average won on average", {"average": "M"}) == "{M} won on average"
