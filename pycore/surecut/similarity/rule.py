"""The saved cut-off: which pairs count as matches."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from surecut.errors import ContractError, quoted
from surecut.numerics.arrays import Bools, Floats, finite_floats
from surecut.parameters import share
from surecut.rulefile import Archive, Rule
from surecut.similarity.pairs import cosines

PRECISION = share(
    "precision", "Precision", 0.95, 0.5, 0.995, 0.005,
    "The share of accepted pairs that must be true matches.",
)  # fmt: skip
PREVALENCE = share(
    "prevalence", "True matches in use", 0.5, 0.001, 0.9, 0.001,
    "The share of true matches among the pairs you will judge. By default, as in the file.",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class SimilarityRule(Rule):
    """Accepts a pair whose similarity is at least `cutoff`, which is infinite if none certified.

    With confidence 1 − `delta`, at least `precision` of accepted pairs are true matches, as long
    as at least `prevalence` of all pairs are. `column` names the similarity in a table.
    """

    kind: ClassVar[str] = "similarity"

    cutoff: float
    precision: float
    prevalence: float
    delta: float
    column: str = "similarity"
    dimension: int | None = None
    mean: Floats | None = None

    def predict(self, similarity: ArrayLike) -> Bools:
        """Whether each similarity is accepted as a match."""
        return finite_floats(similarity, "similarity", 1) >= self.cutoff

    def similarity(self, left: ArrayLike, right: ArrayLike) -> Floats:
        """The cosine of each row of `left` with that of `right`, centred as when certifying."""
        first, second = finite_floats(left, "left", 2), finite_floats(right, "right", 2)
        if first.shape != second.shape or first.shape[1] != (self.dimension or first.shape[1] or 1):
            raise ContractError(
                f"left and right must both have the shape [pairs, {self.dimension or 'dimensions'}]"
                f", but they have {first.shape} and {second.shape}."
            )
        items = np.arange(2 * len(first)).reshape(2, -1).T
        return cosines(np.vstack([first, second]), items, self.mean)

    def facts(self) -> dict[str, str]:
        takes = f"The column {quoted(self.column)}"
        if self.dimension:
            takes += f", or two embeddings of {self.dimension:,} numbers side by side"
        accepts = f"A similarity of {self.cutoff:.6g} or more"
        return {
            "Takes": takes,
            "Centring": "None" if self.mean is None else "Subtracts the saved mean embedding",
            "Accepts": accepts if math.isfinite(self.cutoff) else "Nothing: no cut-off certified",
            "Promise": (
                f"Precision {self.precision:.4g} with confidence {1 - self.delta:.4g}, when "
                f"{self.prevalence:.3g} of pairs or more are true matches"
            ),
        }

    def pack(self) -> Archive:
        keys = ("precision", "prevalence", "delta", "column", "dimension")
        arrays = {"cutoff": np.array([self.cutoff])}
        if self.mean is not None:
            arrays["mean"] = self.mean
        return Archive(self.kind, {key: getattr(self, key) for key in keys}, arrays)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        entries = archive.manifest
        dimension = None if entries["dimension"] is None else int(entries["dimension"])
        precision, prevalence, delta = (
            float(entries[key]) for key in ("precision", "prevalence", "delta")
        )
        if not all(0 < value < 1 for value in (precision, prevalence, delta)):
            raise archive.damaged("its promise holds a share outside 0 to 1")
        if dimension is not None and dimension < 1:
            raise archive.damaged("its embeddings have no dimensions")
        mean = archive.floats("mean", dimension or 0) if "mean" in archive.arrays else None
        cutoff = float(archive.floats("cutoff", 1, infinite=True)[0])
        return cls(cutoff, precision, prevalence, delta, str(entries["column"]), dimension, mean)
