"""`python -m tests.benchmarks.drift_rates false-alarms|detection` prints docs/drift.md's tables."""

import sys

import numpy as np
import pandas as pd

import surecut
from surecut import drift
from tests.benchmarks import drift_cases as cases

DETECTION_LEVEL = 0.05


def false_alarms():
    """All three families, with a model that was trained on the other half of the rows."""
    print("| Data | Batch rows | Batches | Alarms at 1% | Alarms at 10% |\n|---|--:|--:|--:|--:|")
    for name, (label, _) in cases.LEFT_OUT.items():
        table = cases.population(name, labelled=True)
        training, rest = cases.draw(table, np.random.default_rng(0), *[table.n_rows // 2] * 2)
        model = surecut.run("train", training, target=label, model="logistic").rule
        for rows, copies, runs in ((50, 1, 1_000), (200, 1, 300), (1_000, 1, 200), (50, 3, 200)):
            p = cases.no_drift_p_values(rest, 1_000, rows, runs, copies, model)
            size = f"{rows:,}" if copies == 1 else f"{rows} × {copies} copies"
            rates = " | ".join(f"{np.mean(p <= level):.1%}" for level in (0.01, 0.1))
            print(f"| {name} | {size} | {runs:,} | {rates} |", flush=True)


def unchanged(pool, rng):
    return pool.sample(500, random_state=rng)


def older(pool, rng):
    return pool.sample(500, weights=pool["age"] ** 0.6, random_state=rng)


def more_high_earners(pool, rng):
    return pool.sample(500, weights=1 + (pool["income"] == ">50K"), random_state=rng)


def blank_occupations(pool, rng):
    batch = unchanged(pool, rng)
    return batch.assign(occupation=batch["occupation"].mask(rng.random(500) < 0.06))


def new_work_class(pool, rng):
    batch = unchanged(pool, rng)
    return batch.assign(workclass=batch["workclass"].mask(rng.random(500) < 0.02, "Gig"))


def shuffled_relationships(pool, rng):
    batch = unchanged(pool, rng)
    return batch.assign(relationship=rng.permutation(batch["relationship"]))


def evidence(adult, change, runs, rng):
    """Per run: minus our p-value, and Evidently's two scores. Higher is more drift in each."""
    found = []
    for _ in range(runs):
        rows = adult.sample(frac=1, random_state=rng)
        tables = rows[:2_000], change(rows[2_000:], rng)
        reference, batch = (t.drop(columns=list(cases.LEFT_OUT["mixed_adult"])) for t in tables)
        found.append((-drift.check(reference, batch).p, *cases.evidently_scores(reference, batch)))
    return np.array(found)


def detection():
    """Each tool's threshold is set on unchanged batches to give the same false-alarm rate."""
    adult, rng = pd.read_csv(cases.data_file("mixed_adult")), np.random.default_rng(0)
    null = evidence(adult, unchanged, 120, rng)
    thresholds = np.quantile(null, 1 - DETECTION_LEVEL, axis=0, method="lower")
    print("| Batch | Surecut | Evidently, columns flagged | Evidently, largest score |")
    print("|---|--:|--:|--:|")
    changes = (older, more_high_earners, blank_occupations, new_work_class, shuffled_relationships)
    for change in (unchanged, *changes):
        found = null if change is unchanged else evidence(adult, change, 30, rng)
        rates = " | ".join(f"{rate:.0%}" for rate in np.mean(found > thresholds, axis=0))
        print(f"| {change.__name__.replace('_', ' ').capitalize()} | {rates} |", flush=True)


if __name__ == "__main__":
    {"false-alarms": false_alarms, "detection": detection}[sys.argv[1]]()
