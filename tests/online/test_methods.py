"""Each method against its formula, written out slowly and independently."""

import math

import numpy as np
import pytest

from surecut.online import ScoreCalibrator
from surecut.online.methods.extremes import fit_pareto
from surecut.online.methods.regression import QuantileRegression
from surecut.online.methods.seasons import find_periods

SCORES = np.random.default_rng(2).normal(size=700) + np.repeat([0, 2.5], 350)


def conformal_quantile(window, level):
    if level <= 0:
        return -math.inf
    return [*sorted(window), math.inf][
        min(len(window), math.ceil((len(window) + 1) * level - 1e-9) - 1)
    ]


@pytest.mark.parametrize("delay", [1, 5])
def test_aci(delay):
    level, expected = 0.9, []
    for step in range(len(SCORES)):
        if step >= delay:
            level += 0.05 * ((SCORES[step - delay] > expected[step - delay]) - 0.1)
        expected.append(conformal_quantile(SCORES[: max(0, step + 1 - delay)][-30:], level))
    calibrator = ScoreCalibrator("aci", alpha=0.1, window=30, gamma=0.05)
    assert calibrator.replay(SCORES, delay=delay).tolist() == expected


def test_dtaci():
    alpha, tau, gammas = 0.1, 0.9, 0.001 * 2.0 ** np.arange(8)
    eta = math.sqrt(3 / 500 * (math.log(4000) + 2) / (tau**2 * alpha**3 + alpha**2 * tau**3))
    assert eta == pytest.approx(2.76, abs=0.005)
    levels, weights, expected = np.full(8, alpha), np.full(8, 1 / 8), []
    for step, score in enumerate(SCORES):
        window = SCORES[:step][-100:]
        expected.append(conformal_quantile(window, 1 - weights @ levels))
        gap = 1 - np.sum(window < score) / (len(window) + 1) - levels
        weights = weights * np.exp(-eta * np.maximum(alpha * gap, -tau * gap))
        weights = 0.999 * weights / weights.sum() + 0.001 / 8
        missed = np.array([score > conformal_quantile(window, 1 - level) for level in levels])
        levels = levels - gammas * (missed - alpha)
    assert ScoreCalibrator("dtaci", alpha=alpha, interval=500).replay(SCORES).tolist() == expected


def test_nexcp():
    thresholds = ScoreCalibrator("nexcp", alpha=0.1, rho=0.995).replay(SCORES)
    for step in range(0, 700, 7):
        values = np.append(SCORES[:step][-500:], math.inf)
        weights = np.append(0.995 ** np.arange(len(values) - 1)[::-1], 1)
        order = values.argsort()
        reached = weights[order].cumsum() >= 0.9 * weights.sum()
        assert thresholds[step] == values[order][reached.argmax()]


@pytest.mark.parametrize("alpha", [0.01, 0.1, 0.7])
def test_belief(alpha):
    thresholds = ScoreCalibrator("belief", alpha=alpha).replay(SCORES)
    for step in range(20, 700, 17):
        past, window = SCORES[:step], SCORES[:step][-100:]
        masses = 0.99 / 1.09 * 0.01 * 0.99 ** np.arange(step)[::-1]
        points = thresholds[step] + np.array([-1e-9, 1e-9])
        uniform = np.clip((points - window.min()) / np.ptp(window), 0, 1)
        below, above = (past <= points[:, None]) @ masses + (1 - masses.sum()) * uniform
        assert below <= 1 - alpha <= above


def test_nig():
    stats = pytest.importorskip("scipy.stats")
    scores = np.sin(np.arange(300) * 2.0)
    thresholds = ScoreCalibrator("nig", alpha=0.05).replay(scores)
    for step in (2, 5, 40, 299):
        weights = 0.98 ** np.arange(step)[::-1]
        total, mean = weights.sum(), np.average(scores[:step], weights=weights)
        a, b = (1 + total) / 2, weights @ (scores[:step] - mean) ** 2 / 2
        expected = stats.t.ppf(0.95, 2 * a, mean, math.sqrt(b * (total + 1) / (a * total)))
        assert thresholds[step] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("alpha", [0.1, 0.002])
def test_bocpd_against_the_unpruned_recursion(alpha):
    stats = pytest.importorskip("scipy.stats")
    scores, hazard = SCORES[335:365], 1 / 50
    calibrator = ScoreCalibrator("bocpd", alpha=alpha, lambda_=50).warm_start(scores[:1])
    runs = np.zeros((0, 5))
    for step in range(1, len(scores)):
        variance = (calibrator.history.unit() / min(4, math.sqrt(step))) ** 2
        empty = [hazard if step > 1 else 1, calibrator.history.quantile(0.5), 0.5, 1, variance]
        chance, m, k, a, b = np.vstack([runs, empty]).T
        laws = stats.t(2 * a, m, np.sqrt(b * (k + 1) / (a * k)))
        threshold = calibrator.predict(step)
        assert step == 1 or chance @ laws.sf(threshold) == pytest.approx(alpha, rel=0.02)
        score = scores[step]
        calibrator.update(step, score)
        chance = chance * laws.pdf(score)
        b = b + k * (score - m) ** 2 / (2 * (k + 1))
        updated = [
            (1 - hazard) * chance / chance.sum(),
            (k * m + score) / (k + 1),
            k + 1,
            a + 0.5,
            b,
        ]
        runs = np.transpose(updated)


@pytest.mark.parametrize("method", ["bocpd", "cpcp", "saocp", "auto", "dspot"])
def test_the_adaptive_methods_follow_a_fall_sooner_than_the_window(method):
    scores = -SCORES * 3 + 10 * (np.arange(700) < 350)
    stretch = slice(400, 430)
    split = ScoreCalibrator("split", alpha=0.1).replay(scores)[stretch]
    assert np.median(ScoreCalibrator(method, alpha=0.1).replay(scores)[stretch]) < split.min() - 2


@pytest.mark.parametrize("shape", [-0.3, 0.01, 0.5])
def test_the_pareto_fit_finds_a_planted_law(shape):
    excesses = 2 * (np.random.default_rng(0).random(5000) ** -shape - 1) / shape
    assert fit_pareto(sorted(excesses)) == pytest.approx((shape, 2), abs=0.1)


def test_the_regression_finds_a_planted_quantile():
    rng = np.random.default_rng(0)
    regression = QuantileRegression(3, alpha=0.1)
    features = np.column_stack([np.ones(2000), rng.normal(size=(2000, 2))])
    targets = 0.7 * features[:, 1] + rng.random(2000)
    for _ in range(30):
        regression.refit(features, targets, np.ones(2000), ridge=0.01)
    assert regression.coefficients == pytest.approx([0.9, 0.7, 0], abs=0.03)


def test_periods_are_found_in_cycles_and_not_in_noise():
    steps, noise = np.arange(4000), np.random.default_rng(0).normal(size=4000)
    day_and_week = (steps % 24 == 8) * 6 + (steps % 24 > 12) * 2 + (steps // 24 % 7 > 4) * 2
    assert find_periods(day_and_week + noise)[0] == 168
    assert find_periods((steps % 37 < 3) * 4 + noise)[0] == 37
    assert find_periods(noise) == find_periods(np.ones(100)) == (0, 0)
