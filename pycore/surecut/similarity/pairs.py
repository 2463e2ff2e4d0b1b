"""Labelled pairs with their similarities, and the independent ones that a certificate may use."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from surecut.errors import RefusalError
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.similarity.precision import Trial
from surecut.stats.abstention import RiskCurve
from surecut.stats.copies import copy_steps, misranked
from surecut.steps import Steps

_BLOCK_CELLS = 1 << 20
# At least this share of the items is kept out of the certificate to give the mean.
_SHARE_FOR_MEAN = 0.1


@dataclass(frozen=True, eq=False)
class Pairs:
    """`certifying` lists, in random order, pairs of which no two share an item.

    `dimension` and `mean`, the vector subtracted before taking cosines, come with embeddings.
    """

    similarity: Floats
    match: Bools
    certifying: Indices
    seed: int
    dimension: int | None = None
    mean: Floats | None = None

    def __post_init__(self) -> None:
        if self.match.all() or not self.match.any():
            raise RefusalError(
                f"Of the {len(self.match):,} labelled pairs, {np.count_nonzero(self.match):,} are "
                "matches. A cut-off needs both matches and non-matches: label some of each."
            )

    @classmethod
    def of_similarities(
        cls, similarity: Floats, match: Bools, items: Indices | None, seed: int
    ) -> Self:
        """`items` [pairs, any] holds codes. Without them the pairs are taken to be independent."""
        order = np.random.default_rng(seed).permutation(len(match))
        return cls(
            similarity, match, order if items is None else _disjoint(order, match, items), seed
        )

    @classmethod
    def of_embeddings(
        cls, vectors: Floats, items: Indices, match: Bools, centre: bool, seed: int
    ) -> Self:
        """`items` [pairs, 2] holds rows of `vectors`."""
        certifying = _disjoint(np.random.default_rng(seed).permutation(len(match)), match, items)
        mean = None
        if centre:
            # The score must be fixed before the certifying pairs are seen, and so must the mean.
            spare = np.ones(len(vectors), bool)
            certifying = certifying[: int((1 - _SHARE_FOR_MEAN) * len(vectors) / 2)]
            spare[items[certifying]] = False
            mean = np.sum(vectors[spare] / np.count_nonzero(spare), axis=0)
        return cls(cosines(vectors, items, mean), match, certifying, seed, vectors.shape[1], mean)

    @property
    def column(self) -> str:
        """The name of a column of these similarities."""
        return "similarity" if self.mean is None else "centred_similarity"

    @property
    def share_items(self) -> bool:
        """Whether some pairs had to be left out of the certificate."""
        return len(self.certifying) < len(self.match)

    @property
    def match_share(self) -> float:
        return float(self.match.mean())

    @cached_property
    def matches(self) -> Floats:
        """The similarities of all true matches, in rising order."""
        return np.sort(self.similarity[self.match])

    @cached_property
    def others(self) -> Floats:
        """Those of all non-matches: the measured null distribution."""
        return np.sort(self.similarity[~self.match])

    @cached_property
    def whole_trial(self) -> Trial:
        """All the pairs, for when they are independent and a random sample of those in use."""
        return Trial(RiskCurve.of(self.similarity, self.match), self.match_share)

    @cached_property
    def remixed_trial(self) -> Trial:
        """The independent pairs, for any share of matches in use."""
        scores, match = self.similarity[self.certifying], self.match[self.certifying]
        return Trial.at_known_mix(
            scores[match], scores[~match], np.random.default_rng([self.seed, 1])
        )

    def rates(self, cutoffs: Floats | float) -> tuple[Floats, Floats]:
        """Recall and false-match rate over all the pairs, accepting at or above each cut-off."""
        recall, false_matches = (
            np.asarray(1 - np.searchsorted(side, cutoffs) / len(side))
            for side in (self.matches, self.others)
        )
        return recall, false_matches


def copied_pairs(similarity: Floats, match: Bools) -> Steps[Indices | None]:
    """A code for each pair, shared by copies of one; None if there are no copies."""
    return copy_steps([similarity], misranked(similarity, match))


def cosines(vectors: Floats, items: Indices, mean: Floats | None = None) -> Floats:
    """The cosine of each pair of rows, after subtracting `mean`. A zero vector gives 0."""
    unit = vectors - (0 if mean is None else mean)
    # Scaled first, so that the squares can neither overflow nor vanish.
    unit /= np.maximum(np.abs(unit).max(axis=1, keepdims=True), np.finfo(float).tiny)
    unit /= np.maximum(np.sqrt(np.einsum("nd,nd->n", unit, unit)), 1e-100)[:, None]
    blocks = np.array_split(items, len(items) * vectors.shape[1] // _BLOCK_CELLS + 1)
    products = [np.einsum("nd,nd->n", unit[block[:, 0]], unit[block[:, 1]]) for block in blocks]
    # Rounded, so that a pair at the cut-off stays there on every machine.
    return np.concatenate(products).round(12)


def both_written(vectors: Floats, items: Indices) -> Bools:
    """The pairs in which neither text is blank. A blank text's vector is zero."""
    return np.asarray(np.asarray(vectors.any(axis=1))[items].all(axis=1))


def text_cosines(vectors: Floats, items: Indices, mean: Floats | None) -> Floats:
    """`cosines` of an encoder's vectors; NaN where a text is blank."""
    blank = ~both_written(vectors, items)
    # An encoder works in single precision, whose last digits differ between machines.
    return np.where(blank, np.nan, cosines(vectors, items, mean).round(4))


def _disjoint(order: Indices, match: Bools, items: Indices) -> Indices:
    """Pairs that use each item once, chosen without a look at their similarities.

    Matches and non-matches take turns, so that the commoner class does not use up the items.
    """
    if np.bincount(items.ravel()).max(initial=0) <= 1:
        return order
    used: set[int] = set()
    chosen: list[int] = []
    queues = [iter(order[match[order] == wanted].tolist()) for wanted in (True, False)]
    members = items.tolist()
    while queues:
        queue = queues.pop(0)
        pair = next((pair for pair in queue if used.isdisjoint(members[pair])), None)
        if pair is not None:
            used.update(members[pair])
            chosen.append(pair)
            queues.append(queue)
    return np.array(chosen, np.intp)
