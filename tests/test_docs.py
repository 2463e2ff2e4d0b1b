"""The manual's examples run, in order, in a folder that holds the samples.

So do the examples of the released manual, whose copy in the fixtures must never be edited.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED = ROOT / "tests" / "fixtures" / "manual-0.1.0"
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.M | re.S)


def run_command(line):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        line, shell=True, capture_output=True, text=True, env={**os.environ, "PATH": path}
    )
    assert done.returncode == (3 if "exits with 3" in line else 0), f"{line}\n{done.stderr}"


def examples(page):
    """Each Python block and each command of a page, as (language, text)."""
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            yield language, block
        else:
            lines = block.replace("\\\n", " ").splitlines()
            yield from ((language, line) for line in lines if re.search(r"(^|\| )surecut ", line))


def run_examples(steps, name):
    scope = {}
    for language, text in steps:
        if language == "python":
            exec(compile(text, name, "exec"), scope)
        else:
            run_command(text)


def still_to_run(released, done):
    """The released examples that today's page has not run word for word.

    A page's Python blocks share their variables, so if one has changed they all run again.
    """
    changed = [step for step in released if step not in done]
    python_changed = any(language == "python" for language, _ in changed)
    return [
        step for step in released if step in changed or (python_changed and step[0] == "python")
    ]


TODAY = {page.stem: list(examples(page)) for page in PAGES}
AS_RELEASED = {page.stem: list(examples(page)) for page in RELEASED.glob("*.txt")}


@pytest.mark.parametrize("page", sorted({*filter(TODAY.get, TODAY), *AS_RELEASED}))
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_command("surecut samples")
    today = TODAY.get(page, [])
    run_examples(today, page)
    run_examples(still_to_run(AS_RELEASED.get(page, []), today), f"{page} as released")


def test_a_released_example_is_skipped_only_where_it_has_just_run():
    fit, show, command = ("python", "x = fit()"), ("python", "print(x)"), ("sh", "surecut a")
    released = [command, fit, show]
    assert still_to_run(released, [("sh", "surecut new"), *released]) == []
    assert still_to_run(released, [command, fit, ("python", "print(x.y)")]) == [fit, show]
    assert still_to_run(released, [fit, show]) == [command]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
