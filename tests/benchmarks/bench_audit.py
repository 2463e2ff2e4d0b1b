"""The audit's sequential test beside MAPIE's RiskMonitoring, on the same outcomes.

`python -m tests.benchmarks.bench_audit` prints how soon each raises the alarm.
"""

import numpy as np

from surecut.monitoring.ledger import HEADLINE_SHARE
from surecut.stats.sequential import watch_rate
from tests.benchmarks.measure import Row, best_time

PEER = "MAPIE RiskMonitoring"
# The peer is slow, and gets only the first runs.
LEVEL, RUNS, PEER_RUNS = 0.05, 1_001, 41
# The promised error, the error after the change, and the answers before it.
CASES = ((0.05, 0.10, 0), (0.02, 0.06, 0), (0.05, 0.15, 2_000))
GOOD = 0.8


def mapie_alarm(failed, limit):
    """The answers until its lower bound first passes the limit."""
    from mapie.exchangeability_testing import RiskMonitoring

    monitor = RiskMonitoring("accuracy", test_level=LEVEL, threshold=limit, warn=False)
    monitor.update(np.ones(len(failed), int), 1 - failed)
    above = np.flatnonzero(monitor.online_risk_lower_bound_sequence_history > limit)
    return above[0] + 1 if above.size else np.inf


def our_alarm(failed, limit):
    """With only the part of the level that the first of a rule's promises has."""
    alarm = watch_rate(failed, limit, LEVEL * HEADLINE_SHARE).alarm
    return np.inf if alarm is None else alarm + 1


def measure():
    failed = (np.random.default_rng(0).random(5_000) < 0.04).astype(int)
    for size in (1_000, 5_000):
        ours = best_time(lambda: watch_rate(failed[:size], 0.05), 3)  # noqa: B023
        theirs = best_time(lambda: mapie_alarm(failed[:size], 0.05), 3)  # noqa: B023
        yield Row(f"Sequential test, {size:,} answers", ours, PEER, theirs)


def delays():
    rng = np.random.default_rng(1)
    print("| Promise, and the true error | Surecut | MAPIE | Ratio |\n|---|--:|--:|--:|")
    for limit, rate, before in CASES:
        rates = np.repeat([GOOD * limit, rate], [before, 2_000])
        runs = (rng.random((RUNS, len(rates))) < rates).astype(int)
        ours = np.median([our_alarm(run, limit) for run in runs]) - before
        theirs = np.median([mapie_alarm(run, limit) for run in runs[:PEER_RUNS]]) - before
        when = f"after {before:,} answers at {GOOD * limit:.0%}" if before else "from the start"
        print(
            f"| {limit:.0%}; {rate:.0%} {when} | {ours:.0f} | {theirs:.0f} | {theirs / ours:.1f}x |"
        )
    for limit in (0.02, 0.05):
        runs = (rng.random(10_000) < limit for _ in range(1_000))
        alarms = np.mean([watch_rate(run, limit, LEVEL).alarm is not None for run in runs])
        print(f"False alarms in 1,000 runs of 10,000 answers at exactly {limit:.0%}: {alarms:.1%}")


if __name__ == "__main__":
    delays()
