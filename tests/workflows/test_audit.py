import json

import numpy as np
import pytest
from click.testing import CliRunner

import surecut
from surecut import ContractError, RefusalError
from surecut.cli import main
from surecut.errors import Question
from surecut.tables import Table, csv_bytes


def scored(n, seed, flipped=0.0, digits=9):
    """Calibrated scores, but for a share of `flipped` labels."""
    rng = np.random.default_rng(seed)
    score = rng.beta(0.3, 0.3, n).round(digits)
    return {"score": score, "label": ((rng.random(n) < score) ^ (rng.random(n) < flipped)) * 1}


def joined(*tables):
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def part(table, rows):
    return {name: np.asarray(cells)[rows] for name, cells in table.items()}


@pytest.fixture(scope="module")
def rule():
    return surecut.certify(scored(6_000, 0)).rule


@pytest.fixture(scope="module")
def breaking():
    return joined(scored(1_500, 1), scored(700, 2, flipped=0.15))


def test_a_promise_that_holds_stands_with_its_measured_error(rule):
    rows = scored(2_000, 1)
    result, out = surecut.audit(rule, rows), rule.predict(rows)
    assert (result.values["alarm"], result.values["certified"]) == (False, True)
    assert result.values["error"] == np.mean((out.label != rows["label"])[~out.abstain])
    low, high = result.values["promises"][0]["interval"]
    assert low < result.values["error"] < high


def test_a_break_is_placed_within_the_file_that_is_named(rule, breaking):
    halves = {"early": slice(1_200), "late": slice(1_200, None)}
    audit = surecut.audit(rule, *(Table.of(part(breaking, halves[name]), name) for name in halves))
    row = audit.values["change_row"] - 1_200
    assert 200 < row < 400 and f"row {row} of the new rows in late" in audit.headline
    renewed = surecut.recertify(rule, breaking, since="1,500")
    assert any("701 rows" in finding.message for finding in renewed.findings)


def test_a_break_is_found_and_dated(rule, breaking):
    days = np.datetime64("2025-01-01") + np.arange(2_200) // 10
    shuffled = np.random.default_rng(0).permutation(2_200)
    values = surecut.audit(rule, breaking).values
    assert 1_500 < values["alarm_row"] < 1_750
    assert values["change_row"] == pytest.approx(1_500, abs=60)
    result = surecut.audit(rule, part({**breaking, "date": days}, shuffled))
    assert abs(np.datetime64(result.values["change_date"]) - days[1_500]) < np.timedelta64(8, "D")
    assert (result.values["alarm"], result.values["certified"]) == (True, False)
    assert all("<svg" in chart.to_svg() for chart in result.view.charts())


@pytest.mark.parametrize("digits", [9, 2])
@pytest.mark.parametrize("starts", [(0, 600, 1_200), (0, 0, 0), (0, 300, 900)])
def test_separate_cumulative_and_rolling_files_give_one_result(rule, digits, starts):
    rows = joined(scored(1_200, 1, digits=digits), scored(600, 2, 0.2, digits))
    state = None
    for start, end in zip(starts, (600, 1_200, 1_800), strict=True):
        result = surecut.audit(rule, part(rows, slice(start, end)), resume=state)
        state = surecut.load(result.rule.to_bytes())
    whole = surecut.audit(rule, rows).values
    assert (result.values["rows"], result.values["promises"]) == (1_800, whole["promises"])
    assert len(state.to_bytes()) < 1_500 + 6 * 1_800


def test_a_row_counts_when_its_label_comes(rule):
    rows = scored(400, 1)
    early = {**rows, "label": [label if at % 2 else None for at, label in enumerate(rows["label"])]}
    first = surecut.audit(rule, early)
    second = surecut.audit(rule, rows, resume=first.rule)
    assert [each.values["new_rows"] for each in (first, second)] == [200, 200]
    assert second.values["error"] == surecut.audit(rule, rows).values["error"]


