"""What a pretrained encoder adds to a model: a second opinion, and a sense of what is off topic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, cast

import numpy as np

from surecut.embedding import SentenceEncoder
from surecut.models.examples import Examples
from surecut.models.logistic import LinearModel
from surecut.models.penalty import LogisticFamily
from surecut.models.selection import Fold, Score, Trial, make_folds, score_of
from surecut.models.sparse import dense
from surecut.models.text import MIN_TEXTS
from surecut.models.topics import Topics
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.numerics.optimise import minimise
from surecut.numerics.softmax import softmax
from surecut.rulefile import Archive
from surecut.steps import Progress, Steps

# The share of texts like the training ones that is given up to catch those that are not.
OFF_TOPIC_SHARE = 0.02
# A model is never believed when it calls a class less likely than this.
LEAST_PROBABILITY = 1e-9
# How many rows' worth of evidence draws each opinion's weight towards a half.
PRIOR_ROWS = 5.0


class Embedded(NamedTuple):
    """Columns of text as `vectors`, [rows, columns, width]. A blank text's is zero."""

    encoder: SentenceEncoder
    columns: tuple[str, ...]
    vectors: Floats


@dataclass(frozen=True, eq=False)
class Meaning:
    """Logistic regression on the texts' vectors, pooled with a model of the words.

    The pooled probability is proportional to p_words^a · p_meaning^b (Genest and Zidek, 1986), with
    `weights` (a, b) fitted on held-out training rows. For each column, a text is off topic if its
    cosine with every one of the `topics` is below `least_nearness`.
    """

    encoder: SentenceEncoder
    text_columns: tuple[str, ...]
    head: LinearModel
    weights: Floats
    topics: tuple[Topics, ...]
    least_nearness: Floats

    def pooled(self, by_words: Floats, vectors: Floats) -> Floats:
        """Class probabilities, from those of the words' model and the vectors of `Embedded`."""
        by_meaning = self.head.probabilities(_side_by_side(vectors))
        scores = np.tensordot(self.weights, _logarithms([by_words, by_meaning]), 1)
        # Rounded, so that a text scores alike on every machine and whatever texts come with it.
        return softmax(scores.round(2))

    def off_topic(self, vectors: Floats) -> dict[str, Bools]:
        """For each column, the rows whose text is not blank and is far from every topic."""
        columns = zip(self.text_columns, self.topics, self.least_nearness, strict=True)
        return {
            name: (topics.nearness(vectors[:, at]) < least) & vectors[:, at].any(axis=1)
            for at, (name, topics, least) in enumerate(columns)
        }

    def pack(self) -> Archive:
        arrays = {"weights": self.weights, "least_nearness": self.least_nearness}
        topics = {f"topics {at}": each.pack() for at, each in enumerate(self.topics)}
        return Archive("meaning", {"columns": list(self.text_columns)}, arrays).with_parts(
            encoder=self.encoder.pack(), head=self.head.pack(), **topics
        )

    @classmethod
    def unpack(cls, archive: Archive, n_classes: int) -> Self:
        encoder, columns = SentenceEncoder.unpack(archive.part("encoder")), archive.texts("columns")
        parts = (archive.part(f"topics {at}") for at in range(len(columns)))
        return cls(
            encoder,
            columns,
            LinearModel.unpack(archive.part("head"), len(columns) * encoder.width, n_classes),
            archive.floats("weights", 2),
            tuple(Topics.unpack(part, encoder.width) for part in parts),
            archive.floats("least_nearness", len(columns)),
        )


class MeaningFit(NamedTuple):
    """How the encoder did `alone` and `pooled`, on the rows that the words' model was scored on."""

    meaning: Meaning
    alone: Trial
    pooled: Score


