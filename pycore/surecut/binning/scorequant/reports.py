"""The information that given labels keep, from plain arrays. These check, and call the core."""

from dataclasses import replace
from typing import Any

import numpy as np

from surecut.binning.checks import bin_labels, matrix, not_negative, same_length, summing_to_one
from surecut.binning.configs import ExecutionConfig
from surecut.binning.criteria import DOptimality, Interest
from surecut.binning.information import (
    InformationReport,
    Unbinned,
    score_sums,
    symmetrised,
    total_information,
)
from surecut.binning.profiling import InterestSplit, ProfiledInformationReport
from surecut.binning.sample import ScoreSample
from surecut.binning.scorequant.sources import as_sample
from surecut.binning.solvers.cells import between_cells
from surecut.binning.uncertainty import LEVEL, RetentionUncertainty, held_out_retention, wald_margin
from surecut.errors import ContractError
from surecut.numerics.arrays import Floats
from surecut.numerics.backend import matmul
from surecut.parameters import share

CONFIDENCE = share(
    "confidence_level", "Confidence", default=LEVEL, low=0.5, high=0.99, step=0.01, help=""
)


def fisher_information(
    scores: Any, weights: Any = None, *, execution: ExecutionConfig | None = None
) -> Floats:
    """The Fisher information before binning, F = Σ w·s·sᵀ.

    Weights are not divided by their sum, and scores are not centred.

    Parameters
    ----------
    scores
        Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
    weights
        Each row's weight [N], zero or more. By default all are 1.
    execution
        Has no effect: this runs on NumPy.

    Returns
    -------
    ndarray
        F, [P, P].

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.fisher_information([[-3], [-1], [1], [3]])
    array([[20.]])
    """
    return total_information(as_sample(scores, weights))


def binned_fisher_information(
    scores: Any,
    assignments: Any,
    weights: Any = None,
    *,
    n_bins: int | None = None,
    execution: ExecutionConfig | None = None,
) -> Floats:
    """The Fisher information in the bins' counts.

    B = Σ t·tᵀ/W over the bins, where t = Σ w·s and W = Σ w within a bin.

    Parameters
    ----------
    scores
        Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
    assignments
        Each row's bin [N], counting from 0.
    weights
        Each row's weight [N], zero or more. By default all are 1.
    n_bins
        The number of bins. By default, one more than the largest label.
    execution
        Has no effect: this runs on NumPy.

    Returns
    -------
    ndarray
        B, [P, P].

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.binned_fisher_information([[-3], [-1], [1], [3]], [0, 0, 1, 1])
    array([[16.]])
    """
    sample = as_sample(scores, weights)
    labels, count = bin_labels(assignments, sample.weights, n_bins, "assignments")
    return symmetrised(between_cells(score_sums(sample, labels, count)))


def fractional_fisher_information(
    scores: Any,
    responsibilities: Any,
    weights: Any = None,
    *,
    execution: ExecutionConfig | None = None,
) -> Floats:
    """The binned information when each row is shared among the bins.

    As `binned_fisher_information`, with each row's weight in a bin multiplied by its share.

    Parameters
    ----------
    scores
        Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
    responsibilities
        Each row's share in each bin, [N, K]. Rows sum to one.
    weights
        Each row's weight [N], zero or more. By default all are 1.
    execution
        Has no effect: this runs on NumPy.

    Returns
    -------
    ndarray
        B, [P, P].

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.fractional_fisher_information([[-1], [1]], [[0.75, 0.25], [0.25, 0.75]])
    array([[0.5]])
    """
    sample = as_sample(scores, weights)
    shares = not_negative(matrix(responsibilities, "responsibilities"), "responsibilities")
    same_length(summing_to_one(shares, "responsibilities"), len(sample.scores), "responsibilities")
    masses = shares.T * sample.weights
    sums = np.column_stack([matmul(masses, sample.scores), masses.sum(axis=1)])
    return symmetrised(between_cells(sums))


def information_report(
    scores: Any,
    assignments: Any,
    weights: Any = None,
    *,
    n_bins: int | None = None,
    rank_rtol: float | None = None,
    execution: ExecutionConfig | None = None,
) -> InformationReport:
    """The share of the information that given labels keep, in each direction.

    Parameters
    ----------
    scores
        Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
    assignments
        Each row's bin [N], counting from 0.
    weights
        Each row's weight [N], zero or more. By default all are 1.
    n_bins
        The number of bins. By default, one more than the largest label.
    rank_rtol
        A direction with less than this share of the best one's information is left out. By default
        1e-10.
    execution
        Has no effect: this runs on NumPy.

    Returns
    -------
    InformationReport
        The eigenvalues of F⁻¹B, their means, and the bins' sizes.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> report = sq.information_report([[-3], [-1], [1], [3]], [0, 0, 1, 1])
    >>> round(report.geometric_mean_retention, 3)
    0.8
    """
    sample = as_sample(scores, weights)
    labels, count = bin_labels(assignments, sample.weights, n_bins, "assignments")
    return Unbinned.of(sample, rank_rtol).report(labels, count)


