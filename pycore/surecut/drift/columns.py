"""The tests of one column: its values or categories, how often it is missing, and its words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from surecut.drift.comparisons import Aspect, Comparison, Shares, Spread
from surecut.drift.counts import category_test
from surecut.drift.encoded import Reading
from surecut.drift.ordered import Stretches
from surecut.drift.ranks import ks_test
from surecut.drift.tails import tail_test
from surecut.numerics.arrays import Floats

MOST_TEXTS = 20_000
TAIL = 0.05
# A word that fewer texts use could identify a person, and is not quoted.
FEWEST_TEXTS = 3
_MOST_NEW = 8


@dataclass(frozen=True, eq=False)
class Comparer:
    """Compares two samples' arrays. `ordered` says of each whether it may be in time order."""

    ordered: tuple[bool, bool]
    seed: int = 0

    def column(self, reference: Reading, batch: Reading, earlier: Floats) -> Iterator[Comparison]:
        """Every test that applies. `earlier` holds the numbers of the batches just before."""
        name, old, new = reference.column, reference.present, batch.present
        if reference.missing.any() or batch.missing.any():
            present = (~reference.missing).astype(np.float64), (~batch.missing).astype(np.float64)
            yield self.categories(name, "missing", ("missing", "present"), *present)
        if len(old) == 0 or len(new) == 0:
            return
        if reference.kind == "numeric":
            yield from self.numbers(name, "values", old, new, (-TAIL, TAIL), earlier)
        elif reference.kind == "categorical":
            yield self.categories(name, "categories", batch.names, old, new)
        else:
            yield from self._texts(reference, batch)

    def numbers(
        self,
        column: str,
        aspect: Aspect,
        reference: Floats,
        batch: Floats,
        tails: tuple[float, ...] = (),
        earlier: Floats | tuple[()] = (),
        new: tuple[str, ...] = (),
    ) -> Iterator[Comparison]:
        """The whole distribution, then each of `tails`: a share of the rows, negative if lowest."""
        stretches = Stretches.of_numbers(reference, batch, self.ordered)
        old, fresh, serial = np.sort(reference), np.sort(batch), stretches is not None
        effect, p = ks_test(old, fresh)
        if stretches:
            p = stretches.numbers_p(np.asarray(earlier))
        yield Comparison(column, aspect, effect, p, Spread.of(old, fresh), new, serial)
        for tail in tails:
            sides = (old, fresh) if tail < 0 else (-old, -fresh)
            effect, p = tail_test(*sides, abs(tail))
            end: Aspect = "low values" if tail < 0 else "high values"
            end = "doubt" if aspect == "confidence" else end
            p = stretches.tail_p(p, tail) if stretches and p < 0.5 else p
            yield Comparison(column, end, effect, p, Spread.of(old, fresh, tail), (), serial)

    def categories(
        self, column: str, aspect: Aspect, names: tuple[str, ...], reference: Floats, batch: Floats
    ) -> Comparison:
        codes = (side.astype(np.intp) for side in (reference, batch))
        counts = np.array([np.bincount(side, minlength=len(names)) for side in codes], np.float64)
        novel = np.flatnonzero((counts[0] == 0) & (counts[1] > 0) & (aspect == "categories"))
        commonest = novel[np.argsort(-counts[1, novel], kind="stable")[:_MOST_NEW]]
        if stretches := Stretches.of_codes(reference, batch, self.ordered):
            effect = float(np.abs(counts[0] / len(reference) - counts[1] / len(batch)).sum() / 2)
            p = stretches.codes_p()
        else:
            effect, p = category_test(*counts, seed=self.seed)
        new = tuple(names[place] for place in commonest)
        return Comparison(column, aspect, effect, p, Shares.of(names, counts), new, bool(stretches))

    def _texts(self, reference: Reading, batch: Reading) -> Iterator[Comparison]:
        """Each text gives one number to each test, since a text's words are not independent."""
        rng = np.random.default_rng(self.seed)
        old, new = (
            side.take(np.sort(rng.permutation(len(side.values))[:MOST_TEXTS])).words()
            for side in (reference, batch)
        )
        if not (old and new):
            return
        yield from self.numbers(reference.column, "length", _lengths(old), _lengths(new))
        seen, known = set(chain.from_iterable(old)), reference.vocabulary
        if known is None:
            # A text knows all of its own words, so those that give the vocabulary are not tested.
            first, second = np.split(rng.permutation(len(old)), [len(old) // 2])
            known = frozenset(chain.from_iterable(old[at] for at in first))
            old = [old[at] for at in np.sort(second)]
        unseen = Counter(word for text in new for word in sorted(set(text) - seen - known))
        examples = tuple(word for word, n in unseen.most_common(_MOST_NEW) if n >= FEWEST_TEXTS)
        shares = _unknown_shares(old, known), _unknown_shares(new, known)
        yield from self.numbers(reference.column, "vocabulary", *shares, new=examples)


def _lengths(texts: list[list[str]]) -> Floats:
    return np.array([len(text) for text in texts], np.float64)


def _unknown_shares(texts: list[list[str]], known: frozenset[str]) -> Floats:
    return np.array([sum(word not in known for word in text) / max(len(text), 1) for text in texts])
