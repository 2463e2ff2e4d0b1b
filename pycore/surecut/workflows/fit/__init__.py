"""Fit a rule's templates to observed events: the signal, its significance and its limit."""

from surecut.workflows.fit.job import WORKFLOW

__all__ = ["WORKFLOW"]
