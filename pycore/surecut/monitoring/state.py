"""The saved state that lets audits and drift checks go on for ever at one false-alarm level."""

from dataclasses import dataclass
from typing import ClassVar, Self

from surecut.monitoring.ledger import Ledger
from surecut.rulefile import Archive, Rule


@dataclass(frozen=True, eq=False)
class Monitor(Rule):
    """What `audit` and `check_drift` have seen so far. Give it to the next run as `resume`.

    One state can serve both. Each keeps to its own false-alarm level.

    Attributes
    ----------
    ledger : Ledger or None
        The outcomes that the audit has counted.
    audited : str
        A digest of the rule that they belong to.
    checked : tuple of str
        A digest of each batch that was checked for drift, in order.
    audit_level, drift_level : float or None
        The levels of the last runs, which the next take unless told otherwise.

    Examples
    --------
    >>> Monitor().facts()["Drift"]
    'Batches checked: 0'
    """

    kind: ClassVar[str] = "monitor"
    noun: ClassVar[str] = "State"

    ledger: Ledger | None = None
    audited: str = ""
    checked: tuple[str, ...] = ()
    audit_level: float | None = None
    drift_level: float | None = None

    def facts(self) -> dict[str, str]:
        return {
            "Audit": f"Rows counted: {len(self.ledger.rows) if self.ledger else 0:,}",
            "Drift": f"Batches checked: {len(self.checked):,}",
            "Holds": "Outcomes, days, file names and short hashes, but none of your cells",
        }

    def pack(self) -> Archive:
        keys = ("audited", "checked", "audit_level", "drift_level")
        archive = Archive(self.kind, {key: getattr(self, key) for key in keys}, version=2)
        return archive.with_parts(ledger=self.ledger.pack()) if self.ledger else archive

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        entries = archive.manifest
        ledger = Ledger.unpack(archive.part("ledger")) if "ledger" in entries else None
        levels = (entries[key] and float(entries[key]) for key in ("audit_level", "drift_level"))
        return cls(ledger, str(entries["audited"]), archive.texts("checked"), *levels)
