import re

import pandas as pd

from sas_openml._core.text import slug, spreadsheet_safe


def test_names_become_distinct_plain_file_names():
    names = ["cars", "Cars", "../cars", "cars/", "", "..", "数据", "表格", "x" * 300, "x" * 301]
    slugs = [slug(name) for name in names]
    assert slugs[0] == "cars"
    assert len(set(slugs)) == len(names)
    assert all(re.fullmatch(r"[a-z0-9_-]{1,70}", name) for name in slugs)


def test_formulas_stay_text_and_numbers_stay_numbers():
    table = pd.DataFrame({"=name": ["=1+1", "@cmd", "plain"], "gain": [-1.5, 0, 2]})
    assert spreadsheet_safe(table).to_dict("list") == {
        "'=name": ["'=1+1", "'@cmd", "plain"],
        "gain": [-1.5, 0, 2],
    }


def test_a_label_that_is_a_plain_number_or_a_sign_is_written_as_it_is():
    plain, formulas = ["-1", "+1", "-0.50", "-1,5", "-1e-3", "-5%", "+", "-"], ["-1+1", "-A1", "=1"]
    written = spreadsheet_safe(pd.DataFrame({"-1": plain + formulas}))["-1"].tolist()
    assert written == [*plain, "'-1+1", "'-A1", "'=1"]
