"""`surecut.certify_similarity`."""

from collections.abc import Sequence
from typing import Unpack

from surecut.workflows.result import Result
from surecut.workflows.typed import Data, Name, Reading, call, documented


@documented("similarity")
def certify_similarity(
    pairs: Data,
    *,
    embeddings: Data = None,
    encoder: Name | None = None,
    precision: float | None = None,
    prevalence: float | None = None,
    centre: bool | None = None,
    label: Name | None = None,
    similarity: Name | None = None,
    item: Name | Sequence[Name] | None = None,
    positive: Name | None = None,
    dimension: int | None = None,
    delta: float | None = None,
    seed: int | None = None,
    group: Name | None = None,
    time: Name | None = None,
    join_repeats: bool | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Find the lowest similarity cut-off with a certified precision.

    With probability 1 − delta over the labelled pairs, at least the chosen share of the pairs that
    the cut-off accepts are true matches, provided that matches are as common as the prevalence.

    Returns
    -------
    Result
        Its rule's ``predict`` accepts or rejects pairs. ``values`` has ``certified``,
        ``threshold``, ``precision`` and ``recall``.

    Examples
    --------
    >>> import numpy as np, surecut
    >>> match = np.arange(2000) % 2
    >>> similarity = np.random.default_rng(0).normal(0.3 + 0.4 * match, 0.1)
    >>> result = surecut.certify_similarity({"similarity": similarity, "match": match})
    >>> result.values["certified"], result.values["recall"] > 0.9
    (True, True)
    """
    return call("similarity", locals())
