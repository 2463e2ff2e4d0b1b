"""The rule that is deployed: raw rows in, bins out. It carries the templates of those bins."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from surecut.errors import listed
from surecut.events.crossfit import CrossFitted
from surecut.events.fractions import FractionEstimate, estimate_fractions
from surecut.events.grid import OutputGrid
from surecut.events.labelling import Labelling
from surecut.events.likelihood import Likelihood
from surecut.events.outputs import GivenProbabilities, GivenScore
from surecut.events.survey import Cells, Classifier
from surecut.events.templates import VARIED, Templates
from surecut.events.voronoi import ScoreCells
from surecut.numerics.arrays import Floats, Indices
from surecut.rulefile import Archive, Rule
from surecut.tables import Table

_CLASSIFIERS: dict[str, type[Classifier]] = {
    each.kind: each for each in (CrossFitted, GivenProbabilities, GivenScore)
}


@dataclass(frozen=True, eq=False)
class EventRule(Rule):
    """The classifier puts a row in one of many small `cells`, and `bins` gives each cell's bin.

    Rows may be a data frame, a mapping of columns or a `Table`. Columns are found by name.
    """

    kind: ClassVar[str] = "events"

    classifier: Classifier
    cells: Cells
    bins: Indices
    labelling: Labelling
    likelihood: Likelihood
    templates: Templates

    @property
    def n_bins(self) -> int:
        return self.templates.n_bins

    @property
    def classes(self) -> tuple[str, ...]:
        return self.labelling.classes

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that `predict` reads."""
        return self.classifier.columns

    @property
    def edges(self) -> Floats | None:
        """The inner bin edges, if the bins are intervals of a given score or of one probability."""
        if not isinstance(self.cells, OutputGrid):
            return None
        edges = self.cells.starts[np.flatnonzero(np.diff(self.bins)) + 1]
        if isinstance(self.classifier, GivenScore):
            return self.classifier.values_at(edges, self.cells.lanes[0])
        return edges

    def predict(self, rows: object) -> Indices:
        """Each row's bin, counting from 0."""
        return self.bins[self.cells.cells(self.classifier.classify(Table.of(rows)))]

    def fill(self, rows: object, labelling: Labelling | None = None) -> Templates:
        """The templates of other labelled events, by default read as those of the fit were."""
        table = Table.of(rows)
        return (labelling or self.labelling).read(table).fill(self.predict(table), self.n_bins)

    def estimate_fractions(self, rows: object) -> FractionEstimate:
        """The share of each class among unlabelled, unweighted rows."""
        counts = np.bincount(self.predict(rows), minlength=self.n_bins)
        return estimate_fractions(self.templates, counts)

    def facts(self) -> dict[str, str]:
        measured = listed(self.classes[label] for label in self.likelihood.interest)
        facts = {
            "Bins": str(self.n_bins),
            "Classes": listed(self.classes, most=12),
            "Measures": f"the {'fraction' if self.likelihood.fractions else 'yield'} of {measured}",
            "Classifier": self.classifier.title,
            "Columns": listed(self.columns, most=40),
        }
        if isinstance(self.cells, OutputGrid) and self.edges is not None:
            edges = ", ".join(f"{edge:.7g}" for edge in self.edges)
            cut = f"the probability of {self.classes[self.cells.lanes[0]]}"
            given = isinstance(self.classifier, GivenScore)
            facts[f"Edges in {self.columns[0] if given else cut}"] = edges
        return facts

    def pack(self) -> Archive:
        manifest = {
            "labelling": self.labelling._asdict(),
            "likelihood": self.likelihood.to_manifest(),
        }
        archive = Archive(
            self.kind, manifest, {"bins": self.bins, "templates": self.templates.sums}
        )
        return archive.with_parts(classifier=self.classifier.pack(), cells=self.cells.pack())

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        labelling = Labelling.from_manifest(archive.manifest["labelling"])
        likelihood = Likelihood.from_manifest(archive.manifest["likelihood"])
        classes, variations = labelling.classes, tuple(each.name for each in labelling.variations)
        if (likelihood.n_classes, likelihood.n_variations) != (len(classes), len(variations)):
            raise archive.damaged("its likelihood is not that of its templates")
        sums = archive.floats("templates", None, len(classes), VARIED + 2 * len(variations))
        if (sums < 0).any() or (sums.sum(axis=0)[:, :VARIED] <= 0).any():
            raise archive.damaged("a template is negative or empty")
        part = archive.part("classifier")
        classifier = _CLASSIFIERS[part.kind].unpack(part, classes)
        cells = _unpack_cells(archive.part("cells"), classifier.width, len(classes))
        bins = archive.indices("bins", cells.n_cells, below=len(sums))
        if not len(bins):
            raise archive.damaged("it has no cells")
        templates = Templates(classes, variations, sums)
        return cls(classifier, cells, bins, labelling, likelihood, templates)


def _unpack_cells(archive: Archive, width: int, n_classes: int) -> Cells:
    if archive.kind == OutputGrid.kind:
        return OutputGrid.unpack(archive, n_classes)
    return ScoreCells.unpack(archive, width, n_classes)
