"""What a rule checks in new events before it counts them: their columns, and that none can leak."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from math import inf
from typing import Any, NamedTuple, Self

import numpy as np

from surecut.errors import ContractError, RefusalError
from surecut.events.reading.labelling import Labelling, class_codes
from surecut.events.reading.shifted import FEWEST_COMPARED, unrelated
from surecut.events.reading.trained import CrossFitted
from surecut.events.templates import Templates, effective_events
from surecut.numerics.arrays import Bools, Indices
from surecut.schema.column_profile import ColumnProfile, Role
from surecut.schema.events import missing_codes
from surecut.schema.profile import Profile
from surecut.stats.magnitudes import magnitude_counts
from surecut.tables import Table

OPENING_ROWS = 400
# Twins lie within this share of a standard deviation of each other, across the stripes.
ALIKE = 0.35
RUN_ROWS = 20
# Rounding alone moves fewer events than this to another fold, and to another bin.
MOVED_FOLDS, MOVED_BINS = 0.02, 0.002
# A block is known by its first rows, if those hold too many characters for chance to repeat.
MARK_ROWS, FEWEST_CHARACTERS = 20, 30


@dataclass(frozen=True, eq=False)
class Counted:
    """The `sums` of some blocks, and what the profile has `seen` in them."""

    sums: Any
    seen: Counter[Any]

    def __add__(self, other: Self) -> Self:
        return type(self)(self.sums + other.sums, self.seen + other.seen)


class _Mark(NamedTuple):
    """A digest of a block's first rows and their place in the `file`."""

    digest: bytes
    file: str


def marks_of(block: Table, features: Sequence[str]) -> Counter[Any]:
    """What `refuse_repeated_files` needs to have seen of this block."""
    heads = [set(column.head(MARK_ROWS)) for column in map(block.find, features) if column]
    if sum(len("".join(cells)) for cells in heads if len(cells) > 1) < FEWEST_CHARACTERS:
        return Counter()
    place = int(block.columns[0].origin.row_number(0))
    opening = repr((place, [column.head(MARK_ROWS) for column in block.columns]))
    return Counter([_Mark(blake2b(opening.encode(), digest_size=16).digest(), block.name)])


def refuse_repeated_files(seen: Mapping[Any, int]) -> None:
    """Overlapping patterns give one file twice. Names cannot tell: each year may have its own."""
    files: dict[bytes, list[str]] = {}
    for mark in (key for key in seen if isinstance(key, _Mark)):
        names = files.setdefault(mark.digest, [])
        names += [mark.file] * seen[mark]
        if names[1:]:
            raise ContractError(
                f"{names[0]} and {names[1]} hold the same events, which would count twice. Give "
                "each file once."
            )


