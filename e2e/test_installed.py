"""Built from a git URL and installed from that wheel, outside the checkout, Surecut works."""

import json
import shutil
import subprocess
import sys
import sysconfig
import urllib.error
import urllib.request
import venv
import zipfile
from pathlib import Path

import pytest

from e2e.driver import Surecut
from toolchain import ROOT


def run(*command, cwd=None):
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the working tree as it stands, so that uncommitted work is tested too."""
    folder = tmp_path_factory.mktemp("clone")
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", "--all", cwd=folder)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "commit",
        "-qm",
        "Test",
        cwd=folder,
    )
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    """Built as `pip install git+...` builds it: from a bare checkout, with nothing installed."""
    folder = tmp_path_factory.mktemp("wheel")
    source = f"git+{clone.as_uri()}"
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, source)
    (built,) = folder.glob("*.whl")
    assert "surecut/py.typed" in zipfile.ZipFile(built).namelist()
    return built


@pytest.fixture(scope="module")
def command(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    venv.create(folder / "env")
    scripts = Path(sysconfig.get_path("scripts", "venv", {"base": folder / "env"}))
    python = shutil.which("python", path=scripts)
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", wheel)
    return scripts / "surecut"


def test_main_job(command, tmp_path):
    run(command, "samples", cwd=tmp_path)
    figures = run(command, "certify", "digits.csv", "--out", "a.rule", "--json", cwd=tmp_path)
    assert json.loads(figures)["answered"] > 0.8
    assert run(command, "predict", "a.rule", "digits.csv", cwd=tmp_path).count("\n") == 1798
    run(command, "app", "--export", "site", cwd=tmp_path)
    assert (tmp_path / "site" / "index.html").exists()


def test_missing_extra_gives_the_command_that_installs_it(command, tmp_path):
    (tmp_path / "s.csv").write_text("a\n" + "".join(f"{n - 20.5}\n" for n in range(40)))
    words = [command, "bin", "s.csv", "--bins", "3", "--backend", "jax"]
    done = subprocess.run(words, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 2
    assert 'pip install ".[desktop]"' in done.stderr


def test_app_serves_the_site_alone_on_loopback(command, browser, tmp_path):
    words = [command, "app", "--no-open", "--port", "0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        try:
            address = next(word for word in server.stdout.readline().split() if "//" in word)
            assert address.startswith("http://127.0.0.1:")
            for outside in ("../errors.py", "%2e%2e/errors.py"):
                with pytest.raises(urllib.error.HTTPError, match="404"):
                    urllib.request.urlopen(address + outside)
            with browser.new_context() as context:
                app = Surecut(context.new_page(), address)
                app.open("#sample=digits&risk=0.02")
                assert app.values["answered"] > 0.5
        finally:
            server.terminate()
