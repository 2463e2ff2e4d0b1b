"""One run's files and settings, as a workflow sees them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar, TypeVarTuple

from surecut.errors import ContractError, RefusalError, listed, mended_by
from surecut.parameters import Choice, Names, Number, Switch
from surecut.rulefile import Rule
from surecut.steps import Steps
from surecut.tables import Column, ReadOptions, Table
from surecut.workflows.stages import Stages

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

Input: TypeAlias = Table | Rule
TABLE = "table"


@dataclass(frozen=True)
class Slot:
    """A file that a workflow takes: positional, or with `option` an optional `--<key> FILE`.

    `accepts` lists `TABLE` and kinds of rule. Given a folder, the file `in_folder` is read.
    `help` says what the file must hold. A last slot of `many` files may be `optional`. With
    `may_be_empty`, a file that has only a header is a table of nothing, and no error.
    """

    key: str
    label: str
    accepts: tuple[str, ...] = (TABLE,)
    many: bool = False
    option: bool = False
    in_folder: str | None = None
    help: str = ""
    optional: bool = False
    may_be_empty: bool = False


class TooLargeForBrowser(RefusalError):
    """The page adds the desktop command that runs the same job."""


@dataclass
class Request:
    """Read a setting only where it matters: `used` records each value read, and the page shows
    just those controls. A `default` passed on reading overrides the parameter's own.
    """

    inputs: Mapping[str, Sequence[Input]]
    settings: Mapping[str, object]
    stages: Stages = field(default_factory=Stages)
    in_browser: bool = False
    file_names: Sequence[str] = ()
    reading: ReadOptions = field(default_factory=ReadOptions)
    used: dict[str, object] = field(default_factory=dict)
    offered: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def table(self, slot: Slot) -> Table:
        return self.tables(slot)[0]

    def tables(self, slot: Slot) -> list[Table]:
        return [item for item in self.inputs.get(slot.key, ()) if isinstance(item, Table)]

    def all_tables(self) -> list[Table]:
        return [item for items in self.inputs.values() for item in items if isinstance(item, Table)]

    def rule(self, slot: Slot) -> Any:
        """The rule in this slot; None if the slot is empty or holds a table."""
        return next(
            (item for item in self.inputs.get(slot.key, ()) if isinstance(item, Rule)), None
        )

    def number(self, parameter: Number, default: float | None = None) -> float:
        return self._read(parameter.key, parameter.coerce, _either(default, parameter.default))

    def integer(self, parameter: Number, default: int | None = None) -> int:
        return int(self.number(parameter, default))

    def choice(self, parameter: Choice, default: str | None = None) -> str:
        return self._read(parameter.key, parameter.coerce, _either(default, parameter.default))

    def switch(self, parameter: Switch, default: bool | None = None) -> bool:
        return self._read(parameter.key, parameter.coerce, _either(default, parameter.default))

    def names(
        self, parameter: Names, guess: Sequence[str] = (), offered: Sequence[str] = ()
    ) -> tuple[str, ...]:
        """The page lists `offered` to choose from; with none, it shows a text box."""
        self.offered[parameter.key] = tuple(offered)
        return self._read(parameter.key, parameter.coerce, tuple(guess))

    def columns(self, role: Names, table: Table, guess: Sequence[Column] = ()) -> list[Column]:
        with mended_by(role.key):
            return table.select(self.names(role, [column.name for column in guess], table.names))

    def column(self, role: Names, table: Table, guess: Column | None = None) -> Column | None:
        return next(iter(self.columns(role, table, [guess] if guess else [])), None)

    def required_column(self, role: Names, table: Table, guess: Column | None = None) -> Column:
        column = self.column(role, table, guess)
        if column is None:
            raise ContractError(
                f"{table.name} has no obvious {role.key} column among {listed(table.names, 12)}. "
                f"Choose one with the {role.key} setting or, if there is none, add it to the file.",
                setting=role.key,
            )
        return column

    def stage(self, stage: Callable[[*Arguments], Steps[T]], *arguments: *Arguments) -> Steps[T]:
        """Run a module-level generator, unless it last ran with the same arguments."""
        return self.stages.run(stage, *arguments)

    def refuse_in_browser(self, reason: str) -> None:
        """Call this before work that a tab cannot do, with a sentence that says why."""
        if self.in_browser:
            raise TooLargeForBrowser(reason)

    def _read(self, key: str, coerce: Callable[[object], T], default: object) -> T:
        given = self.settings.get(key)
        self.used[key] = value = coerce(default if given is None else given)
        return value


def _either(first: T | None, second: T) -> T:
    return second if first is None else first
