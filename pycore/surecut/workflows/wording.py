"""Numbers as they appear in sentences and in `--json`."""

import math


def percent(share: float | None, digits: int = 1) -> str:
    """`91.2%`. Never rounds to 0% or 100% a share that is not."""
    if share is None or not math.isfinite(share):
        return "–"
    while 0 < share < 1 and round(share * 100, digits) in (0, 100):
        if digits >= 4:
            return "over 99.9999%" if share > 0.5 else "under 0.0001%"
        digits += 1
    return f"{share:.{digits}%}"


def target(share: float) -> str:
    """A level that the user chose, with no padding zeros: `5%`, `2.5%`."""
    return f"{share * 100:.10g}%"


def number(value: float | None, digits: int = 3) -> str:
    """`value` to this many significant digits, with no exponent for everyday sizes."""
    if value is None or math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e12 else f"{value:.{digits}g}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 row`, `2,000 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def finite(value: float | None) -> float | None:
    """A plain float for JSON, or None in place of NaN and infinity."""
    return float(value) if value is not None and math.isfinite(value) else None
