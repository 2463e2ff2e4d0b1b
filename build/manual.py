"""Renders the manual and the API reference as static pages, which need no script."""

import re
import shutil
from html import escape
from itertools import pairwise
from pathlib import Path, PurePosixPath
from string import Template

from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from reference import public_modules, reference_page
from toolchain import ROOT, WEB

DOCS = ROOT / "docs"
RENAMED = {"start": "index", "README": "about", "CHANGELOG": "changes"}


def write_manual(folder: Path) -> None:
    guides = {_address(file.name): file.read_text("utf-8") for file in _sources()}
    reference = {f"{module.__name__}.html": reference_page(module) for module in public_modules()}
    template = Template((WEB / "manual" / "page.html").read_text("utf-8"))
    folder.mkdir()
    for address, text in (guides | reference).items():
        page = template.substitute(
            title=_title(text),
            body=_html(text),
            guides=_menu(guides, address),
            reference=_menu(reference, address),
        )
        (folder / address).write_text(page, "utf-8")
    for file in (WEB / "manual" / "manual.css", WEB / "src" / "icon.svg", *DOCS.glob("*.png")):
        shutil.copy(file, folder)


def _sources() -> list[Path]:
    """Every page, in the order in which the README's table lists them."""
    listing = (ROOT / "README.md").read_text("utf-8").partition("## Manual")[2]
    listed = [ROOT / path for path in re.findall(r"\]\((docs/[\w-]+\.md)", listing)]
    return list(dict.fromkeys([*listed, *sorted(DOCS.glob("*.md")), *sorted(ROOT.glob("*.md"))]))


def _address(link: str) -> str:
    """Where a link between the repository's files leads among the pages, which share one folder."""
    path, mark, anchor = link.partition("#")
    if not path or ":" in path:
        return link
    file = PurePosixPath(path)
    name = f"{RENAMED.get(file.stem, file.stem)}.html" if file.suffix == ".md" else file.name
    return name + mark + anchor


def _title(text: str) -> str:
    return escape(text.partition("\n")[0].strip("# `"))


def _menu(pages: dict[str, str], current: str) -> str:
    marks = {current: ' aria-current="page"'}
    return "".join(
        f'<li><a href="{address}"{marks.get(address, "")}>{_title(text)}</a></li>'
        for address, text in pages.items()
    )


def _html(text: str) -> str:
    # Alignment in tables is written as style attributes, which the pages' policy allows.
    markdown = MarkdownIt("js-default", {"highlight": _highlighted})
    tokens = markdown.parse(text)
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            token.attrs["id"] = _anchor(following)
        for child in token.children or ():
            for key in child.attrs.keys() & {"href", "src"}:
                child.attrs[key] = _address(str(child.attrs[key]))
    return markdown.renderer.render(tokens, markdown.options, {})


def _anchor(heading: Token) -> str:
    """GitHub's, so that links work in both places. A heading that is only a name keeps it."""
    if name := re.fullmatch(r"`([\w.]+)`", heading.content):
        return name[1]
    return re.sub(r"[^\w\- ]", "", heading.content.lower()).replace(" ", "-")


def _highlighted(code: str, language: str, _attributes: str) -> str:
    return highlight(code, get_lexer_by_name(language or "text"), HtmlFormatter(nowrap=True))
