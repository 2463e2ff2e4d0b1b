"""What the jobs' typed functions share.

A typed function is a signature and a docstring. It runs as `surecut.run` does, and its list of
parameters is written from the same descriptions as the command's options and the page's controls.
"""

import inspect
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict, TypeVar

from surecut.parameters import Choice, Names, Number, Parameter, python_name
from surecut.workflows import catalogue
from surecut.workflows.reading import READING
from surecut.workflows.request import TABLE, Slot
from surecut.workflows.result import Result
from surecut.workflows.runner import run_job

Function = TypeVar("Function", bound=Callable[..., Result])

# A path, a data frame, a mapping of columns, a list of records, an array or a rule.
Data: TypeAlias = object
# A column or a class, by its name or by the value that stands for it.
Name: TypeAlias = str | int


class Reading(TypedDict, total=False):
    """The keywords that every job takes, for a file that was not read as it should be."""

    separator: str | None
    encoding: str | None
    sheet: Name | None


_SECTIONS_AFTER_PARAMETERS = ("Returns", "Raises", "See Also", "Notes", "References", "Examples")


def call(job: str, arguments: Mapping[str, Any]) -> Result:
    """Run `job` on a typed function's `locals()`, whose positional arguments come first."""
    slots = [slot for slot in catalogue.workflow(job).inputs if not slot.option]
    settings = dict(arguments)
    settings |= settings.pop("reading", {})
    inputs: list[object] = []
    for slot in slots:
        given = settings.pop(python_name(slot.key))
        inputs += given if slot.many else [given]
    return run_job(job, inputs, settings)


def documented(job: str) -> Callable[[Function], Function]:
    """Add the job's inputs and settings to a NumPy-style docstring, as its Parameters section."""

    def add_parameters(function: Function) -> Function:
        workflow = catalogue.workflow(job)
        described = {
            **{python_name(slot.key): _slot(slot) for slot in workflow.inputs},
            **{python_name(item.key): _setting(item) for item in (*workflow.parameters, *READING)},
        }
        names = [name for name in inspect.signature(function).parameters if name != "reading"]
        entries = [
            f"{name} : {described[name][0]}\n{_indented(described[name][1])}"
            for name in (*names, *Reading.__annotations__)
        ]
        text = inspect.getdoc(function) or ""
        end = min(_section_starts(text), default=len(text))
        section = "\n".join(["Parameters", "----------", *entries])
        function.__doc__ = f"{text[:end].rstrip()}\n\n{section}\n\n{text[end:]}"
        return function

    return add_parameters


def _slot(slot: Slot) -> tuple[str, str]:
    kinds = [
        *(["path", "data frame", "mapping of columns", "array"] if TABLE in slot.accepts else []),
        *(f"{kind} rule" for kind in slot.accepts if kind != TABLE),
    ]
    kind = _one_of(kinds) if TABLE in slot.accepts else f"{_one_of(kinds)}, or its path"
    return kind + ", optional" * slot.option, f"{slot.label}. {slot.help}".strip()


def _setting(parameter: Parameter) -> tuple[str, str]:
    help = parameter.help or f"{parameter.label}."
    if isinstance(parameter, Names):
        return "str or list of str, optional" if parameter.many else "str, optional", help
    if isinstance(parameter, Number):
        kind, fixed = "int" if parameter.integer else "float", f"{parameter.default:g}"
        help = f"{help} Takes {parameter.accepted}."
    elif isinstance(parameter, Choice):
        kind, fixed = f"{{{', '.join(map(repr, parameter.options))}}}", repr(parameter.default)
    else:
        kind, fixed = "bool", str(parameter.default)
    if parameter.default_text:
        return f"{kind}, optional", f"{help} Default: {parameter.default_text}."
    return f"{kind}, default {fixed}", help


def _section_starts(text: str) -> Iterator[int]:
    for title in _SECTIONS_AFTER_PARAMETERS:
        if (start := text.find(f"{title}\n{'-' * len(title)}")) >= 0:
            yield start


def _one_of(kinds: Sequence[str]) -> str:
    return " or ".join(filter(None, (", ".join(kinds[:-1]), kinds[-1])))


def _indented(text: str) -> str:
    return textwrap.fill(text, 88, initial_indent="    ", subsequent_indent="    ")
