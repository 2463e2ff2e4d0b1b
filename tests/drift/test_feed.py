import numpy as np
import pytest

import surecut
from surecut.drift.feed import silences, stuck_rows
from tests.drift.series import autoregression

HOURS = np.arange(24 * 120)


def sensor(hours):
    time = np.datetime64("2025-01-06T00:00:00") + hours * np.timedelta64(1, "h")
    return {"time": time, "temp": slow(0)[hours].round(3)}


def slow(seed):
    return autoregression(np.random.default_rng(seed), len(HOURS), 0.95)


def faults(result):
    return [fault for batch in result.values["batches"] for fault in batch["faults"]]


def test_a_stuck_sensor_is_an_alarm():
    rows = sensor(HOURS)
    rows["temp"][-168:] = rows["temp"][-169]
    result = surecut.check_drift(rows, period="week")
    assert result.values["alarm"] and "'temp' has one and the same value" in result.headline


@pytest.mark.parametrize("seed", range(10))
def test_rounding_sorting_and_dry_spells_are_not_stuck(seed):
    values = slow(seed)
    for series in (values.round(1), values.round(), np.maximum(values, 0)):
        for week in np.split(series[1_200:], 10):
            assert not stuck_rows(series[:1_200], week)
    counts = np.random.default_rng(seed).poisson(20, 3_000) * 1.0
    assert not stuck_rows(counts[:1_000], np.sort(counts[1_000:]))


@pytest.mark.parametrize("until", [None, "2025-03-29"])
def test_weeks_with_no_rows_are_an_alarm(until):
    result = surecut.check_drift(sensor(np.delete(HOURS, slice(1_992, 2_496))), until=until)
    assert faults(result) == [{"column": "time", "problem": "silent", "rows": 0}]
    assert "no row came between 2025-03-29 and 2025-04-20" in result.headline


def test_nights_and_weekends_are_no_silence():
    at_work = HOURS[(HOURS % 24 >= 9) & (HOURS % 24 < 17) & (HOURS // 24 % 7 < 5)]
    for hours in (at_work, HOURS[HOURS // 24 % 7 < 5]):
        assert not silences(hours * 3_600.0, 0)


@pytest.mark.parametrize("settings", [{}, {"date": "time", "ongoing": True}])
def test_a_batch_with_only_a_header_is_an_alarm(tmp_path, settings):
    (tmp_path / "monday.csv").write_text("time,temp\n")
    for batch in (tmp_path / "monday.csv", {"time": [], "temp": []}):
        result = surecut.check_drift(sensor(HOURS), batch, **settings)
        assert result.headline == "Alarm: the feed is broken: there are no rows."
        assert result.view.shareable().text() and not result.view.charts()
