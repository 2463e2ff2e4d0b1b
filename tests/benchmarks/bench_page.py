"""The page in Chromium: start-up beside stock Pyodide, sliders, size, cancelling, memory."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from e2e.driver import Surecut, chromium, serving
from samples.events import resonance
from samples.regression import deliveries
from samples.tickets import tickets
from surecut.cli.app import SITE
from tests.benchmarks import inputs
from tests.benchmarks.inputs import classifier_scores, written
from tests.benchmarks.measure import Row

ROOT = Path(__file__).parents[2]

STOCK_WORKER = """
import { loadPyodide } from "./pyodide.mjs";
const pyodide = await loadPyodide({ packages: ["numpy"] });
pyodide.runPython("import numpy");
postMessage("ready");
"""
STOCK_PAGE = """<script>
const worker = new Worker("worker.js", {type: "module"});
worker.onmessage = () => document.documentElement.dataset.python = "ready";
</script>"""

# Resolves with the time at which `selector` first matches.
WHEN = """selector => new Promise((resolve) => {
    const look = () => document.querySelector(selector) && resolve(performance.now());
    const changes = {subtree: true, childList: true, attributes: true};
    new MutationObserver(look).observe(document, changes);
    setTimeout(() => resolve(NaN), 200000);
    look();
})"""

# For each value: milliseconds until the figures, and until the last change to a chart.
MOVES = """async ([key, values]) => {
    const slider = document.querySelector(`#setting-${key}`), main = document.querySelector("main");
    const everything = {subtree: true, childList: true, attributes: true, characterData: true};
    const last = {};
    const watchers = [".headline", ".charts"].map((part) => {
        const watcher = new MutationObserver(() => last[part] = performance.now());
        watcher.observe(document.querySelector(part), everything);
        return watcher;
    });
    const pause = (ms) => new Promise((next) => setTimeout(next, ms)), times = [];
    for (const value of values) {
        const start = last[".headline"] = last[".charts"] = performance.now();
        slider.value = value;
        slider.dispatchEvent(new Event("input", {bubbles: true}));
        do await pause(2); while (main.ariaBusy === "true");
        await pause(20);
        times.push([last[".headline"] - start, last[".charts"] - start]);
    }
    watchers.forEach((watcher) => watcher.disconnect());
    return times;
}"""

# The values that a slider can take.
STOPS = """key => {
    const {min, max, step} = document.querySelector(`#setting-${key}`);
    const length = Math.round((max - min) / step) + 1;
    return Array.from({length}, (_, at) => +(+min + at * step).toFixed(6));
}"""

# In the worker: `longestWait()` is the longest that its event loop stood still since the last call.
WATCH_TURNS = """() => {
    let last = performance.now(), longest = 0;
    const tick = () => {
        longest = Math.max(longest, performance.now() - last);
        last = performance.now();
    };
    setInterval(tick, 5);
    self.longestWait = () => (tick(), [longest, longest = 0][0]);
}"""

# A name, a table of 100,000 rows, the settings to choose first, and the sliders to move.
SLIDERS = (
    ("certify", classifier_scores, {}, ["risk", "coverage"]),
    ("decisions", inputs.fraud_scores, {"promise": "recall+precision"}, ["recall", "precision"]),
    ("intervals", deliveries, {}, ["coverage"]),
    ("similarity", inputs.similarities, {}, ["precision"]),
    ("bin", inputs.score_vectors, {}, ["bins"]),
)

# A name, its rows, and the tables that make the page choose that job.
JOBS = (
    ("labelled events", 20_000, [resonance]),
    ("certify", 1_000_000, [classifier_scores]),
    ("train", 5_000, [tickets]),
    ("drift", 5_000, [tickets, partial(tickets, seed=1)]),
    ("intervals", 50_000, [deliveries]),
    ("similarity", 50_000, [inputs.similarities]),
    ("stream", 10_000, [inputs.stream]),
    ("bin", 100_000, [inputs.score_vectors]),
)


def measure():
    with tempfile.TemporaryDirectory() as name, serving(SITE) as address, chromium() as browser:
        folder = Path(name)
        yield from start_up(browser, address, folder)
        app = Surecut(browser.new_page(viewport={"width": 1360, "height": 900}), address)
        app.open()
        app.page.wait_for_function("() => navigator.serviceWorker.controller")
        yield from sliders(app, folder)
        yield from memory(app, written(folder / "scores.csv", classifier_scores(100_000)))
        yield from jobs(browser, address, folder)
        if data := os.environ.get("SURECUT_DATA"):
            seconds = seconds_to_result(app, Path(data, "text_banking77.csv.gz"))
            yield Row(
                "Training on Banking77", seconds, remark=f"accuracy {app.values['accuracy']:.1%}"
            )


def start_up(browser, address, folder):
    sys.path.append(str(ROOT / "build"))
    from runtime import PYODIDE, wasm_wheels

    stock = shutil.copytree(PYODIDE, folder / "stock")
    wheel = Path(shutil.copy(next(wasm_wheels().glob("numpy*")), stock))
    lock = json.loads((stock / "pyodide-lock.json").read_text())
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    lock["packages"]["numpy"] |= {"file_name": wheel.name, "sha256": digest}
    (stock / "pyodide-lock.json").write_text(json.dumps(lock))
    (stock / "worker.js").write_text(STOCK_WORKER)
    (stock / "index.html").write_text(STOCK_PAGE)

    def first_visit(url, selector):
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(url, wait_until="commit")
            return page.evaluate(WHEN, selector) / 1000

    with serving(stock) as theirs:
        ready = "html[data-python=ready]"
        times = [[first_visit(url, ready) for url in (address, theirs)] for _ in range(5)]
    ours, stock_time = np.median(times, axis=0)
    yield Row(
        "Python ready, first visit", ours, "stock Pyodide with NumPy", stock_time, "median of 5"
    )
    for what, selector in (("sentence and figures", ".headline"), ("charts", ".chart svg")):
        shown = np.median([first_visit(f"{address}#sample=digits", selector) for _ in range(5)])
        yield Row(f"A sample's {what}, first visit", shown, remark="median of 5")


def seconds_to_result(app, *files):
    app.home()
    app.page.evaluate("addEventListener('change', () => window.dropped = performance.now(), true)")
    app.choose(*files)
    shown = app.page.evaluate(WHEN, ".headline, [role=alert]")
    app.settle()
    assert app.problem is None or app.page.locator(".problem pre").count(), app.problem
    return (shown - app.page.evaluate("dropped")) / 1000


def sliders(app, folder):
    for name, make, settings, moved in SLIDERS:
        seconds = seconds_to_result(app, written(folder / "sliding.csv", make(100_000)))
        if name == "certify":
            yield Row("Drop to first result, 100,000 x 10", seconds)
        for key, value in settings.items():
            app.set(key, value)
        app.page.wait_for_selector(".chart svg")
        for key in moved:
            stops = np.random.default_rng(0).permutation(app.page.evaluate(STOPS, key))
            moves = app.page.evaluate(MOVES, [key, stops[: 8 if key == "bins" else 40].tolist()])
            figures, charts = np.percentile(moves, 95, axis=0) / 1000
            median = np.median(moves, axis=0)[0]
            remark = f"95th percentile; median {median:.0f} ms; to charts {charts * 1000:.0f} ms"
            yield Row(f"Slider to figures: {name}, {key}", figures, remark=remark)


def megabytes_held(app):
    """WebAssembly's heap, and the page's own after a collection."""
    browser_tools = app.page.context.new_cdp_session(app.page)
    browser_tools.send("HeapProfiler.collectGarbage")
    page = browser_tools.send("Runtime.getHeapUsage")["usedSize"]
    python = app.page.workers[0].evaluate("pyodide._module.HEAP8.length")
    return f"{python / 1e6:.0f} + {page / 1e6:.0f}"


def memory(app, path):
    for _ in range(5):
        seconds_to_result(app, path)
    before = megabytes_held(app)
    uploads = [seconds_to_result(app, path) for _ in range(50)]
    after = megabytes_held(app)
    yield Row("50 more uploads, median", np.median(uploads), remark=f"{before} MB, then {after} MB")
    moves = app.page.evaluate(MOVES, ["risk", [(10 + 5 * (n % 37)) / 1000 for n in range(1000)]])
    remark = f"{after} MB, then {megabytes_held(app)} MB"
    yield Row("1,000 slider moves, median", np.median(moves, axis=0)[0] / 1000, remark=remark)


def jobs(browser, address, folder):
    """Each job's first run in a new page, so that its imports count."""
    for name, n_rows, tables in JOBS:
        files = [written(folder / f"{at}.csv", make(n_rows)) for at, make in enumerate(tables)]
        with browser.new_context(service_workers="block") as context:
            app = Surecut(context.new_page(), address)
            app.open()
            (worker,) = app.page.workers
            worker.evaluate(WATCH_TURNS)
            seconds = seconds_to_result(app, *files)
            app.page.wait_for_selector(".chart svg")
            remark = f"Cancel could wait {worker.evaluate('longestWait()'):.0f} ms"
            if name == "certify":
                app.download("rows", folder)
                remark += f", and {worker.evaluate('longestWait()'):.0f} ms in the download"
        yield Row(f"Drop to first result: {name}, {n_rows:,} rows", seconds, remark=remark)
