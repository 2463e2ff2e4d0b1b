"""Real tables as populations, from which references and batches are drawn."""

import os
import warnings
from pathlib import Path

import numpy as np

from surecut import drift
from surecut.tables import Table, read_table

# The label, then the mark of the publisher's split.
LEFT_OUT = {"mixed_adult": ("income", "split"), "text_banking77": ("category", "split")}


def data_file(name):
    return Path(os.environ["SURECUT_DATA"]) / f"{name}.csv.gz"


def population(name, *, labelled=False):
    left_out = LEFT_OUT[name][labelled:]
    columns = [each for each in read_table(data_file(name)).columns if each.name not in left_out]
    return Table.of({c.name: c.numbers() if c.is_numeric else c.texts() for c in columns}, name)


def draw(table, rng, *sizes):
    """Disjoint random parts of these sizes."""
    rows = rng.choice(table.n_rows, sum(sizes), replace=False).astype(np.intp)
    return [table.take(part) for part in np.split(rows, np.cumsum(sizes)[:-1])]


def no_drift_p_values(table, reference_rows, batch_rows, runs, copies=1, model=None):
    """Each run draws a reference and a batch afresh, and holds each batch row `copies` times."""
    rng = np.random.default_rng([batch_rows, copies])
    p_values = []
    for run in range(runs):
        reference, batch = draw(table, rng, reference_rows, batch_rows)
        batch = batch.take(np.repeat(np.arange(batch_rows), copies))
        p_values.append(drift.check(drift.Reference.of(reference, model=model), batch, seed=run).p)
    return np.array(p_values)


def evidently_scores(reference, batch):
    """The share of columns that Evidently flags, and the largest of its per-column scores.

    Above 1,000 reference rows every score is a distance, with one threshold for all.
    """
    from evidently import Report
    from evidently.presets import DataDriftPreset

    with warnings.catch_warnings(action="ignore"):
        report = Report([DataDriftPreset()]).run(current_data=batch, reference_data=reference)
    overall, *columns = (metric["value"] for metric in report.dict()["metrics"])
    return overall["share"], max(columns)
