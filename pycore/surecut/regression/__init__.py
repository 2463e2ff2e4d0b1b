"""Prediction intervals for a model that predicts a number."""

from surecut.regression.api import ConformalIntervals, conformal_intervals
from surecut.regression.metrics import interval_score
from surecut.regression.rule import IntervalRule, Intervals

__all__ = [
    "ConformalIntervals",
    "IntervalRule",
    "Intervals",
    "conformal_intervals",
    "interval_score",
]
