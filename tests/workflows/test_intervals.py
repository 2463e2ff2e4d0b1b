"""`surecut intervals` through its table interface."""

import io
import zipfile

import numpy as np
import pytest

import surecut
from samples.regression import deliveries
from surecut.schema.regression import looks_like_regression
from surecut.stats.copies import copy_groups
from surecut.steps import finish
from surecut.tables import Table
from surecut.workflows.intervals import recertify
from surecut.workflows.request import Request
from surecut.workflows.wording import number


def widening(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    prediction = rng.uniform(10, 100, n_rows)
    return {"prediction": prediction, "actual": prediction * rng.lognormal(0, 0.2, n_rows)}


def codes(result):
    return {finding.code for finding in result.findings}


def share_inside(rule, rows, truth="actual"):
    found = rule.predict(rows)
    given = found.reason == ""
    return np.mean(((found.lower <= rows[truth]) & (rows[truth] <= found.upper))[given])


@pytest.fixture(scope="module")
def result():
    return surecut.intervals(deliveries())


def test_the_sample_is_covered_in_every_weather(result):
    assert result.headline.startswith("On average, 'minutes' is inside its interval at least 90%")
    assert result.rule.inputs.features == ("distance_km", "weather")
    new = deliveries(20_000, seed=1)
    for weather in ("dry", "rain", "snow"):
        rows = {name: values[new["weather"] == weather] for name, values in new.items()}
        assert 0.84 < share_inside(result.rule, rows, "minutes") < 0.96
    assert all(chart.to_dict() for chart in result.view.charts())


def test_a_saved_rule_predicts_the_same_and_names_no_category(tmp_path):
    rows = deliveries(800)
    rows["weather"] = np.char.add("secret-", rows["weather"])
    result = surecut.intervals(rows, segment="weather", minimum="-inf")
    saved = result.save(tmp_path / "a.rule")
    np.testing.assert_array_equal(
        surecut.load(saved).predict(rows).upper, result.rule.predict(rows).upper
    )
    with zipfile.ZipFile(io.BytesIO(saved.read_bytes())) as archive:
        assert not any(b"secret" in archive.read(name) for name in archive.namelist())


def test_the_saved_fixture_predicts_as_it_did(fixtures):
    rule = surecut.load(fixtures / "rules" / "intervals-v2.rule")
    found = rule.predict(
        {"distance_km": [2, 9], "weather": ["dry", "SNOW"], "predicted_minutes": [12, 43]}
    )
    assert [*found.lower, *found.upper] == pytest.approx([10.353, 15.448, 14.361, 96.799])


def test_unreadable_rows_get_a_reason(result):
    found = result.rule.predict(
        {
            "distance_km": [2, 2, 2, 2],
            "weather": ["Dry", "hail", "dry", "dry"],
            "predicted_minutes": ["12", "12", "", "soon"],
        }
    )
    assert np.isnan(found.lower).tolist() == [False, True, True, True]
    assert ["never saw" in found.reason[1], "blank" in found.reason[2]] == [True, True]


def test_predictions_in_another_unit_get_no_interval(result):
    rows = deliveries(500, seed=2)
    rows["predicted_minutes"] = rows["predicted_minutes"] / 60
    assert np.isnan(result.rule.predict(rows).lower).all()


def test_a_small_segment_abstains_and_the_others_do_not():
    rows = widening(600) | {"region": np.array(["north", "south"] * 298 + ["isle"] * 4)}
    result = surecut.intervals(rows, segment="region", feature="")
    found = result.rule.predict({"prediction": [50, 50], "region": ["north", "isle"]})
    assert found.reason.tolist() == ["", "too few labelled rows in this segment"]
    assert result.values["certified"] and "small_segments" in codes(result)
    table = Table.of(rows)
    promises = result.rule.promises(table, table.column("actual"))
    assert [promise.rate().counted for promise in promises] == [596, 298, 298]


def test_too_few_rows_certify_nothing():
    result = surecut.intervals(widening(8))
    assert not result.values["certified"]
    assert "at least 9 independent calibrating rows in all, and there are 8" in result.headline
    assert surecut.intervals(widening(9)).values["certified"]


@pytest.mark.parametrize(
    ("extra", "spread", "features"),
    [
        (["pred_std"], ("pred_std",), ()),
        (["income_std"], (), ("income_std",)),
        (["q05", "q95"], ("q05", "q95"), ()),
        (["yhat_lower", "yhat_upper"], ("yhat_lower", "yhat_upper"), ()),
        (["residual", "q1"], (), ("q1",)),
    ],
)
def test_roles_are_guessed(extra, spread, features):
    rng = np.random.default_rng(1)
    rows = widening(200) | {name: rng.random(200) for name in extra}
    rows["gap"] = np.abs(rows["actual"] - rows["prediction"])
    rows |= {"ratio": rows["actual"] / rows["prediction"], "log_price": np.log(rows["actual"])}
    inputs = surecut.intervals(rows).rule.inputs
    assert (inputs.spread, inputs.features) == (spread, features)


def test_two_models_draw_a_question():
    rows = widening(50)
    rows |= {"pred_b": rows["prediction"] + 1}
    with pytest.raises(surecut.Question, match="'prediction', 'pred_b'"):
        surecut.intervals(rows)
    assert surecut.intervals(rows, prediction="pred_b").values["certified"]


def test_classes_are_not_taken_for_quantities():
    rng = np.random.default_rng(0)
    labels = rng.integers(100, size=300)
    assert looks_like_regression(Table.of(widening(50)))
    assert looks_like_regression(Table.of(deliveries(50)))
    assert not looks_like_regression(Table.of({"y_true": labels % 2, "y_pred": rng.random(300)}))
    assert not looks_like_regression(Table.of({"y_true": labels, "y_pred": labels}))


def test_the_users_test_rows_never_calibrate():
    rows = widening(400) | {"part": np.array(["validation", "test"] * 200)}
    result = surecut.intervals(rows, split="part")
    counts = result.values["rows"]
    assert (counts["learn"] + counts["calibrate"], counts["test"]) == (200, 200)


def test_a_late_change_withdraws_the_promise():
    rows = widening(1500) | {"date": np.datetime64("2020-01-01") + np.arange(1500)}
    assert surecut.intervals(rows).values["certified"]
    rows["actual"][-150:] *= 1.4
    result = surecut.intervals(rows)
    assert not result.values["certified"] and "refuted_by_latest" in codes(result)
    assert set(result.rule.predict([50.0]).reason) == {"the promise was withdrawn"}


def arranged(kind, seed):
    rows = widening(400 if kind in ("independent", "sorted") else 80, seed)
    if kind == "sorted":
        return {name: values[np.argsort(rows["actual"])] for name, values in rows.items()}
    if kind != "independent":
        rows = {name: np.tile(values, 8) for name, values in rows.items()}
    if kind == "grouped":
        jitter = np.random.default_rng(seed).lognormal(0, 0.01, 640)
        rows = {name: values * jitter for name, values in rows.items()}
        rows["customer_id"] = np.arange(640) % 80
    return rows


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["independent", "grouped", "copied", "sorted"])
def test_promises_hold_however_the_rows_are_related(kind):
    new, draws = widening(5000, seed=999), 60
    plain, strict = (
        np.array(
            [
                share_inside(surecut.intervals(arranged(kind, seed), strict=strict).rule, new)
                for seed in range(draws)
            ]
        )
        for strict in (False, True)
    )
    # The 5,000 new rows add an error of their own, the same in every draw.
    assert plain.mean() >= 0.9 - 3 * np.sqrt(plain.var() / draws + 0.09 / 5000)
    assert np.mean(strict < 0.9) <= 0.05 + 2 * np.sqrt(0.0475 / draws)


