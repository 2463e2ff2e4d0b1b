"""Work that is shared among cores can be stopped, and leaves BLAS as it found it."""

import pytest

from surecut.numerics.backend import usable_cores
from surecut.numerics.cores import products_on_cores


def test_little_runs_after_the_caller_stops():
    done = []
    results = products_on_cores(done.append, range(1000))
    next(results)
    results.close()
    assert len(done) <= 2 * usable_cores() + 1


def test_overlapping_callers_restore_the_threads():
    control = pytest.importorskip("threadpoolctl")
    with control.threadpool_limits(2, "blas"):
        before = control.threadpool_info()
        first, second = (products_on_cores(abs, range(9)) for _ in range(2))
        assert (next(first), next(second)) == (0, 0)
        assert [*first] == [*second] == [*range(1, 9)]
        assert control.threadpool_info() == before
