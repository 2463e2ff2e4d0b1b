"""Start-up, haste, cancelling and a dying worker lose nothing."""

import gzip
import shlex

import numpy as np
import openpyxl
import pytest

import surecut
from e2e.driver import Surecut, assert_same_figures
from surecut.tables import Table, csv_bytes


@pytest.fixture
def held_start(fresh):
    """The page with Python's download held back, and a function that lets it go."""
    held = []
    fresh.page.context.route("**/surecut.bundle", lambda route: held.append(route))
    fresh.page.goto(fresh.address)

    def release():
        assert fresh.page.get_attribute("html", "data-python") == "loading"
        while not held:
            fresh.page.wait_for_timeout(20)
        held[0].continue_()
        fresh.page.context.unroute("**/surecut.bundle")
        fresh.page.wait_for_selector("html[data-python=ready]")
        fresh.settle()

    return fresh, release


def test_sample_shows_and_slider_is_honoured_before_python_starts(held_start, digits):
    app, release = held_start
    app.page.click("[data-sample=digits]")
    app.page.wait_for_selector(".chart svg")
    app.page.fill("#setting-risk", "0.03")
    release()
    assert_same_figures(app.values, digits(0.03))


def test_file_dropped_before_python_starts(held_start, desktop, samples):
    app, release = held_start
    app.choose(samples / "digits.csv")
    release()
    assert_same_figures(app.values, desktop("certify", samples / "digits.csv"))


def test_failed_download_is_named_and_a_retry_keeps_the_file(fresh, desktop, samples):
    context, alert = fresh.page.context, fresh.page.locator(".retry")
    faults = (
        ("pyodide.asm.wasm", lambda route: route.abort(), "cannot be reached"),
        ("libraries", lambda route: route.fulfill(status=503), "answered 503"),
        ("python_stdlib.zip", lambda route: route.fulfill(body="<p>Sign in"), "damaged"),
        ("pyodide.asm.wasm", lambda route: route.fulfill(body=gzip.compress(b"?")), "not run"),
    )
    for at, (name, fault, said) in enumerate(faults):
        context.route(f"**/{name}.bundle", fault)
        if at == 0:
            fresh.page.goto(fresh.address)
            fresh.choose(samples / "digits.csv")
        else:
            alert.get_by_role("button", name="Try again").click()
        alert.get_by_text(said).wait_for()
        assert fresh.page.get_attribute("html", "data-python") == "failed"
        context.unroute(f"**/{name}.bundle")
    alert.get_by_role("button", name="Try again").click()
    fresh.page.wait_for_selector(".headline")
    fresh.settle()
    assert_same_figures(fresh.values, desktop("certify", samples / "digits.csv"))


def test_reader_comes_on_first_use_and_can_be_asked_for_again(browser, address, samples, tmp_path):
    book = openpyxl.Workbook()
    for line in (samples / "breast_cancer.csv").read_text().splitlines():
        book.active.append(line.split(","))
    book.save(tmp_path / "scores.xlsx")
    with browser.new_context(service_workers="block") as context:
        app = Surecut(context.new_page(), address)
        app.open()
        app.upload(samples / "breast_cancer.csv")
        expected = app.values
        assert not any("micropip" in url or "openpyxl" in url for url in app.requests)
        context.route("**/openpyxl.bundle", lambda route: route.abort())
        app.home()
        app.upload(tmp_path / "scores.xlsx")
        assert "openpyxl could not be downloaded" in app.page.inner_text(".retry")
        context.unroute("**/openpyxl.bundle")
        app.page.get_by_role("button", name="Try again").click()
        app.page.wait_for_selector(".headline")
        app.settle()
        assert_same_figures(app.values, expected)
        assert app.page.workers[0].evaluate("pyodide.loadedPackages.openpyxl").endswith(".whl")
        assert all(url.removeprefix("blob:").startswith(app.origin) for url in app.requests)


# Takes every free block below 2 GiB. Memory that is never written costs neither time nor RAM.
FILL_LOW_HEAP = """
import numpy as np
ballast = []
for size in (1 << 28, 1 << 24, 1 << 20, 1 << 16, 1 << 12, 1 << 10):
    while (block := np.empty(size, np.uint8)).ctypes.data % 2**32 < 2**31:
        ballast.append(block)
    del block
id(bytes(2000)) % 2**32
"""


