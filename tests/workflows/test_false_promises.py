"""False certificates through each job's table interface, with default settings.

In every population here the error is above the limit at every threshold, so any certificate that
is printed for new rows is false.
"""

import numpy as np
import pytest
from scipy.stats import binom

import surecut

pytestmark = pytest.mark.slow
DELTA = 0.05


def independent(rng, n):
    return {"item": np.arange(n), "wrong": rng.random(n) < 0.052}


def grouped(rng, n):
    """Customers of 25 rows each, which are alike. All the rows of 8% of them are wrong."""
    customer = np.arange(n) // 25
    names = [f"c{number}" for number in customer]
    return {
        "item": customer,
        "wrong": (rng.random(n) < 0.08)[customer],
        "customer_id": names,
        "jitter": 0.003,
    }


def copied(rng, n):
    """Each item is there about five times, as after a join."""
    item = rng.integers(n // 5, size=n)
    return {"item": item, "wrong": (rng.random(n) < 0.055)[item]}


def sorted_by_error(rng, n):
    return {"item": np.arange(n), "wrong": np.sort(rng.random(n) < 0.052)}


def worse_lately(rng, n):
    """In time order: 1% wrong, and 15% in the last fifth, which is what new rows will be like."""
    wrong = rng.random(n) < np.where(np.arange(n) < 0.8 * n, 0.01, 0.15)
    when = np.datetime64("2024-01-01T00") + np.arange(n)
    return {"item": np.arange(n), "wrong": wrong, "created": when}


def certify(rng, item, wrong, settings, jitter=0, **columns):
    score = (rng.uniform(0.6, 0.99, len(item))[item] + jitter * rng.random(len(item))).round(6)
    score = np.where(rng.random(len(item))[item] < 0.5, score, (1 - score).round(6))
    table = {**columns, "label": ((score > 0.5) != wrong) * 1, "score": score}
    return surecut.certify(table, **settings)


def train(rng, item, wrong, settings, jitter=0, **columns):
    x, noise = rng.normal(size=(2, len(item)))[:, item] + jitter * rng.random((2, len(item)))
    table = {**columns, "x": x + 3 * np.sign(x), "noise": noise, "label": ((x > 0) != wrong) * 1}
    return surecut.train(table, model="logistic", **settings)


def similarity(rng, item, wrong, settings, jitter=0, **columns):
    """Half of the pairs are far apart and no match. Of the close ones, the wrong ones are none."""
    close = rng.random(len(item))[item] < 0.5
    score = (
        0.5 * close + rng.uniform(0, 0.4, len(item))[item] + jitter * rng.random(len(item))
    ).round(6)
    table = {**columns, "match": (close & ~wrong) * 1, "similarity": score}
    return surecut.certify_similarity(table, **settings)


def false_certificates(job, rows, n, draws, **settings):
    rngs = (np.random.default_rng([seed, n]) for seed in range(draws))
    results = (job(rng, settings=settings, **rows(rng, n)) for rng in rngs)
    return sum(result.values["certified"] for result in results)


@pytest.mark.parametrize("rows", [independent, grouped, copied, sorted_by_error, worse_lately])
@pytest.mark.parametrize(
    ("job", "n", "draws"), [(certify, 1750, 100), (similarity, 1750, 100), (train, 2500, 30)]
)
def test_false_certificates_stay_within_delta(job, n, draws, rows):
    assert false_certificates(job, rows, n, draws) <= binom.ppf(0.99, draws, DELTA)


@pytest.mark.parametrize(
    ("rows", "settings"),
    [(grouped, {"group": ""}), (copied, {"join_repeats": False}), (worse_lately, {"time": ""})],
)
def test_those_populations_do_fool_a_run_that_ignores_their_structure(rows, settings):
    assert false_certificates(certify, rows, 1750, 100, **settings) > binom.ppf(0.99, 100, DELTA)


def test_an_identifier_under_any_name_limits_the_promise_to_its_values():
    """`who` is no known name, so only the clustering of the errors can give it away."""
    unlimited = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        rows = grouped(rng, 1750)
        result = certify(rng, settings={}, who=rows.pop("customer_id"), **rows)
        limited = "same 70 values of 'who' only" in result.headline
        unlimited += result.values["certified"] and not limited
    assert unlimited <= binom.ppf(0.99, 40, DELTA)
