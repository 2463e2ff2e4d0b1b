"""What each method's label promises, on streams chosen to break it."""

import numpy as np
import pytest

from surecut.online import CALIBRATORS, ScoreCalibrator, evaluate
from tests.online.streams import (
    changes,
    detections,
    hostile_streams,
    nab_series,
    real_streams,
    relative_loss,
    rolling_quantile,
    simulated_streams,
)

pytestmark = pytest.mark.slow

HOSTILE = hostile_streams()


def labelled(coverage):
    return [spec.id for spec in CALIBRATORS.values() if spec.coverage == coverage]


def miss_rate(method, scores, delay=1, skip=0, alpha=0.1):
    thresholds = ScoreCalibrator(method, alpha=alpha).replay(scores, delay=delay)
    assert not np.isnan(thresholds).any()
    return evaluate(scores, thresholds, alpha, skip=skip).miss_rate


@pytest.mark.parametrize("method", labelled("long_run"))
@pytest.mark.parametrize("delay", [1, 24])
def test_long_run_methods_hold_their_miss_rate_on_hostile_streams(method, delay):
    # ACI's theorem gives its bound; the trackers are held to a tighter one.
    bound = (0.9 + 0.01 * delay) / (0.01 * 4000) if "aci" in method else 0.01
    rates = {name: miss_rate(method, scores, delay) for name, scores in HOSTILE.items()}
    expected = dict.fromkeys(HOSTILE, 0.1)
    if method == "auto":
        # It never goes under its floor, so only the scores above that can miss.
        expected |= {"all zero": 0, "constant": 0, "mostly zero": HOSTILE["mostly zero"].mean()}
    assert rates == pytest.approx(expected, abs=bound)


@pytest.mark.parametrize("method", labelled("long_run"))
@pytest.mark.parametrize("spite", [1, -1])
def test_long_run_methods_withstand_an_opponent_who_sees_the_threshold(method, spite):
    calibrator, misses = ScoreCalibrator(method, alpha=0.1), 0
    for step in range(6000):
        threshold = calibrator.predict(step)
        score = float(np.clip(threshold + spite * 1e-4, -1, 1)) if step > 20 else step / 100
        misses += score > threshold
        calibrator.update(step, score)
    if (method, spite) == ("auto", -1):
        # This opponent sinks to a floor, under which auto does not follow.
        assert misses / 6000 < 0.1
    else:
        assert misses / 6000 == pytest.approx(0.1, abs=0.045)


@pytest.mark.parametrize("sabotage", [1e6, -1e6])
def test_auto_keeps_its_bound_whatever_the_forecast_does(sabotage, monkeypatch):
    monkeypatch.setattr("surecut.online.methods.auto.Auto._repayment", lambda _: sabotage)
    scores = np.random.default_rng(0).random(20_000)
    thresholds = ScoreCalibrator("auto", alpha=0.1).replay(scores)
    assert abs(np.sum(scores > thresholds) - 2000) <= 105 + 2 * np.sqrt(20_000)
    assert np.isfinite(thresholds[9:]).all()


@pytest.mark.parametrize("method", labelled("exchangeable"))
@pytest.mark.parametrize("law", ["exponential", "ties", "outlier"])
def test_exchangeable_methods_are_valid_from_the_first_step(method, law):
    rng = np.random.default_rng(0)
    pool = {
        "exponential": rng.exponential(size=30),
        "ties": rng.integers(0, 4, 30).astype(float),
        "outlier": np.append(1000 + rng.random(29), 1e200),
    }[law]
    trials = [rng.permutation(pool) for _ in range(1500)]
    missed = [trial > ScoreCalibrator(method, alpha=0.1).replay(trial) for trial in trials]
    rates = np.mean(missed, axis=0)
    assert not rates[:9].any()
    assert rates.max() < 0.1 + 3.5 * np.sqrt(0.09 / 1500)


@pytest.mark.parametrize("method", CALIBRATORS)
@pytest.mark.parametrize("name", ["outlier", "vast outlier", "collapse", "leading zeros"])
def test_every_method_recovers(method, name):
    assert 0.06 < miss_rate(method, HOSTILE[name][:2500], skip=1200) < 0.15


@pytest.mark.parametrize("method", CALIBRATORS)
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e200, 0), (3, 1000)])
def test_scale_and_offset_change_nothing(method, scale, offset):
    scores = simulated_streams(0, 700)["seasonal level"]
    plain = ScoreCalibrator(method, alpha=0.1).replay(scores, delay=2)
    moved = ScoreCalibrator(method, alpha=0.1).replay(scores * scale + offset, delay=2)
    np.testing.assert_allclose((moved - offset) / scale, plain, atol=1e-4)


@pytest.mark.parametrize("name", ["leading zeros", "ties", "mostly zero"])
def test_ties_do_not_make_auto_depend_on_the_offset(name):
    plain = ScoreCalibrator("auto", alpha=0.1).replay(HOSTILE[name])
    moved = ScoreCalibrator("auto", alpha=0.1).replay(HOSTILE[name] + 100)
    np.testing.assert_allclose(moved - 100, plain, atol=1e-6)


