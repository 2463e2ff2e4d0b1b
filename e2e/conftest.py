import json
import subprocess
import sys

import pytest

from e2e.driver import Surecut, chromium, serving
from surecut.cli.app import SITE


@pytest.fixture(scope="session")
def site():
    assert (SITE / "index.html").exists(), "build the page first: python build/make_site.py"
    return SITE


@pytest.fixture(scope="session")
def samples(site):
    return next(site.glob("v-*/samples"))


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def address(site):
    """The site is always served under a sub-path, by a plain file server."""
    with serving(site.parent) as root:
        yield f"{root}{site.name}/"


@pytest.fixture(scope="module")
def started(browser, address):
    with browser.new_context() as context:
        app = Surecut(context.new_page(), address)
        app.open()
        yield app


@pytest.fixture
def app(started):
    """A running page at its landing screen. No test may log an error or leave the site."""
    started.home()
    started.errors.clear()
    yield started
    assert started.errors == []
    assert all(url.removeprefix("blob:").startswith(started.origin) for url in started.requests)


@pytest.fixture
def fresh(browser, address):
    """A browser that has never seen the site."""
    with browser.new_context() as context:
        yield Surecut(context.new_page(), address)


@pytest.fixture
def desktop(tmp_path):
    """Runs the command in the test's folder and returns its figures."""

    def run(*words):
        command = [sys.executable, "-m", "surecut", *map(str, words), "--json"]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert done.returncode in (0, 3), done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def digits(desktop, samples):
    """The desktop's figures for the digits sample, at the sample's coverage and a given risk."""
    return lambda risk: desktop(
        "certify", samples / "digits.csv", "--coverage", 0.98, "--risk", risk
    )
