"""A view as it is kept in a rule file, and read back from one."""

from collections.abc import Mapping
from typing import Any, get_args

from surecut.charts import Chart
from surecut.errors import ContractError
from surecut.findings import Finding, Severity
from surecut.rulefile import Rule
from surecut.workflows.provenance import Provenance
from surecut.workflows.view import Detail, Figure, View


def evidence_of(view: View) -> dict[str, Any]:
    shared = view.shareable()
    return {**shared.text(), "charts": [vars(chart) for chart in shared.charts()]}


def saved_view(evidence: Mapping[str, Any]) -> View:
    """The file may come from anywhere, so every part is forced into its type."""
    try:
        charts = [
            Chart(str(chart["title"]), str(chart["caption"]), dict(chart["spec"]), chart["wide"])
            for chart in evidence["charts"]
        ]
        values = dict(evidence["values"])
        return View(
            headline=str(evidence["headline"]),
            values=values,
            figures=[
                Figure(str(figure["label"]), str(figure["text"]), str(figure["help"]))
                for figure in evidence["figures"]
            ],
            findings=_findings(evidence),
            charts=lambda: charts,
            details=[_detail(detail) for detail in evidence["details"]],
            assumptions=_texts(evidence["assumptions"]),
            certified=_certified(values),
            provenance=_provenance(evidence.get("provenance")),
        )
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise ContractError(
            f"The figures saved with this rule are damaged ({error}). Save the rule again."
        ) from error


def saved_voids(rule: Rule) -> list[Finding]:
    """The findings that withdrew this rule's promise when it was made. They still do."""
    findings = saved_view(rule.evidence).findings if rule.evidence else ()
    return [finding for finding in findings if finding.severity == "void"]


def _findings(evidence: Mapping[str, Any]) -> list[Finding]:
    if "findings" not in evidence:
        # Surecut 0.1.0 saved bare sentences, and one tone for them all.
        severity: Severity = "note" if evidence["tone"] == "good" else "caution"
        return [Finding("saved_note", note, severity) for note in _texts(evidence["notes"])]
    return [_finding(**finding) for finding in evidence["findings"]]


def _finding(code: Any, message: Any, severity: Any, setting: Any, **_: Any) -> Finding:
    if severity not in get_args(Severity):
        raise ValueError("a finding has an unknown severity")
    return Finding(str(code), str(message), severity, str(setting) if setting else None)


def _certified(values: Mapping[str, Any]) -> bool | None:
    if "certified" in values:
        return values["certified"] is True
    # Surecut 0.1.0 saved a null threshold where it could certify none.
    return values["threshold"] is not None if "threshold" in values else None


def _provenance(saved: Mapping[str, Any] | None) -> Provenance | None:
    if saved is None:
        return None
    columns = {role: _texts(names) for role, names in saved["columns"].items()}
    job, version = str(saved["job"]), str(saved["version"])
    return Provenance(job, _texts(saved["files"]), columns, dict(saved["settings"]), version)


def _detail(detail: Mapping[str, Any]) -> Detail:
    rows = [_texts(row) for row in detail["rows"]]
    return Detail(str(detail["title"]), _texts(detail["header"]), rows, str(detail["caption"]))


def _texts(items: Any) -> list[str]:
    return [str(item) for item in items]
