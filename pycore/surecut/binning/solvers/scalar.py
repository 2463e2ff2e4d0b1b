"""The exact best intervals on a line, by dynamic programming.

A cut at position j falls between the sorted values j − 1 and j. The programme maximises Σ T²/W,
and first narrows each cut to a window that provably holds its optimum.
"""

import math
from typing import NamedTuple

import numpy as np

from surecut.numerics.arrays import Floats, Indices
from surecut.steps import Progress, Steps

STEP = Progress("Placing the cuts")


class Prefix(NamedTuple):
    """The mass W and the total T of everything before each position."""

    masses: Floats
    totals: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> "Prefix":
        return cls(np.append(0.0, np.cumsum(weights)), np.append(0.0, np.cumsum(weights * values)))

    def kept(self, starts: Indices, stops: Indices) -> Floats:
        """T²/W of these intervals; zero for an empty one."""
        masses = self.masses[stops] - self.masses[starts]
        totals = self.totals[stops] - self.totals[starts]
        return totals * (totals / np.where(masses > 0, masses, np.inf))


def best_intervals(values: Floats, weights: Floats, n_bins: int) -> Steps[Indices]:
    """The labels, ascending with the values, of the intervals with the least weighted error.

    Needs positive weights and at least `n_bins` values.
    """
    order = np.argsort(values)
    ordered, masses = values[order], weights[order]
    ordered -= np.average(ordered, weights=masses)
    prefix = Prefix.of(ordered, masses)
    windows = yield from _windows(ordered, masses, prefix, n_bins)

    kept, starts, choices = np.zeros(1), range(1), []
    for stops in windows:
        kept, chosen = _extend(prefix, kept, starts, stops)
        choices.append(chosen)
        starts = stops
        yield STEP
    cuts = [len(values)]
    for stops, chosen in zip(reversed(windows), reversed(choices), strict=True):
        cuts.append(chosen[cuts[-1] - stops.start])
    labels = np.empty(len(values), np.intp)
    labels[order] = np.repeat(np.arange(n_bins), np.diff(cuts[::-1]))
    return labels


def _extend(prefix: Prefix, kept: Floats, starts: range, stops: range) -> tuple[Floats, Indices]:
    """Add one interval: the best value at each of `stops`, and the start that gives it.

    The best start never falls as the stop rises. So every other stop is solved between the
    answers of its neighbours, a whole level of the divide and conquer at a time.
    """
    count = len(stops)
    values = np.empty(count)
    # One entry on either side holds the limits of the search.
    chosen = np.empty(count + 2, np.intp)
    chosen[0], chosen[-1] = starts[0], starts[-1]
    for level in reversed(range(count.bit_length())):
        stride = 1 << level
        slots = np.arange(stride, count + 1, 2 * stride)
        ends = slots + (stops.start - 1)
        lowest = chosen[slots - stride]
        lengths = np.minimum(chosen[np.minimum(slots + stride, count + 1)], ends - 1) - lowest + 1
        firsts = np.cumsum(lengths) - lengths
        trials = np.arange(firsts[-1] + lengths[-1]) + np.repeat(lowest - firsts, lengths)
        totals = kept[trials - starts.start] + prefix.kept(trials, np.repeat(ends, lengths))
        values[slots - 1] = best = np.maximum.reduceat(totals, firsts)
        winners = np.where(totals == np.repeat(best, lengths), trials, starts.stop)
        chosen[slots] = np.minimum.reduceat(winners, firsts)
    return values, chosen[1:-1]


def _windows(values: Floats, weights: Floats, prefix: Prefix, n_bins: int) -> Steps[list[range]]:
    """The positions at which each interval can end in an optimal partition.

    Spreading a block of values to its two ends, keeping its mass and mean, can only raise what
    intervals keep. So if cut k lies in that block, the spread problem with cut k before, between
    or after those two ends bounds the value. Blocks whose bound is beaten are ruled out.
    """
    count = len(values)
    lows, highs = np.arange(1, n_bins), np.arange(count - n_bins + 1, count)
    n_blocks = math.isqrt(count * n_bins) // 2
    if n_bins > 1 and count > 16 * n_blocks:
        edges = _block_edges(values, weights, n_blocks)
        ends, masses = _spread(values, weights, edges)
        before = yield from _best_values(ends, masses, n_bins - 1)
        after = yield from _best_values(-ends[::-1], masses[::-1], n_bins - 1)
        through = before + after[::-1, ::-1]
        cuts = np.concatenate([[0], np.sort(edges[through.argmax(axis=1) // 2]), [count]])
        attained = prefix.kept(cuts[:-1], cuts[1:]).sum()
        reachable = through >= attained * (1 - 1e-10)
        possible = reachable[:, :-1:2] | reachable[:, 1::2] | reachable[:, 2::2]
        firsts, lasts = (
            edges[possible.argmax(axis=1)],
            edges[::-1][possible[:, ::-1].argmax(axis=1)],
        )
        # Each cut also needs room for the intervals before and after it.
        lows = lows + np.maximum.accumulate(np.clip(firsts - lows, 0, count - n_bins))
        highs = np.clip(lasts, lows, highs)
    return [*map(range, lows, highs + 1), range(count, count + 1)]


def _block_edges(values: Floats, weights: Floats, n_blocks: int) -> Indices:
    """Blocks that spreading changes about equally."""
    effort = np.cumsum(np.cbrt(weights[1:] * np.diff(values) ** 2))
    inner = np.searchsorted(effort, np.linspace(0, effort[-1], n_blocks, endpoint=False)) + 1
    edges = np.concatenate([[0], inner, [len(values)]])
    distinct: Indices = edges[np.diff(edges, prepend=-1) > 0]
    return distinct


def _spread(values: Floats, weights: Floats, edges: Indices) -> tuple[Floats, Floats]:
    lows, highs = values[edges[:-1]], values[edges[1:] - 1]
    masses = np.add.reduceat(weights, edges[:-1])
    above = np.add.reduceat(weights * (values - np.repeat(lows, np.diff(edges))), edges[:-1])
    upper = np.minimum(above / np.where(highs > lows, highs - lows, np.inf), masses)
    return np.column_stack([lows, highs]).ravel(), np.column_stack([masses - upper, upper]).ravel()


def _best_values(values: Floats, weights: Floats, most: int) -> Steps[Floats]:
    """[most, n + 1]: the best value of at most 1, 2, … intervals up to each position."""
    prefix, count = Prefix.of(values, weights), len(values)
    table = np.zeros((most, count + 1))
    table[0] = prefix.kept(np.zeros(1, np.intp), np.arange(count + 1))
    for row in range(1, most):
        table[row, 1:] = _extend(prefix, table[row - 1], range(count), range(1, count + 1))[0]
        yield STEP
    return table
