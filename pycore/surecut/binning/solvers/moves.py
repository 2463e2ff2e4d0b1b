"""The exact gain of moving one row to another cell, and a cheap bound that rules most rows out.

Moving (x, w) from cell a to b changes G by α·ppᵀ − β·qqᵀ, where p = x − mₐ, q = x − m_b,
α = w·Wₐ/(Wₐ − w) and β = w·W_b/(W_b + w).
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import EMPTY, between_cells, cell_means, planes_of
from surecut.binning.solvers.objective import LogDet, inverse
from surecut.binning.solvers.products import own_and_rival
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.numerics.backend import NUMPY, Array, Backend, Namespace, blocks, matmul


class Moves(NamedTuple):
    """For each of `rows`, the best destination and the gain of going there."""

    rows: Indices
    targets: Indices
    gains: Floats

    def only(self, chosen: Indices | Bools) -> "Moves":
        return Moves(self.rows[chosen], self.targets[chosen], self.gains[chosen])


class Terms(NamedTuple):
    """pᵀMp [n, 1], and qᵀMq and pᵀMq [n, K], for some metric M."""

    own: Floats
    other: Floats
    cross: Floats


class Pricing:
    """Prices moves against one state of the cells."""

    def __init__(self, sums: Floats, objective: LogDet) -> None:
        self.objective = objective
        self.masses = sums[:, -1]
        self.means = cell_means(sums)
        self.kept = between_cells(sums)
        self.metric = objective.metric(self.kept)

    def bounds(self, atoms: Atoms, labels: Indices, backend: Backend = NUMPY) -> Floats:
        """For each row, the largest α·pᵀMp − β·qᵀMq, which none of its gains exceeds."""
        cells = (-2 * planes_of(self.means, self.metric), self.metric, self.masses)
        bounds: Floats = backend.mapped(_bounds, cells, (*atoms, labels), len(self.masses))
        return bounds

    def best_moves(self, atoms: Atoms, labels: Indices, rows: Indices) -> Moves:
        moves = Moves(rows, np.empty(len(rows), np.intp), np.empty(len(rows)))
        for block in blocks(len(rows), len(self.masses), depth=atoms.rank):
            gains = self.gains(atoms.take(rows[block]), labels[rows[block]])
            moves.targets[block], moves.gains[block] = gains.argmax(axis=1), gains.max(axis=1)
        return moves

    def best_move(self, atoms: Atoms, labels: Indices, bounds: Floats) -> tuple[int, int, float]:
        """The row, destination and gain of the best move, even a losing one. Ties go low."""
        attained = self.best_moves(atoms, labels, bounds.argmax(axis=0, keepdims=True)).gains[0]
        # Where G is nearly singular, rounding can lift a gain above its own bound.
        least = min(attained, bounds.max()) - 1e-9
        moves = self.best_moves(atoms, labels, np.flatnonzero(bounds >= least))
        best = moves.gains.max()
        first = np.argmax(moves.gains >= best - 1e-14 * abs(best))
        return int(moves.rows[first]), int(moves.targets[first]), float(best)

    def gains(self, atoms: Atoms, labels: Indices) -> Floats:
        """[n, K]; −∞ for staying put, for emptying a cell and for making G singular."""
        alpha, beta = self.factors(atoms.weights, labels)
        allowed = self.admissible(atoms.weights, labels)
        return self._exact(alpha, beta, allowed, partial(self.terms, atoms, labels))

    def gaining(
        self, points: Floats, weights: Floats, sources: Indices, targets: Indices, least: float
    ) -> tuple[Indices, Floats]:
        """Which of these moves of `points` [n, R + 1] gain more than `least`, and how much."""
        alpha = leaving_factor(np, weights, self.masses[sources])
        beta = 1 / (1 / weights + 1 / self.masses[targets])
        p, q = (points[:, :-1] - self.means.take(cells, axis=0) for cells in (sources, targets))
        bounds = alpha * _products(p, self.metric, p) - beta * _products(q, self.metric, q)
        hopeful = np.flatnonzero(bounds > least)
        p, q, alpha, beta = p[hopeful], q[hopeful], alpha[hopeful], beta[hopeful]

        def terms(metric: Floats) -> Terms:
            return Terms(_products(p, metric, p), _products(q, metric, q), _products(p, metric, q))

        gains = self._exact(alpha, beta, alpha > 0, terms)
        return hopeful[gains > least], gains[gains > least]

    def _exact(
        self, alpha: Floats, beta: Floats, allowed: Bools, terms: Callable[[Floats], Terms]
    ) -> Floats:
        parts = [(1.0, self.metric)]
        if self.objective.nuisance is not None:
            nuisance = self.objective.nuisance_metric(self.kept)
            parts = [(1.0, inverse(self.kept)), (-self.objective.profiling, nuisance)]
        gains = np.zeros(beta.shape)
        for factor, metric in parts:
            own, other, cross = terms(metric)
            growth = alpha * own - beta * (other + alpha * (own * other - cross**2))
            allowed &= growth > -1
            gains += factor * np.log1p(np.where(allowed, growth, 0.0))
        return np.where(allowed, gains, -np.inf)

    def admissible(self, weights: Floats, labels: Indices) -> Bools:
        """[n, K]: the moves to another cell that leave some mass behind."""
        elsewhere: Bools = labels[:, None] != np.arange(len(self.masses))
        return self.has_company(weights, labels)[:, None] & elsewhere

    def has_company(self, weights: Floats, labels: Indices) -> Bools:
        return weights < (1 - EMPTY) * self.masses[labels]

    def count_moves(self, weights: Floats, labels: Indices) -> int:
        return int(np.count_nonzero(self.has_company(weights, labels))) * (len(self.masses) - 1)

    def factors(self, weights: Floats, labels: Indices) -> tuple[Floats, Floats]:
        """α [n, 1] and β [n, K]."""
        alpha = leaving_factor(np, weights, self.masses[labels])
        return alpha[:, None], 1 / (1 / weights[:, None] + 1 / self.masses)

    def terms(self, atoms: Atoms, labels: Indices, metric: Floats) -> Terms:
        offsets = atoms.points[:-1].T - self.means[labels]
        pulled = matmul(offsets, metric)
        own = (pulled * offsets).sum(axis=1, keepdims=True)
        cross = (pulled * atoms.points[:-1].T).sum(axis=1, keepdims=True) - matmul(
            pulled, self.means.T
        )
        return Terms(own, 2 * cross - own + self.separations(metric)[labels], cross)

    def separations(self, metric: Floats) -> Floats:
        """The squared distances between cell means, [K, K]."""
        products = matmul(matmul(self.means, metric), self.means.T)
        norms = products.diagonal()
        separations: Floats = norms[:, None] + norms - 2 * products
        return separations


def leaving_factor(xp: Namespace, weights: Array, masses: Array) -> Array:
    """α, or zero for a row that is alone in its cell."""
    return weights * masses / xp.where(weights < (1 - EMPTY) * masses, masses - weights, xp.inf)


def _products(left: Floats, metric: Floats, right: Floats) -> Floats:
    products: Floats = np.einsum("nr,nr->n", matmul(left, metric), right)
    return products


def _bounds(
    xp: Namespace,
    planes: Array,
    metric: Array,
    masses: Array,
    points: Array,
    weights: Array,
    labels: Array,
) -> Array:
    norms = (matmul(metric, points[:-1]) * points[:-1]).sum(axis=0)

    def arriving(distances: Array, cells: Array) -> Array:
        distances += norms
        distances /= 1 / weights + 1 / masses[cells]
        return distances

    own, rival = own_and_rival(xp, planes, points, labels, arriving)
    return leaving_factor(xp, weights, masses[labels]) * (own + norms) - rival
