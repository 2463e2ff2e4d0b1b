"""The other side of caution: a clean file draws no question and loses no promise."""

import numpy as np
import pytest

import surecut
from samples import every_sample
from surecut.tables import Table, read_table

pytestmark = pytest.mark.slow
HALVES = 20
# The model is the quickest one, and large files are thinned.
MOST_ROWS = {"certify": 12_000, "train": 1_000}
UNGUARDED = {"group": "", "time": "", "join_repeats": False}
REAL = {
    "scores_cifar10.csv.gz": "certify",
    "scores_imdb.csv": "certify",
    "top1_cifar10_resnet110.csv": "certify",
    "top1_snacks.csv": "certify",
    "llm_mmlu_confidence.csv": "certify",
    "mixed_adult.csv.gz": "train",
    "mixed_penguins.csv": "train",
}


def halves(table, most_rows):
    for seed in range(HALVES):
        rows = np.random.default_rng(seed).permutation(table.n_rows)[: table.n_rows // 2]
        yield table.take(np.sort(rows[:most_rows]))


def check(job, table, **settings):
    """A question would raise. Each half is also new rows for the rule of the half before."""
    withdrawn, lost, rule = 0, [], None
    settings |= {"model": "logistic"} if job == "train" else {}
    for half in halves(table, MOST_ROWS[job]):
        if rule:
            withdrawn += surecut.run("predict", rule, half).view.void is not None
        result = surecut.run(job, half, **settings)
        withdrawn += result.view.void is not None
        rule = result.rule
        if job != "train":
            unguarded = surecut.run(job, half, **settings, **UNGUARDED)
            lost.append(unguarded.values["answered"] - result.values["answered"])
    assert withdrawn <= 1
    assert sum(lost) / HALVES < 0.01


@pytest.mark.parametrize("name", REAL)
def test_real_files(real_data, name):
    check(REAL[name], read_table(real_data / name), risk=0.3 if "mmlu" in name else 0.05)


@pytest.mark.parametrize("key", ["digits", "breast-cancer", "tickets"])
def test_samples(key):
    (sample,) = (each for each in every_sample() if each.key == key)
    (columns,) = sample.files().values()
    check(sample.job, Table.of(columns))
