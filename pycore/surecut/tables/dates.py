"""The usual spellings of dates and times. A column is read in one order of day and month."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np

from surecut.numerics.arrays import Bools
from surecut.tables.values import Moments

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = re.compile(
    r"[\sT,]+(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap]m)?\s*(?:z|utc|gmt)?$", re.I
)
_PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?")
_TOKEN = re.compile(r"(\d+)(?:st|nd|rd|th)?|([a-z]+)")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def plain_iso_dates(texts: Sequence[str]) -> Moments | None:
    """The quick reading of a column in which every cell is like 2024-12-31 [23:59], or is empty."""
    with suppress(ValueError):
        if all(map(_PLAIN_ISO.fullmatch, filter(None, texts))):
            return np.array(texts, "datetime64[us]")
    return None


def both_readings(texts: Sequence[str]) -> list[list[datetime | None]]:
    """With the day first, and with the month first. None stands for what is no date that way."""
    return [[_date(text.strip(), day_first) for text in texts] for day_first in (True, False)]


def read_dates(texts: Sequence[str], day_first: bool | None) -> tuple[Moments, Bools, bool | None]:
    """The dates, which of them an undecided order leaves ambiguous, and the order."""
    by_day, by_month = (np.array(dates, "datetime64[us]") for dates in both_readings(texts))
    if day_first is None and (lead := np.isnat(by_month).sum() - np.isnat(by_day).sum()):
        day_first = bool(lead > 0)
    if day_first is not None:
        return by_day if day_first else by_month, np.zeros(len(texts), bool), day_first
    ambiguous = (by_day != by_month) & ~(np.isnat(by_day) & np.isnat(by_month))
    by_day[ambiguous] = np.datetime64("NaT", "us")
    return by_day, ambiguous, None


def _date(text: str, day_first: bool) -> datetime | None:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    clock = _CLOCK.search(text)
    with suppress(ValueError, OverflowError):
        day = _day(text[: clock.start()] if clock else text, day_first)
        return day + _time_of_day(clock) if clock else day
    return None


def _day(text: str, day_first: bool) -> datetime:
    tokens = _TOKEN.findall(text.lower())
    numbers = [digits for digits, _ in tokens if digits]
    months = [_MONTHS.index(word[:3]) + 1 for _, word in tokens if word[:3] not in ("", *_WEEKDAYS)]
    if not numbers:
        raise ValueError(text)
    year_first = len(numbers[0]) == 4
    year = numbers.pop(0 if year_first else -1)
    rest = [int(digits) for digits in numbers]
    rest = months + (rest[::-1] if day_first and not year_first else rest)
    if len(rest) == 1 and len(year) == 4:
        rest.append(1)
    month, day = rest
    return datetime.strptime(year, "%Y" if len(year) == 4 else "%y").replace(month=month, day=day)


def _time_of_day(clock: re.Match[str]) -> timedelta:
    hour = int(clock[1])
    if clock[4]:
        hour = hour % 12 + (12 if clock[4].lower() == "pm" else 0)
    return timedelta(hours=hour, minutes=int(clock[2]), seconds=float(clock[3] or 0))
