"""Every plane times every point of a block, reduced over the planes.

NumPy is quickest with one matrix product. JAX is quickest with a loop over the planes, which it
fuses so that no product is stored.
"""

from collections.abc import Callable

import numpy as np

from surecut.numerics import backend
from surecut.numerics.backend import Array, Namespace, fold, matmul

# From this many planes, a point's products fill enough SIMD registers to search them on their own.
MANY_PLANES = 32
# JAX writes out a product of up to this many terms. Longer ones would be slow to compile.
FUSED_DEPTH = 24


def highest(xp: Namespace, planes: Array, points: Array) -> Array:
    """Which of the planes [..., K, D] is highest at each point [D, n]; the first on a tie."""
    if xp is not np:

        def higher(cell: Array, found: tuple[Array, Array]) -> tuple[Array, Array]:
            heights = _heights(planes[..., cell, :], points)
            return xp.maximum(heights, found[0]), xp.where(heights > found[0], cell, found[1])

        first = _heights(planes[..., 0, :], points)
        return fold(higher, (first, xp.zeros(first.shape, int)), planes.shape[-2])[1]
    count, depth = planes.shape[-2:]
    if backend.IN_BROWSER or count >= MANY_PLANES:
        heights = points.T @ planes.reshape(-1, depth).T
        return heights.reshape(len(heights), *planes.shape[:-1]).argmax(axis=-1).T
    # With the planes on the first axis, every reduction runs along one long contiguous line.
    heights = (planes.swapaxes(0, -2).reshape(-1, depth) @ points).reshape(count, -1)
    ranks = np.arange(count - 1, -1, -1, dtype=np.uint8)[:, None]
    firsts = ((heights == heights.max(axis=0)).view(np.uint8) * ranks).max(axis=0)
    return (count - 1 - firsts).reshape(*planes.shape[:-2], -1)


def own_and_rival(
    xp: Namespace,
    planes: Array,
    points: Array,
    labels: Array,
    cost: Callable[[Array, Array], Array] = lambda heights, cells: heights,
) -> tuple[Array, Array]:
    """At each point, the height of its own plane and the least `cost` of any other.

    `cost` takes heights, which it may overwrite, and the numbers of their planes.
    """
    if xp is not np:

        def lower(cell: Array, least: Array) -> Array:
            costs = cost(_heights(planes[cell], points), cell)
            return xp.minimum(least, xp.where(labels == cell, xp.inf, costs))

        own = (planes.T[:, labels] * points).sum(axis=0)
        return own, fold(lower, xp.full(len(labels), xp.inf), len(planes))
    heights, places = matmul(planes, points), labels * len(labels) + np.arange(len(labels))
    own = heights.ravel()[places]
    costs = cost(heights, np.arange(len(planes))[:, None])
    costs.put(places, np.inf)
    return own, costs.min(axis=0)


def _heights(plane: Array, points: Array) -> Array:
    if len(points) > FUSED_DEPTH:
        return plane @ points
    return sum(plane[..., axis, None] * values for axis, values in enumerate(points))
