"""From labelled events to bins, templates and the uncertainty that a fit to them will reach.

`surecut.bin_events` fits an `EventRule`, and `surecut.fit_signal` fits that to observed events.
"""

from surecut.events.fractions import FractionEstimate, estimate_fractions
from surecut.events.inference import SignalFit, fit_counts
from surecut.events.likelihood import FREE, Likelihood
from surecut.events.reading.labelling import Labelling, Variation
from surecut.events.rule import EventRule
from surecut.events.templates import Templates
from surecut.events.workspace import pyhf_workspace

__all__ = [
    "FREE",
    "EventRule",
    "FractionEstimate",
    "Labelling",
    "Likelihood",
    "SignalFit",
    "Templates",
    "Variation",
    "estimate_fractions",
    "fit_counts",
    "pyhf_workspace",
]
