"""What every job gives back: what to show, and what can be saved."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from surecut.charts import Chart
from surecut.charts.panel import panel
from surecut.errors import ContractError
from surecut.files import write_bytes
from surecut.findings import Finding
from surecut.rulefile import Rule
from surecut.tables import Table, csv_bytes
from surecut.workflows.evidence import evidence_of
from surecut.workflows.provenance import Provenance
from surecut.workflows.report import report_html, view_html
from surecut.workflows.view import View


@dataclass(frozen=True)
class Output:
    """A file that a result can produce, made only when it is asked for."""

    label: str
    filename: str
    content: Callable[[], bytes]


@dataclass(frozen=True, repr=False)
class Result:
    """What a job found. A notebook shows it whole, with its figures and charts.

    Attributes
    ----------
    headline : str
        The answer, in a sentence or two.
    values : dict
        The figures that ``--json`` prints. A job that makes a promise has ``"certified"``, and one
        that watches for change has ``"alarm"``.
    findings : list of Finding
        Notes, cautions, and anything that withdraws the promise.
    rule : Rule or None
        The fitted rule, if the job makes one.
    provenance : Provenance
        The files, columns and settings that it came from.
    view : View
        All that the fronts show: also ``figures``, ``details`` and ``assumptions``.

    Examples
    --------
    >>> import numpy as np, surecut
    >>> result = surecut.bin_scores(np.random.default_rng(0).normal(size=(500, 1)), bins=4)
    >>> result.values["bins"], result.rule.kind, result.provenance.settings["bins"]
    (4, 'binning', 4)
    """

    view: View
    # Each kind of rule has methods of its own, which a type checker should not refuse.
    rule: Any = None
    # Gives the input with the job's columns added.
    rows: Callable[[], Table] | None = None
    extras: Mapping[str, Output] = field(default_factory=dict)
    # The rule's name in a folder, if that is not its kind.
    rule_file: str | None = None
    # What `rows` are called, in a button and in a file's name.
    rows_label: str = "Predictions"

    @property
    def headline(self) -> str:
        """The answer, in a sentence or two."""
        return self.view.headline

    @property
    def values(self) -> Mapping[str, Any]:
        """The figures that ``--json`` prints."""
        return self.view.values

    @property
    def findings(self) -> Sequence[Finding]:
        """Notes, cautions, and anything that withdraws the promise."""
        return self.view.findings

    @property
    def provenance(self) -> Provenance:
        """The files, columns and settings that this came from."""
        assert self.view.provenance, "the runner gives every result one"
        return self.view.provenance

    def to_frame(self) -> Any:
        """The rows with the job's columns added, as a frame like the input's; else of pandas."""
        if self.rows is None:
            raise ContractError("This job adds no columns to the rows. See the result's values.")
        return self.rows().to_frame()

    def plot(self) -> Chart:
        """All the charts as one, which a notebook draws and ``.save("charts.png")`` writes.

        ``result.view.charts()`` gives them singly.
        """
        if not (charts := self.view.charts()):
            raise ContractError("This result has no charts. Its figures are in its values.")
        return panel(charts)

    def report(self, path: str | PathLike[str]) -> Path:
        """Write a self-contained HTML report, which holds none of your rows. Returns its path."""
        write_bytes(Path(path), report_html(self.view).encode())
        return Path(path)

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the rule with this result's promise, figures and charts. Returns its path."""
        return self._rule_with_evidence().save(path)

    def outputs(self) -> dict[str, Output]:
        """The files on offer, by name: "rule" and "rows" where there are any, then the extras."""
        outputs = {}
        if self.rule:
            filename = self.rule_file or self.rule.kind + self.rule.suffix
            outputs["rule"] = Output(
                self.rule.noun, filename, lambda: self._rule_with_evidence().to_bytes()
            )
        if rows := self.rows:
            filename = f"{self.rows_label.lower().replace(' ', '-')}.csv"
            outputs["rows"] = Output(self.rows_label, filename, lambda: csv_bytes(rows()))
        return {**outputs, **self.extras}

    def _rule_with_evidence(self) -> Rule:
        rule: Rule | None = self.rule
        if rule is None:
            raise ContractError("This job makes no rule, so there is none to save.")
        return replace(rule, evidence=evidence_of(self.view))

    def __repr__(self) -> str:
        return f"<Result: {self.headline}>"

    def _repr_html_(self) -> str:
        return view_html(self.view)
