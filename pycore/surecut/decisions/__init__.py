"""Decisions on one score: a certified recall, false-positive rate or precision, and triage."""

from surecut.decisions.api import decision_cuts
from surecut.decisions.cuts import Cuts
from surecut.decisions.rule import DecisionRule, Decisions
from surecut.decisions.settings import Targets

__all__ = ["Cuts", "DecisionRule", "Decisions", "Targets", "decision_cuts"]
