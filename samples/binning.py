"""Score vectors from a simulated mixture."""

import numpy as np

from samples import Sample

# Each population's share, and its mean brightness in two markers.
POPULATIONS = {
    "t_cells": (0.45, (1.6, 0.0)),
    "b_cells": (0.15, (-0.4, 1.9)),
    "others": (0.40, (-0.6, -0.7)),
}


def mixture_scores(rows=12_000, seed=0):
    """The scores of the first two shares; the third population takes up the rest."""
    rng = np.random.default_rng(seed)
    shares, means = map(np.array, zip(*POPULATIONS.values(), strict=True))
    cells = means[rng.choice(len(shares), rows, p=shares)] + rng.normal(size=(rows, 2))
    densities = np.exp(-0.5 * ((cells[:, None] - means) ** 2).sum(axis=2))
    scores = (densities[:, :-1] - densities[:, -1:]) / (densities @ shares)[:, None]
    return dict(zip(POPULATIONS, scores.round(5).T, strict=False))


SAMPLES = [
    Sample(
        key="mixture",
        job="bin",
        title="Cell populations",
        blurb="Eight bins that measure the shares of three overlapping kinds of cell.",
        origin="synthetic",
        credit="Simulated: exact scores of a mixture of three normal populations.",
        files=lambda: {"mixture_scores.csv": mixture_scores()},
    )
]