def fit_meaning(
    embedded: Embedded, words: Examples, by_words: Score, groups: Indices | None, seed: int
) -> Steps[MeaningFit]:
    """`embedded` and `words` are the same rows, and `by_words` is from the folds of this `seed`."""
    encoder, columns, vectors = embedded
    columns_kept = [_without_lone_texts(each, words.labels) for each in vectors.swapaxes(0, 1)]
    examples = replace(words, features=np.hstack(columns_kept))
    folds, family = make_folds(examples, groups, seed), LogisticFamily("numpy")
    alone = yield from family.tune(folds, seed)
    head = cast(LinearModel, (yield from alone.refit(examples)))
    opinions = _logarithms([by_words.probabilities, alone.score.probabilities])
    weights = yield from _pooling_weights(opinions, np.hstack([f.held_out.labels for f in folds]))
    pooled = score_of(softmax(np.tensordot(weights, opinions, 1)), folds)
    topics, least = [], []
    for column in vectors.swapaxes(0, 1):
        yield Progress("Finding the topics")
        texts = replace(words, features=column)
        topics.append(_topics(texts, seed))
        share = OFF_TOPIC_SHARE / len(columns)
        least.append(_least_nearness(make_folds(texts, groups, seed), share, seed))
    meaning = Meaning(encoder, columns, head, weights, tuple(topics), np.array(least))
    return MeaningFit(meaning, alone, pooled)


def _side_by_side(vectors: Floats) -> Floats:
    return vectors.reshape(len(vectors), vectors.shape[1] * vectors.shape[2])


def _logarithms(opinions: Sequence[Floats]) -> Floats:
    return np.log(np.maximum(opinions, LEAST_PROBABILITY))


def _distinct(vectors: Floats, labels: Indices | int = 0) -> Indices:
    """One row for each different text that is not blank, within each of the `labels`."""
    # A few of a vector's numbers tell it from every other.
    keys = np.column_stack([np.broadcast_to(labels, len(vectors)), vectors[:, :4]])
    _, firsts = np.unique(keys, axis=0, return_index=True)
    return np.sort(firsts[vectors[firsts].any(axis=1)])


def _without_lone_texts(vectors: Floats, labels: Indices) -> Floats:
    """The weights of a class with one or two texts would be those texts' vectors, so there
    each text gives way to a blank."""
    texts = np.bincount(labels[_distinct(vectors, labels)], minlength=labels.max() + 1)
    return np.where((texts >= MIN_TEXTS)[labels, None], vectors, 0)


def _pooling_weights(opinions: Floats, labels: Indices) -> Steps[Floats]:
    """The weights of `opinions`, [2, rows, classes], with the least log loss."""
    rows = np.arange(len(labels))
    observed = opinions[:, rows, labels].sum(axis=1)

    def loss(weights: Floats) -> tuple[float, Floats]:
        pooled, away = softmax(np.tensordot(weights, opinions, 1)), weights - 0.5
        missed = -np.log(np.maximum(pooled[rows, labels], 1e-300)).sum()
        gradient = (opinions * pooled).sum(axis=(1, 2)) - observed
        return float(missed + PRIOR_ROWS / 2 * away @ away), gradient + PRIOR_ROWS * away

    found = yield from minimise(loss, np.full(2, 0.5), tolerance=1e-6, label="Pooling the models")
    return found.position


def _topics(texts: Examples, seed: int) -> Topics:
    vectors = dense(texts.features)
    rows = _distinct(vectors)
    return Topics.fit(vectors[rows], texts.labels[rows], seed)


def _least_nearness(folds: Sequence[Fold], share: float, seed: int) -> float:
    """The nearness that all but `share` of held-out texts reach."""
    found = []
    for fitted_on, held_out in folds:
        vectors = dense(held_out.features)
        found.append(_topics(fitted_on, seed).nearness(vectors[vectors.any(axis=1)]))
    nearness = np.sort(np.concatenate(found))
    # The margin keeps rounding from moving a text that stands exactly at the limit.
    return (
        float(nearness[max(int(share * (len(nearness) + 1)) - 1, 0)]) - 1e-4
        if len(nearness)
        else -2.0
    )
