"""Branch and bound for the D-optimal partition, over a batch of nodes at a time.

A node has labelled the first atoms and leaves the rest as cells of their own. Merging cells never
raises the information, so its log determinant caps every completion.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import cell_means
from surecut.binning.solvers.objective import LogDet
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import matmul
from surecut.steps import Progress, Steps

BATCH = 2048
# A bound below the determinant of any regular partition, per direction.
SINGULAR = np.log(1e-12)


class Proof(NamedTuple):
    """`open_bound` is the highest bound left unexplored; None if the search finished."""

    labels: Indices
    open_bound: float | None
    nodes: int


class Nodes(NamedTuple):
    """Nodes of one depth, best first: labels [n, depth], cell sums, and the inverse information."""

    bounds: Floats
    labels: NDArray[np.int16]
    opened: Indices
    sums: Floats
    inverses: Floats

    def part(self, rows: slice) -> "Nodes":
        return Nodes(
            self.bounds[rows],
            self.labels[rows],
            self.opened[rows],
            self.sums[rows],
            self.inverses[rows],
        )


def branch_and_bound(
    atoms: Atoms, incumbent: Indices, n_bins: int, max_nodes: int, tolerance: float
) -> Steps[Proof]:
    """Returns `incumbent` itself unless other labels beat it by more than `tolerance`."""
    order = np.argsort(-atoms.squared_norms(), kind="stable")
    ordered = atoms.take(order)
    best = max(float(LogDet().of_cells(atoms.sums(incumbent, n_bins))), SINGULAR * atoms.rank)
    root = Nodes(
        np.zeros(1),
        np.zeros((1, 0), np.int16),
        np.zeros(1, np.intp),
        np.zeros((1, n_bins, atoms.rank + 1)),
        np.eye(atoms.rank)[None],
    )
    stack, explored = [root], 0
    while stack:
        nodes = stack.pop()
        promising = int(np.count_nonzero(nodes.bounds > best + tolerance))
        if not promising:
            continue
        if explored == max_nodes:
            return Proof(incumbent, float(max(n.bounds[0] for n in (nodes, *stack))), explored)
        is_leaf = nodes.labels.shape[1] == atoms.size
        entered = 1 if is_leaf else min(promising, BATCH, max_nodes - explored)
        explored += entered
        if is_leaf:
            best, incumbent = nodes.bounds[0], nodes.labels[0, np.argsort(order)].astype(np.intp)
            continue
        if entered < promising:
            stack.append(nodes.part(slice(entered, promising)))
        children = _children(nodes.part(slice(entered)), ordered, best + tolerance)
        if len(children.bounds):
            stack.append(children)
        yield Progress("Searching all partitions", explored / max_nodes)
    return Proof(incumbent, None, max(explored, 1))


def _children(nodes: Nodes, atoms: Atoms, floor: float) -> Nodes:
    """The next atom joins an open cell, which loses β·qqᵀ, or opens the next one."""
    depth, n_bins = nodes.labels.shape[1], nodes.sums.shape[1]
    point, weight = atoms.points[:, depth], atoms.weights[depth]
    offsets = point[:-1] - cell_means(nodes.sums)
    pulled = matmul(offsets, nodes.inverses)
    beta = weight * nodes.sums[..., -1] / (nodes.sums[..., -1] + weight)
    ratios = 1 - beta * np.einsum("nkr,nkr->nk", pulled, offsets)
    bounds = nodes.bounds[:, None] + np.log(np.maximum(ratios, 1e-300))

    cells = np.arange(n_bins)
    opened = np.maximum(nodes.opened[:, None], cells + 1)
    can_fill = n_bins - opened < atoms.size - depth
    viable = np.flatnonzero((cells <= nodes.opened[:, None]) & can_fill & (bounds > floor))
    viable = viable[np.argsort(-bounds.take(viable))]
    parents, joined = np.divmod(viable, n_bins)

    sums = nodes.sums.take(parents, axis=0)
    sums[np.arange(len(viable)), joined] += weight * point
    update = pulled[parents, joined] * np.sqrt(beta.take(viable) / ratios.take(viable))[:, None]
    return Nodes(
        bounds.take(viable),
        np.column_stack([nodes.labels.take(parents, axis=0), joined.astype(np.int16)]),
        opened.take(viable),
        sums,
        nodes.inverses.take(parents, axis=0) + np.einsum("nr,ns->nrs", update, update),
    )
