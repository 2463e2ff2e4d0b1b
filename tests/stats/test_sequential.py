import numpy as np
import pytest

from surecut import ContractError
from surecut.stats import sequential
from surecut.stats.sequential import watch_rate


def evidence_by_definition(failed, limit):
    start, median = sequential.FROM_THE_START, sequential.MEDIAN_START
    later = [
        (1 - start) * median / ((median + s - 1) * (median + s)) for s in range(1, len(failed))
    ]
    odds = sequential.ODDS_RATIOS * limit / (1 - limit)
    total = 1 - start - sum(later)
    for s, weight in enumerate([start, *later]):
        for q, prior in zip(odds / (1 + odds), sequential.RATE_WEIGHTS, strict=True):
            total += weight * prior * np.where(failed[s:], q / limit, (1 - q) / (1 - limit)).prod()
    return total


@pytest.mark.parametrize("limit", [0.02, 0.3, 0.9])
def test_the_evidence_is_the_sum_over_rates_and_starts(limit):
    failed = np.random.default_rng(0).random(40) < 0.4
    expected = [evidence_by_definition(failed[:t], limit) for t in (1, 2, 17, 40)]
    found = np.exp(watch_rate(failed, limit).log_evidence[[0, 1, 16, 39]])
    assert found == pytest.approx(expected)


def test_at_the_limit_the_evidence_has_mean_one():
    every = (np.arange(64)[:, None] >> np.arange(6)) % 2 == 1
    chances = np.where(every, 0.2, 0.8).prod(axis=1)
    evidence = np.exp([watch_rate(failed, 0.2).log_evidence for failed in every])
    assert chances @ evidence == pytest.approx(np.ones(6))


@pytest.mark.slow
@pytest.mark.parametrize("limit", [0.02, 0.1])
def test_false_alarms_stay_within_the_level_when_the_rate_sits_at_the_limit(limit):
    runs = np.random.default_rng(1).random((300, 3_000)) < limit
    alarms = np.mean([watch_rate(run, limit, 0.1).alarm is not None for run in runs])
    assert 0.03 < alarms <= 0.1 + 2 * np.sqrt(0.09 / 300)


def test_a_late_change_is_found_soon_and_dated():
    rates = np.repeat([0.04, 0.15], [2_000, 800])
    watches = [watch_rate(run, 0.05) for run in np.random.default_rng(2).random((9, 2_800)) < rates]
    assert np.median([watch.alarm for watch in watches]) < 2_000 + 880 / 3
    assert np.median([abs(watch.change - 2_000) for watch in watches]) < 40


def test_no_outcomes_give_no_alarm():
    watch = watch_rate([], 0.05)
    assert (watch.alarm, watch.p) == (None, 1)


@pytest.mark.parametrize("arguments", [([2], 0.05), ([1], 0), ([1], 0.05, 1)])
def test_malformed_input_is_refused(arguments):
    with pytest.raises(ContractError):
        watch_rate(*arguments)
