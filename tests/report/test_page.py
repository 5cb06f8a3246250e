"""The HTML report in a browser, as a copy that was mailed without its folder."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from helpers import frame, needs, study_of

import analysis

pytestmark = needs("chromium")

PHONE = {"width": 390, "height": 800}
DESKTOP = {"width": 1366, "height": 768}


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def browser(chromium):
    yield chromium
    for context in chromium.contexts:  # each open page holds a process
        context.close()


@dataclass
class Mailed:
    folder: Path  # as it was written
    copy: Path  # of its page, in an empty folder


def mailed(folder, factory):
    return Mailed(folder, Path(shutil.copy(folder / "report.html", factory.mktemp("mailed"))))


@pytest.fixture(scope="module")
def small(example_report, tmp_path_factory):
    return mailed(example_report, tmp_path_factory)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Its contrasts have 6 x 190 rows."""
    measures = [f"measure{number}" for number in range(6)]
    table = frame(20, [f"system {number}" for number in range(20)], measures)
    folder = tmp_path_factory.mktemp("written")
    analysis.write_report(study_of(table, measures=measures), folder, only="contrasts", jobs=1)
    return mailed(folder, tmp_path_factory)


def opened(browser, report, viewport, **keys):
    page = browser.new_page(viewport=viewport, **keys)
    page.goto(report.copy.as_uri())
    return page


@pytest.mark.parametrize("size", ["small", "large"])
def test_every_link_stays_in_the_file_and_has_a_target(browser, request, size):
    page = opened(browser, request.getfixturevalue(size), DESKTOP)
    links = page.eval_on_selector_all("a", "links => links.map(a => a.getAttribute('href').slice(0, 80))")
    targets = page.eval_on_selector_all("[id]", "all => all.map(element => '#' + element.id)")
    assert len(targets) == len(set(targets))
    assert {link for link in links if not link.startswith("data:")} <= set(targets)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_a_link_names_the_table_or_figure_that_it_leads_to(browser, small):
    page = opened(browser, small, DESKTOP)
    pairs = page.eval_on_selector_all(
        "main a[href^='#table-'], main a[href^='#figure-']",
        "links => links.map(a => [a.textContent, document.querySelector(a.hash + ' figcaption b').textContent])",
    )
    assert len(pairs) > 30
    for text, label in pairs:
        assert f"{text}.".split() == label.split()


def test_the_first_screen_has_the_answer_and_its_figure(browser, small):
    page = opened(browser, small, DESKTOP)
    assert "On satisfaction (a scale from 1 to 5), NCF had the highest" in page.inner_text(".lead")
    figure = page.locator("img").first
    assert figure.bounding_box()["y"] + figure.bounding_box()["height"] < DESKTOP["height"]
    assert "NCF" in figure.get_attribute("alt")


def test_each_finding_links_to_its_evidence(browser, small):
    findings = opened(browser, small, DESKTOP).locator("#findings li")
    assert findings.count() > 5
    assert findings.filter(has_not=findings.page.locator("a")).count() == 0


@pytest.mark.parametrize("size", ["small", "large"])
def test_the_copy_downloads_whole_tables(browser, request, size):
    report = request.getfixturevalue(size)
    page = opened(browser, report, DESKTOP)
    offered = page.eval_on_selector_all("#files a", "links => links.map(a => a.download)")
    assert sorted(offered) == sorted(path.name for path in (report.folder / "tables").glob("*.csv"))
    with page.expect_download() as download:
        page.click("#file-contrasts a")
    assert download.value.path().read_bytes() == (report.folder / "tables" / "contrasts.csv").read_bytes()


def test_a_long_table_is_folded_and_complete(browser, large):
    page = opened(browser, large, DESKTOP)
    folded = page.locator("details", has_text="Show all 1,140 rows").first
    assert not folded.locator("table").first.is_visible()
    folded.locator("summary").click()
    assert folded.locator("table").first.is_visible()
    assert folded.locator("table").first.locator("tbody tr").count() == 1140


@pytest.mark.parametrize("size", ["small", "large"])
def test_the_page_fits_a_phone(browser, request, size):
    page = opened(browser, request.getfixturevalue(size), PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_figure_can_be_enlarged_on_a_phone(browser, small):
    figure = opened(browser, small, PHONE).locator("#descriptives .picture").first
    figure.get_by_label("Enlarge").check()
    assert figure.locator("img").bounding_box()["width"] > 2 * PHONE["width"]


def test_a_wide_table_says_that_it_scrolls_and_keeps_its_first_column(browser, small):
    table = opened(browser, small, PHONE).locator("#descriptives .table").first
    assert table.locator(".sideways").first.is_visible()
    cells = table.locator("tbody td")
    before = [cells.nth(column).bounding_box()["x"] for column in (0, 1)]
    table.locator(".scroll").first.evaluate("box => box.scrollLeft = 150")
    after = [cells.nth(column).bounding_box()["x"] for column in (0, 1)]
    assert after == pytest.approx([before[0], before[1] - 150], abs=1)


def test_dark_mode_follows_the_system(browser, small):
    page = opened(browser, small, DESKTOP, color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.documentElement).backgroundColor") == "rgb(23, 24, 26)"


@pytest.mark.parametrize(("viewport", "colours"), [(DESKTOP, "light"), (PHONE, "dark")], ids=["desktop", "dark-phone"])
def test_axe_finds_no_serious_fault(browser, small, viewport, colours):
    from axe_playwright_python.sync_playwright import Axe

    found = Axe().run(opened(browser, small, viewport, color_scheme=colours)).response["violations"]
    serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
    assert [(fault["id"], fault["nodes"][0]["html"][:120]) for fault in serious] == []
