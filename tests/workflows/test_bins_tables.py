"""Binning on tables as people bring them: related rows, stray columns and other units."""

import numpy as np
import pytest

import surecut
from surecut.tables import Table
from tests.benchmarks import binning_cases as inputs

SCORES = inputs.mixture(3000, 2)[0]
TABLE = {"mu": SCORES[:, 0], "nu": SCORES[:, 1]}


def independent(rng):
    return {"s": rng.normal(size=1500)}


def grouped(rng):
    users = np.arange(1750) % 70
    scores = 0.95 * rng.normal(size=70)[users] + np.sqrt(1 - 0.95**2) * rng.normal(size=1750)
    return {"user_id": users, "s": scores}


def copied(rng):
    return {"s": np.tile(rng.normal(size=600), 5)}


def in_order(rng):
    return {"s": np.sort(rng.normal(size=1500))}


@pytest.mark.slow
@pytest.mark.parametrize("draw", [independent, grouped, copied, in_order])
def test_the_interval_covers(draw):
    # The best two bins of a normal score keep 2/π, and a cut that is a little off keeps as much.
    rngs = map(np.random.default_rng, range(200))
    shown = [surecut.bin_scores(draw(rng), bins=2).values["held_out_interval"] for rng in rngs]
    low, high = np.transpose([interval for interval in shown if interval])
    assert len(low) >= 150
    assert np.mean((low <= 2 / np.pi) & (high >= 2 / np.pi)) >= 0.92


def test_copies_do_not_narrow_the_interval():
    fivefold = {name: np.tile(values, 5) for name, values in TABLE.items()}
    once, copies, counted = (
        surecut.bin_scores(table, join_repeats=join).values["held_out_standard_error"]
        for table, join in ((TABLE, True), (fivefold, True), (fivefold, False))
    )
    assert copies == pytest.approx(once, rel=0.25)
    assert counted < 0.6 * once


def test_ones_own_split_and_groups_are_used_and_are_no_scores():
    rows = np.arange(3000)
    table = {**TABLE, "part": np.where(rows < 900, "test", "train"), "shift": rows // 30}
    values = surecut.bin_scores(table, split="part", group="shift").values
    assert (values["held_out_rows"], values["parameters"]) == (900, ["mu", "nu"])


def test_counts_among_the_scores_are_asked_about():
    table = {**TABLE, "n_jets": np.arange(3000) % 4}
    with pytest.raises(surecut.Question, match="'n_jets'") as asked:
        surecut.bin_scores(table)
    for answer in asked.value.options:
        assert surecut.bin_scores(table, scores=answer).values["parameters"] == list(answer)


@pytest.fixture(scope="module")
def rule():
    return surecut.load(surecut.bin_scores(TABLE).rule.to_bytes())


def test_a_row_that_cannot_be_read_has_a_reason_and_no_bin(rule):
    new = {"nu": ["0.1", "0.1", "oops", "-999"], "mu": ["0.2", "", "0.2", "0.2"]}
    out = rule.predict(new)
    assert out.tolist() == [rule.predict_scores([[0.2, 0.1]])[0], -1, -1, -1]
    reasons = rule.columns(Table.of(new))["reason"]
    assert [reason[:11] for reason in reasons] == ["", "column 'mu'", *["column 'nu'"] * 2]
    assert surecut.run("predict", rule, new).values["unread"] == 3
    assert rule.predict([[0.2, 0.1], [np.nan, 0]]).tolist() == out[:2].tolist()


@pytest.mark.parametrize("factor", [0.001, 0.1, 10, 100])
def test_another_unit_is_refused(rule, factor):
    new = {**TABLE, "nu": TABLE["nu"] * factor}
    for apply in (rule.predict, lambda rows: surecut.run("predict", rule, rows)):
        with pytest.raises(surecut.ContractError, match="'nu' is in another unit"):
            apply(new)


def test_events_of_one_rare_class_are_not_another_unit():
    rng = np.random.default_rng(0)

    def scores(signal_share):
        ratios = np.exp(2 * (rng.normal(size=5000) + 2 * (rng.random(5000) < signal_share)) - 2)
        return {"mu": (ratios - 1) / (0.98 + 0.02 * ratios)}

    rule = surecut.bin_scores(scores(0.02)).rule
    assert all((rule.predict(scores(share)) >= 0).all() for share in (0, 1))


@pytest.mark.parametrize("columns", [["mu", "nu"], None])
def test_to_frame_keeps_the_index(rule, columns):
    frame = pytest.importorskip("pandas").DataFrame(SCORES[:3], [7, 5, 9], columns)
    out = rule.predict(frame).to_frame()
    assert list(out) == ["bin", "reason"]
    assert out["bin"].to_dict() == dict(zip([7, 5, 9], rule.predict_scores(frame), strict=True))


def test_a_saved_rule_with_a_profile_keeps_its_bins_and_its_checks(fixtures):
    rule = surecut.load(fixtures / "rules" / "binning-v1_profiled.sqz")
    bins = rule.predict({"mu": [2, -2, 0, 0, 50], "nu": [0, 0, 2, -2, 0]})
    assert bins.tolist() == [3, 2, 0, 1, -1]


@pytest.mark.slow
def test_each_cell_population_alone_is_binned_and_each_rescaled_column_refused(real_data):
    file = real_data / "cell_fraction_scores.csv.gz"
    rule = surecut.bin_scores(file, held_out=0).rule
    scores = np.loadtxt(file, delimiter=",", skiprows=1)
    for column in range(9):
        assert rule.predict(scores[scores.argmax(axis=1) == column]).min() >= 0
        for factor in (0.01, 100):
            with pytest.raises(surecut.ContractError, match="another unit"):
                rule.predict(scores[::10] * np.where(np.arange(9) == column, factor, 1))
