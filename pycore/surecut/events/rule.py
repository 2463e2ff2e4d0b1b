"""The rule that is deployed: raw rows in, bins out. It carries the templates of those bins."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from surecut.errors import RefusalError, listed, quoted
from surecut.events.donors import DonorSpread
from surecut.events.edges import ScoreGrid
from surecut.events.fractions import FractionEstimate, estimate_fractions
from surecut.events.grid import OutputGrid
from surecut.events.likelihood import Likelihood
from surecut.events.reading import gate
from surecut.events.reading.labelling import Labelling
from surecut.events.reading.outputs import GivenProbabilities, RescaledScore, ScoreColumn
from surecut.events.reading.shifted import require_numbers
from surecut.events.reading.sources import Classifier
from surecut.events.reading.survey import Cells
from surecut.events.reading.trained import CrossFitted
from surecut.events.templates import VARIED, Templates
from surecut.events.voronoi import ScoreCells
from surecut.numerics.arrays import Floats, Indices
from surecut.rulefile import Archive, Rule
from surecut.schema.profile import Profile
from surecut.schema.reasons import Reasons
from surecut.tables import Table
from surecut.tables.answers import AnswerArray

NO_BIN = -1

_CLASSIFIERS: dict[str, type[Classifier]] = {
    each.kind: each for each in (CrossFitted, GivenProbabilities, ScoreColumn, RescaledScore)
}


@dataclass(frozen=True, eq=False)
class EventRule(Rule):
    """Bins for events, and the templates of those bins. `surecut.bin_events` fits one.

    Rows may be a data frame, a mapping of columns or a `Table`. Columns are found by name.

    Attributes
    ----------
    classifier, cells, bins
        The classifier puts a row in one of many small cells, and `bins` gives each cell's bin.
    labelling
        How the labelled events were read.
    templates, likelihood
        What `fit_counts` and `pyhf_workspace` take.
    profile
        What the input columns looked like. None in a rule of format 1.
    spread
        How far fractions were off between labelled donors, if there were several.
    opening
        The classes and folds of the first fitted events, by which `fill` knows a copy of them.

    Examples
    --------
    >>> import numpy as np, surecut
    >>> signal = np.arange(2000) % 2
    >>> score = np.random.default_rng(0).normal(2.0 * signal).round(2)
    >>> events = {"label": np.where(signal, "s", "b"), "bdt": score}
    >>> rule = surecut.bin_events(events, bins=3).rule
    >>> rule.predict({"bdt": [-1.0, 1.0, 3.0]})
    array([0, 1, 2])
    >>> np.digitize([-1.0, 1.0, 3.0], rule.edges)
    array([0, 1, 2])
    """

    kind: ClassVar[str] = "events"

    classifier: Classifier
    cells: Cells
    bins: Indices
    labelling: Labelling
    likelihood: Likelihood
    templates: Templates
    profile: Profile | None = None
    spread: DonorSpread | None = None
    opening: Indices | None = None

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
    def event_id(self) -> str | None:
        """The column of event numbers that picks each event's fold, if there is one."""
        return self.classifier.event_id if isinstance(self.classifier, CrossFitted) else None

    @property
    def shifted(self) -> tuple[str, ...]:
        """The variations that came as samples of their own."""
        return self.templates.variations[len(self.labelling.variations) :]

    @property
    def edges(self) -> Floats | None:
        """The inner bin edges, if the bins are intervals of a given score or of one probability."""
        if isinstance(self.cells, ScoreGrid):
            return self.cells.merged(self.bins).edges
        if not isinstance(self.cells, OutputGrid):
            return None
        edges = self.cells.starts[np.flatnonzero(np.diff(self.bins)) + 1]
        if isinstance(self.classifier, RescaledScore):
            return self.classifier.values_at(edges, self.cells.lanes[0])
        return edges

    def predict(self, rows: object) -> AnswerArray:
        """Each row's bin, counting from 0. It is −1 for a row that cannot be read.

        The array also has each row's `reason`, and `to_frame()`.
        A column in another unit is refused.
        """
        table, seen = Table.of(rows), Counter[Any]()
        answers = self.answers(self.profile.screen(table, seen) if self.profile else table)
        gate.refuse_changed_columns(self.profile, seen, only="changed_unit")
        return AnswerArray.of("bin", answers["bin"], table, reason=answers["reason"])

    def answers(self, block: Table) -> dict[str, NDArray[Any]]:
        """The `bin` and `reason` of each row of one block of a file."""
        reasons = Reasons.none(block.n_rows)
        if self.profile:
            block = screened = self.profile.screen(block)
            reasons = screened.reasons
        bins, readable = np.full(block.n_rows, NO_BIN, np.intp), np.flatnonzero(~reasons.given)
        if readable.size:
            bins[readable] = self._bins(block.take(readable) if reasons.given.any() else block)
        return {"bin": bins, "reason": reasons.texts()}

    def fill(self, rows: object, labelling: Labelling | None = None) -> Templates:
        """The templates of other labelled events, by default read as those of the fit were.

        A variation that came as shifted samples keeps its relative effect on each bin.
        """
        return self.templates_of(self.filled(labelling or self.labelling, Table.of(rows), 0))

    def filled(self, labelling: Labelling, block: Table, first: int) -> gate.Counted:
        """The sums of the block that starts at row `first`. Add them up for `templates_of`."""
        seen, events = gate.marks_of(block, self.columns), labelling.read(block)
        block = gate.screened_whole(self.profile, block, seen)
        if self.event_id:
            require_numbers(block, self.event_id)
        if first == 0 and self.opening is not None and isinstance(self.classifier, CrossFitted):
            gate.refuse_moved_folds(self.opening, gate.opening(self.classifier, block, labelling))
        return gate.Counted(events.fill(self._bins(block), self.n_bins), seen)

    def templates_of(self, filled: gate.Counted) -> Templates:
        gate.refuse_changed_columns(self.profile, filled.seen)
        gate.refuse_repeated_files(filled.seen)
        found: Templates = filled.sums
        if isinstance(self.classifier, CrossFitted) and not self.event_id:
            gate.refuse_moved_bins(self.templates, found, by_size=self.opening is None)
        fitted = self.templates
        growth = found.yields / np.where(fitted.yields > 0, fitted.yields, np.inf)
        for name in (each for each in self.shifted if each not in filled.sums.variations):
            sides = (side[..., fitted.variations.index(name)] for side in (fitted.up, fitted.down))
            up, down = (np.where(growth > 0, growth * side, found.yields) for side in sides)
            found = found.with_variation(name, up, down)
        return found

    def counted(self, block: Table, weights: Floats) -> gate.Counted:
        """One block's sums of `weights` [ways, rows] in each bin. Add them up for `counts_of`."""
        seen = gate.marks_of(block, self.columns)
        bins = self._bins(gate.screened_whole(self.profile, block, seen))
        sums = [np.bincount(bins, each, self.n_bins) for each in weights]
        return gate.Counted(np.array(sums, np.float64), seen)

    def counts_of(self, counted: gate.Counted) -> Floats:
        gate.refuse_changed_columns(self.profile, counted.seen)
        gate.refuse_repeated_files(counted.seen)
        counts: Floats = counted.sums
        return counts

    def estimate_fractions(self, rows: object) -> FractionEstimate:
        """The share of each class among unlabelled, unweighted rows."""
        table = Table.of(rows)
        if self.is_weighted(table):
            raise RefusalError(
                f"{table.name} has weights in {quoted(self.labelling.weight)}, so its rows are no "
                "mixture of single events. Fit it with surecut.fit_signal, which uses the weights."
            )
        bins = self.predict(table)
        return self.fractions_of(np.bincount(bins[bins != NO_BIN], minlength=self.n_bins))

    def fractions_of(self, counts: object) -> FractionEstimate:
        """As `surecut.events.estimate_fractions`, with the spread between donors if it is known."""
        estimate = estimate_fractions(self.templates, counts)
        return self.spread.widened(self.templates, estimate) if self.spread else estimate

    def is_weighted(self, table: Table) -> bool:
        """Whether some row has a weight other than 1, in the column that the fit used."""
        column = table.find(self.labelling.weight) if self.labelling.weight else None
        return bool(column and (np.abs(column.try_numbers().values - 1) > 0).any())

    def _bins(self, table: Table) -> Indices:
        return self.bins[self.cells.cells(self.classifier.classify(table))]

    def facts(self) -> dict[str, str]:
        measured = listed(self.classes[label] for label in self.likelihood.interest)
        facts = {
            "Bins": str(self.n_bins),
            "Classes": listed(self.classes, most=12),
            "Measures": f"the {'fraction' if self.likelihood.fractions else 'yield'} of {measured}",
            "Classifier": self.classifier.title,
            "Columns": listed(self.columns, most=40),
        }
        if self.event_id:
            facts["Event numbers"] = self.event_id
        if self.templates.variations:
            facts["Variations"] = listed(self.templates.variations, most=40)
        if isinstance(self.cells, ScoreGrid):
            facts[f"Edges in {self.columns[0]}"] = ", ".join(map(repr, self.cells.edges.tolist()))
        elif isinstance(self.cells, OutputGrid) and self.edges is not None:
            cut = f"the probability of {self.classes[self.cells.lanes[0]]}"
            cut = self.columns[0] if isinstance(self.classifier, RescaledScore) else cut
            facts[f"Edges in {cut}"] = ", ".join(f"{edge:.7g}" for edge in self.edges)
        return facts

    def pack(self) -> Archive:
        manifest = {
            "labelling": self.labelling.to_manifest(),
            "likelihood": self.likelihood.to_manifest(),
            **({"shifted": list(self.shifted)} if self.shifted else {}),
        }
        arrays: dict[str, NDArray[Any]] = {"bins": self.bins, "templates": self.templates.sums}
        if self.opening is not None:
            arrays["opening"] = self.opening
        parts = {key: getattr(self, key) for key in ("classifier", "cells", "profile", "spread")}
        packed = {key: part.pack() for key, part in parts.items() if part}
        return Archive(self.kind, manifest, arrays).with_parts(**packed)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        entries = archive.manifest
        labelling = Labelling.from_manifest(entries["labelling"])
        likelihood, classes = Likelihood.from_manifest(entries["likelihood"]), labelling.classes
        shifted = archive.texts("shifted") if "shifted" in entries else ()
        variations = (*(each.name for each in labelling.variations), *shifted)
        if (likelihood.n_classes, likelihood.n_variations) != (len(classes), len(variations)):
            raise archive.damaged("its likelihood is not that of its templates")
        sums = archive.floats("templates", None, len(classes), VARIED + 2 * len(variations))
        if (sums < 0).any() or (sums.sum(axis=0)[:, :VARIED] <= 0).any():
            raise archive.damaged("a template is negative or empty")
        part = archive.part("classifier")
        classifier = _CLASSIFIERS[part.kind].unpack(part, classes)
        cells = _unpack_cells(archive.part("cells"), classifier, len(classes))
        bins = archive.indices("bins", cells.n_cells, below=len(sums))
        if not len(bins):
            raise archive.damaged("it has no cells")
        rule = cls(
            classifier, cells, bins, labelling, likelihood, Templates(classes, variations, sums)
        )
        if "spread" in entries:
            rule = replace(rule, spread=DonorSpread.unpack(archive.part("spread"), len(classes)))
        if isinstance(classifier, CrossFitted) and classifier.stripes:
            rule = replace(rule, opening=archive.indices("opening", None, 3, least=-1, below=2**16))
        return replace(rule, profile=Profile.within(archive))


def _unpack_cells(archive: Archive, classifier: Classifier, n_classes: int) -> Cells:
    if isinstance(classifier, ScoreColumn):
        return ScoreGrid.unpack(archive)
    if archive.kind == OutputGrid.kind:
        return OutputGrid.unpack(archive, n_classes)
    return ScoreCells.unpack(archive, classifier.width, n_classes)
