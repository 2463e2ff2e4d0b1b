"""A quarter of a year of support tickets, which drift in its last month."""

from typing import Any

import numpy as np

from samples import Sample
from samples.tickets import tickets

MORE_BILLING = (0.15, 0.55, 0.15, 0.15)


def _unlabelled(n: int, seed: int, **drift: Any) -> dict[str, Any]:
    return {name: cells for name, cells in tickets(n, seed, **drift).items() if name != "team"}


def _weeks() -> dict[str, list[Any]]:
    """Twelve weeks of 320 tickets. Billing tickets surge in the ninth, and new words follow."""
    changes = [{}] * 8 + [{"mix": MORE_BILLING}] * 2
    changes += [{"mix": MORE_BILLING, "new_vocabulary": 0.05}] * 2
    weeks = [_unlabelled(320, 20 + week, **change) for week, change in enumerate(changes)]
    days = np.datetime64("2025-01-06") + (np.arange(320 * 12) * 7 // 320).astype("m8[D]")
    columns = {name: [cell for week in weeks for cell in week[name]] for name in weeks[0]}
    return {"opened": days.astype(str).tolist(), **columns}


SAMPLES = [
    Sample(
        key="drifting-tickets",
        job="drift",
        title="When did the tickets change?",
        blurb="Twelve weeks of support tickets against last year's, with one false-alarm budget.",
        origin="synthetic",
        credit="Surecut's own seeded simulator",
        files=lambda: {"last_year.csv": _unlabelled(1500, 0), "this_quarter.csv": _weeks()},
        settings={"date": "opened"},
    )
]
