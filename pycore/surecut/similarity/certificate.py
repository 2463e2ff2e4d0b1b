"""From labelled pairs to the lowest cut-off with a certified precision."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from surecut.errors import ContractError
from surecut.numerics.arrays import Bools, Indices, finite_floats
from surecut.parameters import SEED
from surecut.similarity.pairs import Pairs
from surecut.similarity.precision import Trial, precision_at
from surecut.similarity.rule import PRECISION, PREVALENCE, SimilarityRule
from surecut.stats.settings import DELTA
from surecut.tables import Table


@dataclass(frozen=True, eq=False)
class SimilarityFit:
    """A rule, and how it does on all the labelled pairs, with `precision` at its prevalence."""

    rule: SimilarityRule
    pairs: Pairs
    trial: Trial
    precision: float
    recall: float
    false_match_rate: float

    @property
    def certified(self) -> bool:
        return math.isfinite(self.rule.cutoff)


def certify(
    similarity: ArrayLike,
    labels: ArrayLike,
    *,
    items: Any = None,
    precision: float = PRECISION.default,
    prevalence: float | None = None,
    delta: float = DELTA.default,
    seed: int = 0,
) -> SimilarityFit:
    """The lowest cut-off whose precision is at least `precision`, with confidence 1 − `delta`.

    `labels` are true for a match. `items`, [pairs] or [pairs, 2], names what each pair is made of:
    give it if any item or query occurs twice. `prevalence` is the share of true matches in use;
    by default it is taken to be their share here.
    """
    scores = finite_floats(similarity, "similarity", 1)
    match = _matches(labels, len(scores))
    codes = None if items is None else item_codes(Table.of(items, "items").without_index_columns())
    if codes is not None and len(codes) != len(scores):
        raise ContractError(f"items has {len(codes):,} rows for {len(scores):,} pairs. Match them.")
    pairs = Pairs.of_similarities(scores, match, codes, int(SEED.coerce(seed)))
    return certify_pairs(pairs, precision, prevalence, delta)


def certify_embeddings(
    embeddings: ArrayLike,
    pairs: ArrayLike,
    labels: ArrayLike,
    *,
    centre: bool = False,
    precision: float = PRECISION.default,
    prevalence: float | None = None,
    delta: float = DELTA.default,
    seed: int = 0,
) -> SimilarityFit:
    """As `certify`, for the cosines of `pairs` [pairs, 2] of rows of `embeddings`.

    With `centre`, the mean embedding is subtracted first, and is saved in the rule.
    """
    vectors, rows = finite_floats(embeddings, "embeddings", 2), finite_floats(pairs, "pairs", 2)
    if vectors.size == 0 or rows.shape[1] != 2 or not np.isin(rows, np.arange(len(vectors))).all():
        raise ContractError(
            f"pairs must have two columns of row numbers from 0 to {len(vectors) - 1:,}, "
            f"as embeddings has the shape {vectors.shape}."
        )
    match, seed = _matches(labels, len(rows)), int(SEED.coerce(seed))
    labelled = Pairs.of_embeddings(vectors, rows.astype(np.intp), match, centre, seed)
    return certify_pairs(labelled, precision, prevalence, delta)


def certify_pairs(
    pairs: Pairs, precision: float, prevalence: float | None, delta: float
) -> SimilarityFit:
    precision, delta = PRECISION.coerce(precision), DELTA.coerce(delta)
    share = pairs.match_share if prevalence is None else PREVALENCE.coerce(prevalence)
    as_in_use = prevalence is None and not pairs.share_items
    trial = pairs.whole_trial if as_in_use else pairs.remixed_trial
    cutoff = trial.cutoff(precision, share, delta)
    column = "similarity" if pairs.mean is None else "centred_similarity"
    rule = SimilarityRule(cutoff, precision, share, delta, column, pairs.dimension, pairs.mean)
    recall, false_matches = pairs.rates(cutoff)
    measured = precision_at(share, recall, false_matches)
    return SimilarityFit(rule, pairs, trial, float(measured), float(recall), float(false_matches))


def item_codes(table: Table) -> Indices:
    """One code per cell, [rows, columns]. A name means the same item in whichever column it is."""
    known: dict[str, int] = {}
    columns = []
    for column in table.columns:
        names, codes, _ = column.categories()
        recoding = np.array([known.setdefault(name.casefold(), len(known)) for name in names])
        columns.append(recoding.astype(np.intp)[codes])
    return np.column_stack(columns)


def _matches(labels: ArrayLike, size: int) -> Bools:
    values = finite_floats(labels, "labels", 1)
    if len(values) != size or not np.isin(values, (0, 1)).all():
        raise ContractError(f"labels must hold True or False (or 1 or 0) for all {size:,} pairs.")
    return np.asarray(values == 1)
