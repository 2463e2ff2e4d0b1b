"""One pass over all the events, after which any binning can be found and judged from sums alone."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from surecut.binning.solvers.cells import as_points, cell_sums
from surecut.errors import ContractError, RefusalError, quoted
from surecut.events.bootstrap import GROUPS
from surecut.events.calibration import Calibration
from surecut.events.crossfit import Classified
from surecut.events.edges import ScoreGrid
from surecut.events.grid import OutputGrid
from surecut.events.labelled import Events
from surecut.events.likelihood import Likelihood
from surecut.events.reading.dataset import head, total
from surecut.events.reading.outputs import GivenProbabilities, ScoreColumn
from surecut.events.reading.sampling import TrainingSample
from surecut.events.reading.shifted import Shifted
from surecut.events.reading.sources import (
    Analysis,
    Classifier,
    Reader,
    Source,
    both_sides,
    shifted_sources,
)
from surecut.events.scorer import Scorer
from surecut.events.tally import Survey, Tally
from surecut.events.templates import Templates
from surecut.events.voronoi import ScoreCells
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.numerics.backend import matmul
from surecut.steps import Progress, Steps
from surecut.tables import Table

Cells: TypeAlias = OutputGrid | ScoreGrid | ScoreCells

MOST_DONORS = 40
# Beyond so many features, their squares cost more in noise and time than they explain.
MOST_SQUARED = 100


@dataclass(frozen=True, eq=False)
class Surveyor:
    """Everything that was learnt from the training sample, and is needed to tally any block.

    `uncalibrated` takes the classifier at its word. `class_sizes` are the totals of |weight|.
    `donors` are the values of the column `group` that are tallied apart.
    """

    scorer: Scorer
    uncalibrated: Scorer
    grid: OutputGrid | ScoreGrid
    cells: Cells
    class_sizes: Floats
    group: str | None
    donors: tuple[str, ...]

    def tally(self, reader: Reader, block: Table, first: int) -> Tally:
        events, classified, groups = reader.read(block, first)
        cells, n_cells = self.cells.cells(classified), self.cells.n_cells
        balanced = np.abs(events.weights) / self.class_sizes[events.labels]
        scores, masses = _weighted_scores(self.scorer, classified, balanced)
        donors = np.zeros(block.n_rows, np.intp)
        if self.group and (column := block.find(self.group)):
            donors = column.codes_for(self.donors) % (len(self.donors) + 1)
        by_donor = self._fill(events, cells, donors, len(self.donors) + 1)
        return Tally(
            self._fill(events, cells, groups, GROUPS),
            events.fill(self.grid.cells(classified), self.grid.n_cells),
            replace(by_donor, sums=by_donor.sums[:-1]),
            cell_sums(as_points(scores), masses, cells, n_cells),
            _information(scores, masses),
            _information(*_weighted_scores(self.uncalibrated, classified, balanced)),
        )

    def _fill(self, events: Events, cells: Indices, parts: Indices, n_parts: int) -> Templates:
        flat = events.fill(parts * self.cells.n_cells + cells, n_parts * self.cells.n_cells)
        return replace(flat, sums=flat.sums.reshape(n_parts, -1, *flat.sums.shape[1:]))


class Surveyed(NamedTuple):
    """The sums, and the `classifier` and `cells` that a rule needs to put a row in a cell."""

    survey: Survey
    classifier: Classifier
    cells: Cells


def survey_events(
    analysis: Analysis,
    sample: TrainingSample,
    classifier: Classifier,
    likelihood: Likelihood,
    seed: int,
) -> Steps[Surveyed]:
    yield Progress("Calibrating")
    if isinstance(classifier, GivenProbabilities) and likelihood.n_classes == 2:
        classifier = ScoreColumn(classifier.columns[likelihood.interest[-1]], classifier)
    reader = Reader(analysis.labelling, classifier, analysis.event_id, seed, bool(analysis.copies))
    sources = yield from shifted_sources(analysis, reader, int(sample.counts.sum()))
    events, classified, _ = reader.read(sample.table, 0)
    yields = events.class_sums(events.weights) / sample.rates
    scorer, uncalibrated = yield from _scorers(
        analysis, reader, sources, classified, events, yields
    )
    grid: OutputGrid | ScoreGrid
    if classified.score is None:
        # With two classes one probability says everything, so the grid needs just one lane.
        lanes = likelihood.interest[-1:] if likelihood.n_classes == 2 else likelihood.interest
        grid = OutputGrid.fit(classified.probabilities, events.labels, lanes)
        axis = grid.axis
    else:
        grid = ScoreGrid.fit(classified.score, events.labels)
        axis = grid.axis(classified.score)
    cells: Cells = grid
    if scorer.n_parameters > 2 and classified.score is None:
        weighted = _weighted_scores(scorer, classified, events.balanced_weights())
        cells = yield from ScoreCells.fit(scorer, *weighted, likelihood, seed)
    sizes = events.class_sums(np.abs(events.weights)) / sample.rates
    donors = _largest_groups(sample.table, analysis.group)
    surveyor = Surveyor(scorer, uncalibrated, grid, cells, sizes, analysis.group, donors)
    tally = yield from total(analysis.data, partial(surveyor.tally, reader), "Filling templates")
    analysis.labelling.require_positive(tally.templates.yields.sum(axis=0))
    tally = tally.with_variances_times(np.array(analysis.copies or 1.0))
    for shifted, sides in zip(analysis.shifted, sources, strict=True):
        tally = yield from _with_shifted(tally, surveyor, shifted.name, sides)
    _require_positive_sides(tally.templates)
    return Surveyed(
        Survey(tally, tally.templates, likelihood, axis, cells is grid, seed), classifier, cells
    )


def _scorers(
    analysis: Analysis,
    reader: Reader,
    sources: list[list[Source]],
    classified: Classified,
    events: Events,
    yields: Floats,
) -> Steps[tuple[Scorer, Scorer]]:
    evidence = (classified.probabilities, events.labels, events.balanced_weights())
    calibrated = yield from Calibration.fit(*evidence)
    rebalanced = yield from Calibration.fit(*evidence, reshape=False)
    curved = bool(sources) and classified.score is None
    quadratic = curved and classified.features.shape[1] <= MOST_SQUARED
    scorer = Scorer(calibrated, yields, np.empty(0), quadratic)
    shifts = np.zeros((scorer.regressors(classified).shape[1], len(yields), len(sources)))
    if sources:
        label = "Comparing the shifted events"
        nominal = yield from total(analysis.data, partial(reader.moments, scorer), label)
    for place, sides in enumerate(sources):
        moved, held = [], []
        for side in sides:
            sums = yield from total(side.data, partial(side.reader.moments, scorer), label)
            moved.append(side.adjusted(sums, sums[0], nominal, nominal[0]))
            held.append(sums[0] != 0)
        _require_same_classes(analysis.shifted[place], held, events.classes)
        up, down = both_sides(moved, nominal)
        shifts[..., place] = (up - down) / 2 / nominal[0]
    scorer = scorer.with_responses(classified, events, shifts)
    return scorer, replace(scorer, calibration=rebalanced)


def _with_shifted(tally: Tally, surveyor: Surveyor, name: str, sides: list[Source]) -> Steps[Tally]:
    surveyor, tallies = replace(surveyor, group=None, donors=()), []
    for side in sides:
        measure = partial(surveyor.tally, side.reader)
        tallies.append((yield from total(side.data, measure, f"Filling the templates of {name}")))
    yields, varied = tally.on_grid.yields.sum(axis=0), {}
    for part in ("grouped", "on_grid"):
        nominal: Templates = getattr(tally, part)
        moved = [
            side.adjusted(getattr(found, part).yields, sizes, nominal.yields, yields)
            for side, found in zip(sides, tallies, strict=True)
            for sizes in [found.on_grid.yields.sum(axis=0)]
        ]
        varied[part] = nominal.with_variation(name, *both_sides(moved, nominal.yields))
    unmoved = tally.by_donor.yields
    by_donor = tally.by_donor.with_variation(name, unmoved, unmoved)
    return replace(tally, grouped=varied["grouped"], on_grid=varied["on_grid"], by_donor=by_donor)


def _require_same_classes(shifted: Shifted, held: list[Bools], classes: tuple[str, ...]) -> None:
    """`held` says which classes each side has. One that stood still on one side would halve it."""
    for label in np.flatnonzero(held[0] != held[-1]):
        has, lacks = (head(side).name for side in shifted.sides[:: 1 if held[0][label] else -1])
        raise ContractError(
            f"The sides of {quoted(shifted.name)} hold different samples: {quoted(classes[label])} "
            f"is in {has}, but not in {lacks}. Give both sides of each sample, or one side alone.",
            setting="alternative" if shifted.independent else "shifted",
        )


def _require_positive_sides(templates: Templates) -> None:
    least = np.minimum(templates.up.sum(axis=0), templates.down.sum(axis=0))
    for label, place in np.argwhere(least < 0):
        raise RefusalError(
            f"The variation {quoted(templates.variations[place])} takes the yield of "
            f"{quoted(templates.classes[label])} below zero. One side that more than doubles a "
            "yield cannot be reflected. Check its weights, or give both sides."
        )


def _largest_groups(table: Table, group: str | None) -> tuple[str, ...]:
    if group is None:
        return ()
    names, codes, _ = table.column(group).categories()
    return tuple(
        names[code] for code in np.argsort(-np.bincount(codes), kind="stable")[:MOST_DONORS]
    )


def _weighted_scores(
    scorer: Scorer, classified: Classified, balanced: Floats
) -> tuple[Floats, Floats]:
    scores = scorer.scores(classified)
    return scores.values, balanced * scores.intensity


def _information(scores: Floats, masses: Floats) -> Floats:
    information: Floats = matmul(scores.T * masses, scores)
    return information