def test_predict_measures_the_coverage_and_withdraws_a_refuted_promise(result):
    rows = deliveries(2000, seed=3)
    applied = surecut.run("predict", result.rule, rows)
    assert applied.values["certified"] and applied.values["answered"] == 2000
    assert applied.values["measured_coverage"] == pytest.approx(
        share_inside(result.rule, rows, "minutes")
    )
    rows["minutes"] = rows["minutes"] * 1.3
    assert not surecut.run("predict", result.rule, rows).values["certified"]


def test_recertifying_keeps_the_columns_and_settings_and_follows_the_new_rows():
    old = surecut.intervals(deliveries(800), coverage=0.8, side="upper", feature="weather").rule
    rows = deliveries(2000, seed=4)
    rows["minutes"] = rows["minutes"] * 1.5
    table = Table.of(rows)
    renewed, _ = finish(recertify(Request({}, {}), old, table, table.column("minutes")))
    assert (renewed.rule.settings, renewed.rule.inputs.names) == (old.settings, old.inputs.names)
    assert share_inside(old, rows, "minutes") < 0.3
    assert share_inside(renewed.rule, rows, "minutes") == pytest.approx(0.8, abs=0.05)


def test_chance_ties_all_count_and_copies_do_not():
    rows = deliveries(20_000)
    prediction, actual = rows["predicted_minutes"], rows["minutes"]
    assert copy_groups([prediction, actual]) is None
    assert len(set(copy_groups([np.tile(prediction, 2), np.tile(actual, 2)]))) == 20_000
    some = np.r_[np.arange(1000), np.repeat(np.arange(40), 5)]
    assert len(set(copy_groups([prediction[some], actual[some]]))) == pytest.approx(1000, rel=0.05)