def test_groups_and_copies_count_once_across_files(rule):
    def visits(seed):
        return {**scored(600, seed), "customer_id": [f"c{n % 60}" for n in range(600)]}

    first = surecut.audit(rule, visits(1))
    with pytest.raises(Question, match="customer_id"):
        surecut.audit(rule, visits(2), resume=first.rule)
    second = surecut.audit(rule, visits(2), resume=first.rule, group="customer_id")
    assert (second.values["rows"], second.values["certified"]) == (60, False)
    assert "was not checked: 600 of its rows have a 'customer_id'" in second.headline
    assert surecut.audit(rule, visits(2), resume=second.rule, group="").values["new_rows"] == 600
    assert surecut.audit(rule, visits(2), group="").values["rows"] == 600
    copied = surecut.audit(rule, part(scored(300, 1), np.repeat(np.arange(300), 5)))
    assert copied.values["rows"] == 300


@pytest.mark.parametrize("change", ["rounded", "undated", "rounded and shuffled"])
def test_rows_are_recognised_in_another_kind_of_export(rule, change):
    rows = {**scored(1_200, 1), "date": np.datetime64("2025-01-01") + np.arange(1_200) // 20}
    if "shuffled" in change:
        rows["ticket_id"] = [f"T{n}" for n in range(1_200)]
    state = surecut.load(surecut.audit(rule, part(rows, slice(600))).rule.to_bytes())
    if "rounded" in change:
        rows["score"] = rows["score"].round(4)
    else:
        del rows["date"]
    if "shuffled" in change:
        rows = part(rows, np.random.default_rng(0).permutation(1_200))
    assert surecut.audit(rule, rows, resume=state).values["new_rows"] == 600


def test_identifiers_that_are_given_again_hide_no_row(rule):
    names = [f"T{n}" for n in range(300)]
    files = [{"ticket_id": names, **scored(300, seed, digits=1)} for seed in (1, 2)]
    assert surecut.audit(rule, *files).values["rows"] == 600


@pytest.mark.parametrize("name", ["order_id", "customer_id"])
def test_the_same_scores_on_other_days_are_new_rows(rule, name):
    rows = {**scored(300, 1), name: [f"n{n}" for n in range(300)]}
    days = np.datetime64("2025-01-01") + np.arange(300) // 50
    weeks = [{**rows, "date": days + shift} for shift in (0, 7)]
    assert surecut.audit(rule, *weeks, group="").values["rows"] == 600


def test_a_corrected_label_takes_the_place_of_the_wrong_one(rule):
    rows = {**scored(600, 1), "ticket_id": [f"T{n}" for n in range(600)]}
    first = surecut.audit(rule, {**rows, "label": [*["pending"] * 200, *rows["label"][200:]]})
    second = surecut.audit(rule, rows, resume=first.rule)
    assert (first.values["alarm"], second.values["new_rows"]) == (True, 0)
    assert second.values["promises"] == surecut.audit(rule, rows).values["promises"]
    assert "corrected" in [each.code for each in second.findings]


def test_no_part_is_blamed_when_all_fail_alike(rule):
    def blamed(seed):
        rng = np.random.default_rng(seed)
        label = rng.random(400) < 0.5
        score = np.abs(np.where(label ^ (rng.random(400) < 0.25), 1, 0) - rng.random(400) / 100)
        # The rule divides its rows under this name too.
        other = rng.choice(["north", "south", "west"], 400)
        rows = {"score": score, "label": label * 1, "predicted class": other}
        return bool(surecut.audit(rule, rows).values["at_fault"])

    # At a level of 1%, three of forty have a chance under one in a hundred.
    assert sum(map(blamed, range(40))) < 3


def test_row_numbers_that_start_again_hide_no_row(rule):
    files = [{"id": np.arange(1, 301), **scored(300, seed, digits=1)} for seed in (1, 2)]
    assert surecut.audit(rule, *files).values["rows"] == 600


@pytest.mark.parametrize("by", ["score", "distance", "wrong"])
def test_a_sorted_file_raises_no_alarm(rule, by):
    rows = scored(4_000, 1)
    keys = {
        "score": rows["score"],
        "distance": np.abs(rows["score"] - 0.5),
        "wrong": (rows["score"] > 0.5) == rows["label"],
    }
    result = surecut.audit(rule, part(rows, np.argsort(keys[by], kind="stable")))
    assert not result.values["alarm"]
    assert "sorted_rows" in [each.code for each in result.findings]


def test_the_segment_at_fault_is_named_but_not_saved(rule):
    rows = joined(scored(1_500, 1), scored(500, 2, flipped=0.4))
    rows["region"] = np.array([*["north", "south", "west"] * 500, *["Zanzibar"] * 500])
    result = surecut.audit(rule, part(rows, np.random.default_rng(0).permutation(2_000)))
    assert "region 'Zanzibar'" in result.headline
    assert "Zanzibar" not in json.dumps(result.view.shareable().text())


@pytest.mark.slow
def test_repeated_audits_keep_the_level_when_the_error_sits_at_the_promise(rule):
    rng, runs = np.random.default_rng(0), 120
    alarms = 0
    for _ in range(runs):
        rows = {"score": 1 - rng.random(1_500) / 100, "label": (rng.random(1_500) > 0.05) * 1}
        alarms += surecut.audit(rule, rows, level=0.1).values["alarm"]
    assert alarms <= 0.1 * runs + 2 * np.sqrt(0.09 * runs)


def test_the_command_carries_one_state_on_and_exits_with_three(rule, breaking, tmp_path):
    rule.save(tmp_path / "a.rule")
    state, codes = str(tmp_path / "state"), []
    for rows in (slice(1_500), slice(1_500, None)):
        (tmp_path / "new.csv").write_bytes(csv_bytes(Table.of(part(breaking, rows))))
        files = [str(tmp_path / name) for name in ("a.rule", "new.csv")]
        done = CliRunner().invoke(
            main, ["audit", *files, "--resume", state, "--save", state, "--json"]
        )
        codes.append(done.exit_code)
    assert codes == [0, 3]
    assert json.loads(done.stdout)["alarm_row"] == surecut.audit(rule, breaking).values["alarm_row"]


def test_rows_that_the_rule_cannot_read_are_named(rule):
    rows = scored(200, 1)
    result = surecut.audit(rule, {**rows, "score": [*rows["score"][:100], *[None] * 100]})
    (finding,) = (each for each in result.findings if each.code == "unread_rows")
    assert (finding.severity, "100 rows" in finding.message) == ("caution", True)


def test_what_cannot_be_audited_is_refused(rule):
    state = surecut.audit(rule, scored(100, 1)).rule
    with pytest.raises(ContractError, match="another rule"):
        surecut.audit(surecut.certify(scored(3_000, 5)).rule, scored(100, 2), resume=state)
    with pytest.raises(ContractError, match="no 'label' or other column"):
        surecut.audit(rule, {"score": [0.5, 0.9]})
    with pytest.raises(RefusalError, match="no promise to audit"):
        surecut.audit(surecut.similarity.SimilarityRule(np.inf, 0.9, 0.5, 0.05), pairs(50, 0))


def test_a_saved_state_still_resumes(fixtures):
    rule, state = (fixtures / "rules" / name for name in ("similarity-v1.rule", "monitor-v2.rule"))
    rows = pairs(300, 0)
    values = surecut.audit(
        rule, {"centred_similarity": rows.pop("similarity"), **rows}, resume=state
    ).values
    assert (values["rows"], values["new_rows"]) == (300, 0)


def pairs(n, seed, rival=0.3):
    rng = np.random.default_rng(seed)
    label = rng.random(n) < 0.5
    return {
        "similarity": rng.normal(np.where(label, 0.75, rival), 0.1).round(6),
        "label": label * 1,
    }


def forecasts(n, seed, noise=1.0):
    rng = np.random.default_rng(seed)
    prediction = rng.normal(50, 10, n)
    return {"prediction": prediction, "actual": prediction + noise * rng.normal(size=n)}


KINDS = {
    "error": (surecut.certify, scored, lambda n, seed: less_sure(scored(n, seed), seed)),
    "precision": (surecut.certify_similarity, pairs, lambda n, seed: pairs(n, seed, rival=0.5)),
    "coverage": (surecut.intervals, forecasts, lambda n, seed: forecasts(n, seed, noise=2)),
}


def less_sure(rows, seed):
    root = np.sqrt([rows["score"], 1 - rows["score"]])
    chance = root[0] / root.sum(axis=0)
    return {**rows, "label": (np.random.default_rng([seed, 1]).random(len(chance)) < chance) * 1}


@pytest.mark.parametrize("measure", KINDS)
def test_every_kind_of_promise_breaks_and_is_certified_again(measure):
    certify, usual, changed = KINDS[measure]
    old = surecut.load(certify(usual(4_000, 0)).rule.to_bytes())
    assert not surecut.audit(old, usual(1_000, 1)).values["alarm"]
    assert not surecut.check_drift(old, usual(1_000, 1)).values["alarm"]
    broken = surecut.audit(old, changed(1_000, 2)).values["promises"][0]
    assert (broken["measure"], broken["alarm"]) == (measure, True)
    # The rows come as predict writes them.
    again = surecut.recertify(old, surecut.run("predict", old, changed(5_000, 3)).rows())
    assert again.values["certified"]
    worse = np.greater if measure == "error" else np.less
    assert worse(again.values["old"][measure], again.values["new"][measure])
    new = surecut.load(again.outputs()["rule"].content())
    assert not surecut.audit(new, changed(2_000, 4)).values["alarm"]


def test_a_rule_is_a_drift_reference_and_a_stray_score_is_an_alarm(rule):
    rows = scored(600, 1)
    doubtful = {"score": np.where(np.arange(600) % 5, rows["score"], 0.45 + rows["score"] / 10)}
    assert "confidence" in surecut.check_drift(rule, doubtful).headline
    faults = surecut.check_drift(rule, {"score": ["oops", *map(str, rows["score"])]}).values[
        "faults"
    ]
    assert faults == [{"column": "score", "problem": "stray", "rows": 1}]
    assert surecut.check_drift(rule, {"score": rows["score"] * 100}).values["alarm"]


def test_recertify_keeps_the_settings_and_counts_unknown_labels_as_wrong():
    old = surecut.certify(scored(4_000, 0), risk=0.08, coverage=0.8, calibration="platt").rule
    rows = scored(6_000, 1)
    rows["label"] = np.where(np.arange(6_000) % 25, rows["label"], 7)
    result = surecut.recertify(old, rows)
    assert result.rule.settings == old.settings
    assert result.rule.classes == (0, 1)
    fresh = scored(20_000, 2)
    fresh["label"] = np.where(np.arange(20_000) % 25, fresh["label"], 7)
    errors = [surecut.audit(each, fresh).values["error"] for each in (old, result.rule)]
    assert errors[1] <= 0.08 < errors[0]
    assert not surecut.recertify(old, rows, risk=0.03).values["certified"]


@pytest.mark.parametrize("clock", ["date", "step", None])
def test_recertify_takes_only_the_rows_after_a_change(rule, clock):
    rows = joined(scored(3_000, 1), less_sure(scored(3_000, 2), 2))
    if clock:
        rows[clock] = np.arange(6_000) // 50 + (
            np.datetime64("2025-01-01") if clock == "date" else 0
        )
    result = surecut.recertify(rule, rows)
    assert 3_000 < result.values["earlier_rows"] < 4_000
    assert result.values["new"]["error"] < 0.065 < result.values["old"]["error"]


@pytest.mark.parametrize("before", [0, 0.04])
def test_recertify_makes_no_promise_from_the_rows_before_a_late_break(rule, before):
    rows = joined(scored(8_000, 1, before), scored(1_000, 2, flipped=0.25))
    values = surecut.recertify(rule, rows, risk=0.1).values
    assert values["earlier_rows"] > 8_000 and not values["certified"]


def test_since_is_a_row_where_there_are_no_dates(rule):
    rows = scored(2_000, 1)
    assert surecut.recertify(rule, rows).values["earlier_rows"] == 0
    assert surecut.recertify(rule, rows, since="501").values["earlier_rows"] == 500
    with pytest.raises(ContractError, match="no column of dates"):
        surecut.recertify(rule, rows, since="2025-01-01")


def test_recertify_keeps_the_rules_group():
    def visits(seed):
        doctors = np.random.default_rng(seed).integers(300, size=3_000)
        people = {"patient_id": np.arange(3_000) // 2, "doctor_id": doctors}
        return {**scored(3_000, seed), **{k: [f"n{n}" for n in v] for k, v in people.items()}}

    old = surecut.certify(visits(0), group="patient_id").rule
    assert surecut.recertify(old, visits(1)).rule.profile.group == "patient_id"
