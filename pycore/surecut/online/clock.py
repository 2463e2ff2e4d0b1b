"""Where a series has got to in time, so that a restart learns no row twice and notices a gap."""

from array import array
from collections.abc import Sequence
from math import inf, isnan
from struct import pack
from zlib import crc32

from surecut.online.state import Stateful
from surecut.rulefile import Archive

SPACINGS_KEPT = 64
# A gap is this many times longer than all but one of the recent spacings, so weekends are none.
GAP_FACTOR = 1.5
# A time this many usual spacings ahead, from which the series then comes back, was a bad cell.
STRAY_FACTOR = 100


class Clock(Stateful):
    """Times are numbers, and NaN is a row without one.

    `latest` is the highest time so far, and `at_latest` counts the rows from the first that had it.
    Together they mark a place even where rows share a time or a clock was put back. A series with
    no times is recognised by `digest`, a checksum of its `rows` values.
    """

    saved = (
        *("rows", "digest", "latest", "at_latest", "first_value"),
        *("previous", "tied", "spacings", "strays"),
    )

    def __init__(self) -> None:
        self.rows = self.digest = self.at_latest = self.tied = 0
        self.latest = self.previous = 0.0
        # The checksum of the first value at the latest time.
        self.first_value = 0
        self.spacings, self.strays = array("d"), array("d")
        # The time of the last row before a restart and of the first after it, if far apart.
        self.gap: tuple[float, float] | None = None
        self._restarted = False
        self._reached, self._passed = -inf, 0

    def restore(self, archive: Archive, prefix: str) -> None:
        super().restore(archive, prefix)
        self._restarted = self.at_latest > 0

    def has_seen(self, time: float, value: float) -> bool:
        """Whether this row came before the restart. Ask about each row in turn, once."""
        if not self._restarted:
            return False
        opens_the_run = self._reached == -inf
        if self._comes_back(time):
            self._restarted = False
            return False
        if time > self._reached and time not in self.strays:
            self._reached = time
        if self._reached == -inf:
            return False
        if self._reached < self.latest:
            return True
        # A file that opens at the latest time with another value goes on from it.
        if self._reached == self.latest and not (
            opens_the_run and _checksum(value) != self.first_value
        ):
            self._passed += 1
            if self._passed <= self.at_latest:
                return True
        self._restarted = False
        return False

    def note_gap(self, time: float) -> None:
        """Call with the time of the first new row."""
        usual = sorted(self.spacings)[-2:]
        if usual and time - self.latest > GAP_FACTOR * usual[0]:
            self.gap = (self.latest, time)

    def seen_prefix(self, values: Sequence[float]) -> int:
        """How many first values are those seen so far: all that were seen, or else none."""
        digest, prefix = 0, values[: self.rows]
        for value in prefix:
            digest = _checksum(value, digest)
        # Two quiet days can be equal without being the same day.
        telling = len({value for value in prefix if not isnan(value)}) > 2
        return self.rows if telling and (len(prefix), digest) == (self.rows, self.digest) else 0

    def advance(self, time: float, value: float) -> int:
        """Count a new row. Returns how many rows just before it have the same time."""
        self.rows += 1
        self.digest = _checksum(value, self.digest)
        if self._comes_back(time):
            self.strays = self.strays[1 - SPACINGS_KEPT :] + array("d", [self.latest])
            self.latest -= self.spacings.pop()
        if isnan(time):
            self.at_latest += self.at_latest > 0
            self.tied = 0
            return 0
        started = self.at_latest > 0
        self.tied = self.tied + 1 if started and time == self.previous else 0
        self.previous = time
        if started and time <= self.latest:
            self.at_latest += 1
        else:
            if started:
                self.spacings.append(time - self.latest)
                del self.spacings[:-SPACINGS_KEPT]
            self.latest, self.at_latest, self.first_value = time, 1, _checksum(value)
        return self.tied

    def _comes_back(self, time: float) -> bool:
        """Whether `time` shows the latest to be a slip, which would make all rows look seen."""
        if self.at_latest != 1 or not time < self.latest or len(self.spacings) < 2:
            return False
        usual, leap = self.spacings[-2:]
        return leap > STRAY_FACTOR * usual and time > self.latest - leap + usual / 2


def _checksum(value: float, so_far: int = 0) -> int:
    # NaN has many bit patterns, and no value is infinite.
    return crc32(pack("<d", inf if isnan(value) else value), so_far)
