"""Fifty million rows on two workers of 2 GB each. SURECUT_BENCH_ROWS chooses another size.

It needs the dask extra, and about 4 GB of temporary disk space.
"""

import os
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow
from distributed import Client
from pyarrow import parquet

from samples.events import resonance
from surecut.steps import finish
from surecut.workflows.cluster import cluster_job
from tests.benchmarks.measure import Row
from tests.events.loopback import loopback_cluster

ROWS = int(os.environ.get("SURECUT_BENCH_ROWS", 50_000_000))
PARTITIONS = 50
EVENT_COLUMNS = ("mass", "resolution", "pt", "cos_theta", "weight", "label")


def write_partition(folder, number):
    events = resonance(ROWS // PARTITIONS, number)
    events["weight"] /= PARTITIONS
    scores = np.random.default_rng(number).standard_normal((3, ROWS // PARTITIONS), np.float32)
    tables = {
        "events": {name: events[name] for name in EVENT_COLUMNS},
        "scores": dict(zip("abc", scores, strict=True)),
    }
    for name, columns in tables.items():
        (folder / name).mkdir(exist_ok=True)
        parquet.write_table(pyarrow.table(columns), folder / name / f"part-{number}.parquet")


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def measure():
    with (
        tempfile.TemporaryDirectory() as temporary,
        loopback_cluster() as cluster,
        Client(cluster) as client,
    ):
        folder, workers = Path(temporary), set(client.nthreads())
        for number in range(PARTITIONS):
            write_partition(folder, number)

        def timed(case, job, inputs, settings, out=None):
            start = time.perf_counter()
            result = finish(cluster_job(job, cluster.scheduler_address, inputs, settings, out))
            seconds = time.perf_counter() - start
            assert result.values["rows"] == ROWS and set(client.nthreads()) == workers
            peak = max(client.run(peak_megabytes).values())
            remark = f"peak so far: {peak:,} MB per worker, {peak_megabytes():,} MB in the client"
            return result, Row(f"{case}, {ROWS:,} rows", seconds, remark=remark)

        events = folder / "events"
        fit, row = timed(
            "Fit labelled events", "bin", [events], {"label": "label", "classifier": "small"}
        )
        yield row
        yield timed("Fill templates", "templates", [fit.rule, events], {})[1]
        yield timed("Fit score vectors", "bin", [folder / "scores"], {})[1]
        yield timed("Predict to CSV", "predict", [fit.rule, events], {}, folder / "out")[1]
