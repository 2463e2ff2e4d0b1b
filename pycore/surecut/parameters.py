"""A setting, described once: the description feeds validation, `--help` and the page's control.

Where a job picks the value of a setting that was not given, `default_text` says how, and help shows
that in place of `default`.
"""

import keyword
import math
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import TypeAlias

from surecut.errors import ContractError, listed, quoted


@dataclass(frozen=True)
class Number:
    """A number. `minimum` and `maximum` bound what is accepted; `low` and `high` span a slider."""

    key: str
    label: str
    _: KW_ONLY
    default: float
    low: float
    high: float
    step: float
    minimum: float
    maximum: float = math.inf
    exclusive_minimum: bool = False
    exclusive_maximum: bool = False
    integer: bool = False
    help: str = ""
    advanced: bool = False
    default_text: str = ""

    def coerce(self, value: object) -> float:
        """`value` as a float (an int, for a whole-number setting), or an error naming the range."""
        hint = ""
        if isinstance(value, Real) and not isinstance(value, bool):
            number = float(value)
            above = number > self.minimum if self.exclusive_minimum else number >= self.minimum
            below = number < self.maximum if self.exclusive_maximum else number <= self.maximum
            whole = number.is_integer() or not self.integer
            if math.isfinite(number) and above and below and whole:
                return int(number) if self.integer else number
            if self.maximum == 1 and 1 < number < 100:
                hint = f" For {number:g}%, give {number / 100:g}."
        shown = value if isinstance(value, Real) else quoted(value)
        raise ContractError(
            f"{self.key} must be {self.accepted}, but it is {shown}.{hint}", setting=self.key
        )

    @property
    def accepted(self) -> str:
        limits = []
        if math.isfinite(self.minimum):
            limits.append(f"{'above' if self.exclusive_minimum else 'at least'} {self.minimum:,}")
        if math.isfinite(self.maximum):
            limits.append(f"{'below' if self.exclusive_maximum else 'at most'} {self.maximum:,}")
        noun = "a whole number" if self.integer else "a number"
        return f"{noun} that is {' and '.join(limits)}" if limits else noun


def share(
    key: str,
    label: str,
    *,
    default: float,
    low: float,
    high: float,
    step: float,
    help: str,
    advanced: bool = False,
    default_text: str = "",
) -> Number:
    """A number strictly between 0 and 1."""
    return Number(
        key,
        label,
        default=default,
        low=low,
        high=high,
        step=step,
        minimum=0,
        maximum=1,
        exclusive_minimum=True,
        exclusive_maximum=True,
        help=help,
        advanced=advanced,
        default_text=default_text,
    )


@dataclass(frozen=True)
class Choice:
    """One of `options`, which maps each value to its name in the page."""

    key: str
    label: str
    _: KW_ONLY
    default: str
    options: Mapping[str, str]
    help: str = ""
    advanced: bool = False
    default_text: str = ""

    def coerce(self, value: object) -> str:
        if isinstance(value, str) and value in self.options:
            return value
        raise ContractError(
            f"{self.key} must be one of {listed(self.options, most=30)}, but it is "
            f"{quoted(value)}.",
            setting=self.key,
        )


@dataclass(frozen=True)
class Switch:
    """On or off."""

    key: str
    label: str
    _: KW_ONLY
    default: bool = False
    help: str = ""
    advanced: bool = False
    default_text: str = ""

    def coerce(self, value: object) -> bool:
        if value in (True, False):
            return bool(value)
        raise ContractError(
            f"{self.key} must be True or False, but it is {quoted(value)}.", setting=self.key
        )


@dataclass(frozen=True)
class Names:
    """Names from the user's data, such as columns or classes, or free text such as `b=0.1`.

    With `many`, the option may be repeated, and Python may give any collection, or `{"b": 0.1}`.
    With `quotes_data` they are cells, and never saved.
    """

    key: str
    label: str
    _: KW_ONLY
    help: str = ""
    many: bool = False
    metavar: str = "COL"
    advanced: bool = False
    quotes_data: bool = False

    @property
    def names_columns(self) -> bool:
        return self.metavar == "COL"

    @property
    def per_class(self) -> bool:
        return self.metavar == "CLASS=X"

    def coerce(self, value: object) -> tuple[str, ...]:
        """The names given. An empty text means "none", which overrules a guess."""
        if isinstance(value, Mapping):
            value = [f"{name}={item}" for name, item in value.items()]
        given = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        names = tuple(str(name) for name in given if name != "")
        if len(names) > 1 and not self.many:
            raise ContractError(
                f"{self.key} takes one name, but it was given {listed(names)}.", setting=self.key
            )
        return names


Parameter: TypeAlias = Number | Choice | Switch | Names


def python_name(key: str) -> str:
    """A setting's name as a keyword argument: `lambda` is `lambda_`."""
    return f"{key}_" if keyword.iskeyword(key) else key


SEED = Number(
    "seed",
    "Random seed",
    default=0,
    low=0,
    high=99,
    step=1,
    minimum=0,
    maximum=2**32 - 1,
    integer=True,
    advanced=True,
    help="Fixes every random draw, so that a run can be repeated.",
)
