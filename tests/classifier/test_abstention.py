import math

import numpy as np
import pytest

import surecut
from surecut import ContractError
from surecut.classifier import abstention_threshold
from surecut.numerics.tails import clopper_pearson_upper
from surecut.stats.abstention import GRID, RiskCurve
from surecut.stats.planner import plan
from surecut.stats.staircase import staircase
from surecut.tables import read_table


def tied_rows(seed):
    rng = np.random.default_rng(seed)
    confidence = rng.random(rng.integers(1, 1500)).round(rng.integers(1, 4))
    return confidence, rng.random(len(confidence)) > rng.random() * 0.4 * (1 - confidence)


@pytest.mark.parametrize("seed", range(30))
def test_the_threshold_is_the_lowest_that_brute_force_certifies(seed, monkeypatch):
    monkeypatch.setattr("surecut.stats.abstention._SORTED_AT_ONCE", 100 if seed % 2 else 2000)
    confidence, correct = tied_rows(seed)
    steps = [*staircase(len(correct), 0.1, 0.05).steps, *[math.inf] * len(correct), math.inf]
    certified = [
        cut
        for cut in np.unique(confidence)
        if np.sum(confidence >= cut) >= steps[np.sum(~correct[confidence >= cut])]
    ]
    found = abstention_threshold(confidence, correct, risk=0.1)
    assert found.threshold == min(certified, default=math.inf)
    assert found.answered == np.sum(confidence >= found.threshold)
    assert found.errors == np.sum(~correct[confidence >= found.threshold])


@pytest.mark.parametrize("seed", range(10))
def test_the_grid_takes_its_lowest_point_with_a_low_enough_bound(seed):
    confidence, correct = tied_rows(seed)
    answered = confidence >= GRID[:, None]
    bounds = clopper_pearson_upper((answered & ~correct).sum(1), answered.sum(1), 0.05 / 53)
    found = abstention_threshold(confidence, correct, risk=0.1, method="grid")
    assert found.threshold == min(GRID[bounds <= 0.1], default=math.inf)


@pytest.mark.parametrize(("method", "n"), [("staircase", 59), ("grid", 136)])
def test_the_fewest_rows_that_certify(method, n):
    assert abstention_threshold([0.9] * (n - 1), [1] * (n - 1), method=method).threshold == math.inf
    assert abstention_threshold([0.9] * n, [1] * n, method=method).threshold <= 0.9
    assert abstention_threshold([], [], method=method).threshold == math.inf


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0.5, np.nan], [1, 1]), "nan at row 1"),
        (([0.5, 0.6], [1]), "2 rows and correct has 1"),
        (([0.5, 0.6], [1, 2]), "2.0 at row 1"),
        (([0.5], [1], 0), "risk must be"),
        (([0.5], [1], 0.1, 1), "delta must be"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ContractError, match=message):
        abstention_threshold(*arguments)


@pytest.mark.slow
@pytest.mark.parametrize("n", [100, 300, 1000])
@pytest.mark.parametrize("digits", [1, 9])
def test_violations_stay_within_delta_when_every_threshold_is_just_too_risky(n, digits):
    rng, draws = np.random.default_rng(n), 4000
    samples = ((rng.random(n).round(digits), rng.random(n) > 0.0501) for _ in range(draws))
    violations = np.mean([abstention_threshold(*sample).answered > 0 for sample in samples])
    assert 0.005 < violations <= 0.05 + 2.5 * math.sqrt(0.05 * 0.95 / draws)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "share"), [("staircase", 0.85), ("grid", 0.73)])
def test_share_of_cifar_answered_with_300_rows(real_data, method, share):
    table = read_table(real_data / "scores_cifar10.csv.gz")
    rule = surecut.run("certify", table).rule
    out = rule.predict(table)
    correct = out.label == np.array(table.column("label").texts())
    answered, violations = [], []
    for rows in np.random.default_rng(0).integers(table.n_rows, size=(1000, 300)):
        found = abstention_threshold(out.confidence[rows], correct[rows], method=method)
        kept = out.confidence >= found.threshold
        answered.append(kept.mean())
        violations.append(np.sum(kept & ~correct) > 0.05 * kept.sum())
    assert np.mean(answered) == pytest.approx(share, abs=0.025)
    assert np.mean(violations) <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize("method", ["staircase", "grid"])
@pytest.mark.parametrize(
    ("risk", "share", "slope"),
    [(0.02, 0.8, 0.03), (0.05, 0.8, 0.09), (0.05, 0.5, 0.1), (0.1, 0.3, 0.5), (0.02, 0.9, 0.01)],
)
def test_a_plan_usually_succeeds_and_half_of_it_often_fails(method, risk, share, slope):
    rng = np.random.default_rng(0)

    def draw(n):
        confidence = rng.random(n)
        return RiskCurve.of(confidence, rng.random(n) > slope * (1 - confidence))

    def success(n):
        found = [draw(n).certify(risk, 0.05, method).threshold for _ in range(200)]
        return np.mean(1 - np.array(found) >= share - 1e-9)

    rows = plan(draw(1_000_000), share, risk, 0.05, method).rows
    assert 0.7 <= success(rows) <= 0.95
    assert success(rows // 2) < 0.65


def test_no_plan_helps_a_model_that_is_wrong_too_often():
    curve = RiskCurve.of(np.linspace(0, 1, 1000), np.arange(1000) % 10 > 0)
    assert plan(curve, 0.8, 0.05, 0.05, "staircase").rows == math.inf
