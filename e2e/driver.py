"""Drives the built page in a browser, as a user would."""

import json
import math
import os
import shutil
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import sync_playwright

PATIENCE_MS = 90_000
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


class PlainHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def send_head(self):
        self.server.asked.append(self.path)
        return super().send_head()


@contextmanager
def serving(folder, asked=None):
    """A plain file server on loopback. The paths asked for are added to `asked`."""
    handler = partial(PlainHandler, directory=str(folder))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.asked = [] if asked is None else asked
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def chromium():
    """$SURECUT_CHROMIUM, the one on PATH, or else Playwright's own."""
    path = os.environ.get("SURECUT_CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield browser
        browser.close()


@contextmanager
def firefox(downloads):
    """The stock Firefox on PATH, which Playwright drives through WebDriver BiDi."""
    with sync_playwright() as playwright:
        browser = playwright.firefox.launch(
            channel="moz-firefox", executable_path=FIREFOX, downloads_path=downloads
        )
        yield browser
        browser.close()


class Surecut:
    def __init__(self, page, address):
        self.page, self.address = page, address
        self.origin = "/".join(address.split("/")[:3]) + "/"
        self.errors, self.requests = [], []
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda note: note.type == "error" and self.errors.append(note.text))
        page.context.on("request", lambda request: self.requests.append(request.url))

    def open(self, fragment=""):
        self.page.goto(self.address + fragment)
        self.page.wait_for_selector("html[data-python=ready], html[data-python=failed]")
        assert self.page.get_attribute("html", "data-python") == "ready", self.errors
        self.settle()

    def settle(self):
        self.page.wait_for_selector("main[aria-busy=false]", state="attached")

    def home(self):
        self.page.click("button.brand")
        self.page.wait_for_selector("main.landing")

    def sample(self, key):
        self.page.click(f"[data-sample='{key}']")
        self.page.wait_for_selector("main.workspace")
        self.settle()

    def choose(self, *files):
        self.page.locator(".drop input").first.set_input_files([str(file) for file in files])

    def upload(self, *files):
        self.choose(*files)
        self.page.wait_for_selector("main.workspace")
        self.settle()

    def add(self, *files):
        self.page.get_by_label("Add a file").set_input_files([str(file) for file in files])
        self.settle()

    def paste(self, text):
        """Copies from a box of its own and pastes with the keyboard, through the real clipboard."""
        self.page.evaluate(
            """text => {
                const box = document.body.appendChild(document.createElement("textarea"));
                box.value = text;
                box.focus();
                box.select();
            }""",
            text,
        )
        self.page.keyboard.press("ControlOrMeta+c")
        self.page.evaluate("document.activeElement.remove()")
        self.page.keyboard.press("ControlOrMeta+v")
        self.page.wait_for_selector("main.workspace")
        self.settle()

    def set(self, key, value):
        self.change(key, value)
        self.settle()

    def change(self, key, value):
        control = self.page.locator(f"#setting-{key}" if key != "job" else "#job")
        control.evaluate("control => control.closest('details')?.setAttribute('open', '')")
        if control.evaluate("control => control.tagName") == "SELECT":
            control.select_option(str(value))
        elif isinstance(value, bool):
            control.set_checked(value)
        else:
            control.fill(str(value))
            control.blur()

    def unfold(self, title):
        summary = self.page.locator("summary", has_text=title).first
        if summary.evaluate("summary => !summary.parentElement.open"):
            summary.click()

    def download(self, output, folder):
        return self.save_by(self.page.locator(f"[data-output={output}]"), folder)

    def save_by(self, button, folder):
        with self.page.expect_download() as started:
            button.click()
        path = Path(folder) / started.value.suggested_filename
        started.value.save_as(path)
        return path

    @property
    def values(self):
        """The figures on show, as `--json` would print them."""
        assert self.problem is None, self.problem
        return json.loads(self.page.get_attribute(".headline", "data-values"))

    @property
    def files(self):
        return self.page.locator(".files li strong").all_text_contents()

    @property
    def headline(self):
        return self.page.inner_text(".headline")

    @property
    def problem(self):
        alerts = self.page.locator("[role=alert]").all_text_contents()
        return alerts[0] if alerts else None


class SurecutInFirefox(Surecut):
    """Firefox tells no driver of a download from a blob, so its folder is watched instead."""

    def __init__(self, page, address, downloads):
        super().__init__(page, address)
        self.downloads = downloads

    def save_by(self, button, folder):
        button.click()
        for _ in range(PATIENCE_MS // 50):
            self.page.wait_for_timeout(50)
            # Until it is whole, a download is an empty file and a part.
            files = list(self.downloads.iterdir())
            if len(files) == 1 and files[0].suffix != ".part" and files[0].stat().st_size:
                return Path(shutil.move(files[0], folder))
        raise TimeoutError("Nothing was downloaded.")


def assert_same_figures(page, desktop, rel=1e-6, path=""):
    """Every figure of the page equals the desktop's, at any depth."""
    if isinstance(page, dict):
        for key, value in page.items():
            assert_same_figures(value, desktop[key], rel, f"{path}.{key}")
    elif isinstance(page, list):
        for at, (ours, theirs) in enumerate(zip(page, desktop, strict=True)):
            assert_same_figures(ours, theirs, rel, f"{path}[{at}]")
    elif isinstance(page, float):
        assert math.isclose(page, desktop, rel_tol=rel, abs_tol=1e-9), (path, page, desktop)
    else:
        assert page == desktop, (path, page, desktop)
