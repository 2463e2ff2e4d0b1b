"""`python -m tests.benchmarks.use_of_rows`: what `certify` answers for a given number of labels.

A real file serves as the population, so the true error of any rule is known.
"""

import os
from pathlib import Path

import numpy as np

import surecut
from surecut.tables import read_table

DRAWS, ROWS = 100, 500
CASES = (
    ("llm_mmlu_confidence.csv", "correct", 0.3),
    ("scores_imdb.csv", "label", 0.05),
    ("top1_cifar10_resnet110.csv", "true_label", 0.02),
    ("scores_cifar10.csv.gz", "label", 0.02),
)
APART = {"calibrate_share": 0.2, "test_share": 0.2}


def outcomes(table, label, risk, settings):
    """For each draw: the true share answered, the true error, and the error that was shown."""
    for rows in np.random.default_rng(0).integers(table.n_rows, size=(DRAWS, ROWS)):
        # A row that is drawn twice is an independent draw here.
        result = surecut.certify(
            table.take(rows), risk=risk, group="", join_repeats=False, **settings
        )
        if not result.values["certified"]:
            yield 0, np.nan, np.nan
            continue
        rate = result.rule.promises(table, table.column(label))[0].rate()
        yield rate.counted / table.n_rows, rate.share, result.values["answered_error"]


print("| Scores | Risk | Parts apart | Default | False promises | True error | Error shown |")
print("|---|--:|--:|--:|--:|--:|--:|")
for name, label, risk in CASES:
    table = read_table(Path(os.environ["SURECUT_DATA"]) / name)
    apart, usual = (np.array(list(outcomes(table, label, risk, s)), float) for s in (APART, {}))
    false = np.mean(usual[:, 1] > risk)
    shares = risk, apart[:, 0].mean(), usual[:, 0].mean(), false, *np.nanmean(usual[:, 1:], axis=0)
    print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)
