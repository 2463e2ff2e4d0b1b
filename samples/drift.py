"""Support tickets after the router has shipped: a quarter that drifts, and a broken promise."""

from functools import cache
from typing import Any

import numpy as np

import surecut
from samples import Sample
from samples.tickets import CLOSINGS, OPENINGS, TIMES, TROUBLES, tickets

MORE_BILLING = (0.15, 0.55, 0.15, 0.15)
NEW_SUBJECTS = "gift card|loyalty bonus|reward balance|member perk|referral credit|points total"
WEEKS, WEEKS_BEFORE, A_WEEK, NEW_SHARE = 26, 12, 150, 0.12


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


@cache
def _router() -> bytes:
    result = surecut.train(tickets(6000, 1), target="team", model="logistic", risk=0.06)
    return result.outputs()["rule"].content()


def _reviewed() -> dict[str, Any]:
    """Half a year of tickets, drawn for review. A rewards scheme starts, with a team of its own.

    Its customers complain in the words of billing, so the router is fairly sure, and wrong.
    """
    n, rng = WEEKS * A_WEEK, np.random.default_rng(3)
    rows = tickets(n, 40)
    for row in np.flatnonzero(rng.random(n) < NEW_SHARE).tolist():
        if row >= WEEKS_BEFORE * A_WEEK:
            phrases = (OPENINGS, "my", NEW_SUBJECTS, TROUBLES[1], TIMES, CLOSINGS)
            *sentence, closing = (rng.choice(each.split("|")) for each in phrases)
            text = " ".join(sentence).strip()
            rows["text"][row] = f"{text[0].upper()}{text[1:]}. {closing}".strip()
            rows["team"][row] = "rewards"
    days = np.datetime64("2025-01-06") + (np.arange(n) * 7 // A_WEEK).astype("m8[D]")
    return {"opened": days.astype(str).tolist(), **rows}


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
    ),
    Sample(
        key="broken-promise",
        job="audit",
        title="Does the router still keep its promise?",
        blurb="A new kind of ticket arrives. See when the promise broke, then certify it again.",
        origin="synthetic",
        credit="Surecut's own seeded simulator",
        files=lambda: {"router.rule": _router(), "reviewed.csv": _reviewed()},
    ),
]
