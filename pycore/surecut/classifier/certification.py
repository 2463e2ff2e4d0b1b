"""A certified rule together with the evidence for it."""

from dataclasses import dataclass
from functools import cached_property
from html import escape

from surecut.classifier.held_out import Part
from surecut.classifier.metrics import Quality
from surecut.classifier.outcomes import AnswerOutcome, Outlook, SetOutcome
from surecut.classifier.raw_cut import RawCut, raw_cut
from surecut.classifier.rule import ClassifierRule
from surecut.classifier.split import Split
from surecut.stats.abstention import RiskCurve


@dataclass(frozen=True, eq=False, repr=False)
class Certification:
    """A certified rule, and its figures. No row is judged by a cut that it helped to find.

    Attributes
    ----------
    rule : ClassifierRule
    answered, answered_error : float
        The share of rows answered, and the share of those answers that were wrong.
    threshold : float
        The least calibrated confidence that is answered. `raw_cut` has it on the model's own score.
    accuracy, coverage, mean_set_size : float
    split : Split
        The rows that calibrated, certified and tested. Most rows do more than one.

    Examples
    --------
    >>> import surecut
    >>> fit = surecut.classifier.certify([0.1, 0.9] * 100, [0, 1] * 100)
    >>> fit.answered, fit.answered_error, fit.raw_cut.threshold
    (1.0, 0.0, 0.9)
    """

    rule: ClassifierRule
    split: Split
    held_out: tuple[Part, ...]
    testing: Part
    quality: Quality
    risk_curve: RiskCurve
    sets: SetOutcome
    answers: AnswerOutcome
    outlook: Outlook | None

    @property
    def accuracy(self) -> float:
        return self.quality.accuracy

    @property
    def coverage(self) -> float:
        return self.sets.coverage

    @property
    def mean_set_size(self) -> float:
        return self.sets.mean_size

    @property
    def threshold(self) -> float:
        return self.rule.threshold

    @property
    def answered(self) -> float:
        return self.answers.share

    @property
    def answered_error(self) -> float:
        """NaN if nothing was answered."""
        return 1 - self.answers.by_class.overall

    @cached_property
    def raw_cut(self) -> RawCut | None:
        """The threshold as a cut on the model's own score, where there is one."""
        return raw_cut(self.rule.scorer, self.rule.thresholds, self.held_out)

    def figures(self) -> dict[str, float]:
        names = ("accuracy", "coverage", "mean_set_size", "threshold", "answered", "answered_error")
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value:.4g}" for name, value in self.figures().items())
        return f"Certification({shown})"

    def _repr_html_(self) -> str:
        header = "".join(f"<th>{escape(name.replace('_', ' '))}</th>" for name in self.figures())
        cells = "".join(f"<td>{value:.4g}</td>" for value in self.figures().values())
        caption = f"<caption>Measured on {len(self.split.test):,} rows</caption>"
        table = f"<table>{caption}<tr>{header}</tr><tr>{cells}</tr></table>"
        return self.rule._repr_html_() + table
