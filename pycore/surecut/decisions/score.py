"""The one score that a decision cuts: a column as it is, or a class's probability."""

from dataclasses import dataclass
from typing import Self

from surecut.classifier.scorer import Scorer
from surecut.classifier.scores import ScoreFormat
from surecut.decisions.cuts import Cuts
from surecut.errors import quoted
from surecut.numerics.arrays import Floats
from surecut.rulefile import Archive

# Rounding lets equal probabilities tie whatever the machine and the size of the batch.
_DIGITS = 12
_BARE = ("true", "false", "yes", "no")
# A lone score tells these two apart, however many classes the labels have.
SIDES = ("low", "high")


@dataclass(frozen=True)
class ClassScore:
    """A score for `classes[position]` against all the others, from values in the given `format`.

    A lone column is used as it is, times `sign`. No label has a say in any score.
    """

    format: ScoreFormat
    classes: tuple[str, ...]
    position: int
    sign: int = 1

    @property
    def name(self) -> str:
        return self.classes[self.position]

    @property
    def phrase(self) -> str:
        """The class in a sentence, where a bare 1 or yes would not read as one."""
        bare = not self.name[:1].isalpha() or self.name.lower() in _BARE
        return f"class {quoted(self.name)}" if bare else quoted(self.name)

    @property
    def derived(self) -> bool:
        """Whether the score is worked out from several columns."""
        return len(self.format.columns) > 1

    def of(self, values: Floats) -> Floats:
        if not self.derived:
            return self.sign * values[:, 0]
        probabilities = Scorer.uncalibrated(self.format).score(values).probabilities
        return probabilities[:, self.position].round(_DIGITS)

    def condition(self, cuts: Cuts) -> str:
        """The rule in words, with every digit that a reader needs to apply it."""
        if not cuts.certified:
            return "No cut is certified, so every row goes to a person."
        column = quoted(self.format.columns[0])
        score = f"the probability of {self.phrase}" if self.derived else column
        within, beyond = ("at least", "below") if self.sign > 0 else ("at most", "above")
        low, high = (self.sign * cut + 0.0 for cut in cuts)
        clear = "the rest" if low == high else f"where it is {beyond} {low!r}"
        return f"Flag where {score} is {within} {high!r}, and clear {clear}."

    def pack(self) -> Archive:
        format = self.format
        manifest = {
            "layout": format.layout,
            "unit": format.unit,
            "columns": [*format.columns],
            "classes": [*self.classes],
            "position": self.position,
            "sign": self.sign,
        }
        return Archive("score", manifest, version=2)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        layout, unit, position, sign = (
            archive.manifest[key] for key in ("layout", "unit", "position", "sign")
        )
        classes, columns = archive.texts("classes"), archive.texts("columns")
        if type(position) is not int or not 0 <= position < len(classes) or sign not in (1, -1):
            raise archive.damaged("it does not say which class it finds")
        format = ScoreFormat(classes if columns[1:] else SIDES, columns, layout, unit)
        return cls(format, classes, position, sign)
