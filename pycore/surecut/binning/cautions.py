"""What a result should say about itself: redundant scores, too few or empty bins, dominant rows."""

import numpy as np

from surecut.binning.fitting.problem import Problem
from surecut.binning.information import InformationReport, Unbinned
from surecut.binning.sample import ScoreSample, parameter_names
from surecut.binning.transform import FisherTransform, unit_diagonal
from surecut.errors import quoted
from surecut.numerics.arrays import Floats

# A cell of so few rows is a record of outliers, unless all cells are that small.
FEW_ROWS = 5
# A row with this leverage holds that share of all the information in some direction.
DOMINANT_LEVERAGE = 0.2
NEARLY_REDUNDANT = 1e-7


def cautions(problem: Problem, report: InformationReport) -> tuple[str, ...]:
    return (
        *_redundancy(problem.full),
        *_too_few_bins(report),
        *_empty_bins(report),
        *_extreme_rows(problem, report),
    )


def has_too_few_bins(report: InformationReport) -> bool:
    """With as many bins as directions, the last direction keeps only the scores' mean.

    That is enough for an intensity, but for scores that average zero it is sampling noise.
    """
    filled, rank = int(np.count_nonzero(report.bin_weights)), report.effective_rank
    noise = max(0.05, 5 * rank / report.bin_effective_sample_sizes.sum())
    return filled < rank or (filled == rank and report.retained_eigenvalues[0] < noise)


def worst_direction(report: InformationReport, transform: FisherTransform) -> Floats:
    """The change of parameters that the bins measure worst, each in units of its own error."""
    direction = transform.matrix @ np.linalg.eigh(report.retained_matrix)[1][:, 0]
    direction *= unit_diagonal(report.fisher_unbinned)[1]
    normalised: Floats = direction / direction[np.abs(direction).round(9).argmax()]
    return normalised


def combination(coefficients: Floats, names: tuple[str, ...]) -> str:
    """`2·'a' − 'b'`."""
    text = ""
    for coefficient, name in zip(coefficients, names, strict=True):
        size = f"{abs(coefficient):.3g}·"
        if coefficient:
            text += f" {'−' if coefficient < 0 else '+'} {size * (size != '1·')}{quoted(name)}"
    return text.removeprefix(" + ").strip() or "zero"


def _redundancy(full: Unbinned) -> list[str]:
    names = parameter_names(full.sample.schema, full.sample.dimension)
    scaled, scales = unit_diagonal(full.fisher)
    values, vectors = np.linalg.eigh(scaled)
    count = int(np.count_nonzero(values < NEARLY_REDUNDANT))
    relations, sentences = vectors[:, : max(count, full.transform.dropped_directions)].T, []
    for number in range(len(relations)):
        # Gaussian elimination, blaming the last column that takes a real part in each relation.
        sizes = np.abs(relations[number])
        column = np.flatnonzero(sizes > 0.1 * sizes.max())[-1]
        relation = relations[number] / relations[number, column]
        relations = relations - np.outer(relations[:, column], relation)
        relation[column] = 0
        others = combination(-relation * (np.abs(relation) > 1e-4) * scales[column] / scales, names)
        if number < full.transform.dropped_directions:
            verdict = f"is redundant: it equals {others}. That direction is left out"
        else:
            verdict = f"nearly equals {others}. If it differs only by rounding, remove the column"
        sentences.append(f"The score {quoted(names[column])} {verdict}.")
    return sentences


def _too_few_bins(report: InformationReport) -> list[str]:
    if not has_too_few_bins(report):
        return []
    filled, rank = np.count_nonzero(report.bin_weights), report.effective_rank
    return [
        f"Too few bins: {filled} for {rank} independent parameters. Scores that average zero need "
        f"at least {rank + 1}; with fewer, some combination of the parameters is not measured."
    ]


def _empty_bins(report: InformationReport) -> list[str]:
    filled, asked = np.count_nonzero(report.bin_weights), len(report.bin_weights)
    return (
        [f"Only {filled} of the {asked} bins hold rows. Ask for fewer bins."]
        if filled < asked
        else []
    )


def _extreme_rows(problem: Problem, report: InformationReport) -> list[str]:
    counts = report.bin_counts
    roomy_bins = counts.sum() // (10 * FEW_ROWS)
    # Among very few rows, an ordinary one has a high leverage.
    if roomy_bins < min(len(counts), report.effective_rank + 1):
        return []
    small = (counts > 0) & (counts <= FEW_ROWS)
    advice = "Check those rows for errors: the retention rests on them, and may not carry over."
    if roomy_bins >= len(counts) and small.any():
        return [
            f"A few extreme rows own {np.count_nonzero(small)} of the {len(counts)} bins: "
            f"{counts[small].sum():,} of {counts.sum():,} rows. {advice}"
        ]
    # Merging only raises leverage, so the rows need a look only if an atom stands out.
    if (problem.atoms.weights * problem.atoms.squared_norms()).max() < DOMINANT_LEVERAGE:
        return []
    leverage = _leverages(problem.full.sample, problem.full.transform)
    if leverage.max() < DOMINANT_LEVERAGE:
        return []
    return [
        f"A few extreme rows dominate: one holds {leverage.max():.0%} of the information in some "
        f"direction. {advice}"
    ]


def _leverages(sample: ScoreSample, transform: FisherTransform) -> Floats:
    leverages: Floats = sample.weights * (transform.apply(sample.scores) ** 2).sum(axis=1)
    return leverages
