"""Does a new batch still look like the reference? Tests whose false-alarm rate holds."""

from surecut.drift.api import check, check_series
from surecut.drift.comparisons import Comparison, Fault
from surecut.drift.counts import category_test, rate_test
from surecut.drift.families import DriftCheck
from surecut.drift.levels import holm
from surecut.drift.mix import LabelShift, label_shift
from surecut.drift.ranks import ks_test
from surecut.drift.rule import Reference
from surecut.drift.tails import tail_test
from surecut.schema.periods import by_period

__all__ = [
    "Comparison",
    "DriftCheck",
    "Fault",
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
    "tail_test",
]
