"""The samples of an analysis, and how each is read into events and their classification."""

from typing import NamedTuple, TypeAlias

import numpy as np

from surecut.events.bootstrap import groups_of
from surecut.events.crossfit import Classified
from surecut.events.hashing import content_hashes
from surecut.events.labelled import Events
from surecut.events.reading.dataset import DataSet
from surecut.events.reading.labelling import Labelling
from surecut.events.reading.outputs import GivenProbabilities, RescaledScore, ScoreColumn
from surecut.events.reading.shifted import Shifted, Twins, match_twins
from surecut.events.reading.trained import CrossFitted, event_keys
from surecut.events.scorer import Scorer
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.numerics.backend import matmul
from surecut.steps import Steps
from surecut.tables import Table

Classifier: TypeAlias = CrossFitted | GivenProbabilities | ScoreColumn | RescaledScore


class Analysis(NamedTuple):
    """The events, and all that says how to read them. `event_id` and `group` name columns.

    If some events are copies, `copies` says how far that raises the variance of each class's yield.
    """

    data: DataSet
    labelling: Labelling
    shifted: tuple[Shifted, ...] = ()
    event_id: str | None = None
    group: str | None = None
    copies: tuple[float, ...] = ()


class Reader(NamedTuple):
    """Reads the blocks of one sample. Those of a shifted one may have `twins`.

    With `by_content`, events that are equal count as one in the bootstrap.
    """

    labelling: Labelling
    classifier: Classifier
    event_id: str | None
    seed: int
    by_content: bool = False
    twins: Twins | None = None

    def read(self, block: Table, first: int) -> tuple[Events, Classified, Indices]:
        """Also gives the bootstrap groups, in which an event and its twins stay together."""
        keys = np.arange(first, first + block.n_rows, dtype=np.uint64)
        if self.twins:
            assert isinstance(self.classifier, CrossFitted)
            folds, keys = self.twins.of_block(first, block.n_rows)
            classified = self.classifier.classify(block, folds)
        else:
            classified = self.classifier.classify(block)
            if self.event_id and (numbers := block.find(self.event_id)):
                keys = np.where(numbers.nulls, keys, event_keys(numbers, self.seed))
        if self.by_content:
            keys = content_hashes(classified.features, self.seed)
        return self.labelling.read(block), classified, groups_of(keys, self.seed)

    def moments(self, scorer: Scorer, block: Table, first: int) -> Floats:
        """Each class's weighted sums of the regressors, [regressors, classes]."""
        events, classified, _ = self.read(block, first)
        members = np.eye(len(events.classes))[events.labels] * events.weights[:, None]
        sums: Floats = matmul(scorer.regressors(classified).T, members)
        return sums


class Source(NamedTuple):
    """One side of a shifted variation. With `shape_only`, a class keeps its nominal yield."""

    data: DataSet
    reader: Reader
    shape_only: Bools

    def adjusted(self, values: Floats, sizes: Floats, nominal: Floats, yields: Floats) -> Floats:
        """`values` [..., classes] of classes that sum to `sizes`; `nominal` for those absent."""
        factors = np.where(self.shape_only, yields / np.where(sizes != 0, sizes, 1), 1)
        return np.where(sizes != 0, values * factors, nominal)


def shifted_sources(analysis: Analysis, reader: Reader, n_rows: int) -> Steps[list[list[Source]]]:
    """For each shifted variation, its one or two sides."""
    labelling, model = analysis.labelling._replace(variations=()), reader.classifier
    copies = [side for each in analysis.shifted if not each.independent for side in each.sides]
    twins: list[Twins | None] = [None] * len(copies)
    if copies and isinstance(model, CrossFitted):
        twins = yield from match_twins(analysis.data, copies, labelling, model, n_rows)
    # Other events are as many as they happen to be, which only their own weights can make up for.
    unknown_size = (np.array(labelling.scales) != 1) | (labelling.weight is None)

    def source(side: DataSet, independent: bool) -> Source:
        own = reader._replace(labelling=labelling, twins=None if independent else twins.pop(0))
        return Source(side, own, unknown_size & independent)

    return [[source(side, each.independent) for side in each.sides] for each in analysis.shifted]


def both_sides(moved: list[Floats], nominal: Floats) -> tuple[Floats, Floats]:
    """Up and down. With one side, the other is its reflection."""
    return moved[0], moved[1] if moved[1:] else 2 * nominal - moved[0]
