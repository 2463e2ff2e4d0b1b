"""Every job in WebKitGTK, which has Safari's engine.

Playwright drives only its own build of WebKit, so Selenium drives the stock one.
"""

import base64
import os
import shutil
import subprocess

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from e2e.driver import PATIENCE_MS, assert_same_figures
from e2e.expected import assert_holds, on_the_desktop
from surecut.jobs import JOBS
from tests.workflows.test_fronts_agree import case_of

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("WebKitWebDriver", "Xvfb"))), reason="needs WebKitWebDriver and Xvfb"
)

# This browser asks in a native dialog where to save, so a download is read from its link instead.
WATCH = """
    window.errors = [];
    addEventListener("error", ({message}) => errors.push(message));
    addEventListener("unhandledrejection", ({reason}) => errors.push(String(reason)));
    const blobs = new Map(), createObjectURL = URL.createObjectURL;
    URL.createObjectURL = (blob) => {
        const url = createObjectURL(blob);
        blobs.set(url, blob);
        return url;
    };
    HTMLAnchorElement.prototype.click = function () {
        const reader = new FileReader();
        reader.onload = () => window.saved = [this.download, reader.result.split(",").pop()];
        reader.readAsDataURL(blobs.get(this.href));
    };"""
CHANGE = """
    const [control, value] = arguments;
    control[typeof value === "boolean" ? "checked" : "value"] = value;
    for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, {bubbles: true}));
"""


class SurecutInWebKit(webdriver.WebKitGTK):
    def until(self, expression):
        waiting = WebDriverWait(self, PATIENCE_MS / 1000, poll_frequency=0.05)
        return waiting.until(lambda _: self.execute_script(f"return {expression}"))

    def element(self, selector):
        return self.until(f"document.querySelector({selector!r})")

    def change(self, selector, value):
        self.execute_script(CHANGE, self.element(selector), value)
        self.settle()

    def settle(self):
        self.element("main.workspace[aria-busy=false]")

    def download(self, output, folder):
        self.execute_script("window.saved = null")
        self.element(f"[data-output={output}]").click()
        name, content = self.until("window.saved")
        (folder / name).write_bytes(base64.b64decode(content))
        return folder / name


@pytest.fixture(scope="module")
def display():
    """WebKitGTK has no headless mode."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1360x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        yield ":" + screen.stdout.readline().strip()
        screen.terminate()


@pytest.fixture(scope="module")
def webkit(display, address):
    service = webdriver.WebKitGTKService(env={**os.environ, "DISPLAY": display})
    with SurecutInWebKit(service=service) as browser:
        browser.get(address)
        browser.execute_script(WATCH)
        browser.element("html[data-python=ready]")
        yield browser


@pytest.mark.parametrize("job", JOBS)
def test_job(webkit, tmp_path, job):
    (files, settings), (session, expected) = case_of(job), on_the_desktop(job)
    webkit.element("button.brand").click()
    webkit.element("main.landing")
    for position, (name, content) in enumerate(files.items(), 1):
        (tmp_path / name).write_bytes(content)
        picker = "Drop a table" if position == 1 else "Add a file"
        webkit.find_element("xpath", f"//label[contains(., '{picker}')]/input").send_keys(
            str(tmp_path / name)
        )
        webkit.element(f".files li:nth-child({position}) small:not(:empty)")
        webkit.settle()
    if webkit.find_elements("id", "job"):
        webkit.change("#job", job)
    for key, value in settings.items():
        webkit.change(f"#setting-{key}", value)
    values = webkit.until("JSON.parse(document.querySelector('.headline')?.dataset.values ?? null)")
    assert_same_figures(values, expected["values"], rel=1e-3)

    for output in expected["outputs"]:
        assert_holds(webkit.download(output["key"], tmp_path), output["key"], session, expected)
    webkit.until(f"document.querySelectorAll('.chart svg').length === {len(session.charts())}")
    assert webkit.execute_script("return errors.splice(0)") == []
