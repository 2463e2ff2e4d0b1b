"""The least that a bin must hold for its templates to be trusted."""

from typing import NamedTuple

import numpy as np

from surecut.events.likelihood import Likelihood
from surecut.events.templates import Templates, effective_events
from surecut.numerics.arrays import Bools, Floats

ROUNDING = 1e-9


class Occupancy(NamedTuple):
    """A bin needs `minimum` effective events of the `counted` classes, and no negative template.

    Counting the signal too would pass a bin that has plenty of simulated signal and next to no
    simulated background: the very bin that looks far better than it is.
    """

    minimum: float
    counted: tuple[int, ...]

    @classmethod
    def of(cls, minimum: float, likelihood: Likelihood) -> "Occupancy":
        """Counts the background where there is one, and otherwise every class."""
        every = tuple(range(likelihood.n_classes))
        background = tuple(each for each in every if each not in likelihood.interest)
        return cls(minimum, every if likelihood.fractions or not background else background)

    def effective_events(self, templates: Templates) -> Floats:
        content = self.content(templates)
        return effective_events(content[:, 1], content[:, 2])

    def content(self, templates: Templates) -> Floats:
        """The additive quantities that `is_met` needs, [bins, quantities].

        They are the rows, the counted weights and their squares, then each template that is
        negative in some bin: no union of these bins can make any of the others negative.
        """
        counted = list(self.counted)
        every = np.dstack([templates.yields, templates.up, templates.down])
        every = every.reshape(templates.n_bins, -1)
        signed = every[:, (every < 0).any(axis=0)]
        return np.column_stack(
            [
                templates.rows.sum(axis=1),
                templates.yields[:, counted].sum(axis=1),
                templates.variances[:, counted].sum(axis=1),
                signed,
            ]
        )

    def is_met(self, content: Floats) -> Bools:
        enough = effective_events(content[..., 1], content[..., 2]) >= self.minimum - ROUNDING
        met: Bools = (content[..., 0] > 0) & enough & (content[..., 3:] >= 0).all(axis=-1)
        return met
