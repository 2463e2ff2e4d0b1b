"""Certify a similarity cut-off from labelled pairs, and apply a saved one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surecut.errors import ContractError, listed, quoted
from surecut.numerics.arrays import Floats, Indices
from surecut.parameters import SEED, Names, Number, Switch
from surecut.schema import pairs as guess
from surecut.similarity import SimilarityRule
from surecut.similarity.certificate import certify_pairs, item_codes
from surecut.similarity.pairs import Pairs, cosines
from surecut.similarity.rule import PRECISION, PREVALENCE
from surecut.stats.settings import DELTA
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.similarity.view import applied_view, similarity_view
from surecut.workflows.workflow import Application, Destination, Workflow

PAIRS = Slot(
    "pairs", "Labelled pairs", help="A row for each pair: a similarity, and whether it is a match."
)
EMBEDDINGS = Slot(
    "embeddings",
    "Embeddings",
    option=True,
    help="A row for each item, if the pairs have no similarity.",
)

LABEL = Names("label", "Label column", help="Says whether a pair is a true match. May have blanks.")
SIMILARITY = Names("similarity", "Similarity column", help="Higher means more alike.")
ITEM = Names(
    "item", "Item columns", help="What each pair is made of: two items, or a query.", many=True
)
POSITIVE = Names(
    "positive",
    "Label of a match",
    help="The label that means a match.",
    metavar="VALUE",
    advanced=True,
)
CENTRE = Switch("centre", "Centre the embeddings", help="Subtract the mean embedding first.")
DIMENSION = Number(
    "dimension",
    "Embedding dimensions",
    default=0,
    low=0,
    high=4096,
    step=1,
    minimum=0,
    maximum=10**6,
    integer=True,
    advanced=True,
    help="For a column of cosines: draws the 1/√d null beside the measured one. 0 if unknown.",
)


@dataclass(frozen=True, eq=False)
class Scored:
    """The labelled pairs, and the similarity of every row of the table, labelled or not."""

    pairs: Pairs
    similarity: Floats


def _run(request: Request) -> Steps[Result]:
    table, seed = request.table(PAIRS), request.integer(SEED)
    label = request.required_column(LABEL, table, guess.guess_label(table))
    positive = next(iter(request.names(POSITIVE)), None)
    if embeddings := request.tables(EMBEDDINGS):
        rest = [column for column in table.columns if column is not label]
        items = request.columns(ITEM, table, guess.guess_items(table, [label]) or rest[:3])
        scored = yield from request.stage(
            _from_embeddings, embeddings[0], items, label, positive, request.switch(CENTRE), seed
        )
        column, dimension = None, scored.pairs.dimension
    else:
        column = _similarity_column(request, table, label)
        items = request.columns(ITEM, table, guess.guess_items(table, [label, column]))
        scored = yield from request.stage(_from_column, column, items, label, positive, seed)
        dimension = request.integer(DIMENSION) or None
    prevalence = request.number(PREVALENCE, scored.pairs.match_share)
    chosen = None if prevalence == scored.pairs.match_share else prevalence
    fit = certify_pairs(scored.pairs, request.number(PRECISION), chosen, request.number(DELTA))
    rule = replace(fit.rule, column=column.name) if column else fit.rule
    unlabelled = table.n_rows - len(scored.pairs.match)
    view = similarity_view(fit, dimension, has_items=bool(items), unlabelled=unlabelled)
    added = {} if column else {rule.column: scored.similarity}
    return Result(
        view, rule, lambda: table.with_columns(added | _verdicts(rule, scored.similarity))
    )


def _similarity_column(request: Request, table: Table, label: Column) -> Column:
    items = guess.guess_items(table, [label])
    column = request.column(SIMILARITY, table, guess.guess_similarity(table, [label, *items]))
    if column is None:
        raise ContractError(
            f"{table.name} has no obvious similarity column among {listed(table.names, 12)}. "
            "Choose one with the similarity setting, or give the items' embeddings as well.",
            setting=SIMILARITY.key,
        )
    return column


def _from_column(
    column: Column, items: Sequence[Column], label: Column, positive: str | None, seed: int
) -> Steps[Scored]:
    yield Progress("Choosing independent pairs")
    similarity, labels = column.numbers(), guess.match_codes(label, positive)
    known = np.flatnonzero(labels >= 0)
    codes = item_codes(Table("items", tuple(items)).take(known)) if items else None
    pairs = Pairs.of_similarities(similarity[known], labels[known] == 1, codes, seed)
    return Scored(pairs, similarity)


def _from_embeddings(
    embeddings: Table,
    items: Sequence[Column],
    label: Column,
    positive: str | None,
    centre: bool,
    seed: int,
) -> Steps[Scored]:
    if len(items) != 2:
        raise ContractError(
            f"With embeddings, each pair needs two item columns, but {label.origin.name} gives "
            f"{listed(each.name for each in items) or 'none'}. Name both with the item setting.",
            setting=ITEM.key,
        )
    yield Progress("Reading the embeddings")
    ids, vectors = _vectors(embeddings)
    rows = np.column_stack([_rows_of(column, ids, embeddings) for column in items])
    yield Progress("Choosing independent pairs")
    labels = guess.match_codes(label, positive)
    known = labels >= 0
    pairs = Pairs.of_embeddings(vectors, rows[known], labels[known] == 1, centre, seed)
    return Scored(pairs, pairs.similarity if known.all() else cosines(vectors, rows, pairs.mean))


def _vectors(table: Table) -> tuple[Column | None, Floats]:
    """The column that names each embedding, if there is one, and the numbers."""
    ids = guess.guess_ids(table)
    names = [column.name for column in table.columns if column is not ids and column.is_numeric]
    if len(names) < 2:
        raise ContractError(
            f"{table.name} has {len(names)} columns of numbers. Embeddings need one row for each "
            "item and one column for each dimension."
        )
    return ids, table.matrix(names)


def _rows_of(column: Column, ids: Column | None, embeddings: Table) -> Indices:
    if ids is None:
        rows = column.codes_for([str(row) for row in range(embeddings.n_rows)])
        last = embeddings.n_rows - 1
        column.refuse(rows < 0, f"which is not a row of {embeddings.name}, 0 to {last:,}")
        return rows
    names, codes, _ = ids.categories(exact=True)
    ids.refuse(np.bincount(codes)[codes] > 1, "more than once", "Give each item one embedding")
    found = column.codes_for(names)
    column.refuse(found < 0, f"which is not in column {quoted(ids.name)} of {embeddings.name}")
    return np.argsort(codes)[found]


def _verdicts(rule: SimilarityRule, similarity: Floats) -> dict[str, Any]:
    return {"accepted": rule.predict(similarity)}


def _apply(rule: SimilarityRule, block: Table) -> Mapping[str, Any]:
    numeric = [column.name for column in block.columns if column.is_numeric]
    if block.find(rule.column) or not rule.dimension:
        return _verdicts(rule, block.column(rule.column).numbers())
    if len(numeric) != 2 * rule.dimension:
        raise ContractError(
            f"{block.name} has {len(numeric):,} columns of numbers. This rule needs a column named "
            f"{quoted(rule.column)}, or two embeddings of {rule.dimension:,} numbers side by side."
        )
    similarity = rule.similarity(*np.hsplit(block.matrix(numeric), 2))
    return {rule.column: similarity, **_verdicts(rule, similarity)}


APPLICATION = Application(_apply, "accepted", applied_view)

WORKFLOW = Workflow(
    _run,
    inputs=(PAIRS, EMBEDDINGS),
    parameters=(
        PRECISION, PREVALENCE, CENTRE, LABEL, SIMILARITY, ITEM, POSITIVE, DIMENSION, DELTA, SEED,
    ),
    destinations=(
        Destination("out", "rule", "RULE", "Save the cut-off as a rule."),
        Destination("rows", "rows", "OUT.csv", "Write every pair with its verdict."),
    ),
)  # fmt: skip
