"""Every job, from a file to each of its downloads, on a phone's screen, in Chromium and Firefox."""

from datetime import date

import pytest
from playwright.sync_api import expect

import surecut
from e2e.driver import FIREFOX, Surecut, SurecutInFirefox, assert_same_figures, chromium, firefox
from e2e.expected import assert_holds, on_the_desktop
from surecut.jobs import JOBS
from tests.workflows.test_fronts_agree import case_of
from toolchain import WEB

AXE = WEB / "node_modules" / "axe-core" / "axe.min.js"
PHONE, LEAST_TARGET = {"width": 360, "height": 740}, 26
SMALL_TARGETS = """least => [...document.querySelectorAll("button, select, input, summary, a")]
    .map((element) => element.closest("label") ?? element)
    .filter((element) => {
        const {width, height} = element.getBoundingClientRect();
        return width > 0 && Math.min(width, height) < least;
    })
    .map((element) => element.outerHTML.slice(0, 100))"""


def ready(app):
    app.open()
    app.page.evaluate(AXE.read_text(encoding="utf-8"))
    return app


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def started(request, address, tmp_path_factory):
    """Chromium sees the dark colours, and Firefox the light."""
    if request.param == "chromium":
        with chromium() as browser:
            yield ready(Surecut(browser.new_page(viewport=PHONE, color_scheme="dark"), address))
    elif FIREFOX:
        downloads = tmp_path_factory.mktemp("downloads")
        with firefox(downloads) as browser:
            yield ready(SurecutInFirefox(browser.new_page(viewport=PHONE), address, downloads))
    else:
        pytest.skip("Firefox is not installed")


def assert_accessible(page):
    # Tables and charts repeat a few kinds of element very many times.
    found = page.evaluate(
        "axe.run({exclude: [['.canvas'], ['tbody']]}, {resultTypes: ['violations']})"
        ".then(({violations}) => violations.map(({id, nodes}) => [id, nodes[0].html]))"
    )
    assert found == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.evaluate(SMALL_TARGETS, LEAST_TARGET) == []


@pytest.mark.parametrize("job", JOBS)
def test_job(app, tmp_path, job):
    (files, settings), (session, expected) = case_of(job), on_the_desktop(job)
    for position, (name, content) in enumerate(files.items()):
        (tmp_path / name).write_bytes(content)
        picker = app.page.get_by_label("Add a file" if position else "Drop a table")
        picker.set_input_files(tmp_path / name)
    # The job and the columns are chosen while the first run is still going.
    app.page.wait_for_selector(".files li:last-child small:not(:empty)")
    if app.page.locator("#job").count():
        app.change("job", job)
    for key, value in settings.items():
        if isinstance(value, bool):
            app.settle()  # Its default may depend on the data.
        app.change(key, value)
    app.settle()
    assert_same_figures(app.values, expected["values"], rel=1e-3)

    buttons = app.page.locator("[data-output]")
    assert buttons.count() == len(expected["outputs"])
    for output in expected["outputs"]:
        path = app.download(output["key"], tmp_path)
        assert date.today().isoformat() in path.name
        assert_holds(path, output["key"], session, expected)

    app.page.evaluate("document.querySelectorAll('details').forEach((fold) => fold.open = true)")
    app.page.wait_for_selector(".copyable")
    app.page.wait_for_function(
        "count => document.querySelectorAll('.chart svg').length === count",
        arg=len(session.charts()),
    )
    assert_accessible(app.page)


def test_paste_from_a_spreadsheet(app):
    assert_accessible(app.page)
    columns = {"label": ["cat", "dog", "cat"] * 60, "p_cat": [0.9, 0.2, 0.4] * 60}
    columns["p_dog"] = [0.1, 0.8, 0.6] * 60
    rows = [columns, *zip(*columns.values(), strict=True)]
    app.paste("".join("\t".join(map(str, row)) + "\n" for row in rows))
    assert app.headline == surecut.certify(columns).headline
    app.page.get_by_label("Risk, exact value").press_sequentially("e9")
    app.page.keyboard.press("Enter")
    app.page.wait_for_selector(".bar.held")
    expect(app.page.locator("[data-key=risk] .error")).to_be_in_viewport()
    assert_accessible(app.page)
