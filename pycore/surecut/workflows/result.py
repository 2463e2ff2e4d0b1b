"""What a workflow gives back: what to show, and what can be saved."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from surecut.charts import Chart
from surecut.errors import ContractError
from surecut.rulefile import Rule
from surecut.tables import Table, csv_bytes


@dataclass(frozen=True)
class Figure:
    """One headline number, already formatted, with a line that explains the term."""

    label: str
    text: str
    help: str


@dataclass(frozen=True)
class Detail:
    """A small table of formatted text. Never the user's own rows."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""


@dataclass(frozen=True)
class View:
    """A result as people read it, answer first.

    `values` is what `--json` prints: plain JSON, with None in place of NaN and infinity.
    `charts` is called only when they are wanted. `notes` warn or advise; `assumptions` say what
    the headline's promise rests on.
    """

    headline: str
    values: Mapping[str, Any]
    figures: Sequence[Figure] = ()
    notes: Sequence[str] = ()
    charts: Callable[[], Sequence[Chart]] = tuple
    details: Sequence[Detail] = ()
    assumptions: Sequence[str] = ()
    tone: Literal["good", "caution", "alarm"] = "good"

    def text(self) -> dict[str, Any]:
        """Everything but the charts, as JSON."""
        return {
            "headline": self.headline,
            "tone": self.tone,
            "values": dict(self.values),
            "figures": [asdict(figure) for figure in self.figures],
            "notes": list(self.notes),
            "details": [vars(detail) for detail in self.details],
            "assumptions": list(self.assumptions),
        }

    def shareable_charts(self) -> list[Chart]:
        return [chart for chart in self.charts() if not chart.shows_rows]


@dataclass(frozen=True)
class Output:
    """A file that a result can produce, made only when it is asked for."""

    label: str
    filename: str
    content: Callable[[], bytes]


@dataclass(frozen=True)
class Result:
    """`rows` gives the input with the job's columns added. An "alarm" tone is exit status 3."""

    view: View
    rule: Rule | None = None
    rows: Callable[[], Table] | None = None
    extras: Mapping[str, Output] = field(default_factory=dict)

    @property
    def values(self) -> Mapping[str, Any]:
        return self.view.values

    def outputs(self) -> dict[str, Output]:
        """By name: "rule" and "rows" where there are any, then the extras."""
        outputs = {}
        if self.rule:
            filename = self.rule.kind + self.rule.suffix
            outputs["rule"] = Output(
                "Rule", filename, lambda: self._rule_with_evidence().to_bytes()
            )
        if rows := self.rows:
            outputs["rows"] = Output("Predictions", "predictions.csv", lambda: csv_bytes(rows()))
        return {**outputs, **self.extras}

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the rule together with this result's promise, figures and charts."""
        return self._rule_with_evidence().save(path)

    def _rule_with_evidence(self) -> Rule:
        if self.rule is None:
            raise ContractError("This job makes no rule, so there is none to save.")
        charts = [vars(chart) for chart in self.view.shareable_charts()]
        return replace(self.rule, evidence={**self.view.text(), "charts": charts})

    def _repr_html_(self) -> str:
        from surecut.workflows.report import view_html

        return view_html(self.view)
