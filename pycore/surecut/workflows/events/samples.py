"""From the files of a run to its nominal events and its shifted samples."""

import glob
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from surecut.errors import ContractError, listed, quoted
from surecut.events.reading.dataset import DataSet, Samples, aligned
from surecut.events.reading.shifted import Shifted
from surecut.parameters import Names
from surecut.schema.events import PROCESS_NAMES, is_observed
from surecut.schema.labels import LABEL_NAMES
from surecut.schema.sample_files import class_in_name, guess_shifted, names_both_sides, stem
from surecut.steps import Steps
from surecut.tables import ReadOptions, Table
from surecut.workflows.events.settings import ALTERNATIVE, LABEL, SHIFTED
from surecut.workflows.request import Request, Slot
from surecut.workflows.runner import open_input

# The column that is made of the files' names.
PROCESS = "process"

_SAMPLE = Slot("shifted", "Shifted events")
# A colon parts the sides, unless it follows the letter of a Windows drive.
_COLON = re.compile(r"(?<!^[A-Za-z])(?<!:[A-Za-z]):|:(?![\\/])")

# Takes the files or patterns of one side, and the classes.
Opener: TypeAlias = Callable[[Sequence[str], Sequence[str]], DataSet]


class Sides(NamedTuple):
    """A variation as it was written: the files or patterns up, and those down."""

    name: str
    up: tuple[str, ...]
    down: tuple[str, ...]
    independent: bool


class Inputs(NamedTuple):
    """`open` gives the data set of one side of one of `variations`.

    Where the nominal files may differ in their columns, `files` holds at least a row of each.
    """

    data: DataSet
    label: str
    variations: tuple[Sides, ...]
    open: Opener
    files: Samples | None = None

    def shifted(self, classes: Sequence[str]) -> tuple[Shifted, ...]:
        return tuple(
            Shifted(name, self.open(up, classes), self.open(down, classes) if down else None, other)
            for name, up, down, other in self.variations
        )


def read_inputs(request: Request, tables: Sequence[Table]) -> Steps[Inputs]:
    """A variation's file is one of `tables`, by its name, or on the desktop any path."""
    # Files in different folders, one for each year, may have one name.
    given = {table.name: [each for each in tables if each.name == table.name] for table in tables}
    labelled = [table.name for table in tables if table.find(*PROCESS_NAMES)]
    variations = read_sides(request, guess_shifted(list(given), labelled))
    patterns = tuple(dict.fromkeys(text for each in variations for text in (*each.up, *each.down)))
    found = {text: given[text] for text in patterns if text in given}
    if absent := tuple(text for text in patterns if text not in found):
        if request.in_browser:
            raise ContractError(
                f"No open file is named {listed(absent)}. Add it, or correct the name.",
                setting=SHIFTED.key,
            )
        found |= yield from request.stage(_opened, absent, request.reading)
    nominal = [table for table in tables if table.name not in patterns]
    if not nominal:
        raise ContractError(
            "Every file is a variation. Add the nominal events.", setting=SHIFTED.key
        )
    label = read_label(request, nominal)

    def side(texts: Sequence[str], classes: Sequence[str]) -> DataSet:
        parts = tuple(table for text in texts for table in found[text])
        return Samples(parts, label, tuple(class_of(each, label, classes) for each in parts))

    files = by_name(nominal, label)
    return Inputs(files if nominal[1:] else nominal[0], label, variations, side, files)


def by_name(tables: Sequence[Table], label: str) -> Samples:
    return Samples(tuple(tables), label, tuple(stem(table.name) for table in tables))


def read_sides(request: Request, guess: Sequence[str] = ()) -> tuple[Sides, ...]:
    """A name that is repeated gathers its files: one for each class, say."""
    found: dict[str, Sides] = {}
    others = request.names(ALTERNATIVE)
    guess = [text for text in guess if not {*_named_files(text)} & {*_named_files(*others)}]
    for setting, texts in ((SHIFTED, request.names(SHIFTED, guess)), (ALTERNATIVE, others)):
        for text in texts:
            name, sides = _parsed(setting, text)
            new = Sides(name, sides[:1], sides[1:], setting is ALTERNATIVE)
            found[name] = _joined(found[name], new, setting) if name in found else new
    return tuple(found.values())


