"""Many bins and columns: the default exchange fit beside FAISS's k-means, each on one thread."""

import statistics
import time

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

import surecut.binning as sq
from tests.benchmarks.binning_cases import mixture, normal
from tests.benchmarks.measure import Row

BINS = (16, 64, 256)


def with_faiss(scores, n_bins):
    """Whiten, cluster, and assign every row."""
    whitening = np.linalg.inv(np.linalg.cholesky(scores.T @ scores / len(scores))).T
    rows = np.ascontiguousarray(scores @ whitening, np.float32)
    model = faiss.Kmeans(rows.shape[1], n_bins, niter=100, nredo=4, max_points_per_centroid=1000)
    model.train(rows)
    return model.index.search(rows, 1)[1][:, 0]


def with_surecut(scores, n_bins):
    return sq.fit_quantizer(scores, n_bins=n_bins).labels


def timed(fit, scores, n_bins):
    """Seconds, and the D-efficiency of the labels."""
    start = time.perf_counter()
    labels = fit(scores, n_bins)
    seconds = time.perf_counter() - start
    return seconds, sq.information_report(scores, labels).geometric_mean_retention


def grid(n_rows, columns, sources=(normal, mixture)):
    rows = []
    for source in sources:
        for width in columns:
            scores, _ = source(n_rows, width)
            for n_bins in BINS:
                with threadpool_limits(1):
                    ours, kept = timed(with_surecut, scores, n_bins)
                    theirs, their_kept = timed(with_faiss, scores, n_bins)
                case = f"{source.__name__}, {n_rows:,} x {width}, {n_bins} bins"
                remark = f"D-efficiency {kept:.4f} against {their_kept:.4f}"
                rows.append(Row(case, ours, "FAISS", theirs, remark))
                yield rows[-1]
    ours = statistics.geometric_mean(row.ours for row in rows)
    theirs = statistics.geometric_mean(row.theirs for row in rows)
    yield Row(f"{n_rows:,} rows, geometric mean", ours, "FAISS", theirs)


def measure():
    yield from grid(100_000, (4, 8, 12))
    yield from grid(1_000_000, (8,))
