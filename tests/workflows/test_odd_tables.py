"""Tiny, constant, tied, huge and gappy tables get a result or a message from every job.

Where one column of an ordinary table is odd, it is known which of the two is right.
"""

import json
import re
from functools import partial

import numpy as np
import pytest

import surecut
from surecut.bridge import Session
from surecut.steps import finish
from surecut.tables import Table, csv_bytes

ODDITIES = {
    "constant": lambda values, rng: np.full(len(values), values[0]),
    "zero": lambda values, rng: np.zeros(len(values)),
    "rounded": lambda values, rng: values.round(),
    "large": lambda values, rng: values * 1e30,
    "small": lambda values, rng: values * 1e-30,
    "negative": lambda values, rng: -values,
    "gaps": lambda values, rng: np.where(rng.random(len(values)) < 0.3, np.nan, values),
    "empty": lambda values, rng: np.full(len(values), np.nan),
    "outlier": lambda values, rng: np.append(values[1:], 1e12),
}
# The squares of these are at the ends of floating point, so a job may fairly refuse them.
EXTREMES = {
    "huge": lambda values, rng: values * 1e150,
    "tiny": lambda values, rng: values * 1e-150,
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

# Named, so that a guess cannot pass over the odd column.
NAMED = {
    "certify": {"score": ["p_0", "p_1"], "unit": "probability"},
    "stream": {"score": ["score"]},
    "bin": {"scores": ["x", "y"]},
    "similarity": {"similarity": ["similarity"]},
}
NOT_A_NUMBER = re.compile(r"\bnan\b", re.I)
# The column that is made odd, and the oddities that leave the job nothing sound to work on.
UNUSABLE = {
    "certify": ("p_1", set(ODDITIES)),  # The two probabilities no longer add up to one.
    "train": ("x", set()),
    "stream": ("score", {"empty"}),
    "bin": ("x", {"gaps", "empty"}),
    "events": ("x", set()),
    "drift": ("x", set()),
    "similarity": ("similarity", {"gaps", "empty"}),
}


def ordinary_columns(job, rng, n=200, prevalence=1):
    chance = rng.random(n)
    columns = {
        "label": (rng.random(n) < chance * prevalence).astype(int),
        **dict.fromkeys(("p_1", "score", "similarity", "x"), chance),
        "p_0": 1 - chance,
        "weight": rng.exponential(size=n),
        "kind": rng.choice(["a", "b", ""], n),
    }
    columns["y"] = rng.normal(2 * columns["label"])
    return {name: columns[name] for name in COLUMNS[job]}


def odd_columns(job, rng):
    n, prevalence = rng.choice([1, 2, 3, 7, 30, 200, 200, 200]), rng.choice([0, 0.03, 1, 1, 1])
    columns = ordinary_columns(job, rng, n, prevalence)
    oddities = ODDITIES | EXTREMES
    numeric = [name for name in columns if name not in ("label", "kind")]
    for name in rng.choice(numeric, rng.integers(3)):
        columns[name] = oddities[rng.choice(list(oddities))](columns[name], rng)
    return columns


def problem_with(job, make_columns, settings=()):
    """Runs the job as the page does. Returns its message, or None after trying every output."""
    session, files = Session(), [0, 1] if job == "drift" else [0]
    try:
        for id in files:
            finish(session.open(id, "odd.csv", csv_bytes(Table.of(make_columns()))))
    except surecut.SurecutError as error:
        return str(error)
    reply = finish(session.run(files, job, {"rank": False, **dict(settings)}))
    json.dumps(reply, allow_nan=False)
    if "problem" in reply:
        return reply["problem"]["message"]
    assert not NOT_A_NUMBER.search(reply["result"]["headline"])
    json.dumps(session.charts(), allow_nan=False)
    for output in reply["result"]["outputs"][:-1]:  # The page draws the report.
        content = finish(session.output(output["key"]))
        if output["key"] == "rule":
            surecut.load(content)
    return None


@pytest.mark.slow
@pytest.mark.parametrize("job", COLUMNS)
def test_only_an_unusable_column_is_refused_and_by_name(job):
    rng, (name, unusable) = np.random.default_rng(0), UNUSABLE[job]
    assert problem_with(job, lambda: ordinary_columns(job, rng)) is None

    def with_oddity(oddity):
        columns = ordinary_columns(job, rng)
        return columns | {name: ODDITIES[oddity](columns[name], rng)}

    problems = {
        oddity: problem_with(job, partial(with_oddity, oddity), NAMED.get(job, {}))
        for oddity in ODDITIES
    }
    refused = {oddity: message for oddity, message in problems.items() if message}
    assert set(refused) == unusable, refused
    assert [message for message in refused.values() if "odd.csv" not in message] == []


@pytest.mark.slow
@pytest.mark.parametrize("job", COLUMNS)
def test_no_mixture_of_oddities_ends_in_a_traceback(job):
    for seed in range(40):
        message = problem_with(job, partial(odd_columns, job, np.random.default_rng(seed)))
        assert message is None or message.endswith((".", "?"))
