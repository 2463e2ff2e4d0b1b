"""ROOT's TTree and RNTuple, through uproot. A branch with one value for each entry is a column."""

import re
from collections.abc import Iterator
from typing import IO, Any

from surecut.errors import ContractError, Question, import_extra, listed
from surecut.findings import Finding
from surecut.tables.column import Column, Origin
from surecut.tables.limits import check_columns, check_size
from surecut.tables.options import ReadOptions
from surecut.tables.table import Table

CELLS_PER_BLOCK = 2_000_000

_TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")
_ONE_VALUE = re.compile(
    r"(std::)?(bool|float|double|u?int\d+_t|string)|char\*|TString|\w+(16|32)_t"
)
# By custom, the tree that holds the events, among others for bookkeeping or for variations.
_USUAL_NAMES = ("events", "nominal")


def read_tree(stream: IO[bytes], name: str, options: ReadOptions) -> Table:
    tree = _Tree(stream, name, options)
    check_size(4 * tree.size * len(tree.branches), name)
    return tree.entries(0, tree.size)


def tree_blocks(stream: IO[bytes], name: str, options: ReadOptions) -> Iterator[Table]:
    tree = _Tree(stream, name, options)
    step = CELLS_PER_BLOCK // len(tree.branches) + 1
    for first in range(0, tree.size, step):
        yield tree.entries(first, min(first + step, tree.size))


class _Tree:
    def __init__(self, stream: IO[bytes], name: str, options: ReadOptions) -> None:
        uproot = import_extra("uproot", extra="desktop", purpose="Reading ROOT files")
        file = uproot.open(stream, array_cache=None)
        classes = file.classnames(cycle=False)
        paths = [path for path, kind in classes.items() if kind in _TREE_CLASSES]
        self.name, self.path = name, _chosen(paths, name, options)
        self.paths = tuple(paths)
        self.tree: Any = file[self.path]
        self.size = int(self.tree.num_entries)
        # The members of a record or an object are listed under its name, and are left out with it.
        types = self.tree.typenames(recursive=False)
        self.branches = [key for key, kind in types.items() if _ONE_VALUE.fullmatch(kind)]
        self.skipped = [key for key in types if key not in self.branches]
        if not self.branches:
            raise ContractError(
                f"No branch of {self.path!r} in {name} has one value for each entry. Write a flat "
                "tree with the variables that you need."
            )
        check_columns(len(self.branches), name)

    def entries(self, first: int, stop: int) -> Table:
        origin, span = (
            Origin(self.name, lambda row: first + row),
            {"entry_start": first, "entry_stop": stop},
        )
        columns = tuple(
            Column.of_values(key, origin, _native(self.tree[key].array(library="np", **span)))
            for key in self.branches
        )
        return Table(self.name, columns, findings=tuple(self._findings()), sheets=self.paths)

    def _findings(self) -> Iterator[Finding]:
        if self.paths[1:]:
            message = f"Of the trees {listed(self.paths)} in {self.name}, {self.path!r} was read."
            yield Finding("chosen_tree", message, setting="sheet")
        if self.skipped:
            yield Finding(
                "skipped_branches",
                f"In {self.name}, {listed(self.skipped)} has a list or an object for each entry, "
                "and was left out. To use one, write a branch such as its first value or its sum.",
            )


def _native(values: Any) -> Any:
    """ROOT stores its numbers big-endian."""
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def _chosen(paths: list[str], name: str, options: ReadOptions) -> str:
    if not paths:
        raise ContractError(f"{name} holds no tree. Give a file of events, and not of histograms.")
    usual = [path for path in paths if path.rpartition("/")[2].lower() in _USUAL_NAMES]
    if len(paths) == 1 or (options.sheet is None and len(usual) == 1):
        return (usual or paths)[0]
    if chosen := options.chosen(paths, name):
        return chosen
    raise Question(
        f"{name} holds several trees. Which has the events?",
        setting="sheet",
        options={path: path for path in paths[:20]},
    )
