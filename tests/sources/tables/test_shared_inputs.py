"""Small files that are easily misread, each with its right result."""

import pytest
from support.running import command


@pytest.mark.parametrize(
    ("name", "flags", "status", "shown"),
    [
        ("numbered_header.csv", "--target 2", 0, "from 100 to 159"),
        ("year_header.csv", "--target 2021", 0, "from 5000 to 5059"),
        ("no_header.csv", "--target 2", 2, "seems to have no header"),
        ("short_years.csv", "--target y --time born", 2, "century is unclear"),
        ("year_first.csv", "--target y --time day", 2, "--date-order"),
        ("saved_index.csv", "--target y", 0, "numbers (1): 'a'"),
        ("restarted_index.csv", "--target y", 0, "numbers (1): 'a'"),
        ("dotted_time.csv", "--target y", 0, "rows: 60,"),
        ("time_of_day.csv", "--target y", 0, "times of day (1): 'Time'"),
        ("gap_code.csv", "--target y", 2, "--missing 'y=-200'"),
        ("gap_code.csv", "--target y --missing -200", 0, "rows: 50,"),
        ("row_names.tsv", "--target y", 0, "numbers (2): 'a', 'b'"),
        *(
            (name, "--target y", 0, "rows: 60,")
            for name in (
                "spaces.txt",
                "packed.tsv.gz",
                "spaces.arff",
                "trailing_comma.arff",
                "weights.arff",
            )
        ),
    ],
)
def test_it_gives_its_right_result(shared, capsys, name, flags, status, shown):
    assert command("fetch", "--table", shared / "data/inputs" / name, *flags.split()) == status
    assert shown in "".join(capsys.readouterr())
