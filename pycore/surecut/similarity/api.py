"""Certifying a cut-off from Python: similarities or embeddings in, a `SimilarityFit` out."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from surecut.errors import ContractError
from surecut.numerics.arrays import Bools, finite_floats
from surecut.parameters import SEED
from surecut.schema.pairs import item_codes
from surecut.schema.profile import Profile
from surecut.similarity.certificate import SimilarityFit, certify_pairs
from surecut.similarity.pairs import Pairs, copied_pairs
from surecut.similarity.rule import PRECISION
from surecut.stats.settings import DELTA
from surecut.stats.splits import one_per_group
from surecut.steps import finish
from surecut.tables import Table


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
    """The lowest cut-off at which P(match | accepted) ≥ `precision`, with confidence 1 − `delta`.

    Parameters
    ----------
    similarity : array, [pairs]
        Higher means more alike. Copies of a pair count once.
    labels : array of bool, [pairs]
        True for a match.
    items : array or data frame, [pairs] or [pairs, 2], optional
        What each pair is made of. Give it if any item or query occurs twice.
    precision, delta : float
    prevalence : float, optional
        The share of true matches in use. By default it is taken to be their share here.
    seed : int

    Examples
    --------
    >>> import numpy as np
    >>> match = np.arange(1000) % 2 == 0
    >>> fit = certify(np.random.default_rng(0).normal(4 * match), match)
    >>> fit.certified, fit.recall > 0.9
    (True, True)
    """
    scores, seed = finite_floats(similarity, "similarity", 1), int(SEED.coerce(seed))
    match = _matches(labels, len(scores))
    codes = None if items is None else item_codes(Table.of(items, "items").without_index_columns())
    if codes is not None and len(codes) != len(scores):
        raise ContractError(f"items has {len(codes):,} rows for {len(scores):,} pairs. Match them.")
    copies = finish(copied_pairs(scores, match))
    rows = one_per_group(np.arange(len(scores)), copies, np.random.default_rng(seed))
    codes = None if codes is None else codes[rows]
    pairs = Pairs.of_similarities(scores[rows], match[rows], codes, seed)
    return _profiled(finish(certify_pairs(pairs, precision, prevalence, delta)))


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
    """As `certify`, for the cosines of pairs of embeddings.

    Parameters
    ----------
    embeddings : array, [items, dimensions]
    pairs : array of int, [pairs, 2]
        Rows of `embeddings`.
    labels : array of bool, [pairs]
    centre : bool
        Subtract the mean embedding first. It is saved in the rule.
    precision, prevalence, delta, seed
        As for `certify`.

    Examples
    --------
    >>> import numpy as np
    >>> vectors, match = np.random.default_rng(0).normal(size=(800, 32)), np.arange(400) < 200
    >>> vectors[400:][match] += 2 * vectors[:400][match]
    >>> certify_embeddings(vectors, np.arange(800).reshape(2, -1).T, match).recall
    1.0
    """
    vectors, rows = finite_floats(embeddings, "embeddings", 2), finite_floats(pairs, "pairs", 2)
    if vectors.size == 0 or rows.shape[1] != 2 or not np.isin(rows, np.arange(len(vectors))).all():
        raise ContractError(
            f"pairs must have two columns of row numbers from 0 to {len(vectors) - 1:,}, "
            f"as embeddings has the shape {vectors.shape}."
        )
    match, seed = _matches(labels, len(rows)), int(SEED.coerce(seed))
    labelled = Pairs.of_embeddings(vectors, rows.astype(np.intp), match, centre, seed)
    return _profiled(finish(certify_pairs(labelled, precision, prevalence, delta)))


def similarity_profile(column: str, pairs: Pairs) -> Profile:
    return Profile.of(Table.of({column: pairs.similarity}), {column: "score"})


def _profiled(fit: SimilarityFit) -> SimilarityFit:
    profile = similarity_profile(fit.rule.column, fit.pairs)
    return replace(fit, rule=replace(fit.rule, profile=profile))


def _matches(labels: ArrayLike, size: int) -> Bools:
    values = finite_floats(labels, "labels", 1)
    if len(values) != size or not np.isin(values, (0, 1)).all():
        raise ContractError(f"labels must hold True or False (or 1 or 0) for all {size:,} pairs.")
    return np.asarray(values == 1)
