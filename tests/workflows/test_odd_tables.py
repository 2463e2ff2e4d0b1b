"""Tiny, constant, tied, huge and gappy tables get a result or a message from every job."""

import io
import json

import numpy as np
import pytest

import surecut
from surecut.bridge import Session
from surecut.kinds import rule_from
from surecut.rulefile import Archive
from surecut.steps import finish
from surecut.tables import Table, csv_bytes

ODDITIES = {
    "constant": lambda values, rng: np.full(len(values), values[0]),
    "zero": lambda values, rng: np.zeros(len(values)),
    "rounded": lambda values, rng: values.round(),
    "huge": lambda values, rng: values * 1e150,
    "tiny": lambda values, rng: values * 1e-150,
    "negative": lambda values, rng: -values,
    "gaps": lambda values, rng: np.where(rng.random(len(values)) < 0.3, np.nan, values),
    "empty": lambda values, rng: np.full(len(values), np.nan),
    "outlier": lambda values, rng: np.append(values[1:], 1e12),
}
COLUMNS = {
    "certify": ("label", "p_0", "p_1"),
    "train": ("label", "x", "y", "kind"),
    "stream": ("score",),
    "bin": ("x", "y", "weight"),
    "events": ("label", "x", "y", "weight"),
    "drift": ("x", "y", "kind"),
    "similarity": ("label", "similarity"),
}


def odd_table(job, rng):
    n = rng.choice([1, 2, 3, 7, 30, 200, 200, 200])
    chance = rng.random(n)
    columns = {
        "label": (rng.random(n) < chance * rng.choice([0, 0.03, 1, 1, 1])).astype(int),
        **dict.fromkeys(("p_1", "score", "similarity", "x"), chance),
        "p_0": 1 - chance,
        "y": rng.normal(size=n),
        "weight": rng.exponential(size=n),
        "kind": rng.choice(["a", "b", ""], n),
    }
    numeric = [name for name in COLUMNS[job] if name not in ("label", "kind")]
    for name in rng.choice(numeric, rng.integers(3)):
        columns[name] = ODDITIES[rng.choice(list(ODDITIES))](columns[name], rng)
    return csv_bytes(Table.of({name: columns[name] for name in COLUMNS[job]}))


def exercise(job, seed):
    """Runs the job as the page does. Returns whether it gave a result."""
    rng, session = np.random.default_rng(seed), Session()
    files = [0, 1] if job == "drift" else [0]
    try:
        for id in files:
            finish(session.open(id, f"{id}.csv", odd_table(job, rng)))
    except surecut.SurecutError:
        return False
    reply = finish(session.run(files, job, {"rank": False}))
    json.dumps(reply, allow_nan=False)
    if "problem" in reply:
        return False
    json.dumps(session.charts(), allow_nan=False)
    for output in reply["result"]["outputs"]:
        content = session.output(output["key"])
        if output["key"] == "rule":
            rule_from(Archive.unpack(io.BytesIO(content), "odd.rule"))
    return True


@pytest.mark.slow
@pytest.mark.parametrize("job", COLUMNS)
def test_result_or_message(job):
    results = [exercise(job, seed) for seed in range(60)]
    assert any(results)
