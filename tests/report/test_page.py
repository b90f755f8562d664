"""The page, in a real browser."""

import shutil

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

# What sticks out of the window, other than inside a box that scrolls.
STICKING_OUT = """() => [...document.querySelectorAll('body *')].filter(element =>
    !element.parentElement.closest('.scroll') && element.getBoundingClientRect().right > innerWidth
).map(element => element.outerHTML.slice(0, 80))"""
BOXES = "elements => elements.map(element => element.getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def page(hostile_report, tmp_path_factory):
    """The page alone, without the files beside it, and with everything unfolded."""
    from playwright.sync_api import sync_playwright

    alone = tmp_path_factory.mktemp("alone") / "index.html"
    shutil.copy(hostile_report / "index.html", alone)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        page.goto(alone.as_uri())
        page.eval_on_selector_all("details", "all => all.forEach(one => one.open = true)")
        yield page


def test_needs_no_other_file(page):
    assert [url for url in page.requested if not url.startswith("data:")] == [page.url]
    widths = page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth)")
    assert len(widths) == 4 and min(widths) > 200


@pytest.mark.parametrize("width", [1440, 360])
def test_nothing_sticks_out_or_overlaps(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate(STICKING_OUT) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    boxes = page.eval_on_selector_all("figure", BOXES)
    for place, a in enumerate(boxes):
        for b in boxes[:place]:
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) < 1


def test_the_page_is_about_the_focus(page):
    assert page.inner_text(".question") == "Does sas beat the single best learner?"
    assert page.locator("#leaderboard .focus th").all_text_contents() == ["sas"]
    assert "<b>m</b>" in page.inner_text("#leaderboard")
    assert "run 'my run/experiment.yaml' --out" in page.inner_text("#reproduce")


def test_names_stay_text(page, hostile_names):
    assert page.locator("h3").all_text_contents()[:3] == hostile_names
    assert page.locator("script, b, img:not([src^='data:'])").count() == 0
    assert "ValueError: <b>1 & 2</b>" in page.inner_text("#failures")


def test_every_link_leads_somewhere(page, hostile_report):
    links = page.eval_on_selector_all("a", "all => all.map(link => link.getAttribute('href'))")
    assert len(links) > 50
    for link in links:
        is_there = (
            page.locator(link).count() if link[0] == "#" else (hostile_report / link).is_file()
        )
        assert is_there, link
