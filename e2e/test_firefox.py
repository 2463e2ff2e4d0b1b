"""A smoke test through WebDriver BiDi, which Firefox speaks without a driver program."""

import itertools
import json
import shutil
import subprocess
import time

import pytest
from websockets.sync.client import connect

from e2e.driver import assert_same_figures

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
FIGURES = """
    document.querySelector("html[data-python=ready] main[aria-busy=false] .chart svg") &&
    document.querySelector(".headline").dataset.values
"""


@pytest.fixture
def webdriver(tmp_path):
    if not FIREFOX:
        pytest.skip("Firefox is not installed")
    command = [FIREFOX, "--headless", "--remote-debugging-port=0", "--profile", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as firefox:
        try:
            url = next(line.split()[-1] for line in firefox.stderr if "BiDi listening" in line)
            with connect(f"{url}/session", proxy=None) as socket:
                ids = itertools.count()

                def send(method, **params):
                    socket.send(json.dumps({"id": next(ids), "method": method, "params": params}))
                    return json.loads(socket.recv(timeout=120))["result"]

                send("session.new", capabilities={})
                yield send
        finally:
            firefox.terminate()


def test_sample_runs(webdriver, address, digits):
    context = webdriver("browsingContext.create", type="tab")["context"]
    url = f"{address}#sample=digits&risk=0.03"
    webdriver("browsingContext.navigate", context=context, url=url, wait="complete")
    for _ in range(240):
        answer = webdriver(
            "script.evaluate", expression=FIGURES, target={"context": context}, awaitPromise=False
        )
        if figures := answer["result"].get("value"):
            break
        time.sleep(0.5)
    expected = digits(0.03)
    assert_same_figures(json.loads(figures), expected)
