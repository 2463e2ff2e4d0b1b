"""Whitening: the coordinates in which the unbinned information is the identity."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from surecut.binning.checks import matrix
from surecut.binning.configs import RANK_RTOL, ExecutionConfig, tolerance
from surecut.binning.records import Record
from surecut.errors import ContractError
from surecut.numerics.arrays import Floats
from surecut.numerics.backend import matmul


@dataclass(frozen=True, eq=False)
class FisherTransform(Record):
    """Whitening: u = Aᵀs, in which the unbinned information F is the identity.

    There is no offset, since scores are never centred.

    Attributes
    ----------
    matrix
        A, [P, rank].
    eigenvectors, eigenvalues, retained_eigenvalues
        Of F, ascending, in the scores' own units.
    rank_rtol, threshold
        The cut below which a direction is left out: relative, and in those units. The rank is
        judged with every column scaled to unit information.
    whiten
        False if the axes keep their own lengths.
    """

    matrix: Floats
    eigenvectors: Floats
    eigenvalues: Floats
    retained_eigenvalues: Floats
    rank_rtol: float
    threshold: float
    whiten: bool

    _derived = ("rank", "dropped_directions")

    @classmethod
    def whitening(cls, fisher: Floats, rank_rtol: float | None = None) -> Self:
        """The transform that whitens a given information.

        Parameters
        ----------
        fisher
            F, [P, P].
        rank_rtol
            A direction with less than this share of the best one's information is left out. By
            default 1e-10.
        """
        rtol = tolerance("rank_rtol", rank_rtol, RANK_RTOL)
        scaled, scales = unit_diagonal(fisher)
        values, vectors = np.linalg.eigh(scaled)
        if not values[-1] > 0:
            raise ContractError(
                "Every score of positive weight is zero, so there is no information to keep."
            )
        kept = values > max(rtol, np.finfo(float).eps) * values[-1]
        roots, vectors = np.sqrt(values[kept]), vectors[:, kept]
        # A rotation to the raw principal axes cannot spoil the whitening, whatever the units.
        axes, lengths, rotation = np.linalg.svd(scales[:, None] * vectors * roots)
        signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])
        rotated = matmul(vectors / roots / scales[:, None], rotation.T) * signs[: len(roots)]
        retained = lengths[::-1] ** 2
        return cls(
            matrix=np.ascontiguousarray(rotated[:, ::-1]),
            eigenvectors=np.ascontiguousarray((axes * signs)[:, ::-1]),
            eigenvalues=np.concatenate([np.zeros(len(fisher) - len(retained)), retained]),
            retained_eigenvalues=retained,
            rank_rtol=rtol,
            threshold=rtol * float(retained[-1]),
            whiten=True,
        )

    def unwhitened(self) -> Self:
        """The same axes at their own lengths."""
        return replace(self, matrix=self.matrix * np.sqrt(self.retained_eigenvalues), whiten=False)

    @property
    def input_dim(self) -> int:
        return len(self.matrix)

    @property
    def rank(self) -> int:
        return int(self.matrix.shape[1])

    @property
    def dropped_directions(self) -> int:
        return self.input_dim - self.rank

    def apply(self, scores: Any, *, execution: ExecutionConfig | None = None) -> Floats:
        """The transformed scores, [N, rank].

        Parameters
        ----------
        scores
            Finite score vectors [N, P].
        execution
            Has no effect: this runs on NumPy.
        """
        transformed: Floats = matmul(self.accepted(scores), self.matrix)
        return transformed

    def accepted(self, scores: Any) -> Floats:
        """`scores` as a finite array, or an error if they do not have the fitted columns."""
        array = matrix(scores, "scores")
        self.require_columns(array)
        return array

    def require_columns(self, array: Floats) -> None:
        if array.shape[1] != self.input_dim:
            raise ContractError(
                f"The scores have {array.shape[1]} columns, but {self.input_dim} were fitted."
            )


def unit_diagonal(information: Floats) -> tuple[Floats, Floats]:
    """`information` free of units, and the scales that were divided out. Zeros stay zero."""
    scales = np.sqrt(np.where(information.diagonal() > 0, information.diagonal(), 1.0))
    return information / scales / scales[:, None], scales


def scaled_rank(information: Floats) -> int:
    values = np.linalg.eigvalsh(unit_diagonal(information)[0])
    return int(np.count_nonzero(values > RANK_RTOL * values[-1]))


def is_singular(retained: Floats, rank_rtol: float = RANK_RTOL) -> bool:
    """Whether whitened information has lost a direction. Its eigenvalues lie in [0, 1]."""
    values = np.linalg.eigvalsh(retained)
    return bool(values[0] <= max(rank_rtol * values[-1], 1e-20))
