"""The manual shows what is published."""

import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_manual_shows_the_published_files():
    pages = dict(runpy.run_path(ROOT / "benchmarks/results_page.py")["pages"]())
    assert len(pages) == 2
    for page, text in pages.items():
        assert page.read_text(encoding="utf-8") == text
