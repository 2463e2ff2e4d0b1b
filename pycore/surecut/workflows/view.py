"""A result as people read it. Every front and the report show a `View`, and nothing else."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, replace
from typing import Any, Literal

from surecut.charts import Chart
from surecut.findings import Finding
from surecut.workflows.provenance import Provenance

NO_PROMISE = "Nothing is promised."
_REASON_WITHHELD = "The reason quotes the data, so it was not saved. Run the job again to read it."
_CAUTION_WITHHELD = "A caution quotes the data, so it was not saved. Run the job again to read it."


@dataclass(frozen=True)
class Figure:
    """One headline number, already formatted, with a line that explains the term."""

    label: str
    text: str
    help: str


@dataclass(frozen=True)
class Detail:
    """A small table of formatted text. The page shows an `unfolded` one without a click.

    One that shows the user's cells lists in `private` the keys of the view's values that hold them
    too. Neither it nor those are ever saved.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    private: Sequence[str] = ()
    unfolded: bool = False


@dataclass(frozen=True)
class View:
    """A result as people read it, answer first.

    `values` is what `--json` prints: plain JSON, with None in place of NaN and infinity.
    `charts` is called only when they are wanted. `assumptions` say what the promise rests on.

    A job that makes promises says whether this one is `certified`, and a job that watches says
    whether it raises an `alarm`, which is exit status 3. Both are copied into `values`. The first
    void finding overrules `headline` and `certified`, here and nowhere else.

    A finding, table or chart that shows the user's cells says so itself, and is left out when the
    view is saved. Where they run through the whole, `without_cells` gives the view to save.
    """

    headline: str
    values: Mapping[str, Any]
    figures: Sequence[Figure] = ()
    findings: Sequence[Finding] = ()
    charts: Callable[[], Sequence[Chart]] = tuple
    details: Sequence[Detail] = ()
    assumptions: Sequence[str] = ()
    _: KW_ONLY
    certified: bool | None = None
    alarm: bool | None = None
    provenance: Provenance | None = None
    without_cells: Callable[[], "View"] | None = None

    def __post_init__(self) -> None:
        if void := self.void:
            object.__setattr__(self, "headline", f"{NO_PROMISE} {void.message}")
            object.__setattr__(self, "certified", False)
        verdicts = {"certified": self.certified, "alarm": self.alarm}
        given = {key: bool(value) for key, value in verdicts.items() if value is not None}
        object.__setattr__(self, "values", {**self.values, **given})

    @property
    def void(self) -> Finding | None:
        """The finding that has taken the place of the headline."""
        return next((finding for finding in self.findings if finding.severity == "void"), None)

    @property
    def remarks(self) -> list[Finding]:
        """The findings to list under the headline, gravest first."""
        void, order = self.void, ("void", "caution", "note")
        others = (finding for finding in self.findings if finding is not void)
        return sorted(others, key=lambda finding: order.index(finding.severity))

    @property
    def notes(self) -> list[str]:
        """Every finding's message."""
        return [finding.message for finding in self.findings]

    @property
    def tone(self) -> Literal["good", "caution", "void", "alarm"]:
        """The colour of the headline."""
        if self.alarm:
            return "alarm"
        if self.void:
            return "void"
        cautioned = any(finding.severity == "caution" for finding in self.findings)
        return "good" if self.values.get("certified", True) and not cautioned else "caution"

    def with_findings(self, *findings: Finding) -> "View":
        return replace(self, findings=[*self.findings, *findings])

    def shareable(self) -> "View":
        """What a rule or a report may hold: nothing that shows the user's cells."""
        findings = [
            replace(finding, message=_REASON_WITHHELD, quotes_data=False)
            if finding.quotes_data
            else finding
            for finding in self.findings
            if not finding.quotes_data or finding.severity == "void"
        ]
        # Without its only cautions, a doubtful result would be saved as a sound one.
        cautioned = any(finding.severity == "caution" for finding in self.findings)
        if cautioned and all(finding.severity == "note" for finding in findings):
            findings.append(Finding("caution_withheld", _CAUTION_WITHHELD, "caution"))
        view = self.without_cells() if self.without_cells else self
        private = {key for detail in view.details for key in detail.private}
        return replace(
            view,
            values={key: value for key, value in view.values.items() if key not in private},
            findings=findings,
            details=[detail for detail in view.details if not detail.private],
            charts=lambda: [chart for chart in view.charts() if not chart.shows_rows],
            provenance=self.provenance,
            without_cells=None,
        )

    def text(self) -> dict[str, Any]:
        """Everything but the charts, as JSON."""
        return {
            "headline": self.headline,
            "tone": self.tone,
            "values": dict(self.values),
            "figures": [asdict(figure) for figure in self.figures],
            "findings": [asdict(finding) for finding in self.findings],
            "notes": self.notes,
            "details": [vars(detail) for detail in self.details],
            "assumptions": list(self.assumptions),
            "provenance": self.provenance and asdict(self.provenance),
        }