@pytest.mark.parametrize("segment", ["weather", "zone"])
def test_an_audit_notices_one_segment_that_has_gone_wrong(segment):
    old, rows = deliveries(), deliveries(2000, seed=5)
    for each in (old, rows):
        each["zone"] = np.unique(each["weather"], return_inverse=True)[1]
    rule = surecut.intervals(old, segment=segment).rule
    assert not surecut.audit(rule, rows).values["alarm"]
    rows["minutes"] = np.where(rows["weather"] == "rain", 2, 1) * rows["minutes"]
    assert surecut.audit(rule, rows).values["alarm"]


def test_the_promise_counts_only_the_segments_that_get_an_interval():
    rows = widening(600) | {"region": np.array(["north", "south"] * 298 + ["isle"] * 4)}
    result = surecut.intervals(rows, segment="region")
    assert "for each of 2 of the 3 values of 'region'." in result.headline
    assert any("'isle'" in each.message for each in result.findings if each.severity == "caution")


@pytest.mark.parametrize("strict", [False, True])
def test_one_width_for_all_keeps_the_same_promise(strict):
    rows = widening(200) | {"region": np.array(["north", "south"] * 100)}
    result = surecut.intervals(rows, segment="region", widths="constant", strict=strict)
    margin = result.rule.calibration.factors.max()
    room_below = rows["prediction"] - result.rule.calibration.support.minimum
    widest = number(np.mean(margin + np.minimum(room_below, margin)))
    assert f"One width for all would be {widest}" in result.view.figures[1].help


@pytest.mark.parametrize("leak", ["ratio", "difference", "named", "twice"])
def test_features_that_give_the_actual_away_together_are_left_out(leak):
    rng = np.random.default_rng(0)
    area, cost, age = rng.uniform(30, 200, 500), rng.normal(0, 3e5, 500), rng.uniform(0, 9, 500)
    predicted = 2000 * area * rng.lognormal(0, 0.1, 500)
    price = predicted * rng.lognormal(0, 0.1, 500)
    extra = {
        "ratio": {"area": area, "rate": price / area},
        "difference": {"cost": cost, "profit": price - cost},
        "named": {"price_per_m2": price / area},
        "twice": {"area": area, "rate": price / area, "rate_in_feet": price / area / 10.76},
    }[leak]
    rows = {"predicted_price": predicted, "price": price, "age": age, **extra}
    assert {"age"} <= set(surecut.intervals(rows).rule.inputs.features) <= {"age", "area", "cost"}
    assert surecut.intervals(rows, feature=[*extra]).rule.inputs.features == (*extra,)


