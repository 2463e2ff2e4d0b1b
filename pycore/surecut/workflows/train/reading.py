"""Which column of a training table is the target, and what each of the others is taken for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from surecut.errors import ContractError, RefusalError, listed, quoted
from surecut.findings import Finding
from surecut.parameters import Names
from surecut.schema.identifiers import named_like_identifier
from surecut.schema.kinds import ColumnKind, column_kind, column_kinds
from surecut.steps import Progress, Steps
from surecut.tables import Categories, Column, Table
from surecut.workflows.certify.certifying import GROUP
from surecut.workflows.offers import LABEL_NAMES
from surecut.workflows.request import Request, Slot
from surecut.workflows.wording import counted

# Columns and the kinds that the user gave them; None leaves a column out.
Overrides: TypeAlias = tuple[tuple[str, ColumnKind | None], ...]

MAX_CLASSES = 2_000
FEW_NUMBERS = 20
GUESS_ROWS = 5_000
# An identifier with fewer values than this is more likely a shop or a product than a customer.
FEWEST_GUESSED_GROUPS = 100

DATA = Slot(
    "data", "Labelled table", help="A column to predict, beside numbers, categories or text."
)
EMBEDDINGS = Slot("embeddings", "Embeddings, one row per label", option=True)

TARGET = Names("target", "Column to predict", help="The column that holds each row's class.")
TEXT_COL = Names("text_col", "Text columns", help="Read these as free text.", many=True)
CATEGORY_COL = Names(
    "category_col", "Category columns", help="Read these as categories.", many=True, advanced=True
)
NUMBER_COL = Names(
    "number_col", "Number columns", help="Read these as numbers.", many=True, advanced=True
)
IGNORE = Names("ignore", "Columns to ignore", help="Never learn from these.", many=True)

ROLES: dict[Names, ColumnKind | None] = {
    TEXT_COL: "text",
    CATEGORY_COL: "categorical",
    NUMBER_COL: "numeric",
    IGNORE: None,
}
_TARGET_NAMES = ("target", "label", "labels", "intent", "outcome")


@dataclass(frozen=True, eq=False)
class Labelled:
    """The rows that have a label, with any embeddings beside them."""

    table: Table
    target_name: str
    target: Categories
    group_name: str | None
    kinds: Mapping[str, ColumnKind]
    findings: Sequence[Finding]


def read_labelled(request: Request) -> Steps[Labelled]:
    table = request.table(DATA)
    guess = yield from request.stage(_likely_target, table)
    target = request.required_column(TARGET, table, guess)
    overrides = _overrides(request, table, target)
    taken = (target.name, *(name for name, kind in overrides.items() if kind))
    group = request.column(GROUP, table, (yield from request.stage(_likely_group, table, taken)))
    if group and group.name in taken:
        raise _two_roles(group, GROUP)
    embeddings = next(iter(request.tables(EMBEDDINGS)), None)
    arguments = (
        table,
        embeddings,
        target.name,
        group.name if group else None,
        tuple(overrides.items()),
    )
    return (yield from request.stage(_labelled, *arguments))


def _overrides(request: Request, table: Table, target: Column) -> dict[str, ColumnKind | None]:
    overrides: dict[str, ColumnKind | None] = {target.name: None}
    for role, kind in ROLES.items():
        for column in request.columns(role, table):
            if overrides.setdefault(column.name, kind) != kind:
                raise _two_roles(column, role)
    return overrides


def _two_roles(column: Column, role: Names) -> ContractError:
    return ContractError(
        f"Column {quoted(column.name)} is named in the {role.key} setting, but it already has "
        "another role. Give each column one.",
        setting=role.key,
    )


def _likely_target(table: Table) -> Steps[Column | None]:
    """A column named like one; failing that, one of few values, and words at an edge first."""
    yield Progress("Reading the columns")
    edges = [column for column in (table.columns[-1], table.columns[0]) if not column.is_numeric]
    candidates = filter(_holds_classes, [*edges, *table.columns[::-1]])
    return table.find(*_TARGET_NAMES, *LABEL_NAMES) or next(candidates, None)


def _holds_classes(column: Column) -> bool:
    values = set(column.head(GUESS_ROWS))
    most = FEW_NUMBERS if column.is_numeric else MAX_CLASSES
    few = 1 < len(values) <= min(most, min(column.size, GUESS_ROWS) / 4)
    return few and column_kind(column) in ("numeric", "categorical")


def _likely_group(table: Table, taken: Collection[str]) -> Steps[Column | None]:
    """An identifier that rows share, such as a patient's: such rows are seldom independent."""
    yield Progress("Reading the columns")
    fewest = min(FEWEST_GUESSED_GROUPS, table.n_rows / 4)
    for column in table.columns:
        if column.name not in taken and named_like_identifier(column.name):
            names, codes, _ = column.categories(missing=True)
            if fewest < len(names) < table.n_rows and codes.min() >= 0:
                return column
    return None