def profiled_information_report(
    scores: Any,
    assignments: Any,
    *,
    interest: Interest,
    weights: Any = None,
    n_bins: int | None = None,
    schema: Any = None,
    execution: ExecutionConfig | None = None,
) -> ProfiledInformationReport:
    """What labels keep on some parameters, when the others are fitted from the same bins.

    Parameters
    ----------
    scores
        Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
    assignments
        Each row's bin [N], counting from 0.
    interest
        The parameters of interest, all by name or all by column, counting from 0.
    weights
        Each row's weight [N], zero or more. By default all are 1.
    n_bins
        The number of bins. By default, one more than the largest label.
    schema
        The parameters' names, as a `ScoreSchema` or a list.
    execution
        Has no effect: this runs on NumPy.

    Returns
    -------
    ProfiledInformationReport
        The Schur complements of F and B, and their ratio.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> scores = [[2, 1], [0, 1], [0, -1], [-2, -1]]
    >>> report = sq.profiled_information_report(scores, [0, 1, 2, 3], interest=0)
    >>> report.schur_binned.round(3)
    array([[4.]])
    """
    sample = as_sample(scores, weights)
    if schema is not None:
        sample = ScoreSample(sample.scores, sample.weights, schema=schema)
    binned = binned_fisher_information(sample, assignments, n_bins=n_bins)
    return InterestSplit.of(interest, sample).report(total_information(sample), binned)


def efficient_scores(
    scores: Any,
    *,
    interest: Interest,
    weights: Any = None,
    execution: ExecutionConfig | None = None,
) -> Floats:
    """The part of the scores of interest, ψ, that the nuisance scores, ν, do not explain.

    For every row this is s_ψ − F_ψν·F_νν⁻¹·s_ν.

    Parameters
    ----------
    scores
        Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
    interest
        The parameters of interest, all by name or all by column, counting from 0.
    weights
        Each row's weight [N], zero or more. By default all are 1.
    execution
        Has no effect: this runs on NumPy.

    Returns
    -------
    ndarray
        [N, parameters of interest].

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.efficient_scores([[2, 1], [0, 1], [0, -1], [-2, -1]], interest=0).ravel()
    array([ 1., -1.,  1., -1.])
    """
    sample = as_sample(scores, weights)
    split, fisher = InterestSplit.of(interest, sample), total_information(sample)
    split.require_full_rank(split.nuisance_block(fisher))
    efficient: Floats = matmul(sample.scores, split.projection(fisher))
    return efficient


def retention_uncertainty(
    scores: Any,
    assignments: Any,
    *,
    n_bins: int | None = None,
    confidence_level: float = LEVEL,
    rank_rtol: float | None = None,
    execution: ExecutionConfig | None = None,
) -> RetentionUncertainty:
    """The D-efficiency of a frozen rule on new rows, with a Wald interval.

    The interval is the estimate ± z standard errors, from the influence function, and is not
    clipped. It is asymptotic, and none is given for heavy-tailed scores. It says nothing of the
    error in scores that were themselves estimated.

    Parameters
    ----------
    scores
        Independent, equally weighted score vectors [N, P] that the fit never saw.
    assignments
        Each row's bin [N] under the rule, counting from 0.
    n_bins
        The number of bins. By default, one more than the largest label.
    confidence_level
        The interval's level.
    rank_rtol
        A direction with less than this share of the best one's information counts as lost.
    execution
        Has no effect: this runs on NumPy.

    Returns
    -------
    RetentionUncertainty
        Read its `status` first.

    Examples
    --------
    The sign of a uniform score keeps three quarters of its information.

    >>> import numpy as np
    >>> import surecut.binning as sq
    >>> scores = np.linspace(-1, 1, 1000)[:, None]
    >>> np.round(sq.retention_uncertainty(scores, scores[:, 0] > 0).confidence_interval, 2)
    array([0.73, 0.77])
    """
    sample, level = as_sample(scores), CONFIDENCE.coerce(confidence_level)
    if len(sample.scores) < 2 or np.ptp(sample.weights) > 0:
        raise ContractError("An error bar needs at least two rows, all of the same weight.")
    labels, count = bin_labels(assignments, sample.weights, n_bins, "assignments")
    found = held_out_retention(
        sample, labels, count, DOptimality(), level=level, rank_rtol=rank_rtol
    )
    if not (found.estimate and found.standard_error):
        return found
    margin = wald_margin(found.standard_error, level)
    return replace(found, confidence_interval=(found.estimate - margin, found.estimate + margin))
