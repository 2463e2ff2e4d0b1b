"""The API reference, as Markdown, from the docstrings of the public names."""

import inspect
import re
from collections.abc import Callable, Iterator
from types import ModuleType

import surecut.sklearn

# A NumPy-style section starts with a title that is underlined with dashes.
SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.M)
# Within these, an unindented line names a thing, and the indented lines below describe it.
LISTS = ("Parameters", "Attributes", "Returns", "Yields", "Raises")
ENTRY = re.compile(r"^(\S.*)\n?((?:[ ]+.*\n?|\n)*)", re.M)


def public_modules() -> list[ModuleType]:
    named = (getattr(surecut, name) for name in surecut.__all__)
    return [surecut, *filter(inspect.ismodule, named), surecut.sklearn]


def public_names(module: ModuleType) -> dict[str, Callable[..., object]]:
    """The functions and classes that the module exports."""
    named = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    return {
        name: item
        for name, item in named.items()
        if inspect.isfunction(item) or inspect.isclass(item)
    }


def documented_members(kind: type) -> Iterator[tuple[str, object]]:
    """A class's public methods and properties that have a docstring, ours only."""
    for name in dir(kind):
        owner = next((base for base in kind.__mro__ if name in vars(base)), object)
        if name.startswith("_") or not owner.__module__.startswith("surecut"):
            continue
        member = getattr(kind, name)
        if (inspect.isroutine(member) or isinstance(member, property)) and inspect.getdoc(member):
            yield name, member


def reference_page(module: ModuleType) -> str:
    names = public_names(module)
    parts = [f"# `{module.__name__}`", _markdown(module)]
    parts.append(" · ".join(f"[`{name}`](#{name})" for name in names))
    for name, item in names.items():
        parts += [f"## `{name}`", _signature(name, item), _markdown(item)]
        for member_name, member in documented_members(item) if inspect.isclass(item) else ():
            title = f"{name}.{member_name}"
            parts += [f"### `{title}`", _signature(member_name, member), _markdown(member)]
    return "\n\n".join(parts)


def _signature(name: str, item: object) -> str:
    """The call, without its annotations. A class that a user does not build has none."""
    if not callable(item):
        return ""
    if inspect.isclass(item) and "Parameters\n" not in (inspect.getdoc(item) or ""):
        return ""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(item).parameters.values()
        if parameter.name != "self"
    ]
    return f"```python\n{name}{inspect.Signature(parameters)}\n```"


def _markdown(item: object) -> str:
    summary, *sections = SECTION.split(inspect.getdoc(item) or "")
    parts = [_prose(summary)]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        parts += [f"**{title}**", _entries(body) if title in LISTS else _prose(body)]
    return "\n\n".join(parts)


def _entries(body: str) -> str:
    return "\n".join(
        f"- `{name.strip()}` {_prose(' '.join(text.split()))}" for name, text in ENTRY.findall(body)
    )


def _prose(text: str) -> str:
    """Examples are fenced. Elsewhere a star outside backticks is a product, not emphasis."""
    return "\n\n".join(
        f"```pycon\n{paragraph}\n```"
        if ">>> " in paragraph
        else re.sub(r"(`+[^`]*`+|^    .*)|\*", lambda at: at[1] or r"\*", paragraph, flags=re.M)
        for paragraph in text.strip().split("\n\n")
    )
