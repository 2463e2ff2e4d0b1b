import math
import pickle

import numpy as np
import pytest

from surecut import ContractError
from surecut.online import CALIBRATORS, OnlineCalibrator, ScoreCalibrator, evaluate, rank_methods

SCORES = np.random.default_rng(0).gamma(2, size=300)


def step_by_step(calibrator, scores, delay):
    thresholds = []
    for step in range(len(scores)):
        if step >= delay and not np.isnan(scores[step - delay]):
            calibrator.update(step - delay, scores[step - delay])
        thresholds.append(calibrator.predict(step))
    return thresholds


@pytest.mark.parametrize("method", CALIBRATORS)
@pytest.mark.parametrize(("delay", "clip"), [(1, False), (7, True)])
def test_replay_equals_stepping(method, delay, clip):
    scores = np.where(np.arange(300) % 11 == 3, np.nan, SCORES)
    stepped = step_by_step(ScoreCalibrator(method, alpha=0.1, clip=clip), scores, delay)
    calibrator = ScoreCalibrator(method, alpha=0.1, clip=clip)
    parts = [calibrator.replay(part, delay=delay, missing=True) for part in np.split(scores, 3)]
    assert np.concatenate(parts).tolist() == stepped
    assert stepped[:delay] == [math.inf] * delay


def test_scores_in_transit_arrive_on_time_during_later_predictions():
    whole = ScoreCalibrator("aci", alpha=0.2).replay(SCORES, delay=5)
    calibrator = ScoreCalibrator("aci", alpha=0.2)
    calibrator.replay(SCORES[:100], delay=5)
    assert step_by_step(calibrator, SCORES[100:], 5) == whole[100:].tolist()


@pytest.mark.parametrize("method", CALIBRATORS)
def test_feedback_may_come_in_any_order(method):
    rng = np.random.default_rng(1)
    calibrator = ScoreCalibrator(method, alpha=0.2)
    scores, thresholds = rng.normal(size=1200), []
    for batch in np.arange(1200).reshape(-1, 8):
        thresholds += [calibrator.predict(step) for step in batch]
        for step in rng.permutation(batch):
            calibrator.update(step, scores[step])
    assert evaluate(scores, thresholds, 0.2).miss_rate == pytest.approx(0.2, abs=0.04)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda calibrator: calibrator.predict("open"),
        lambda calibrator: calibrator.predict(["unhashable"]),
        lambda calibrator: calibrator.update("unknown", 1.0),
        lambda calibrator: calibrator.update("answered", 1.0),
        lambda calibrator: calibrator.update(["unhashable"], 1.0),
        lambda calibrator: calibrator.cancel("unknown"),
        lambda calibrator: calibrator.replay([1.0, math.nan]),
        lambda calibrator: calibrator.replay([1.0, math.inf], missing=True),
        lambda calibrator: calibrator.replay([1.0], delay=0),
        lambda calibrator: calibrator.warm_start([[1.0], [2.0]]),
        *[
            lambda calibrator, score=score: calibrator.update("open", score)
            for score in (math.nan, -math.inf, 1e305, 10**400, None, "1", np.array(1.0))
        ],
    ],
)
def test_a_misuse_is_an_error_that_changes_nothing(misuse):
    calibrator = ScoreCalibrator("pid", alpha=0.1).warm_start(SCORES[:30])
    calibrator.predict("answered")
    calibrator.update("answered", np.float32(1))
    calibrator.predict("open")
    before = calibrator.checkpoint().to_bytes()
    with pytest.raises(ContractError):
        misuse(calibrator)
    assert calibrator.checkpoint().to_bytes() == before


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "nope"},
        {"alpha": 1},
        {"window": 0},
        {"gamma": 0},
        {"gamma": True},
        {"gamma": math.nan},
        {"lr": 0.1},
        {"method": "saocp", "g": 1.5},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ContractError):
        ScoreCalibrator(**{"method": "aci", "alpha": 0.1, **settings})


def test_the_registry():
    assert len(CALIBRATORS) == 18
    assert CALIBRATORS["pid"].defaults() == {"lr": 0.05, "ki": 0.5}
    assert CALIBRATORS["bocpd"].resolve({"lambda": 9}) == {"lambda": 9}
    assert ScoreCalibrator("bocpd", alpha=0.1, lambda_=9).params == {"lambda": 9}
    assert isinstance(ScoreCalibrator(alpha=0.1), OnlineCalibrator)


@pytest.mark.parametrize("method", CALIBRATORS)
def test_the_ends_of_every_slider_give_numbers(method):
    settings = [{"alpha": 1e-9}, {"alpha": 1 - 1e-9}, {"window": 1}, {"window": 2}]
    for item in CALIBRATORS[method].parameters:
        least = item.low if item.exclusive_minimum else item.minimum
        settings += [{item.key: least}, {item.key: item.high}]
    scores = np.concatenate([SCORES[:60], [1e300, -1e300], np.zeros(30), 1e-300 * SCORES[:40]])
    for setting in settings:
        calibrator = ScoreCalibrator(method, **{"alpha": 0.1, **setting})
        assert not np.isnan(calibrator.replay(scores, delay=2)).any()


def test_unanswered_keys_expire_oldest_first():
    calibrator = ScoreCalibrator("aci", alpha=0.1, max_pending=10)
    for key in range(1000):
        calibrator.predict(key)
    calibrator.cancel(999)
    assert (list(calibrator.pending), calibrator.expired) == (list(range(990, 999)), 990)
    with pytest.raises(ContractError, match="990 keys have expired"):
        calibrator.update(0, 1.0)


@pytest.mark.slow
@pytest.mark.parametrize("method", CALIBRATORS)
def test_memory_stops_growing(method):
    calibrator = ScoreCalibrator(method, alpha=0.1, max_pending=50)
    sizes = []
    for scores in np.random.default_rng(0).random((2, 5200)):
        for score in scores:
            calibrator.predict(score)
            calibrator.predict(-score)
            calibrator.update(score, score)
        sizes.append(len(pickle.dumps(calibrator)))
    assert sizes[1] < 1.02 * sizes[0]


def test_a_warm_start_needs_no_keys_and_leaves_nothing_waiting():
    calibrator = ScoreCalibrator("split", alpha=0.1).warm_start(range(1, 20), delay=4)
    assert calibrator.predict("first") == 18


def test_clipping_bounds_thresholds_and_withdraws_the_promise():
    calibrator = ScoreCalibrator("aci", alpha=0.1, clip=True)
    assert calibrator.replay(np.arange(200.0))[1:].tolist() == list(range(199))
    assert (calibrator.spec.coverage, CALIBRATORS["aci"].coverage) == ("none", "long_run")


def test_evaluate_by_hand():
    result = evaluate([9, 1, 5, math.nan, 2, 3], [0, 3, 4, 0, math.inf, 3], 0.1, skip=1)
    assert (result.steps, result.misses, result.miss_rate) == (4, 1, 0.25)
    assert result.pinball == pytest.approx((0.2 + 0.9 + 0) / 3)
    assert (result.worst_window, result.infinite_share) == (0.25, 0.25)
    burst = np.where((np.arange(1000) // 50) == 7, 1.0, 0.0)
    assert evaluate(burst, np.zeros(1000), 0.1).worst_window == 0.25


def test_the_ranking_puts_a_method_that_loses_its_miss_rate_last():
    ranking = rank_methods(np.arange(300) + SCORES, alpha=0.1)
    dependable = [result.dependable for result in ranking.values()]
    assert set(ranking) == set(CALIBRATORS)
    assert dependable == sorted(dependable, reverse=True)
    assert dependable[0] and not ranking["split"].dependable
