"""Bin labelled events: a labelled table becomes bins, templates and an expected uncertainty."""

from surecut.workflows.events.apply import APPLICATION
from surecut.workflows.events.job import WORKFLOW

__all__ = ["APPLICATION", "WORKFLOW"]