def events_profile(table: Table, roles: Mapping[str, Role], labels: Indices) -> Profile:
    """A profile that admits any mixture of the classes, and the far tails of a feature."""
    columns = []
    for name, role in roles.items():
        column = table.column(name)
        profile = ColumnProfile.of(column, role, (-inf, inf) if role == "numeric" else None)
        if role == "numeric":
            # The envelope of the classes' histograms, since one class may be twice another in size.
            envelope: Counter[int] = Counter()
            for label in range(labels.max() + 1):
                values = column.numbers(missing=True)[labels == label]
                values = values[~np.isnan(values)]
                counts = magnitude_counts(values).items()
                envelope |= Counter({step: -(-1000 * n // len(values)) for step, n in counts})
            profile = replace(profile, magnitudes=dict(sorted(envelope.items())))
        columns.append(profile)
    return Profile(tuple(columns))


def screened_whole(profile: Profile | None, block: Table, seen: Counter[Any]) -> Table:
    """As `Profile.screen`, but refuses an unreadable row: to leave it out would bias a fit."""
    if profile is None:
        return block
    for known in profile.columns:
        column = block.column(known.name)
        for fault, rows in known.read(column).faults.items():
            if fault != "outside" and not known.usual_share(fault):
                column.refuse(rows, "which is unlike any value that the rule was fitted on")
        if known.role in ("numeric", "score"):
            column.refuse(
                missing_codes(column.try_numbers().values, known),
                "which is far from the labelled values, and looks like a code for no value",
                "Give such events a value, or cut them from the labelled and the new events",
            )
    return profile.screen(block, seen)


def far_scores(profile: Profile | None, seen: Mapping[Any, int]) -> dict[str, int]:
    """By column, how many of the rows `seen` lay far outside the labelled range."""
    columns = profile.columns if profile else ()
    counts = {each.name: seen.get((each.name, each.role, "outside"), 0) for each in columns}
    return {name: count for name, count in counts.items() if count}


def refuse_changed_columns(
    profile: Profile | None, seen: Mapping[Any, int], only: str = ""
) -> None:
    """Refuses what would void a promise, or `only` the finding with that code."""
    for finding in profile.findings(seen) if profile else ():
        if only in ("", finding.code):
            raise ContractError(finding.message.replace("certify", "fit"))


def opening(model: CrossFitted, table: Table, labelling: Labelling) -> Indices:
    """The class, stripe and fold of the first rows, [rows, 3], by which a copy can be known."""
    assert model.stripes
    first = table.take(np.arange(min(OPENING_ROWS, table.n_rows)))
    features, labels = (
        model.features(first),
        class_codes(first.column(labelling.label), labelling.classes),
    )
    return np.column_stack([labels, model.stripes.numbers(features), model.folds(first, features)])


def refuse_moved_folds(fitted: Indices, found: Indices) -> None:
    """Refuses a file that opens with the fitted events, but puts them in other folds."""
    # Twins keep their order when some are lost or gained. With every run of rows reversed, they
    # match only as far as chance and any sorting of the file make them.
    size, gaps = min(len(fitted), len(found)), np.abs(fitted[:, None] - found)
    alike = (gaps[..., 0] == 0) & (gaps[..., 1] <= max(ALIKE * fitted[:, 1].std(), 1))
    places = np.arange(len(fitted))
    jumbled = np.lexsort((-places, places // RUN_ROWS))
    in_order, by_chance = _longest_alignment(alike), _longest_alignment(alike[jumbled])
    if in_order - by_chance >= max(FEWEST_COMPARED, (size - by_chance) / 2):
        moved = _longest_alignment(alike & (gaps[..., 2] == 0)) < (1 - MOVED_FOLDS) * in_order
    else:
        moved = _moved_far(fitted[:size], found[:size])
    if moved:
        raise _leak()


def _moved_far(fitted: Indices, found: Indices) -> bool:
    """Whether the rows, one for one, are no longer alike but still rise and fall together."""
    commonest = np.bincount(fitted[:, 0] + 1).argmax() - 1
    rows = (fitted[:, 0] == commonest) & (found[:, 0] == commonest)
    steps = np.diff(fitted[rows, 1]), np.diff(found[rows, 1])
    if min(map(np.count_nonzero, steps)) < FEWEST_COMPARED or unrelated(*steps):
        return False
    return bool(np.mean(fitted[rows, 2] != found[rows, 2]) > MOVED_FOLDS)


def _longest_alignment(matches: Bools) -> int:
    """The length of the longest common subsequence, where `matches[i, j]` says that two agree."""
    lengths = np.zeros(matches.shape[1] + 1, np.intp)
    for row in matches:
        lengths[1:] = np.maximum.accumulate(np.maximum(lengths[1:], lengths[:-1] + row))
    return int(lengths[-1])


def refuse_moved_bins(fitted: Templates, found: Templates, *, by_size: bool) -> None:
    """Refuses the very weights that were fitted, if they have come to lie in other bins.

    Equal weights identify nothing. With `by_size`, their number alone is then taken as a match.
    """
    rows, sizes = fitted.rows.sum(axis=0), []
    for each in (fitted, found):
        sizes.append(effective_events(each.yields.sum(axis=0), each.variances.sum(axis=0)))
    same = (rows == found.rows.sum(axis=0)) & np.isclose(sizes[0], sizes[1], rtol=1e-5)
    same &= by_size | ~np.isclose(sizes[0], rows, rtol=1e-3)
    if np.abs(fitted.rows - found.rows)[:, same].sum() > 2 * MOVED_BINS * rows[same].sum():
        raise _leak()


def _leak() -> RefusalError:
    return RefusalError(
        "These look like the events that the rule was fitted on, with their features or numbers "
        "changed. Many would meet a model that trained on them, and the templates would be too "
        "good. Fit the rule again with a column of event numbers in the event_id setting, or with "
        "this file in the shifted setting.",
        setting="event_id",
    )
