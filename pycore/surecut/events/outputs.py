"""A classifier that has already been run: its probabilities are columns of the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from surecut.classifier.naming import families, words
from surecut.classifier.scores import ScoreFormat, probability_fault
from surecut.events.crossfit import Classified
from surecut.models.logistic import softmax
from surecut.numerics.arrays import Indices
from surecut.rulefile import Archive
from surecut.tables import Table

OUTPUT_WORDS = {
    "p", "prob", "proba", "probability", "posterior", "pred", "prediction", "score", "output",
    "classifier", "bdt", "nn", "dnn", "mva",
}  # fmt: skip
_SMALLEST = 1e-300


@dataclass(frozen=True)
class GivenOutputs:
    """`columns` hold the probability of each class or, if there is one, of class `favoured`."""

    kind: ClassVar[str] = "given"
    title: ClassVar[str] = "Given probabilities"

    classes: tuple[str, ...]
    columns: tuple[str, ...]
    favoured: int = 1

    @classmethod
    def find(
        cls, table: Table, names: Sequence[str], classes: tuple[str, ...], labels: Indices
    ) -> Self | None:
        """The probabilities among these numeric columns, going by their names and their values."""
        for family in families(names, classes):
            columns = family.columns_for(classes)
            if columns and not probability_fault(table.matrix(columns, missing=True)):
                return cls(classes, tuple(columns))
        named = [name for name in names if words(name) & OUTPUT_WORDS]
        # Among other features, a column such as `b_tag_score` is just one more.
        if len(classes) != 2 or len(named) != 1 or len(names) != 1:
            return None
        values = table.column(named[0]).numbers(missing=True)
        if not ((values >= 0) & (values <= 1)).all():
            return None
        favoured = int(values[labels == 1].mean() >= values[labels == 0].mean())
        return cls(classes, (named[0],), favoured)

    @property
    def width(self) -> int:
        return len(self.classes)

    def classify(self, table: Table) -> Classified:
        layout = self._format()
        probabilities = softmax(layout.logits(layout.read(table), _SMALLEST))
        probabilities = np.where(probabilities > 2 * _SMALLEST, probabilities, 0)
        ordered = probabilities if self.favoured else probabilities[:, ::-1]
        return Classified(ordered, ordered)

    def pack(self) -> Archive:
        return Archive(self.kind, {"columns": list(self.columns), "favoured": self.favoured})

    @classmethod
    def unpack(cls, archive: Archive, classes: tuple[str, ...]) -> Self:
        outputs = cls(classes, archive.texts("columns"), int(bool(archive.manifest["favoured"])))
        outputs._format()
        return outputs

    def _format(self) -> ScoreFormat:
        layout = "binary" if len(self.columns) == 1 else "per_class"
        return ScoreFormat(self.classes, self.columns, layout)
