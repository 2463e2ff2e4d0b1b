"""Bin for inference: a table of score vectors becomes a binning rule."""

from surecut.numerics.backend import BACKEND
from surecut.workflows.bins.apply import APPLICATION
from surecut.workflows.bins.job import WORKFLOW
from surecut.workflows.bins.settings import BINS, INTEREST, WEIGHT

__all__ = ["APPLICATION", "BACKEND", "BINS", "INTEREST", "WEIGHT", "WORKFLOW"]