def test_predictions_in_another_unit_get_a_caution(result):
    rows = widening(300)
    assert "units" in codes(surecut.intervals(rows | {"prediction": np.log(rows["prediction"])}))
    assert "units" not in codes(result)


def test_actual_values_that_are_missing_by_prediction_are_refused():
    rows = widening(2000)
    rows["actual"][rows["prediction"] > 50] = np.nan
    with pytest.raises(surecut.RefusalError, match="no fair sample"):
        surecut.intervals(rows)


def test_a_grade_of_the_outcome_is_no_feature():
    rows = widening(2000)
    actual, errors = rows["actual"], rows["actual"] - rows["prediction"]
    grades = {
        "under": errors > 0,
        "far": (np.abs(errors) > 20) * 1,
        "size": np.array(["small", "medium", "large"])[np.digitize(actual, [30, 70])],
        "shift": np.random.default_rng(1).choice(["day", "night"], 2000),
    }
    assert surecut.intervals(rows | grades).rule.inputs.features == ("shift",)
    rising = np.sort(widening(10_000)["actual"])
    noise = np.random.default_rng(0).normal(1, 0.2, 10_000)
    rows = {"actual": rising, "prediction": rising * noise}
    assert surecut.intervals(rows | {"large": rising > 70}).rule.inputs.features == ()


def test_the_one_width_shown_is_that_of_constant_widths():
    rows = widening(4000)
    rows["actual"] *= np.random.default_rng(1).lognormal(0, 1, 4000)
    result = surecut.intervals(rows, widths="constant")
    assert f"would be {number(result.values['mean_width'])}." in result.view.figures[1].help


def test_a_days_rows_are_not_taken_for_another_unit():
    rng, hours = np.random.default_rng(0), np.arange(24 * 360)
    calendar = {"weekday": hours // 24 % 7, "month": hours // 720 + 1}
    rows = {**calendar, **widening(len(hours))}
    rule = surecut.intervals(rows, feature=list(calendar)).rule
    for day in rng.integers(360, size=40):
        batch = {name: values[hours // 24 == day] for name, values in rows.items()}
        assert (rule.predict(batch).reason == "").all()


def test_an_audit_counts_independent_ratings_and_not_their_copies():
    def ratings(seed):
        rng = np.random.default_rng(seed)
        prediction = rng.uniform(1, 5, 10_000).round(1)
        stars = rng.normal(prediction, 0.7).round().clip(1, 5)
        return {"prediction": prediction, "actual": stars}

    rule = surecut.intervals(ratings(0)).rule
    assert surecut.audit(rule, ratings(1)).values["promises"][0]["counted"] == 10_000
    thrice = {name: np.tile(values, 3) for name, values in widening(500, 1).items()}
    audit = surecut.audit(surecut.intervals(widening(2000)).rule, thrice)
    assert audit.values["promises"][0]["counted"] == 500


def test_a_withdrawn_rule_states_no_range_and_its_own_rows_have_not_drifted():
    rows = widening(2000) | {"date": np.datetime64("2020-01-01") + np.arange(2000)}
    rows["actual"][-200:] *= 2
    result = surecut.intervals(rows)
    assert result.rule.withdrawn and result.values["coverage_range"] is None
    assert "True coverage" not in [figure.label for figure in result.view.figures]
    assert not surecut.check_drift(result.rule, rows).values["alarm"]


@pytest.mark.parametrize(("most", "divisor"), [(240, 12), (3600, 60), (70, 7), (100, 50)])
def test_whole_numbers_in_a_larger_unit_are_still_noticed(most, divisor):
    rows = widening(2000) | {"tenure": np.random.default_rng(1).integers(most, size=2000)}
    found = surecut.intervals(rows).rule.predict(rows | {"tenure": rows["tenure"] // divisor})
    assert np.isnan(found.lower).all()
