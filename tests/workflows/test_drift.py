import json
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import surecut
from samples.drift import MORE_BILLING, SAMPLES
from samples.tickets import TEAMS, tickets
from surecut import ContractError, RefusalError
from surecut.drift import Reference, check
from surecut.drift.levels import open_ended_share
from surecut.rulefile import Archive


def trained_reference(folder, table, target):
    outputs = surecut.run("train", table, target=target, model="logistic").outputs()
    written = next(each for each in outputs.values() if each.filename == "reference.rule")
    (folder / written.filename).write_bytes(written.content())
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return trained_reference(tmp_path_factory.mktemp("tickets"), tickets(), "team")


def unlabelled(*arguments, **drift):
    batch = tickets(*arguments, **drift)
    teams = np.array(batch.pop("team"))
    return batch, {team: np.mean(teams == team) for team in TEAMS}


def test_unchanged_tickets_are_quiet(folder):
    view = surecut.run("drift", folder, unlabelled(600, 1)[0]).view
    assert (view.values["alarm"], view.tone) == (False, "good")
    assert view.headline.startswith("No drift found in the")
    assert 570 < view.values["rows"] <= 600


def test_label_shift_alarms_and_recovers_the_mix(folder):
    batch, mix = unlabelled(600, 2, mix=MORE_BILLING)
    view = surecut.run("drift", folder, batch).view
    assert (view.values["alarm"], view.tone) == (True, "alarm")
    assert "class 'billing'" in view.headline
    assert view.values["class_mix"]["em"] == pytest.approx(mix, abs=0.03)
    assert view.values["class_mix"]["bbse"] == pytest.approx(mix, abs=0.05)
    assert view.values["condition_number"] < 2


def test_new_vocabulary_alarms_and_leaves_the_mix_alone(folder):
    batch, mix = unlabelled(600, 3, new_vocabulary=0.25)
    view = surecut.run("drift", folder, batch).view
    assert view.values["alarm"]
    assert "words in 'text' are unknown" in view.headline
    assert any("'kiosk'" in note for note in view.notes)
    assert view.values["class_mix"]["em"] == pytest.approx(mix, abs=0.05)


def test_the_accuracy_estimate_follows_the_truth(folder):
    model = surecut.load(folder / "reference.rule").model
    batch = tickets(1_500, 4, new_vocabulary=0.4)
    accuracy = np.mean(model.predict(batch).label == np.array(batch["team"]))
    assert accuracy < 0.86
    estimate = surecut.run("drift", folder, batch).values["estimated_accuracy"]
    assert estimate == pytest.approx(accuracy, abs=0.04)


def test_a_date_that_the_model_reads_raises_no_alarm_by_itself(tmp_path):
    def rows(n, seed, start):
        rng = np.random.default_rng(seed)
        days, size = rng.integers(0, 300, n), rng.normal(size=n)
        late = size + days / 100 + rng.normal(size=n) > 1.5
        return {
            "day": (np.datetime64(start) + days.astype("m8[D]")).astype(str),
            "size": size,
            "late": late,
        }

    folder = trained_reference(tmp_path, rows(2_000, 0, "2023-01-01"), "late")
    assert surecut.load(folder / "reference.rule").pinned_dates
    assert not surecut.run("drift", folder, rows(400, 1, "2025-01-01")).values["alarm"]


def test_a_batch_without_one_of_the_models_inputs_is_an_alarm(folder):
    batch = unlabelled(300, 1)[0]
    del batch["channel"]
    result = surecut.check_drift(folder, batch)
    assert result.headline == "Alarm: the feed is broken: column 'channel' is gone."


def test_texts_that_the_model_was_trained_on_raise_no_alarm(folder):
    old, new = unlabelled(3_000, 0)[0], unlabelled(600, 1)[0]
    result = surecut.check_drift(folder, {name: [*old[name][:2_400], *new[name]] for name in old})
    assert not result.values["alarm"]
    assert 400 < result.values["rows"] <= 600


