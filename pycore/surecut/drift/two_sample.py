"""The classifier two-sample test: can a model tell the batch's rows from the reference's?"""

from dataclasses import dataclass, replace

import numpy as np

from surecut.drift.ranks import rank_sum_test
from surecut.drift.sample import Sample
from surecut.errors import RefusalError
from surecut.models import Examples, Featuriser, Matrix, dense, fit_logistic
from surecut.models.sparse import column_squares, side_by_side
from surecut.numerics.arrays import Floats, Indices
from surecut.steps import Progress, Steps
from surecut.tables import Table

FEWEST_ROWS = 10
MOST_ROWS = 3_000
# Reference rows beyond this many per batch row add time and next to no power.
_MOST_IMBALANCE = 10
_CROSSED_FEATURES = 16
# Under one penalty, a feature's scale is the size of the effect expected of it.
_CROSS_SCALE = 0.6
_TEXT_SCALE = 12.0
_PENALTY = 150.0
_CLUES = 3


@dataclass(frozen=True)
class TwoSample:
    """`auc` is 0.5 when the samples cannot be told apart. `clues` name the telling features."""

    auc: float
    p: float
    clues: tuple[str, ...]
    adjusted_p: float = 1.0


def two_sample_test(
    reference: Sample, batch: Sample, rng: np.random.Generator
) -> Steps[TwoSample | None]:
    """Fit logistic regression on half of each sample, and rank its scores on the other halves.

    Rows must be in random order. Gives None if there are too few rows, or nothing to learn from.
    """
    smaller = min(reference.size, batch.size)
    if smaller < FEWEST_ROWS:
        return None
    yield Progress("Trying to tell the batch from the reference")
    limit = min(MOST_ROWS, _MOST_IMBALANCE * smaller)
    old, new = (side.take(np.arange(min(side.size, limit))) for side in (reference, batch))
    try:
        features, names = _features(old, new)
    except RefusalError:
        return None
    from_batch = (np.arange(old.size + new.size) >= old.size).astype(np.intp)
    fitting, held_out = np.arange(0, len(from_batch), 2), np.arange(1, len(from_batch), 2)
    examples = Examples.of(features, from_batch, 2)[fitting]
    model = yield from fit_logistic(examples, _PENALTY, tolerance=1e-3)
    scores, sides = model.scores(features[held_out])[:, 1], from_batch[held_out]
    auc, p = rank_sum_test(scores[sides == 0], scores[sides == 1], rng)
    influence = model.weights[:, 1] ** 2 * column_squares(examples.features, examples.weights)
    # A word and its stem tie but for rounding, which must not decide their order.
    telling = np.argsort(-influence.astype(np.float32), kind="stable")[:_CLUES]
    return TwoSample(auc, p, tuple(names[place] for place in telling))


def _features(reference: Sample, batch: Sample) -> tuple[Matrix, list[str]]:
    """Features of the pooled rows. Nothing here knows which sample a row came from."""
    pooled = [old.join(new) for old, new in zip(reference.tested, batch.tested, strict=True)]
    table = Table.of({reading.column: reading.cells() for reading in pooled})
    featuriser = Featuriser.fit(table, {reading.column: reading.kind for reading in pooled})
    features, names = featuriser.transform(table), featuriser.feature_names
    widths = [encoder.width for encoder in featuriser.encoders]
    owners = np.repeat(np.arange(len(widths)), widths)
    is_term = np.array([encoder.kind == "text" for encoder in featuriser.encoders])[owners]
    products, crossed = _products(features, np.flatnonzero(~is_term), owners)
    names += [f"{names[left]} × {names[right]}" for left, right in crossed]
    scale = np.where(is_term, _TEXT_SCALE, 1.0)
    if isinstance(features, np.ndarray):
        return np.hstack([features * scale, products]), names
    scaled = replace(features, values=features.values * scale[features.columns])
    return side_by_side([scaled, products]), names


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
