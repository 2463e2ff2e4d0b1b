"""The average of several wide networks and of boosted trees, which make different mistakes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar, Self, TypeAlias

import numpy as np

from surecut.models.backpropagation import Layers, count_ramps
from surecut.models.examples import Examples
from surecut.models.network import (
    BATCH_ROWS,
    KNOTS,
    MIN_STEPS,
    STEPS_AT_ONCE,
    Training,
    fit_networks,
    mean_logits,
    ramps_for,
    saved_shapes,
)
from surecut.models.sparse import Matrix
from surecut.models.trees import BoostedTrees
from surecut.numerics.arrays import Floats
from surecut.numerics.backend import Backend, select_backend
from surecut.numerics.softmax import softmax
from surecut.rulefile import Archive
from surecut.steps import Steps

NETWORKS = 4
HIDDEN = (64, 64)
EPOCHS = 16
# Epochs become fewer once they take so many steps, but never fewer than two.
MANY_STEPS = 6_000
# A step costs as much, in calls and passes over the batch, as this many more weights would.
STEP_OVERHEAD = 7_500
# Steps times weights that take NumPy about twice as long as JAX takes to import and compile.
REPAYS_JAX = 1.4e8
TREE_SHARES = (0.0, 0.25, 0.5, 0.75)

Booster: TypeAlias = Callable[[Examples], Steps[BoostedTrees]]


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The softmax of (1 − `tree_share`) · the networks' mean logits + `tree_share` · the trees'.

    Attributes
    ----------
    knots, networks
        As in a `Network`: the knots that all share, and the layers of each.
    trees
        None if the networks stand alone.
    """

    kind: ClassVar[str] = "ensemble"

    knots: Floats
    networks: tuple[Layers, ...]
    trees: BoostedTrees | None = None
    tree_share: float = 0.0

    @property
    def members(self) -> str:
        return f"{len(self.networks)} networks" + (" and boosting" if self.trees else "")

    def probabilities(self, features: Matrix) -> Floats:
        logits = self.network_logits(features)
        if self.trees is None:
            return softmax(logits)
        return blend(logits, self.trees.probabilities(features), self.tree_share)

    def network_logits(self, features: Matrix) -> Floats:
        return mean_logits(self.networks, self.knots, features)

    def with_tree_share(self, share: float) -> Self:
        return replace(self, trees=self.trees if share else None, tree_share=share)

    def pack(self) -> Archive:
        """Single precision, as the networks were trained in."""
        stacks = [np.array(layers, np.float32) for layers in zip(*self.networks, strict=True)]
        manifest = {
            "ramps": count_ramps(stacks[0][0], len(self.knots)),
            "hidden": [stack.shape[2] for stack in stacks[:-1]],
            "tree_share": self.tree_share,
        }
        arrays = {f"layer{depth}": stack for depth, stack in enumerate(stacks)}
        archive = Archive(self.kind, manifest, {"knots": self.knots, **arrays}, version=2)
        return archive.with_parts(trees=self.trees.pack()) if self.trees else archive

    @classmethod
    def unpack(cls, archive: Archive, width: int, n_classes: int) -> Self:
        count = len(archive.floats("layer0", None, None, None))
        share = float(archive.manifest["tree_share"])
        if not (count and 0 <= share <= 1):
            raise archive.damaged("its ensemble has no network, or a setting out of range")
        stacks = [
            archive.floats(f"layer{depth}", count, *shape)
            for depth, shape in enumerate(saved_shapes(archive, width, n_classes))
        ]
        trees = BoostedTrees.unpack(archive.part("trees"), width, n_classes) if share else None
        networks = tuple(zip(*stacks, strict=True))
        return cls(archive.floats("knots", width, KNOTS), networks, trees, share)


def fit_ensemble(
    examples: Examples,
    seed: int,
    backend: Backend,
    booster: Booster | None = None,
    tree_share: float = 0.5,
    count: int = NETWORKS,
) -> Steps[Ensemble]:
    """`count` networks and, if there is a `booster` and a share for them, its trees."""
    training = wide_training(examples, count)
    knots, networks = yield from fit_networks(examples, training, seed, backend)
    if booster is None or not tree_share:
        return Ensemble(knots, networks)
    return Ensemble(knots, networks, (yield from booster(examples)), tree_share)


def wide_training(examples: Examples, count: int = NETWORKS) -> Training:
    epoch = len(examples) / BATCH_ROWS
    steps = max(min(EPOCHS * epoch, MANY_STEPS), 2 * epoch, MIN_STEPS)
    return Training(
        networks=count,
        hidden=HIDDEN,
        ramps=ramps_for(examples),
        steps=round(steps / STEPS_AT_ONCE) * STEPS_AT_ONCE,
        learning_rate=0.02,
        precision=np.float32,
    )


def backend_for(name: str, examples: Examples, count: int) -> Backend:
    """The backend called `name`, for training `count` networks in all on such examples."""
    training = wide_training(examples)
    weights = sum(inputs * outputs for inputs, outputs in pairwise(training.sizes(examples)))
    return select_backend(name, count * training.steps * (weights + STEP_OVERHEAD) > REPAYS_JAX)


def blend(network_logits: Floats, tree_probabilities: Floats, tree_share: float) -> Floats:
    tree_logits = np.log(np.maximum(tree_probabilities, np.finfo(float).tiny))
    return softmax((1 - tree_share) * network_logits + tree_share * tree_logits)


def best_tree_share(
    network_logits: Floats, tree_probabilities: Floats, held_out: Sequence[Examples]
) -> float:
    """The one of `TREE_SHARES` with the least log loss on these rows, which neither has seen."""
    labels = np.concatenate([rows.labels for rows in held_out])
    weights = np.concatenate([rows.weights for rows in held_out])

    def loss(share: float) -> float:
        right = blend(network_logits, tree_probabilities, share)[np.arange(len(labels)), labels]
        return float(-weights @ np.log(right + 1e-3))

    return min(TREE_SHARES, key=loss)
