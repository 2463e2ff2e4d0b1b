"""Turn a model's scores into a rule you can rely on."""

from importlib import import_module
from typing import TYPE_CHECKING

from surecut.errors import ContractError, RefusalError, SurecutError
from surecut.kinds import load

if TYPE_CHECKING:
    from surecut import binning, classifier, drift, events, models, online, similarity
    from surecut.workflows import run

__version__ = "0.1.0"
__all__ = [
    "ContractError",
    "RefusalError",
    "SurecutError",
    "binning",
    "classifier",
    "drift",
    "events",
    "load",
    "models",
    "online",
    "run",
    "similarity",
]


def __getattr__(name: str) -> object:
    # A job's modules are imported on first use, which keeps `import surecut` quick.
    if name == "run":
        return import_module("surecut.workflows").run
    if name in __all__:
        return import_module(f"surecut.{name}")
    raise AttributeError(f"module 'surecut' has no attribute {name!r}")
