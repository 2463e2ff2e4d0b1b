"""Certify a similarity cut-off from labelled pairs, and apply a saved one."""

import math
from dataclasses import replace

import numpy as np

from surecut.embedding import SentenceEncoder
from surecut.errors import ContractError, listed
from surecut.findings import Finding
from surecut.numerics.arrays import Indices
from surecut.parameters import SEED, Names, Number, Switch
from surecut.rulefile.baseline import Baseline
from surecut.schema import pairs as guess
from surecut.schema.profile import Profile
from surecut.schema.unlabelled import refuse_selective_labels
from surecut.similarity import SimilarityRule
from surecut.similarity.certificate import certify_pairs
from surecut.similarity.precision import risk_in_mix
from surecut.similarity.rule import PRECISION, PREVALENCE
from surecut.stats.settings import DELTA
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.encoder import ENCODER, HOW_TO_ADD, named_encoder
from surecut.workflows.relations import GROUP, REPEATS, TIME, Relations, relate, scope_findings
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.similarity import reading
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


def _run(request: Request) -> Steps[Result]:
    table = request.table(PAIRS)
    label = request.required_column(LABEL, table, (yield from request.stage(_guess_label, table)))
    named = next(iter(request.names(POSITIVE)), None)
    labels, positive = yield from request.stage(reading.read_labels, label, named)
    encoder = yield from named_encoder(request)
    column, items = (
        (None, _texts(request, table, label)) if encoder else _columns(request, table, label)
    )
    taken = tuple(each.name for each in (label, column, *items) if each)
    copies = None
    if column and request.switch(REPEATS):
        copies = yield from request.stage(reading.find_copies, column, labels)
    relations = yield from relate(request, table, taken, copies)
    scored, dimension = yield from _scored(request, column or encoder, items, labels, relations)
    name = column.name if column else scored.pairs.column
    refuse_selective_labels(label, labels < 0, Table.of({name: scored.similarity}).columns)
    others = [each for each in table.columns if each.name not in taken]
    profile, scope = yield from request.stage(
        reading.profiled, scored, name, label, others, relations
    )
    prevalence = request.number(PREVALENCE, scored.pairs.match_share)
    chosen = None if prevalence == scored.pairs.match_share else prevalence
    asked = request.number(PRECISION), chosen, request.number(DELTA)
    fit = yield from certify_pairs(scored.pairs, *asked)
    rule = replace(fit.rule, column=name, positive=positive, profile=profile)
    if encoder:
        rule = _reading_texts(rule, encoder, tuple(each.name for each in items), scored.text_forms)
    unlabelled = int(np.count_nonzero(labels < 0))
    unread = int(np.count_nonzero(np.isnan(scored.similarity)))
    view = similarity_view(
        replace(fit, rule=rule),
        dimension,
        has_items=bool(items),
        unlabelled=unlabelled,
        unread=unread,
    )
    view = view.with_findings(*relations.findings(), *scope_findings(scope))
    if refuted := _refutation(rule, scored, relations):
        view = replace(
            view.with_findings(refuted),
            values={**view.values, "threshold": None, "raw_threshold": None},
        )
        rule = replace(rule, cutoff=math.inf)
    baseline = Baseline.of(rule.signals_of(scored.pairs.similarity[scored.pairs.certifying]))
    rule = replace(rule, baseline=baseline)
    added = {} if column else {name: scored.similarity}

    def rows() -> Table:
        certifying = np.isin(np.arange(table.n_rows), scored.rows[scored.pairs.certifying])
        uses = np.where(certifying, "certify", "")
        accepted = scored.similarity >= rule.cutoff
        return table.with_columns({**added, "accepted": accepted, "used_to": uses})

    return Result(view, rule, rows)


def _guess_label(table: Table) -> Steps[Column | None]:
    yield Progress("Finding the labels")
    return guess.guess_label(table)


def recertify(
    request: Request, rule: SimilarityRule, table: Table, truth: Column
) -> Steps[tuple[Result, Indices]]:
    """A new cut-off for the same similarity. Every labelled pair certifies, and is returned."""
    pairs, rows, share = yield from request.stage(reading.fresh_pairs, rule, table, truth)
    kept = {
        LABEL.key: truth.name,
        SIMILARITY.key: rule.column,
        **({ITEM.key: rule.text_columns} if rule.reads_texts(table) else {}),
        POSITIVE.key: rule.positive,
        PRECISION.key: rule.precision,
        # The file may be richer in matches than the pairs in use were said to be.
        PREVALENCE.key: rule.prevalence if rule.prevalence < share else None,
        DELTA.key: rule.delta,
    }
    again = replace(request, inputs={PAIRS.key: [pairs]}, settings={**kept, **request.settings})
    result = yield from _run(again)
    new = replace(result.rule, dimension=rule.dimension, mean=rule.mean)
    if rule.encoder:
        new = _reading_texts(new, rule.encoder, rule.text_columns, rule.text_forms)
    return Result(result.view, new), rows


