"""Every sample, from the first click to the copied command."""

import json
import shlex
import shutil

import pytest

from e2e.driver import assert_same_figures
from samples import every_sample
from toolchain import WEB

KEYS = [sample.key for sample in every_sample()]
AXE = WEB / "node_modules" / "axe-core" / "axe.min.js"
IMPORT_EVERYTHING = """
import importlib, pkgutil, surecut
failures = []
for module in pkgutil.walk_packages(surecut.__path__, "surecut."):
    if module.name != "surecut.__main__":
        try:
            importlib.import_module(module.name)
        except ImportError as error:
            failures.append(f"{module.name}: {error}")
"; ".join(failures)
"""


def serious_violations(page):
    page.evaluate(AXE.read_text(encoding="utf-8"))
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    return [
        (violation["id"], violation["nodes"][0]["html"][:200])
        for violation in found
        if violation["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize("key", KEYS)
def test_sample(app, desktop, samples, tmp_path, monkeypatch, key):
    app.sample(key)
    preview = json.loads((samples / f"{key}.json").read_text())
    assert app.headline == preview["reply"]["result"]["headline"]
    app.page.wait_for_function(
        "count => document.querySelectorAll('.chart svg').length === count",
        arg=len(preview["charts"]),
    )
    for summary in app.page.locator("details:not([open]) > summary").element_handles():
        summary.click()
    assert serious_violations(app.page) == []

    command, python = app.page.locator(".copyable pre").all_text_contents()
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
    assert_same_figures(app.values, desktop(*shlex.split(command)[1:]), rel=1e-3)
    monkeypatch.chdir(tmp_path)
    exec(python, scope := {})
    assert_same_figures(app.values, json.loads(json.dumps(dict(scope["result"].values))), rel=1e-3)

    report = app.download("report", tmp_path).read_text(encoding="utf-8")
    assert "<script" not in report
    assert "<h1" in report
    for output in preview["reply"]["result"]["outputs"]:
        assert app.download(output["key"], tmp_path).stat().st_size > 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_phone_width(fresh, scheme):
    fresh.page.set_viewport_size({"width": 360, "height": 740})
    fresh.page.emulate_media(color_scheme=scheme)
    fresh.open()
    for key in (None, "digits"):
        if key:
            fresh.sample(key)
            fresh.page.wait_for_selector(".chart svg")
        assert fresh.page.evaluate("document.documentElement.scrollWidth") <= 360
        assert serious_violations(fresh.page) == []


def test_trimming_left_every_module_importable(app):
    failures = app.page.workers[0].evaluate("code => pyodide.runPython(code)", IMPORT_EVERYTHING)
    assert failures == ""