def test_no_cell_can_be_read_in_a_reference_or_a_report(tmp_path):
    def rows(seed, shares):
        rng = np.random.default_rng(seed)
        return {
            "owner": rng.choice(["Zebulon", "Quillon"], 300, p=shares),
            "note": [
                f"the xylograph came {n} days late again" for n in rng.integers(999, size=300)
            ],
            "user_id": [f"wombat-{seed}-{n}" for n in range(300)],
        }

    reference, batch = Reference.of(rows(0, [0.5, 0.5])), rows(1, [0.1, 0.9])
    result = surecut.check_drift(reference.save(tmp_path / "reference.rule"), batch)
    assert "'owner' is 'Quillon'" in result.headline
    assert result.values["p_value"] == check(reference, batch).p
    with zipfile.ZipFile(tmp_path / "reference.rule") as saved:
        written = b"".join(map(saved.read, saved.namelist()))
    written += json.dumps([(shared := result.view.shareable()).text()]).encode()
    written += json.dumps([chart.to_dict() for chart in shared.charts()]).encode()
    assert not [
        word for word in (b"zebulon", b"quillon", b"xylog", b"wombat") if word in written.lower()
    ]


def test_a_change_of_letter_case_is_said_even_from_a_saved_reference():
    reference = surecut.load(Reference.of({"sex": ["Male", "Female"] * 50}).to_bytes())
    result = surecut.check_drift(reference, {"sex": ["MALE", "Female"] * 50})
    assert not result.values["alarm"]
    assert ["'MALE'" in f.message for f in result.findings if f.code == "merged_spellings"] == [
        True
    ]


def hourly(weeks, seed=0):
    hours = np.datetime64("2024-01-01T00") + np.arange(weeks * 168).astype("m8[h]")
    return {
        "when": hours.astype("M8[s]").astype(str).astype(object),
        "x": np.random.default_rng(seed).normal(size=len(hours)),
    }


def test_one_dated_table_is_its_own_reference_even_if_given_twice():
    table = hourly(8)
    table["x"][-168:] += 1
    for tables, date in (([table], None), ([table, table], "when")):
        values = surecut.check_drift(*tables, date=date).values
        assert [each["alarm"] for each in values["batches"]] == [False, False, False, True]
        assert values["reference_rows"] == 4 * 168
    assert surecut.check_drift(table, until="2024-01-14").values["reference_rows"] == 2 * 168
    with pytest.raises(ContractError, match="All of the rows"):
        surecut.check_drift(table, until="2024")
    with pytest.raises(ContractError, match="nothing to be compared with"):
        surecut.check_drift({"x": table["x"]})


def test_a_blank_date_is_an_alarm_in_its_batch_alone():
    batch = hourly(3, seed=1)
    batch["when"][200] = ""
    batches = surecut.check_drift(hourly(3), batch, date="when").values["batches"]
    assert [each["alarm"] for each in batches] == [False, True, False]
    assert batches[1]["faults"] == [{"column": "when", "problem": "undated", "rows": 1}]


def test_checks_with_no_known_end_share_one_level():
    reference, state, levels = hourly(2), None, []
    for seed in (1, 2, 3, 2):
        result = surecut.check_drift(reference, hourly(1, seed), ongoing=True, resume=state)
        state = surecut.load(result.rule.to_bytes())
        levels.append(result.values["batch_level"])
    assert levels == pytest.approx([0.01 / 13, 0.12 / 182, 0.12 / 210, 0.12 / 182])
    assert 0.99 < sum(map(open_ended_share, range(10_000))) < 1


def test_a_p_value_shown_for_a_series_allows_for_its_batches():
    view = surecut.check_drift(hourly(4), hourly(12, 1), date="when").view
    shown = [float(row[2]) for row in view.details[0].rows]
    expected = [min(12 * each["p_value"], 1) for each in view.values["batches"]]
    assert shown == pytest.approx(expected, rel=0.06)


def test_a_reference_survives_saving_and_pickling(folder, tmp_path):
    reference, batch = surecut.load(folder / "reference.rule"), tickets(80, 5)
    expected = check(reference, batch).p
    for copy in (
        surecut.load(reference.save(tmp_path / "r")),
        pickle.loads(pickle.dumps(reference)),
    ):
        assert check(copy, batch).p == expected
    assert "rows of your data" in reference.facts()["Holds"]


