"""The samples that ship with the page. Each module here lists its own in `SAMPLES`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, Literal


@dataclass(frozen=True)
class Sample:
    """`files` gives each file's name and columns, in the order that `job` takes them.

    A rule is given as its bytes.
    """

    key: str
    job: str
    title: str
    blurb: str
    origin: Literal["real", "synthetic"]
    credit: str
    files: Callable[[], Mapping[str, Mapping[str, Any] | bytes]]
    settings: Mapping[str, object] = field(default_factory=dict)


def every_sample() -> list[Sample]:
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    return [sample for module in modules for sample in module.SAMPLES]
