"""The definitions, computed slowly and with none of the package's code."""

from itertools import combinations, product

import numpy as np


def binned(scores, weights, labels):
    total = np.zeros((scores.shape[1],) * 2)
    for cell in set(labels):
        inside = labels == cell
        sums = weights[inside] @ scores[inside]
        total += np.outer(sums, sums) / weights[inside].sum()
    return total


def log_retention(scores, weights, labels, nuisance=()):
    def profiled(information):
        block = information[np.ix_(nuisance, nuisance)]
        return np.linalg.slogdet(information)[1] - np.linalg.slogdet(block)[1]

    return profiled(binned(scores, weights, labels)) - profiled((scores.T * weights) @ scores)


def best_gain(scores, weights, labels, nuisance=()):
    before, gains = log_retention(scores, weights, labels, nuisance), []
    for row, cell in product(range(len(labels)), set(labels)):
        if cell != labels[row] and np.count_nonzero(labels == labels[row]) > 1:
            moved = labels.copy()
            moved[row] = cell
            gains.append(log_retention(scores, weights, moved, nuisance) - before)
    return max(gains)


def best_gain_of_many(scores, weights, labels):
    """`best_gain` for a large sample: every move's determinant, from its two changed cells."""
    moments, masses = weights[:, None] * scores, np.bincount(labels, weights)
    sums = np.array([moments[labels == cell].sum(axis=0) for cell in range(len(masses))])

    def kept(sums, masses):
        return sums[..., :, None] * sums[..., None, :] / masses[..., None, None]

    cells, best = kept(sums, masses), -np.inf
    free = np.bincount(labels)[labels] > 1
    labels, moments, weights = labels[free], moments[free], weights[free]
    left = (
        cells.sum(axis=0) - cells[labels] + kept(sums[labels] - moments, masses[labels] - weights)
    )
    for cell in range(len(masses)):
        moved = left - cells[cell] + kept(sums[cell] + moments, masses[cell] + weights)
        best = np.linalg.slogdet(moved[labels != cell])[1].max(initial=best)
    return best - np.linalg.slogdet(cells.sum(axis=0))[1]


def best_partition(scores, weights, n_bins):
    labellings = (np.array((0, *rest)) for rest in product(range(n_bins), repeat=len(scores) - 1))
    filled = (labels for labels in labellings if len(set(labels)) == n_bins)
    return max(log_retention(scores, weights, labels) for labels in filled)


def best_intervals(values, weights, n_bins):
    """The largest Σ T²/W, by trying every set of cuts."""
    order = np.argsort(values)
    labellings = (
        np.searchsorted(cuts, np.arange(len(values)), side="right")
        for cuts in combinations(range(1, len(values)), n_bins - 1)
    )
    return max(binned(values[order, None], weights[order], cells)[0, 0] for cells in labellings)


def quadratic_programme(values, weights, n_bins):
    """The same by the textbook recurrence, over a whole table of intervals."""
    order = np.argsort(values)
    masses = np.append(0, np.cumsum(weights[order]))
    totals = np.append(0, np.cumsum((weights * values)[order]))
    widths = masses - masses[:, None]
    kept = (totals - totals[:, None]) ** 2 / np.where(widths > 0, widths, np.inf)
    kept[widths <= 0] = -np.inf
    best = kept[0]
    for _ in range(n_bins - 1):
        best = (best[:, None] + kept).max(axis=0)
    return best[-1]
