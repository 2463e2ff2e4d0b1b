"""Every public name says what it is, and every example in a docstring runs."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path
from typing import Unpack, get_args, get_origin

import pytest

import surecut
from reference import ENTRY, SECTION, public_modules, public_names

PACKAGE = Path(surecut.__file__).parent
WITH_EXAMPLES = [
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for file in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in file.read_text("utf-8")
]
MODULES = pytest.mark.parametrize("module", public_modules(), ids=lambda module: module.__name__)


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testmod(import_module(name), verbose=False, report=False)
    assert tried > 0 == failed


@MODULES
def test_every_public_name_has_a_docstring(module):
    # A dataclass or named tuple without one is given its signature instead.
    lacking = [
        name
        for name, item in public_names(module).items()
        if not item.__doc__ or item.__doc__.startswith(f"{item.__name__}(")
    ]
    assert lacking == []


def keywords(function):
    """The parameters, with `**more: Unpack[Keys]` standing for its keys."""
    for name, parameter in inspect.signature(function).parameters.items():
        unpacked = get_origin(parameter.annotation) is Unpack
        yield from get_args(parameter.annotation)[0].__annotations__ if unpacked else [name]


@MODULES
def test_functions_list_their_parameters(module):
    wrong = {}
    for name, item in public_names(module).items():
        if inspect.isfunction(item):
            _, *sections = SECTION.split(inspect.getdoc(item) or "")
            listing = dict(zip(sections[::2], sections[1::2], strict=True)).get("Parameters", "")
            heads = (head.partition(":")[0] for head, _ in ENTRY.findall(listing))
            listed = set(re.findall(r"\w+", " ".join(heads)))
            if difference := listed ^ set(keywords(item)):
                wrong[name] = sorted(difference)
    assert wrong == {}