@pytest.mark.parametrize("method", ["eci", "saocp", "agaci", "dtaci"])
def test_no_bias_on_normal_scores(method):
    scores = np.random.default_rng(0).normal(size=6000)
    assert miss_rate(method, scores) == pytest.approx(0.1, abs=0.006)


@pytest.mark.parametrize(("method", "window"), [("auto", 100), ("spot", 2000), ("dspot", 2000)])
def test_a_rare_miss_rate(method, window):
    scores = np.random.default_rng(0).exponential(size=60_000)
    thresholds = ScoreCalibrator(method, alpha=0.001, window=window).replay(scores)
    assert np.mean(scores > thresholds) == pytest.approx(0.001, rel=0.3)
    assert np.isfinite(thresholds[100:]).all()


@pytest.mark.parametrize(("delay", "goal"), [(1, 0.62), (24, 0.98)])
def test_auto_on_real_streams(real_data, delay, goal):
    results = [
        relative_loss("auto", scores, 0.1, delay) for scores in real_streams(real_data).values()
    ]
    losses, rates = np.transpose(results)
    assert losses.mean() < goal
    assert np.abs(rates - 0.1).max() < 0.01


@pytest.mark.parametrize(("alpha", "delay", "gap"), [(0.1, 1, 0.005), (0.05, 12, 0.015)])
def test_auto_on_simulated_streams(alpha, delay, gap):
    results = [
        relative_loss("auto", scores, alpha, delay) for scores in simulated_streams(100).values()
    ]
    losses, rates = np.transpose(results)
    assert losses.mean() < 0.92
    assert losses.max() < 1.1
    assert np.abs(rates - alpha).max() < gap


@pytest.mark.parametrize("name", ["leading zeros", "all zero", "ties", "mostly zero", "outlier"])
@pytest.mark.parametrize("delay", [1, 24])
def test_auto_stays_between_its_floor_and_its_ceiling(name, delay):
    scores = HOSTILE[name][:2000]
    thresholds = ScoreCalibrator("auto", alpha=0.1).replay(scores, delay=delay)[delay:]
    lowest, highest = (bound.accumulate(scores)[:-delay] for bound in (np.minimum, np.maximum))
    assert (thresholds >= lowest).all()
    assert (thresholds <= highest + 2 * (highest - lowest) + 1e-200)[9:].all()


def test_a_spell_at_the_floor_earns_auto_no_misses_to_spend_later():
    scores = np.concatenate([np.zeros(3000), np.random.default_rng(0).exponential(size=1000)])
    assert miss_rate("auto", scores, skip=3000) == pytest.approx(0.1, abs=0.02)


def test_auto_is_stable_on_a_series_with_vast_spikes(real_data):
    scores = changes(nab_series(real_data)["ec2_network_in_257a54"][0], 1)
    assert ScoreCalibrator("auto", alpha=0.1).replay(scores).min() >= 0
    assert relative_loss("auto", scores, 0.1, 1)[0] < 1.02


def test_the_detector_finds_as_much_as_a_rolling_quantile_with_half_its_false_alarms(real_data):
    series = {
        name: (values[:4000], labelled[:4000])
        for name, (values, labelled) in nab_series(real_data, "tuning").items()
    }
    _, found, false = detections(
        series, lambda scores: ScoreCalibrator("detector", alpha=0.001).replay(scores)
    )
    _, plain, plain_false = detections(series, lambda scores: rolling_quantile(scores, 1000, 0.999))
    assert found >= plain and false <= plain_false / 2


def test_the_detector_is_quiet_on_noise_and_accepts_a_lasting_change():
    scores = np.random.default_rng(0).exponential(size=20_000) * np.repeat([1, 1000], 10_000)
    missed = scores > ScoreCalibrator("detector", alpha=0.001).replay(scores)
    assert missed[10_000:10_050].mean() > 0.9
    assert missed[:10_000].mean() <= 0.002 and missed[10_500:].mean() <= 0.002


@pytest.mark.parametrize("start", range(480, 530, 7))
def test_an_incident_raises_the_detectors_record_by_at_most_half_and_ends_with_it(start):
    scores = np.tile([1.0, 2, 3, 2], 200)
    scores[start : start + 30] = 900
    thresholds = ScoreCalibrator("detector", alpha=0.001).replay(scores)
    # The median is 2, and the record 3. A threshold stands 5% further from the median.
    assert thresholds[200:].max() == pytest.approx(2 + 1.05 * 1.5 * (3 - 2))
    assert not ((scores > thresholds) & (scores <= 2)).any()


def test_a_spike_at_start_up_does_not_blind_the_detector():
    scores = np.random.default_rng(0).exponential(size=1100)
    scores[[5, 1000]] = 10_000, 50
    assert ScoreCalibrator("detector", alpha=0.001).replay(scores)[1000] < 50


def test_saocp_learns_from_the_thresholds_it_gave_out(real_data):
    assert miss_rate("saocp", real_streams(real_data)["taxi"], 24) == pytest.approx(0.1, abs=0.01)
