"""Start-up, haste, cancelling and a dying worker lose nothing."""

import shlex

import numpy as np
import pytest

from e2e.driver import assert_same_figures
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


def test_failed_start_is_reported(fresh):
    fresh.page.context.route("**/libraries.bundle", lambda route: route.fulfill(status=404))
    fresh.page.goto(fresh.address)
    fresh.page.wait_for_selector("html[data-python=failed]")
    assert "could not start" in fresh.page.inner_text("header")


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