def _reading_texts(
    rule: SimilarityRule, encoder: SentenceEncoder, names: tuple[str, ...], forms: tuple[str, ...]
) -> SimilarityRule:
    """The similarity is then the rule's own, so no column's unit is to be checked."""
    profile = rule.profile or Profile()
    profile = replace(profile, columns=tuple(c for c in profile.columns if c.role != "score"))
    return replace(rule, profile=profile, encoder=encoder, text_columns=names, text_forms=forms)


def _columns(request: Request, table: Table, label: Column) -> tuple[Column | None, list[Column]]:
    """The similarity, unless it comes from embeddings, and the items."""
    if not request.tables(EMBEDDINGS):
        column = _similarity_column(request, table, label)
        return column, request.columns(ITEM, table, guess.guess_items(table, [label, column]))
    rest = [column for column in table.columns if column is not label]
    items = request.columns(ITEM, table, guess.guess_items(table, [label]) or rest[:3])
    if len(items) != 2:
        raise ContractError(
            f"With embeddings, each pair needs two item columns, but {table.name} gives "
            f"{listed(each.name for each in items) or 'none'}. Name both with the item setting.",
            setting=ITEM.key,
        )
    return None, items


def _texts(request: Request, table: Table, label: Column) -> list[Column]:
    if request.tables(EMBEDDINGS):
        raise ContractError("Give embeddings or an encoder, and not both.", setting=ENCODER.key)
    items = request.columns(ITEM, table, guess.guess_texts(table, [label]))
    if len(items) != 2 or items[0] is items[1]:
        raise ContractError(
            f"With an encoder, each pair needs two columns of text, and {table.name} has "
            f"{listed(table.names, 12)}. Name both with the item setting.",
            setting=ITEM.key,
        )
    if numbers := [each.name for each in items if each.is_numeric]:
        raise ContractError(
            f"An encoder reads texts, but there are only numbers in {listed(numbers)}. Name the "
            "two columns of text with the item setting.",
            setting=ITEM.key,
        )
    return items


def _scored(
    request: Request,
    source: Column | SentenceEncoder | None,
    items: list[Column],
    labels: Indices,
    relations: Relations,
) -> Steps[tuple[reading.ScoredPairs, int | None]]:
    """The pairs, and the embeddings' length if that is known."""
    seed = request.integer(SEED)
    if isinstance(source, Column):
        scored = yield from request.stage(
            reading.from_column, source, items, labels, relations, seed
        )
        return scored, request.integer(DIMENSION) or None
    arguments = items, labels, relations, request.switch(CENTRE), seed
    if source:
        scored = yield from request.stage(reading.from_texts, source, *arguments)
    else:
        embeddings = request.table(EMBEDDINGS).with_lists_spread
        scored = yield from request.stage(reading.from_embeddings, embeddings, *arguments)
    return scored, scored.pairs.dimension


def _refutation(
    rule: SimilarityRule, scored: reading.ScoredPairs, relations: Relations
) -> Finding | None:
    """The latest fifth of the accepted pairs, judged at the share of matches among the labelled."""
    pairs, time = scored.pairs, relations.design.time
    if time is None:
        return None
    accepted = pairs.certifying[pairs.similarity[pairs.certifying] >= rule.cutoff]
    latest = accepted[np.argsort(-time[scored.rows[accepted]])[: len(accepted) // 5]]
    limit = risk_in_mix(
        rule.precision, rule.prevalence, float(pairs.match[pairs.certifying].mean())
    )
    trial = scored.rows[latest], ~pairs.match[latest], limit, rule.delta
    return relations.refutation(*trial, "accepted pairs were no match")


def _similarity_column(request: Request, table: Table, label: Column) -> Column:
    items = guess.guess_items(table, [label])
    column = request.column(SIMILARITY, table, guess.guess_similarity(table, [label, *items]))
    if column is None:
        texts = guess.guess_texts(table, [label])
        by_texts = f" An encoder can also compare the texts themselves. {HOW_TO_ADD}"
        raise ContractError(
            f"{table.name} has no obvious similarity column among {listed(table.names, 12)}. "
            "Choose one with the similarity setting, or give the items' embeddings as well."
            + (by_texts if texts else ""),
            setting=SIMILARITY.key,
        )
    return column


APPLICATION = Application(SimilarityRule.columns, "accepted", applied_view)

WORKFLOW = Workflow(
    _run,
    inputs=(PAIRS, EMBEDDINGS),
    parameters=(
        PRECISION, PREVALENCE, CENTRE, LABEL, SIMILARITY, ITEM, POSITIVE, DIMENSION, DELTA, SEED,
        GROUP, TIME, REPEATS, ENCODER,
    ),
    destinations=(
        Destination("out", "rule", "RULE", "Save the cut-off as a rule."),
        Destination("rows", "rows", "OUT.csv", "Write every pair with its verdict."),
    ),
)  # fmt: skip
