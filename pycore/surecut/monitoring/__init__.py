"""Watching a rule after it ships: the saved state that carries audits and drift checks on."""

from surecut.monitoring.ledger import Ledger
from surecut.monitoring.state import Monitor

__all__ = ["Ledger", "Monitor"]
