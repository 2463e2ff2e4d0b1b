"""Does a new batch still look like the reference? Tests whose false-alarm rate holds."""

from surecut.drift.batches import DriftCheck, check, check_series
from surecut.drift.counts import category_test, rate_test
from surecut.drift.findings import Finding
from surecut.drift.levels import holm
from surecut.drift.mix import LabelShift, label_shift
from surecut.drift.periods import by_period
from surecut.drift.ranks import ks_test
from surecut.drift.reference import Reference

__all__ = [
    "DriftCheck",
    "Finding",
    "LabelShift",
    "Reference",
    "by_period",
    "category_test",
    "check",
    "check_series",
    "holm",
    "ks_test",
    "label_shift",
    "rate_test",
]