def _labelled(
    table: Table, embeddings: Table | None, target: str, group: str | None, overrides: Overrides
) -> Steps[Labelled]:
    yield Progress("Reading the columns")
    if embeddings:
        table = _beside(table, embeddings)
        kinds: dict[str, ColumnKind] = dict.fromkeys(embeddings.names, "numeric")
    else:
        kinds = _detected_kinds(table, {*dict(overrides), *([group] if group else [])})
    kinds |= {name: kind for name, kind in overrides if kind}
    labels = table.column(target)
    names, codes, _ = labels.categories(missing=True)
    labelled = np.flatnonzero(codes >= 0)
    _check_classes(labels, names, len(labelled))
    categorical = [name for name, kind in kinds.items() if kind == "categorical"]
    notes = list(_spelling_notes(table.select([target, *categorical])))
    if len(labelled) < table.n_rows:
        blanks = sorted(set(labels.cells[codes < 0].tolist()))
        notes.append(
            Finding(
                "unlabelled_rows",
                f"Left out {counted(table.n_rows - len(labelled), 'row')} with no label: "
                f"{quoted(target)} is {listed(blanks)} there.",
            )
        )
        table = table.take(labelled)
    return Labelled(table, target, Categories(names, codes[labelled]), group, kinds, notes)


def _spelling_notes(columns: Sequence[Column]) -> Iterator[Finding]:
    for column in columns:
        if merged := column.categories(missing=True).merged:
            note = f"In {quoted(column.name)}, {listed(merged)} counted as other spellings."
            yield Finding("merged_spellings", note, quotes_data=True)


def _detected_kinds(table: Table, leave_out: Collection[str]) -> dict[str, ColumnKind]:
    try:
        return column_kinds(table, leave_out)
    except ContractError as error:
        raise ContractError(
            f"{error} Or name the column in the {CATEGORY_COL.key} or {IGNORE.key} setting.",
            setting=IGNORE.key,
        ) from error


def _beside(table: Table, embeddings: Table) -> Table:
    if embeddings.n_rows != table.n_rows:
        raise ContractError(
            f"{embeddings.name} has {counted(embeddings.n_rows, 'row')}, and {table.name} has "
            f"{table.n_rows:,}. Give one embedding for each row of the table, in the same order."
        )
    return replace(table, columns=table.columns + embeddings.columns)


def _check_classes(labels: Column, names: Sequence[str], n_rows: int) -> None:
    found = (
        f"{labels.origin.name}, column {quoted(labels.name)}: found "
        f"{counted(len(names), 'distinct value')} in {counted(n_rows, 'labelled row')}"
    )
    if len(names) < 2:
        raise RefusalError(f"{found}. A classifier needs at least two classes: check the target.")
    if len(names) > MAX_CLASSES:
        raise RefusalError(
            f"{found}, and the limit is {MAX_CLASSES:,} classes. Check the target setting, "
            "or merge the values into fewer classes.",
            setting=TARGET.key,
        )
    fractions = labels.is_numeric and not all(name.lstrip("+-").isdigit() for name in names)
    if len(names) > FEW_NUMBERS and (fractions or len(names) > n_rows / 2):
        raise RefusalError(
            f"{found}, which looks like a measurement or a name, not a class. Check the target "
            "setting, or cut the values into a few ranges.",
            setting=TARGET.key,
        )
