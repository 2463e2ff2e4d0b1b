"""The tests of one column: its values or categories, how often it is missing, and its words."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain

import numpy as np

from surecut.drift.counts import category_test
from surecut.drift.findings import Aspect, Finding, Shares, Spread
from surecut.drift.ranks import ks_test
from surecut.drift.readings import Reading
from surecut.models.text import MIN_TEXTS
from surecut.numerics.arrays import Floats
from surecut.schema.text import words

MOST_TEXTS = 20_000
_MOST_NEW = 8


def column_findings(
    reference: Reading, batch: Reading, vocabulary: Collection[str] | None, seed: int
) -> Iterator[Finding]:
    """Every test that applies. Rows must be in random order. `vocabulary` is a model's."""
    name, sides = reference.column, (reference, batch)
    if reference.missing.any() or batch.missing.any():
        counts = np.array([np.bincount(~side.missing, minlength=2) for side in sides], np.float64)
        outcome = category_test(*counts)
        yield Finding(name, "missing", *outcome, Shares.of(("missing", "present"), counts))
    if len(reference.present) == 0 or len(batch.present) == 0:
        return
    if reference.kind == "numeric":
        yield number_finding(name, "values", reference.present, batch.present)
    elif reference.kind == "categorical":
        yield category_finding(
            name, "categories", batch.names, reference.present, batch.present, seed
        )
    else:
        yield from _text_findings(reference, batch, vocabulary)


def number_finding(
    column: str, aspect: Aspect, reference: Floats, batch: Floats, new: tuple[str, ...] = ()
) -> Finding:
    return Finding(column, aspect, *ks_test(reference, batch), Spread.of(reference, batch), new)


def category_finding(
    column: str, aspect: Aspect, names: tuple[str, ...], reference: Floats, batch: Floats, seed: int
) -> Finding:
    codes = (side.astype(np.intp) for side in (reference, batch))
    counts = np.array([np.bincount(side, minlength=len(names)) for side in codes], np.float64)
    novel = np.flatnonzero((counts[0] == 0) & (counts[1] > 0))
    commonest = novel[np.argsort(-counts[1, novel], kind="stable")[:_MOST_NEW]]
    outcome = category_test(*counts, seed=seed)
    new = tuple(names[place] for place in commonest)
    return Finding(column, aspect, *outcome, Shares.of(names, counts), new)


def _text_findings(
    reference: Reading, batch: Reading, vocabulary: Collection[str] | None
) -> Iterator[Finding]:
    """Each text gives one number to each test, since the words of a text are not independent."""
    old, new = (
        [words(side.names[int(code)]) for code in side.present[:MOST_TEXTS].tolist()]
        for side in (reference, batch)
    )
    yield number_finding(reference.column, "length", _lengths(old), _lengths(new))
    seen = set(chain.from_iterable(old))
    if vocabulary is None:
        # A text knows all of its own words, so the texts that give the vocabulary are not tested.
        half = len(old) // 2
        vocabulary, old = list(chain.from_iterable(old[:half])), old[half:]
    known = frozenset(vocabulary)
    unseen = Counter(word for text in new for word in sorted(set(text) - seen - known))
    # As in a model's vocabulary, a word that few texts use could identify a person.
    examples = tuple(word for word, count in unseen.most_common(_MOST_NEW) if count >= MIN_TEXTS)
    shares = _unknown_shares(old, known), _unknown_shares(new, known)
    yield number_finding(reference.column, "vocabulary", *shares, examples)


def _lengths(texts: list[list[str]]) -> Floats:
    return np.array([len(text) for text in texts], np.float64)


def _unknown_shares(texts: list[list[str]], known: frozenset[str]) -> Floats:
    return np.array([sum(word not in known for word in text) / max(len(text), 1) for text in texts])
