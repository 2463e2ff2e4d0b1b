"""Simulated embeddings that share a common direction, as real ones do."""

from typing import Any

import numpy as np

from samples import Sample


def anisotropic(
    pairs: int = 900, dimension: int = 48, seed: int = 0, *, match_share: float = 0.4
) -> tuple[Any, Any, Any]:
    """Embeddings [2 × pairs, dimension], each pair's two rows, and whether it is a match.

    An embedding is a topic plus noise, added to one shared vector. The two items of a match have
    the same topic. Bland items, which add little, have a high cosine with everything.
    """
    rng = np.random.default_rng(seed)
    match = rng.random(pairs) < match_share
    topics = rng.normal(size=(2, pairs, dimension))
    topics[1, match] = topics[0, match]
    own = (topics + rng.normal(size=topics.shape)) / np.sqrt(2 * dimension)
    strength = 0.72 * rng.lognormal(0, 0.45, size=(2, pairs, 1))
    vectors = 1 / np.sqrt(dimension) + strength * own
    return vectors.reshape(-1, dimension), np.arange(2 * pairs).reshape(2, -1).T, match


def _files() -> dict[str, dict[str, Any]]:
    vectors, items, match = anisotropic()
    return {
        "pairs.csv": {"item_a": items[:, 0], "item_b": items[:, 1], "match": match},
        "embeddings.csv": {f"e{axis}": values for axis, values in enumerate(vectors.round(2).T)},
    }


SAMPLES = [
    Sample(
        key="duplicates",
        job="similarity",
        title="Is this a duplicate?",
        blurb="Unrelated items all look alike, and no cut-off is safe until you centre them.",
        origin="synthetic",
        credit="Surecut's own seeded simulator",
        files=_files,
    )
]