def test_the_first_format_still_loads(fixtures):
    reference = surecut.load(fixtures / "rules" / "reference-v1.rule")
    result = check(reference, {"x": [*range(1, 11), *[None] * 10], "unit": ["kg"] * 20})
    assert [each.p for each in result.columns] == pytest.approx([0.000436, 1, 1], rel=1e-3)


def test_the_hashed_format_still_loads(fixtures):
    reference = surecut.load(fixtures / "rules" / "reference-v2.rule")
    batch = {"x": [*range(1, 11)] * 2, "unit": ["KG"] * 20, "note": ["box came late today 3"] * 20}
    effects = {each.aspect: each.effect for each in check(reference, batch).columns}
    assert [effects[aspect] for aspect in ("values", "categories", "length")] == [0, 0.5, 0]


@pytest.mark.parametrize("array", ["column1/values", "labels", "confidence"])
def test_a_damaged_reference_is_refused(folder, array):
    archive = Archive.read(folder / "reference.rule")
    wrong = archive.arrays[array][:-1] if array == "confidence" else archive.arrays[array] + 99
    with pytest.raises(ContractError, match="damaged"):
        Reference.from_archive(replace(archive, arrays={**archive.arrays, array: wrong}))


def test_a_date_column_gives_a_timeline_with_one_level():
    sample = SAMPLES[0]
    view = surecut.run("drift", *sample.files().values(), **sample.settings).view
    batches = view.values["batches"]
    assert [each["name"] for each in batches[:2]] == ["2025-01-06", "2025-01-13"]
    assert not any(each["alarm"] for each in batches[:8])
    assert all(each["alarm"] for each in batches[10:])
    assert sum(each["batch_level"] for each in batches) == pytest.approx(0.01)
    assert view.charts()[0].title == "Timeline"
    assert all("<svg" in chart.to_svg() for chart in view.charts())
    json.dumps(view.text(), allow_nan=False)


def test_several_files_alarm_if_any_does_and_any_can_be_shown():
    rng = np.random.default_rng(0)
    tables = [{"x": rng.normal(shift, size=200)} for shift in (0, 0, 2, 0)]
    view = surecut.run("drift", *tables).view
    assert view.headline.startswith("Drift in 1 of 3 batches, first in batch 2.")
    quiet = surecut.run("drift", *tables, focus="batch 3").values
    assert (quiet["alarm"], quiet["moved"]) == (True, [])
    with pytest.raises(ContractError, match="no batch 'other'"):
        surecut.run("drift", *tables, focus="other")


def test_columns_on_one_side_only_and_ignored_ones_are_left_out():
    rng = np.random.default_rng(0)
    reference = {name: rng.normal(size=200) for name in ("kept", "gone", "noisy")}
    batch = {"kept": rng.normal(size=200), "noisy": rng.normal(5, size=200), "added": [1] * 200}
    view = surecut.run("drift", reference, batch, ignore="noisy").view
    assert (view.tone, view.values["moved"]) == ("alarm", [])
    assert all(
        any(name in note for note in view.notes) for name in ("'gone'", "'added'", "'noisy'")
    )
    with pytest.raises(RefusalError, match="nothing to compare"):
        surecut.run("drift", reference, {"other": [1, 2]})


@pytest.mark.parametrize("seed", range(25))
def test_any_small_tables_give_valid_json_and_charts(seed):
    rng = np.random.default_rng(seed)
    pools = [
        [0, 1],
        [1.5, None],
        [-1e308, 1e308, 0],
        ["a", "B", ""],
        ["one two three", "four 5 six"],
    ]
    chosen = rng.choice(len(pools), rng.integers(1, 4), replace=False)
    reference, batch = (
        {f"c{i}": [pools[i][j] for j in rng.integers(len(pools[i]), size=n)] for i in chosen}
        for n in rng.choice([1, 2, 12, 60], 2)
    )
    view = surecut.run("drift", reference, batch).view
    json.dumps([view.text(), [chart.to_dict() for chart in view.charts()]], allow_nan=False)
    assert 0 <= view.values["p_value"] <= 1
