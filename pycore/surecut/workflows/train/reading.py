"""Which column of a training table is the target, and what each of the others is taken for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from surecut.errors import ContractError, Question, RefusalError, listed, quoted
from surecut.findings import Finding
from surecut.parameters import Names, Switch
from surecut.schema.kinds import ColumnKind, column_kinds
from surecut.schema.labels import FEW_NUMBERS, is_quantity, read_classes
from surecut.schema.leakage import hidden_groups
from surecut.schema.targets import MAX_CLASSES, guess_target
from surecut.steps import Progress, Steps
from surecut.tables import Categories, Column, Table
from surecut.workflows.relations import GROUP, SPLIT, read_group
from surecut.workflows.request import Request, Slot
from surecut.workflows.wording import counted

# Columns and the kinds that the user gave them; None leaves a column out.
Overrides: TypeAlias = tuple[tuple[str, ColumnKind | None], ...]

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
NA_IS_CLASS = Switch(
    "na_is_class",
    "NA is a class",
    help="Whether a label such as NA or null is a class, and not a missing label.",
    default_text="judged from the other labels",
    advanced=True,
)


@dataclass(frozen=True, eq=False)
class Labelled:
    """The rows that have a label, with any embeddings beside them.

    `taken` are the columns whose role the user has settled, and `guessed` the kinds of the rest.
    `leaks` give the target away.
    """

    table: Table
    target_name: str
    target: Categories
    findings: Sequence[Finding]
    kinds: Mapping[str, ColumnKind] = field(default_factory=dict)
    taken: tuple[str, ...] = ()
    guessed: Mapping[str, ColumnKind] = field(default_factory=dict)
    leaks: tuple[str, ...] = ()


def read_labelled(request: Request) -> Steps[Labelled]:
    table = request.table(DATA).with_lists_spread
    guess = yield from request.stage(_guess_target, table)
    target = request.required_column(TARGET, table, guess)
    overrides = _overrides(request, table, target)
    insisted = overrides.pop(target.name, None) == "categorical"
    na_is_class = request.switch(NA_IS_CLASS) if NA_IS_CLASS.key in request.settings else None
    embeddings = next((each.with_lists_spread for each in request.tables(EMBEDDINGS)), None)
    rows = yield from request.stage(_rows, table, embeddings, target, na_is_class, insisted)
    taken = (target.name, *(name for name, kind in overrides.items() if kind))
    group = yield from read_group(request, rows.table, taken)
    if group and group.name in taken:
        raise _two_roles(group, GROUP)
    overrides |= {column.name: None for column in (group, request.column(SPLIT, table)) if column}
    ask_group = group is None and GROUP.key not in request.settings
    arguments = rows, embeddings, tuple(overrides.items()), taken, ask_group
    return (yield from request.stage(_with_kinds, *arguments))


def _overrides(request: Request, table: Table, target: Column) -> dict[str, ColumnKind | None]:
    overrides: dict[str, ColumnKind | None] = {}
    for role, kind in ROLES.items():
        for column in request.columns(role, table):
            clashes = column is target and kind not in (None, "categorical")
            if clashes or overrides.setdefault(column.name, kind) != kind:
                raise _two_roles(column, role)
    return overrides


def _two_roles(column: Column, role: Names) -> ContractError:
    return ContractError(
        f"Column {quoted(column.name)} is named in the {role.key} setting, but it already has "
        "another role. Give each column one.",
        setting=role.key,
    )


def _guess_target(table: Table) -> Steps[Column | None]:
    yield Progress("Reading the columns")
    return guess_target(table)


def _rows(
    table: Table, embeddings: Table | None, labels: Column, na_is_class: bool | None, insisted: bool
) -> Steps[Labelled]:
    yield Progress("Reading the labels")
    table = _beside(table, embeddings) if embeddings else table
    classes = read_classes(labels, na_is_class)
    labelled = np.flatnonzero(classes.codes >= 0)
    _check_classes(labels, classes, len(labelled), insisted)
    notes = list(_spelling_notes(labels.name, classes))
    if len(labelled) < table.n_rows:
        blanks = sorted(set(labels.cells[classes.codes < 0].tolist()))
        message = (
            f"Left out {counted(table.n_rows - len(labelled), 'row')} with no label: "
            f"{quoted(labels.name)} is {listed(blanks)} there."
        )
        notes.append(Finding("unlabelled_rows", message, setting=NA_IS_CLASS.key))
        table = table.take(labelled)
    return Labelled(table, labels.name, Categories(classes.names, classes.codes[labelled]), notes)


def _with_kinds(
    rows: Labelled,
    embeddings: Table | None,
    overrides: Overrides,
    taken: tuple[str, ...],
    ask_group: bool,
) -> Steps[Labelled]:
    yield Progress("Reading the columns")
    table, labels, guessed = rows.table, rows.target.codes, {}
    if embeddings:
        kinds: dict[str, ColumnKind] = dict.fromkeys(embeddings.names, "numeric")
    else:
        kinds = guessed = _detected_kinds(table, {rows.target_name, *dict(overrides)})
    yield Progress("Looking for related rows")
    if ask_group and (hidden := hidden_groups(table, guessed, labels)):
        raise Question(
            f"Rows that share a value of {listed(hidden)} nearly always share their label. If "
            "those are people or items, and new rows will bring new ones, a model would only "
            "learn them by heart. Will they be new?",
            setting=GROUP.key,
            options={**{name: f"New values of {name}" for name in hidden}, "": "The same values"},
        )
    kinds = kinds | {name: kind for name, kind in overrides if kind}
    notes = [*rows.findings]
    for column in table.select(name for name, kind in kinds.items() if kind == "categorical"):
        notes += _spelling_notes(column.name, column.categories(missing=True))
    return replace(rows, findings=notes, kinds=kinds, taken=taken, guessed=guessed)


def _spelling_notes(name: str, categories: Categories) -> Iterator[Finding]:
    if categories.merged:
        note = f"In {quoted(name)}, {listed(categories.merged)} counted as other spellings."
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


def _check_classes(labels: Column, classes: Categories, n_rows: int, insisted: bool) -> None:
    names = classes.names
    found = (
        f"{labels.origin.name}, column {quoted(labels.name)}: found "
        f"{counted(len(names), 'distinct value')} in {counted(n_rows, 'labelled row')}"
    )
    if len(names) < 2:
        raise RefusalError(f"{found}. A classifier needs at least two classes: check the target.")
    if not insisted and is_quantity(labels, classes):
        raise RefusalError(
            f"{found}, which measure a quantity and are no classes. To put certified bounds on a "
            "model's predictions of it, use surecut intervals. If they are classes after all, "
            f"name the column in the {CATEGORY_COL.key} setting too.",
            setting=TARGET.key,
        )
    if len(names) > MAX_CLASSES:
        raise RefusalError(
            f"{found}, and the limit is {MAX_CLASSES:,} classes. Check the target setting, "
            "or merge the values into fewer classes.",
            setting=TARGET.key,
        )
    if len(names) > max(FEW_NUMBERS, n_rows / 2):
        raise RefusalError(
            f"{found}, which looks like a name and not a class. Check the target setting.",
            setting=TARGET.key,
        )
