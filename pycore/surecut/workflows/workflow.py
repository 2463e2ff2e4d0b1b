"""What a workflow declares. The command's options and the page's controls are made from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, runtime_checkable

from surecut.numerics.arrays import Indices
from surecut.parameters import Parameter
from surecut.rulefile import Rule
from surecut.steps import Steps
from surecut.tables import Column, Table
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.view import View

# From a rule, fresh rows and their truth to the new rule's result, and the rows that tested it.
Recertifier: TypeAlias = Callable[[Request, Any, Table, Column], Steps[tuple[Result, Indices]]]


@dataclass(frozen=True)
class Destination:
    """The option `--<option> PATH`, which writes the result's output called `output`.

    With no `output`, PATH is a folder that receives them all. Giving it turns on the switch that
    it `implies`. It may replace the file in the slot that it `continues`.
    """

    option: str
    output: str | None
    metavar: str
    help: str
    implies: str | None = None
    continues: str | None = None

    @property
    def example(self) -> str:
        """A path to show in a command that the user will copy."""
        if self.output is None:
            return "model"
        suffix = self.metavar.partition(".")[2] or self.output
        return f"{'predictions' if self.output == 'rows' else 'my'}.{suffix}"


class Follower(Protocol):
    """A run over input that arrives in blocks, and may never end."""

    def rows(self, block: Table) -> Table:
        """The output rows for the next block of the last positional input."""

    def result(self) -> Result:
        """The summary of every block so far."""


@runtime_checkable
class EndlessFollower(Follower, Protocol):
    """One whose state is saved as it goes, so that it can be stopped and resumed.

    `written` is how many bytes of rows the state has put in a file, and is saved with it.
    """

    resumed: bool
    written: int | None

    def state(self) -> Rule | None:
        """The state after every block so far; None before the first."""


@dataclass(frozen=True)
class Workflow:
    """`follow` serves standard input and, with `streams_files`, files too, in constant memory.

    `named_files(settings)` are the files that settings name, which no output may replace.
    """

    run: Callable[[Request], Steps[Result]]
    inputs: tuple[Slot, ...]
    parameters: tuple[Parameter, ...] = ()
    destinations: tuple[Destination, ...] = ()
    follow: Callable[[Request], Follower] | None = None
    streams_files: bool = False
    named_files: Callable[[Mapping[str, object]], list[str]] = lambda settings: []

    @property
    def keys(self) -> set[str]:
        """The names of its settings and destinations."""
        return {item.key for item in self.parameters} | {item.option for item in self.destinations}


@dataclass(frozen=True)
class Application:
    """How `predict` applies one kind of rule.

    `columns(rule, block)` gives the columns to add to a block of rows. `predict` counts the values
    of the one named `tally` over all blocks, as they are written (`true`, `3`), and
    `summary(rule, counts)` says what those counts mean. `marks(rule, block)` are further words to
    count. `described(rule)` is what `inspect` can show and write from the rule alone.
    """

    columns: Callable[[Any, Table], Mapping[str, Any]]
    tally: str
    summary: Callable[[Any, Mapping[str, int]], View]
    marks: Callable[[Any, Table], list[str]] = lambda rule, block: []
    described: Callable[[Any], Result] | None = None
