"""`python -m tests.benchmarks.drift_rates NAME` prints a table of docs/benchmarks.md.

NAME is false-alarms, time-order, detection or out-of-scope.
"""

import sys
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

import surecut
from surecut import drift
from surecut.rulefile.baseline import Baseline, Signals
from surecut.tables import Table
from tests.benchmarks import drift_cases as cases
from tests.drift.series import STEADY, cut

DETECTION_LEVEL = 0.05


def false_alarms():
    """All three families, with a model that was trained on the other half of the rows."""
    print("| Data | Batch rows | Batches | Alarms at 1% | Alarms at 10% |\n|---|--:|--:|--:|--:|")
    for name, (label, _) in cases.LEFT_OUT.items():
        table = cases.population(name, labelled=True)
        training, rest = cases.draw(table, np.random.default_rng(0), *[table.n_rows // 2] * 2)
        model = surecut.run("train", training, target=label, model="logistic").rule
        for rows, copies, runs in ((50, 1, 200), (500, 1, 100), (50, 3, 100)):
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


def time_order(runs=80):
    """Hourly rows: half a year as the reference, then eight weeks."""
    print("| Series | Alarms at 1% | Alarms at 10% | 1.5 SD for six weeks, at 1% |")
    print("|---|--:|--:|--:|")
    rng, week = np.random.default_rng(5), 168
    for name, steady in STEADY.items():
        p, caught = [], []
        for run in range(runs):
            values = steady(rng, 34 * week)
            p.append(8 * min(each.p for each in drift.check_series(*cut(values, 26 * week, week))))
            if run < runs // 5 and values.dtype.kind == "f":
                values[-6 * week :] += 1.5 * values.std()
                checks = drift.check_series(*cut(values, 26 * week, week), horizon=26)
                caught.append(any(each.alarm for each in checks[2:]))
        rates = [np.mean(np.less_equal(p, level)) for level in (0.01, 0.1)]
        cells = [f"{rate:.0%}" for rate in rates] + [f"{np.mean(caught):.0%}" if caught else ""]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def evidently_confidence(reference, batch):
    """Evidently's own choice of test for one column: above 1,000 rows, a Wasserstein distance."""
    from evidently import Report
    from evidently.metrics import ValueDrift

    sides = (pd.DataFrame({"confidence": side}) for side in (batch, reference))
    with warnings.catch_warnings(action="ignore"):
        return Report([ValueDrift(column="confidence")]).run(*sides).dict()["metrics"][0]["value"]


def out_of_scope(seeds=(4, 5, 6, 7), runs=(110, 50, 30)):
    """Ten intents are held out. Each threshold gives 5% false alarms over all unchanged batches."""
    data = pd.read_csv(cases.data_file("text_banking77")).drop_duplicates("text")
    shares, found = (0, 0.05, 0.1), [[], [], []]
    for seed in seeds:
        rng = np.random.default_rng(seed)
        rows = data[["text", "category"]].sample(frac=1, random_state=rng)
        is_new = rows["category"].isin(rng.choice(rows["category"].unique(), 10, replace=False))
        known, new = rows[~is_new], rows[is_new]
        model = surecut.train(known[:6_000], target="category", model="logistic").rule
        rows = pd.concat([known[6_000:], new], ignore_index=True)[["text"]]
        n_known, signals = len(known) - 6_000, model.signals(Table.of(rows))
        for share, count, evidence in zip(shares, runs, found, strict=True):
            for _ in range(count):
                usual, strange = rng.permutation(n_known), n_known + rng.permutation(len(new))
                size = round(500 * share)
                old = usual[:1_500]
                batch = rng.permutation(np.append(usual[1_500 : 2_000 - size], strange[:size]))
                whole = drift.Reference.of(rows.iloc[old], model=model)
                parts = (each[old] if isinstance(each, np.ndarray) else each for each in signals)
                classifier = replace(model.classifier, baseline=Baseline.of(Signals(*parts)))
                references = whole, replace(model, classifier=classifier)
                ours = [-drift.check(each, rows.iloc[batch]).p for each in references]
                evidence.append(
                    [*ours, evidently_confidence(*(signals.score[r] for r in (old, batch)))]
                )
    thresholds = np.quantile(found[0], 1 - DETECTION_LEVEL, axis=0, method="lower")
    print("| Out of scope | Reference file | Rule alone | Evidently | Surecut's own 5% level |")
    print("|---|--:|--:|--:|--:|")
    for share, evidence in zip(shares, map(np.array, found), strict=True):
        rates = [
            *np.mean(evidence > thresholds, axis=0),
            np.mean(evidence[:, 0] >= -DETECTION_LEVEL),
        ]
        print(f"| {share:.0%} | {' | '.join(f'{rate:.0%}' for rate in rates)} |", flush=True)


if __name__ == "__main__":
    studies = (false_alarms, time_order, detection, out_of_scope)
    {study.__name__.replace("_", "-"): study for study in studies}[sys.argv[1]]()
