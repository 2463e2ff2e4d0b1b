"""The errors that Surecut raises on purpose, and help with wording them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any


class SurecutError(Exception):
    """Base of every deliberate error. Its text says what was found, where, and what to do.

    `setting` names the setting that would mend it, where there is one.
    """

    def __init__(self, message: str, *, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting


class ContractError(SurecutError, ValueError):
    """The call or its input is malformed: change it."""


class Question(ContractError):
    """The input can be read in several ways that change the result, so you must choose.

    Parameters
    ----------
    question : str
        What was found, and what is unclear.
    setting : str
        The setting that answers it.
    options : mapping
        Each value that the setting could take, and what it means. ``""`` means "none".

    Examples
    --------
    >>> print(Question("Is 'ward' a group?", setting="group", options={"ward": "Yes", "": "No"}))
    Is 'ward' a group? Answer with the group setting: 'ward' (Yes) or '' (No).
    """

    setting: str

    def __init__(self, question: str, *, setting: str, options: Mapping[Any, str]) -> None:
        answers = " or ".join(
            repr(value) if label == value else f"{value!r} ({label})"
            for value, label in options.items()
        )
        super().__init__(
            f"{question} Answer with the {setting} setting: {answers}.", setting=setting
        )
        self.question, self.options = question, dict(options)

    def __reduce__(self) -> tuple[Any, ...]:
        # An error on a cluster's worker comes back pickled.
        return partial(type(self), setting=self.setting, options=self.options), (self.question,)


class RefusalError(SurecutError):
    """The request is well formed, but these data forbid it.

    `counterexample` names the mathematical obstacle, where there is a named one.
    """

    def __init__(
        self, message: str, counterexample: str | None = None, *, setting: str | None = None
    ) -> None:
        super().__init__(message, setting=setting)
        self.counterexample = counterexample


@contextmanager
def mended_by(setting: str) -> Iterator[None]:
    """Name `setting` in any error from this block that names none."""
    try:
        yield
    except SurecutError as error:
        error.setting = error.setting or setting
        raise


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
