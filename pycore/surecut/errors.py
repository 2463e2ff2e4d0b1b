"""The errors that Surecut raises on purpose, and help with wording them."""

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType


class SurecutError(Exception):
    """Base of every deliberate error. Its text says what was found, where, and what to do."""


class ContractError(SurecutError, ValueError):
    """The call or its input is malformed: change it."""


class RefusalError(SurecutError):
    """The request is well formed, but these data forbid it.

    `counterexample` names the mathematical obstacle, where there is a named one.
    """

    def __init__(self, message: str, counterexample: str | None = None) -> None:
        super().__init__(message)
        self.counterexample = counterexample


def quoted(value: object, width: int = 40) -> str:
    """A user's value as it appears in a message: quoted, on one line, and short."""
    text = str(value)
    return repr(text if len(text) <= width else text[: width - 1] + "…")


def listed(values: Iterable[object], most: int = 8) -> str:
    """Several such values: `'a', 'b' and 3 more`."""
    items = list(values)
    shown = ", ".join(quoted(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def import_extra(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ContractError(
            f"{purpose} needs {module.partition('.')[0]}, which is not installed. "
            f'On the desktop, in a Surecut checkout, run: pip install ".[{extra}]"'
        ) from error