def _joined(old: Sides, new: Sides, setting: Names) -> Sides:
    name, up, down = quoted(new.name), old.up + new.up, old.down + new.down
    if old.independent != new.independent:
        problem = f"{name} names both shifted and alternative samples. Use two names."
    elif bool(old.down) != bool(new.down):
        problem = (
            f"The variation {name} has two sides for some samples, but only one in "
            f"{listed((new if old.down else old).up)}. Add the other, or give one side for all."
        )
    elif not down and names_both_sides(up):
        problem = (
            f"Of {listed(up)}, some go up and some down, but they would make one side of {name}. "
            "Add the other sides, or give the same side for all."
        )
    elif len(set(up)) < len(up) or len(set(down)) < len(down):
        problem = f"The variation {name} has a file twice among {listed(up + down)}. Give it once."
    else:
        return new._replace(up=up, down=down)
    raise ContractError(problem, setting=setting.key)


def files_in(settings: Mapping[str, object]) -> list[str]:
    texts = [
        text for role in (SHIFTED, ALTERNATIVE) for text in role.coerce(settings.get(role.key, ""))
    ]
    return [path for pattern in _named_files(*texts) for path in _matches(pattern)]


def _matches(pattern: str) -> list[str]:
    return [pattern] if Path(pattern).exists() else sorted(glob.glob(pattern)) or [pattern]  # noqa: PTH207


def _named_files(*texts: str) -> list[str]:
    return [side for text in texts for side in _parsed(SHIFTED, text)[1]]


def labelled(label: str, classes: Sequence[str], optional: Sequence[str], block: Table) -> Table:
    """`block` with labels. A sample that is a file of its own may lack the `optional` columns."""
    name = class_of(block, label, classes)
    return aligned(block, optional, label, name) if name else block


def class_of(table: Table, label: str, classes: Sequence[str]) -> str:
    """The class that a file without labels is named for."""
    if table.find(label):
        return ""
    name = stem(table.name) if is_observed(stem(table.name)) else class_in_name(table.name, classes)
    if name is None:
        raise ContractError(
            f"{table.name} has no column {quoted(label)}, and its name holds none of the classes "
            f"{listed(classes)}. Add the column, or name the file as in {classes[0]}_jes_up.csv."
        )
    return name


def _parsed(setting: Names, text: str) -> tuple[str, tuple[str, ...]]:
    name, _, files = (part.strip() for part in text.partition("="))
    sides = tuple(side.strip() for side in _COLON.split(files))
    if not name or not all(sides) or len(sides) > 2:
        raise ContractError(
            f"{setting.key} takes a name and one or two files, as in jes=up.csv:down.csv, but it "
            f"is {quoted(text)}.",
            setting=setting.key,
        )
    return name, tuple(dict.fromkeys(sides))


def _opened(patterns: tuple[str, ...], options: ReadOptions) -> Steps[dict[str, list[Table]]]:
    found: dict[str, list[Table]] = {}
    for text in patterns:
        for path in _matches(text):
            table = yield from open_input(path, _SAMPLE, options)
            assert isinstance(table, Table)
            found.setdefault(text, []).append(table)
    return found


def read_label(request: Request, tables: Sequence[Table]) -> str:
    if len(tables) == 1:
        return request.required_column(LABEL, tables[0], tables[0].find(*LABEL_NAMES)).name
    having = next((table for table in tables if table.find(*PROCESS_NAMES)), None)
    guess = having and having.find(*PROCESS_NAMES)
    offered = [*dict.fromkeys(name for table in tables for name in table.names)]
    for name in request.names(LABEL, [guess.name] if guess else [], offered):
        return next((table for table in tables if table.find(name)), tables[0]).column(name).name
    return next(name for name in (PROCESS, "file name") if not any(t.find(name) for t in tables))
