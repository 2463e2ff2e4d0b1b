"""The manual as it is published."""

import re
from html import unescape
from urllib.parse import unquote

import pytest

from manual import write_manual


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_manual(folder := tmp_path_factory.mktemp("site") / "manual")
    return folder


def test_every_link_finds_its_page_and_heading(folder):
    broken = []
    for page in folder.glob("*.html"):
        for link in re.findall(r'(?:href|src)="(?!https:|\.\./)([^"]*)"', page.read_text("utf-8")):
            name, _, anchor = unquote(link).partition("#")
            target = folder / name if name else page
            if not target.exists() or (
                anchor and f'id="{anchor}"' not in target.read_text("utf-8")
            ):
                broken.append((page.name, link))
    assert broken == []


def test_the_reference_gives_a_functions_call_parameters_and_example(folder):
    entry = (folder / "surecut.html").read_text("utf-8").split('<h2 id="bin_scores">')[1]
    entry = entry.partition("<h2")[0]
    text = unescape(re.sub("<.*?>", "", entry))
    assert "bin_scores(table, *, bins=None" in text
    assert re.search("<li><code>bins.*More bins keep more information", entry)
    assert ">>> result = surecut.bin_scores(" in text
