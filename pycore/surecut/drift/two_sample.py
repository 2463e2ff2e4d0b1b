"""The classifier two-sample test: can a model tell the batch's rows from the reference's?"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from surecut.drift.columns import FEWEST_TEXTS
from surecut.drift.encoded import Reading, is_hidden
from surecut.drift.ranks import rank_sum_test
from surecut.models.examples import Examples
from surecut.models.logistic import fit_logistic
from surecut.models.sparse import Matrix, SparseMatrix, column_squares, dense, side_by_side
from surecut.numerics.arrays import Floats, Indices
from surecut.steps import Progress, Steps

FEWEST_ROWS = 10
MOST_ROWS = 3_000
# Reference rows beyond this many per batch row add time and next to no power.
_MOST_IMBALANCE = 10
_CROSSED_FEATURES = 16
# Under one penalty, a feature's scale is the size of the effect expected of it.
_CROSS_SCALE = 0.6
_TEXT_SCALE = 12.0
_PENALTY = 150.0
_MOST_DENSE = 400
_CLUES = 3


@dataclass(frozen=True)
class TwoSample:
    """The outcome of the classifier two-sample test.

    `auc` is 0.5 when the samples cannot be told apart. `clues` name the most telling features.
    """

    auc: float
    p: float
    clues: tuple[str, ...]
    adjusted_p: float = 1.0


def two_sample_test(
    columns: Sequence[tuple[Reading, Reading]], rng: np.random.Generator
) -> Steps[TwoSample | None]:
    """Fit logistic regression on half of each sample, and rank its scores on the other halves.

    After Friedman (2003) and Lopez-Paz and Oquab (2017). `columns` pairs the reference's readings
    with the batch's, whose rows must be independent. Gives None if there are too few rows, or
    nothing to learn from.
    """
    sizes = [len(side.values) for side in columns[0]] if columns else [0]
    if min(sizes) < FEWEST_ROWS:
        return None
    yield Progress("Trying to tell the batch from the reference")
    old, new = (rng.permutation(n)[: min(MOST_ROWS, _MOST_IMBALANCE * min(sizes))] for n in sizes)
    pooled = [
        replace(batch, values=np.concatenate([reference.values[old], batch.values[new]]))
        for reference, batch in columns
    ]
    features, names = _features(pooled)
    if not names:
        return None
    from_batch = (np.arange(len(old) + len(new)) >= len(old)).astype(np.intp)
    fitting, held_out = np.arange(0, len(from_batch), 2), np.arange(1, len(from_batch), 2)
    examples = Examples.of(features, from_batch, 2)[fitting]
    model = yield from fit_logistic(examples, _PENALTY, tolerance=1e-3)
    scores, sides = model.scores(features[held_out])[:, 1], from_batch[held_out]
    # Equal rows must tie, whatever the order in which their terms were added.
    auc, p = rank_sum_test(scores[sides == 0].round(9), scores[sides == 1].round(9), rng)
    influence = model.weights[:, 1] ** 2 * column_squares(examples.features, examples.weights)
    telling = np.argsort(-influence.astype(np.float32), kind="stable")[:_CLUES]
    return TwoSample(auc, p, tuple(names[place] for place in telling))


def _features(pooled: list[Reading]) -> tuple[Matrix, list[str]]:
    """Features of the pooled rows. Nothing here knows which sample a row came from."""
    encode = {"numeric": _standardised, "categorical": _one_hot, "text": _tf_idf}
    blocks, titles = zip(*(encode[reading.kind](reading) for reading in pooled), strict=True)
    features, names = side_by_side(blocks), list(chain.from_iterable(titles))
    owners = np.repeat(np.arange(len(pooled)), [block.shape[1] for block in blocks])
    is_word = np.array([reading.kind == "text" for reading in pooled])[owners]
    products, crossed = _products(features, np.flatnonzero(~is_word), owners)
    names += [f"{names[left]} × {names[right]}" for left, right in crossed]
    if len(names) <= _MOST_DENSE:
        return np.hstack([dense(features), products]), names
    return side_by_side([features, products]), names


def _standardised(reading: Reading) -> tuple[Matrix, list[str]]:
    """The number with its outer 1% at each end pulled in, and a flag if any is missing."""
    ordered, name = np.sort(reading.present), reading.column
    found = {f"{name} is missing": reading.missing * 1.0} if 0 < reading.missing.mean() < 1 else {}
    if len(ordered) and ordered[0] < ordered[-1]:
        cut = len(ordered) // 100
        low, high = ordered[[cut, -1 - cut] if ordered[cut] < ordered[-1 - cut] else [0, -1]]
        values = np.clip(reading.values, low, high) / max(abs(low), abs(high))
        found[name] = np.nan_to_num((values - np.nanmean(values)) / np.nanstd(values))
    return np.reshape([*found.values()], (len(found), len(reading.values))).T, [*found]


def _one_hot(reading: Reading) -> tuple[Matrix, list[str]]:
    """One feature for each category, and a last one for any that is missing or rare."""
    codes = np.nan_to_num(reading.values, nan=len(reading.keys)).astype(np.intp)
    kept = np.flatnonzero(np.bincount(codes, minlength=len(reading.keys) + 1)[:-1] >= FEWEST_TEXTS)
    places = np.full(len(reading.keys) + 1, len(kept))
    places[kept] = np.arange(len(kept))
    size, names = len(codes), [*(_shown(reading.names[code]) for code in kept), "(other)"]
    matrix = SparseMatrix(np.arange(size), places[codes], np.ones(size), (size, len(names)))
    return matrix, [f"{reading.column} = {name}" for name in names]


def _tf_idf(reading: Reading) -> tuple[Matrix, list[str]]:
    """Each word that a text uses weighs its inverse document frequency; rows have equal length."""
    texts = [dict.fromkeys(text) for text in reading.words()]
    counts = Counter(chain.from_iterable(texts))
    shared = [word for word, count in counts.items() if count >= FEWEST_TEXTS]
    places = {word: place for place, word in enumerate(shared)}
    found = [[places[word] for word in text if word in places] for text in texts]
    rows = np.repeat(np.flatnonzero(~reading.missing), np.array([*map(len, found)], np.intp))
    words = np.fromiter(chain.from_iterable(found), np.intp)
    weights = 1 + np.log((1 + len(texts)) / (1 + np.bincount(words)))[words]
    weights *= _TEXT_SCALE / np.sqrt(np.bincount(rows, weights**2))[rows]
    matrix = SparseMatrix(rows, words, weights, (len(reading.values), len(shared)))
    return matrix, [f"{reading.column}: {_shown(word)}" for word in shared]


def _shown(value: str) -> str:
    return "(no longer seen)" if is_hidden(value) else value


def _products(features: Matrix, candidates: Indices, owners: Indices) -> tuple[Floats, Indices]:
    """Products of the leading candidates of different columns, and which two made each.

    They show a change in how columns go together, which no one column does.
    """
    squares = column_squares(features, np.ones(features.shape[0]))[candidates]
    leading = np.sort(candidates[np.argsort(-squares, kind="stable")[:_CROSSED_FEATURES]])
    values = dense(features, leading)
    values = np.clip((values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-9), -3, 3)
    left, right = np.nonzero(owners[leading, None] < owners[leading])
    products = values[:, left] * values[:, right] * _CROSS_SCALE
    return products, np.column_stack([leading[left], leading[right]])
