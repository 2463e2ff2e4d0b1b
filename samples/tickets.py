"""A seeded simulator of support tickets: free text, a channel, a number, and the right team."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from samples import Sample

TEAMS = ("account", "billing", "shipping", "technical")
CHANNELS = ("chat", "email", "phone")
# By team: the share of each channel, and the mean number of earlier tickets.
CHANNEL_SHARES = ((0.4, 0.4, 0.2), (0.2, 0.4, 0.4), (0.3, 0.55, 0.15), (0.55, 0.3, 0.15))
EARLIER_TICKETS = (1.0, 2.2, 0.8, 3.0)

SUBJECTS = (
    "password|login|profile|username|email address|security code|account|recovery link",
    "invoice|refund|card payment|subscription fee|receipt|discount|direct debit|monthly bill",
    "parcel|delivery|tracking number|courier|package|return label|shipment|pickup slot",
    "app|dashboard|export|update|search page|sync|plugin|upload",
)
TROUBLES = (
    "is locked|was not recognised|needs to be reset|was changed by someone else|has expired",
    "was charged twice|shows the wrong amount|was declined|is missing the tax|costs too much",
    "has not arrived|went to the wrong address|is stuck at the depot|came damaged|is days late",
    "keeps crashing|shows an error|is very slow|freezes on start|will not load",
)
VAGUE_SUBJECTS = "order|request|last purchase|plan|service"
VAGUE_TROUBLES = "is not working|looks wrong|has a problem|is still pending|needs checking"
OPENINGS = "|Hello,|Hi team,|Good morning,|Sorry to bother you but|Urgent:|Once again"
TIMES = "|today|since Monday|this week|again|since yesterday|as of this morning|for the third time"
CLOSINGS = "|Please help.|Thanks.|Can you look into it?|What should I do?|Please call me back."
NEW_WORDS = "wallet|voucher|gizmo|drone|avatar|widget|bundle|kiosk|token|beta|hologram|crypto"

VAGUE_SHARE = 0.22
STRAY_SHARE = 0.05


def tickets(
    n: int = 3000,
    seed: int = 0,
    *,
    mix: Sequence[float] = (0.25, 0.25, 0.25, 0.25),
    new_vocabulary: float = 0.0,
) -> dict[str, Any]:
    """`n` independent tickets, as columns.

    `mix` gives each team's share, in the order of `TEAMS`. Each word is swapped, with probability
    `new_vocabulary`, for one that ordinary tickets never use.
    """
    rng = np.random.default_rng(seed)
    teams = rng.choice(len(TEAMS), n, p=np.divide(mix, sum(mix)))
    return {
        "text": [_reworded(_message(team, rng), new_vocabulary, rng) for team in teams],
        "channel": [CHANNELS[rng.choice(len(CHANNELS), p=CHANNEL_SHARES[team])] for team in teams],
        "earlier_tickets": rng.poisson(np.take(EARLIER_TICKETS, teams)),
        "team": [TEAMS[team] for team in teams],
    }


def _message(team: int, rng: np.random.Generator) -> str:
    subject = _phrase(SUBJECTS, VAGUE_SUBJECTS, team, rng)
    trouble = _phrase(TROUBLES, VAGUE_TROUBLES, team, rng)
    sentence = f"{_pick(OPENINGS, rng)} my {subject} {trouble} {_pick(TIMES, rng)}".strip()
    return f"{sentence[0].upper()}{sentence[1:]}. {_pick(CLOSINGS, rng)}".strip()


def _phrase(by_team: Sequence[str], vague: str, team: int, rng: np.random.Generator) -> str:
    """Usually one of the team's own phrases, but customers are also vague, or misleading."""
    draw = rng.random()
    if draw < VAGUE_SHARE:
        return _pick(vague, rng)
    return _pick(by_team[rng.integers(len(TEAMS)) if draw > 1 - STRAY_SHARE else team], rng)


def _reworded(message: str, share: float, rng: np.random.Generator) -> str:
    words = message.split()
    return " ".join(_pick(NEW_WORDS, rng) if rng.random() < share else word for word in words)


def _pick(phrases: str, rng: np.random.Generator) -> str:
    options = phrases.split("|")
    return options[rng.integers(len(options))]


SAMPLES = [
    Sample(
        key="tickets",
        job="train",
        title="Route support tickets",
        blurb="Train on 3,000 raw tickets, then type one of your own and see where it goes.",
        origin="synthetic",
        credit="Surecut's own seeded simulator",
        files=lambda: {"tickets.csv": tickets()},
        settings={"target": "team"},
    )
]
