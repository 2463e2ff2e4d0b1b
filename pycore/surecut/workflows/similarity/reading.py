"""From a table of pairs, and perhaps their items' embeddings, to independent labelled pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from surecut.embedding import SentenceEncoder
from surecut.errors import ContractError, RefusalError, listed, quoted
from surecut.numerics.arrays import Floats, Indices
from surecut.schema import pairs as guess
from surecut.schema.column_profile import written_texts
from surecut.schema.profile import Profile
from surecut.similarity.api import similarity_profile
from surecut.similarity.forms import text_forms, unusual_pairs, usual_forms
from surecut.similarity.pairs import (
    Pairs,
    both_written,
    copied_pairs,
    cosines,
    text_cosines,
)
from surecut.similarity.rule import SimilarityRule
from surecut.stats.copies import misranked
from surecut.stats.splits import one_per_group
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.tables.spelling import fold
from surecut.workflows.encoder import ENCODER
from surecut.workflows.relations import Relations


@dataclass(frozen=True, eq=False)
class ScoredPairs:
    """`pairs` are the `rows` of the table that count. `similarity` covers every row.

    It is NaN where a text is blank, illegible, or not of one of the `text_forms`.
    """

    pairs: Pairs
    rows: Indices
    similarity: Floats
    text_forms: tuple[str, ...] = ()


def read_labels(label: Column, positive: str | None) -> Steps[tuple[Indices, str]]:
    yield Progress("Reading the labels")
    return guess.match_codes(label, positive)


def find_copies(column: Column, labels: Indices) -> Steps[Indices | None]:
    yield Progress("Looking for copies")
    known = labels >= 0
    if (copies := (yield from copied_pairs(column.numbers()[known], labels[known] == 1))) is None:
        return None
    codes = len(labels) + np.arange(len(labels))
    codes[known] = copies
    return codes


def from_column(
    column: Column, items: Sequence[Column], labels: Indices, relations: Relations, seed: int
) -> Steps[ScoredPairs]:
    yield Progress("Choosing independent pairs")
    similarity, rows = column.numbers(), _counting_rows(labels, relations, seed)
    codes = guess.item_codes(Table("items", tuple(items)).take(rows)) if items else None
    pairs = Pairs.of_similarities(similarity[rows], labels[rows] == 1, codes, seed)
    return ScoredPairs(pairs, rows, similarity)


def from_embeddings(
    embeddings: Table,
    items: Sequence[Column],
    labels: Indices,
    relations: Relations,
    centre: bool,
    seed: int,
) -> Steps[ScoredPairs]:
    yield Progress("Reading the embeddings")
    ids, vectors = _vectors(embeddings)
    members = np.column_stack([_rows_of(column, ids, embeddings) for column in items])
    yield Progress("Choosing independent pairs")
    rows = _counting_rows(labels, relations, seed)
    pairs = Pairs.of_embeddings(vectors, members[rows], labels[rows] == 1, centre, seed)
    whole = len(rows) == len(labels)
    similarity = pairs.similarity if whole else cosines(vectors, members, pairs.mean)
    return ScoredPairs(pairs, rows, similarity)


def from_texts(
    encoder: SentenceEncoder,
    items: Sequence[Column],
    labels: Indices,
    relations: Relations,
    centre: bool,
    seed: int,
) -> Steps[ScoredPairs]:
    """Spellings of one text are one item. A pair that the rule would not read does not count."""
    yield Progress("Reading the texts")
    texts = encoder.legible([text for column in items for text in written_texts(column)])
    # Different texts can give the same tokens. Were they one item, the certificate would see only
    # one of the pairs that the encoder cannot tell apart.
    keys = list(zip(map(fold, texts), encoder.tokens(texts), strict=True))
    examples = dict(zip(keys, texts, strict=True))
    places = {each: place for place, each in enumerate(examples)}
    members = np.array([places[each] for each in keys], np.intp).reshape(2, -1).T
    vectors = yield from encoder.embedding(list(examples.values()))
    yield Progress("Choosing independent pairs")
    forms = text_forms(encoder, texts)
    usual = usual_forms(list(compress(forms, np.tile(labels >= 0, 2))))
    unusual = np.any(list(unusual_pairs(forms, usual).values()), axis=0)
    read = both_written(vectors, members) & ~unusual
    if (labels >= 0).any() and not (labels[read] >= 0).any():
        raise RefusalError(
            f"Every labelled pair has a text that is blank, or in characters that {encoder.name} "
            "lacks. Take an encoder for the language of these texts.",
            setting=ENCODER.key,
        )
    rows = _counting_rows(np.where(read, labels, -1), relations, seed)
    pairs = Pairs.of_embeddings(vectors, members[rows], labels[rows] == 1, centre, seed)
    similarity = np.where(read, text_cosines(vectors, members, pairs.mean), np.nan)
    return ScoredPairs(replace(pairs, similarity=similarity[rows]), rows, similarity, usual)


def fresh_pairs(
    rule: SimilarityRule, table: Table, truth: Column
) -> Steps[tuple[Table, Indices, float]]:
    """The labelled pairs that a rule can read, with their similarity; their rows; the matches."""
    yield Progress("Applying the rule")
    similarity, labels = rule.signals(table).score, guess.matches_among(truth, rule.positive)
    rows = np.flatnonzero(~np.isnan(similarity) & (labels >= 0))
    if not rows.size:
        raise ContractError(f"{table.name} has no pair with both a similarity and a label.")
    if rule.reads_texts(table) and (stale := table.find(rule.column)):
        table = replace(table, columns=tuple(c for c in table.columns if c is not stale))
    whole = table if table.find(rule.column) else table.with_columns({rule.column: similarity})
    return whole.take(rows), rows, float(labels[rows].mean())


def looked_up(rule: SimilarityRule, embeddings: Table, pairs: Table) -> Floats:
    """The similarity of new pairs of items, in the form that the rule was certified on."""
    ids, vectors = _vectors(embeddings.with_lists_spread)
    if vectors.shape[1] != rule.dimension:
        raise ContractError(
            f"{embeddings.name} has {vectors.shape[1]} dimensions, but the rule was made from "
            f"{rule.dimension}. Give it embeddings from the same model."
        )
    taken = [column for column in pairs.columns if column.name == rule.truth_column]
    items = guess.guess_items(pairs, taken) or [c for c in pairs.columns if c not in taken]
    if len(items) != 2:
        raise ContractError(
            f"It is not clear which two columns of {pairs.name} name a pair's items, among "
            f"{listed(pairs.names, 12)}. Call them id1 and id2."
        )
    members = np.column_stack([_rows_of(column, ids, embeddings) for column in items])
    return cosines(vectors, members, rule.mean)


def profiled(
    scored: ScoredPairs, column: str, label: Column, others: Sequence[Column], relations: Relations
) -> Steps[tuple[Profile, tuple[Column, ...]]]:
    """The rule's profile, and the columns to whose values its promise is limited."""
    yield Progress("Looking for errors that cluster")
    pairs, group = scored.pairs, relations.group
    failed = misranked(pairs.similarity, pairs.match)[pairs.certifying]
    scope = relations.scope(others, scored.rows[pairs.certifying], failed)
    profile = similarity_profile(column, pairs).limited_to(scope)
    return replace(profile, truth=label.name, group=group.name if group else None), scope


def _counting_rows(labels: Indices, relations: Relations, seed: int) -> Indices:
    rng = np.random.default_rng(seed)
    return one_per_group(np.flatnonzero(labels >= 0), relations.design.groups, rng)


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
