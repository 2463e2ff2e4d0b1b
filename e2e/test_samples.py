"""Every sample gives in the page what it gave on the desktop during the build."""

import json

import pytest

from e2e.driver import assert_same_figures
from samples import every_sample

KEYS = [sample.key for sample in every_sample()]
IMPORT_EVERYTHING = """
import importlib, pkgutil, surecut
from surecut.bridge.task import FETCHED_ON_FIRST_USE
failures = []
for module in pkgutil.walk_packages(surecut.__path__, "surecut."):
    if module.name != "surecut.__main__":
        try:
            importlib.import_module(module.name)
        except ImportError as error:
            if error.name not in FETCHED_ON_FIRST_USE:
                failures.append(f"{module.name}: {error}")
"; ".join(failures)
"""


@pytest.mark.parametrize("key", KEYS)
def test_sample(app, samples, key):
    app.sample(key)
    preview = json.loads((samples / f"{key}.json").read_text())
    assert app.headline == preview["reply"]["result"]["headline"]
    assert_same_figures(app.values, preview["reply"]["result"]["values"], rel=1e-3)
    app.page.wait_for_function(
        "count => document.querySelectorAll('.chart svg').length === count",
        arg=len(preview["charts"]),
    )


def test_trimming_left_every_module_importable(app):
    failures = app.page.workers[0].evaluate("code => pyodide.runPython(code)", IMPORT_EVERYTHING)
    assert failures == ""