def test_files_go_in_and_come_out_whole_with_the_heap_past_2_gb(fresh, samples, tmp_path):
    rule = surecut.run("certify", samples / "digits.csv").save(tmp_path / "a.rule")
    header, *rows = (samples / "digits.csv").read_text().splitlines()
    note = "Le reçu a été vérifié, déjà payé n° 𝄞"
    lines = [f"{header},pièce", *(f'{row},"{note}{at}"' for at, row in enumerate(rows))]
    (tmp_path / "données €.csv").write_text("\n".join(lines), "utf-8")

    def predictions():
        fresh.upload(rule, tmp_path / "données €.csv")
        content = fresh.download("rows", tmp_path).read_bytes()
        return content, fresh.values, fresh.headline

    fresh.open()
    expected = predictions()
    assert f"{note}1796".encode() in expected[0]
    fresh.home()
    assert fresh.page.workers[0].evaluate("code => pyodide.runPython(code)", FILL_LOW_HEAP) > 2**31
    assert predictions() == expected
    fresh.home()
    # An older encoding also makes micropip install its reader up there.
    (tmp_path / "données €.csv").write_text("\n".join(lines).replace("𝄞", ""), "cp1252")
    assert predictions()[0] == expected[0].replace("𝄞".encode(), b"")


def test_newest_request_wins(app, digits):
    app.sample("digits")
    app.page.evaluate(
        """async () => {
            const slider = document.querySelector("#setting-risk");
            for (let percent = 15; percent >= 3; percent--) {
                slider.value = percent / 100;
                slider.dispatchEvent(new Event("input", {bubbles: true}));
                await new Promise((next) => setTimeout(next, percent % 3));
            }
        }"""
    )
    app.settle()
    assert_same_figures(app.values, digits(0.03))


def test_cancel_keeps_the_data(app, tmp_path):
    scores = np.random.default_rng(0).normal(size=(150_000, 4)).round(4)
    (tmp_path / "scores.csv").write_bytes(
        csv_bytes(Table.of(dict(zip("abcd", scores.T, strict=True))))
    )
    app.upload(tmp_path / "scores.csv")
    before = app.values
    (tmp_path / "scores.csv").unlink()
    app.page.fill("#setting-bins", "30")
    app.page.get_by_role("button", name="Cancel").dispatch_event("click")
    app.page.get_by_text("Cancelled").wait_for()
    assert app.values == before
    app.set("bins", 6)
    assert app.values["d_efficiency"] < before["d_efficiency"]


def make_endless(app, method, body):
    """Stands in for work on a file of hundreds of megabytes."""
    code = f"""
from surecut.bridge import Session
from surecut.steps import Progress
def endless(self, **_):
    yield Progress("Going on and on")
    while True: {body}
Session.{method} = endless
"""
    app.page.workers[0].evaluate("code => pyodide.runPython(code)", code)


def test_endless_work_gives_way(fresh, digits, tmp_path):
    fresh.open()
    fresh.sample("digits")
    make_endless(fresh, "output", 'yield Progress("Going on and on")')
    fresh.page.click("[data-output=rows]")
    fresh.page.get_by_text("Going on and on").wait_for()
    fresh.page.get_by_role("button", name="Cancel").click()
    fresh.set("risk", 0.03)
    assert_same_figures(fresh.values, digits(0.03))

    # One step that never ends cannot hear anything, so its worker is replaced.
    make_endless(fresh, "open", "__import__('time').sleep(0.01)")
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(60 << 20)
    fresh.choose(tmp_path / "large.csv")
    fresh.page.wait_for_timeout(1500)
    fresh.home()
    fresh.sample("digits")
    fresh.set("risk", 0.03)
    assert_same_figures(fresh.values, digits(0.03))


def test_dead_worker_is_replaced(fresh, samples):
    fresh.open()
    fresh.upload(samples / "digits.csv")
    fresh.set("risk", 0.02)
    before = fresh.values
    with fresh.page.expect_worker():
        fresh.page.workers[0].evaluate("setTimeout(() => close())")
    fresh.page.wait_for_selector("html[data-python=ready]")
    fresh.set("coverage", 0.95)
    assert fresh.values["threshold"] == before["threshold"]
    assert fresh.values["coverage"] > before["coverage"]


def test_desktop_only_job_gives_the_command_whose_rule_opens(app, desktop, samples, tmp_path):
    (tmp_path / "my tickets.csv").write_bytes((samples / "tickets.csv").read_bytes())
    app.upload(tmp_path / "my tickets.csv")
    app.set("model", "forest")
    desktop(*shlex.split(app.page.inner_text(".problem pre"))[1:])
    app.upload(tmp_path / "model" / "model.rule")
    assert app.problem is None
    app.page.wait_for_selector(".rows table")


def test_file_too_large_for_the_tab_is_refused_with_the_command(app, samples, tmp_path):
    header, rows = (samples / "digits.csv").read_bytes().split(b"\n", 1)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.write(header + b"\n" + rows * 3)
        file.truncate(600 << 20)
    app.upload(tmp_path / "huge.csv")
    assert "huge.csv is 600 MB" in app.problem
    assert app.page.inner_text(".problem pre") == "surecut certify huge.csv --out my.rule"
