"""One pass over all the events, after which any binning can be found and judged from sums alone."""

from dataclasses import dataclass, fields, replace
from typing import Self, TypeAlias

import numpy as np

from surecut.binning.solvers.cells import as_points, cell_sums
from surecut.events.bootstrap import GROUPS, groups_of
from surecut.events.calibration import Calibration
from surecut.events.crossfit import Classified, CrossFitted
from surecut.events.dataset import DataSet, total
from surecut.events.grid import OutputGrid
from surecut.events.labelling import Events, Labelling
from surecut.events.likelihood import Likelihood
from surecut.events.outputs import GivenProbabilities, GivenScore
from surecut.events.sampling import TrainingSample
from surecut.events.scorer import Scorer
from surecut.events.templates import Templates
from surecut.events.voronoi import ScoreCells
from surecut.numerics.arrays import Floats
from surecut.numerics.backend import matmul
from surecut.steps import Progress, Steps
from surecut.tables import Table

Classifier: TypeAlias = CrossFitted | GivenProbabilities | GivenScore
Cells: TypeAlias = OutputGrid | ScoreCells


@dataclass(frozen=True, eq=False)
class Tally:
    """Sums over events. The templates count labels, and the rest is what the scores predict.

    `grouped` is [bootstrap groups, cells, …], and `on_grid` is over the classifier's output.
    `modelled` [cells, parameters + 1] holds score sums and masses. `unbinned` is the information
    in the calibrated scores, and `promised` that in the classifier's own.
    """

    grouped: Templates
    on_grid: Templates
    modelled: Floats
    unbinned: Floats
    promised: Floats

    def __add__(self, other: Self) -> Self:
        names = [each.name for each in fields(self)]
        return type(self)(*(getattr(self, name) + getattr(other, name) for name in names))


@dataclass(frozen=True, eq=False)
class Surveyor:
    """Everything that was learnt from the training sample, and is needed to tally any block.

    `uncalibrated` takes the classifier at its word. `class_sizes` are the totals of |weight|.
    """

    labelling: Labelling
    classifier: Classifier
    scorer: Scorer
    uncalibrated: Scorer
    grid: OutputGrid
    cells: Cells
    class_sizes: Floats
    seed: int

    def tally(self, block: Table, first: int) -> Tally:
        events, classified = self.labelling.read(block), self.classifier.classify(block)
        cells, n_cells = self.cells.cells(classified), self.cells.n_cells
        slots = groups_of(first, block.n_rows, self.seed) * n_cells + cells
        grouped = events.fill(slots, GROUPS * n_cells)
        balanced = np.abs(events.weights) / self.class_sizes[events.labels]
        scores, masses = _weighted_scores(self.scorer, classified, balanced)
        return Tally(
            replace(grouped, sums=grouped.sums.reshape(GROUPS, n_cells, *grouped.sums.shape[1:])),
            events.fill(self.grid.cells(classified), self.grid.n_cells),
            cell_sums(as_points(scores), masses, cells, n_cells),
            _information(scores, masses),
            _information(*_weighted_scores(self.uncalibrated, classified, balanced)),
        )


@dataclass(frozen=True, eq=False)
class Survey:
    """`templates` are those of the cells."""

    surveyor: Surveyor
    likelihood: Likelihood
    tally: Tally
    templates: Templates


def survey_events(
    data: DataSet,
    sample: TrainingSample,
    labelling: Labelling,
    classifier: Classifier,
    likelihood: Likelihood,
    seed: int,
) -> Steps[Survey]:
    surveyor = yield from _surveyor(sample, labelling, classifier, likelihood, seed)
    tally = yield from total(data, surveyor.tally, "Filling templates")
    templates = replace(tally.grouped, sums=tally.grouped.sums.sum(axis=0))
    labelling.require_positive(templates.yields.sum(axis=0))
    return Survey(surveyor, likelihood, tally, templates)


def _surveyor(
    sample: TrainingSample,
    labelling: Labelling,
    classifier: Classifier,
    likelihood: Likelihood,
    seed: int,
) -> Steps[Surveyor]:
    yield Progress("Calibrating")
    events, classified = labelling.read(sample.table), classifier.classify(sample.table)
    yields = events.class_sums(events.weights) / sample.rates
    scorer, uncalibrated = yield from _scorers(classified, events, yields)
    # With two classes one probability says everything, so the grid needs just one lane.
    lanes = likelihood.interest[-1:] if likelihood.n_classes == 2 else likelihood.interest
    grid = OutputGrid.fit(classified.probabilities, events.labels, lanes)
    cells: Cells = grid
    if scorer.n_parameters > 2:
        weighted = _weighted_scores(scorer, classified, events.balanced_weights())
        cells = yield from ScoreCells.fit(scorer, *weighted, likelihood, seed)
    sizes = events.class_sums(np.abs(events.weights)) / sample.rates
    return Surveyor(labelling, classifier, scorer, uncalibrated, grid, cells, sizes, seed)


def _scorers(
    classified: Classified, events: Events, yields: Floats
) -> Steps[tuple[Scorer, Scorer]]:
    evidence = (classified.probabilities, events.labels, events.balanced_weights())
    calibrated = yield from Calibration.fit(*evidence)
    rebalanced = yield from Calibration.fit(*evidence, reshape=False)
    scorer = Scorer.fit(classified, events, calibrated, yields)
    return scorer, replace(scorer, calibration=rebalanced)


def _weighted_scores(
    scorer: Scorer, classified: Classified, balanced: Floats
) -> tuple[Floats, Floats]:
    scores = scorer.scores(classified)
    return scores.values, balanced * scores.intensity


def _information(scores: Floats, masses: Floats) -> Floats:
    information: Floats = matmul(scores.T * masses, scores)
    return information
