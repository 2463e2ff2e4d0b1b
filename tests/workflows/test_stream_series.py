"""Many series, restarts, the shape of intervals, and alarms."""

import zipfile

import numpy as np
import pytest

import surecut
from surecut import ContractError
from surecut.errors import Question
from surecut.online import ScoreCalibrator
from surecut.schema.jobs import fitting_jobs
from surecut.tables import Table, csv_bytes
from surecut.workflows.request import Request
from surecut.workflows.stream import WORKFLOW

STEPS = 120
NAMES = ["north-pump", "NA", "south-pump"]
HOURS = np.datetime64("2025-01-01T00:00:00") + np.arange(STEPS).astype("timedelta64[h]")
SCORES = (np.random.default_rng(0).gamma(2, size=(STEPS, 3)) * [1, 30, 1000]).round(3)
LONG = {"unique_id": np.tile(NAMES, STEPS), "ds": HOURS.astype(str).repeat(3), "y": SCORES.ravel()}


def run(table, **settings):
    return surecut.threshold_stream(table, **{"rank": False, **settings})


def part(table, rows):
    return {name: np.asarray(column)[rows] for name, column in table.items()}


def column(result, name="threshold"):
    return np.array([float(cell or "nan") for cell in result.rows().column(name).texts()])


def saved(result):
    return surecut.load(result.outputs()["rule"].content())


def finding(result, code):
    return next((item.message for item in result.findings if item.code == code), None)


def alone(scores, **keywords):
    return ScoreCalibrator(alpha=0.1).replay(scores, **keywords)


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    "names", [("unique_id", "ds", "y"), ("sensor", "timestamp", "score"), ("where", "day", "load")]
)
def test_each_series_gets_the_thresholds_that_it_would_alone(names, shuffled):
    rows = np.random.default_rng(1).permutation(3 * STEPS) if shuffled else np.arange(3 * STEPS)
    result = run(part(dict(zip(names, LONG.values(), strict=True)), rows), delay=2)
    expected = np.transpose([alone(scores, delay=2) for scores in SCORES.T]).ravel()
    assert column(result).tolist() == expected[rows].tolist()
    assert result.values["n_series"] == 3


def test_a_dropped_long_table_is_taken_for_a_stream():
    counts = {**LONG, "y": np.arange(3 * STEPS) % 4}
    named = {"timestamp": LONG["ds"], "host": LONG["unique_id"], "latency": LONG["y"]}
    for table in (LONG, counts, named):
        assert fitting_jobs([Table.of(table)]) == ["stream"]
    assert fitting_jobs([Table.of({**named, "label": ["ok", "bad"] * 180})]) != ["stream"]


def test_two_columns_can_name_a_series_together():
    store, item = np.tile([1, 1, 2], STEPS), np.tile([1, 2, 1], STEPS)
    table = {"date": LONG["ds"], "store": store, "item": item, "sales": LONG["y"]}
    first = run(part(table, slice(90)))
    assert column(run(table, resume=saved(first)))[90:].tolist() == column(run(LONG))[90:].tolist()


def test_a_name_that_never_comes_again_is_no_series():
    table = {"item_id": np.arange(STEPS), "ds": HOURS, "load": SCORES[:, 0]}
    assert run(table).values == run({"load": SCORES[:, 0]}).values


def test_the_series_are_ranked_by_trouble():
    table = {**LONG, "y": LONG["y"] + np.tile([0, 30, 0], STEPS) * np.arange(3 * STEPS)}
    result = run(table, method="split")
    assert result.values["series"][0]["series"] == result.view.details[0].rows[0][0] == "NA"
    assert result.view.charts()[0].title.endswith(": NA")
    assert run(table, focus="south-pump").view.charts()[0].title.endswith(": south-pump")


def test_no_saved_file_names_a_series(tmp_path):
    first = run(part(LONG, slice(2)), alarms=True)
    result = run(part(LONG, slice(3, None)), resume=saved(first), alarms=True, focus="north-pump")
    with zipfile.ZipFile(result.save(tmp_path / "state")) as rule:
        contents = [rule.read(name) for name in rule.namelist()]
    contents.append(result.report(tmp_path / "report.html").read_bytes())
    assert not any(b"pump" in content for content in contents)
    assert "south-pump" in finding(result, "new_series")


def test_rows_of_one_time_never_learn_from_each_other():
    plain = column(run(LONG, series=""))
    changed = LONG["y"].copy()
    changed[300] = 1e6
    other = column(run({**LONG, "y": changed}, series=""))
    assert other[:303].tolist() == plain[:303].tolist()
    assert other[303] != plain[303]


@pytest.mark.parametrize("hours", [np.arange(STEPS) % 24, [f"{h % 24}:00" for h in range(STEPS)]])
def test_a_date_and_an_hour_make_one_time(hours):
    table = {"date": HOURS.astype("datetime64[D]"), "hour": hours, "load": SCORES[:, 0]}
    result = run(part(table, np.random.default_rng(0).permutation(STEPS)))
    assert result.values == run({"load": SCORES[:, 0]}).values


def test_times_a_few_milliseconds_apart_are_different_times():
    times = HOURS[0] + np.arange(STEPS).astype("timedelta64[ms]")
    result = run({"timestamp": times.astype(str), "load": SCORES[:, 0]})
    assert column(result).tolist() == alone(SCORES[:, 0]).tolist()


def test_an_unnamed_index_of_dates_gives_the_order(tmp_path):
    lines = [f"{time},{score}" for time, score in zip(HOURS, SCORES[:, 0], strict=True)]
    (tmp_path / "newest_first.csv").write_text("\n".join([",score", *lines[::-1]]))
    result = run(tmp_path / "newest_first.csv")
    assert column(result)[::-1].tolist() == alone(SCORES[:, 0]).tolist()


def test_a_frames_index_gives_the_order_and_the_series():
    frame = pytest.importorskip("pandas").DataFrame({**LONG, "ds": HOURS.repeat(3)})[::-1]
    expected = column(run(LONG))[::-1].tolist()
    for indexed in (frame.set_index(["unique_id", "ds"]), frame.set_index("ds").rename_axis(None)):
        answered = run(indexed).to_frame()
        assert answered["threshold"].tolist() == expected
        assert answered.index.equals(indexed.index)


@pytest.mark.parametrize(
    ("table", "setting", "answer"),
    [
        ({"timestamp": HOURS, "forecast": SCORES[:, 0]}, "score", "forecast"),
        ({"forecast": SCORES[:, 0], "sales": SCORES[:, 1]}, "actual", "sales"),
        ({**LONG, "AutoETS": LONG["y"] + 1}, "forecast", "AutoETS"),
        ({**LONG, "price": LONG["y"] + 1}, "forecast", ""),
        ({"ds": LONG["ds"], "kind": ["a", "a", "b"] * STEPS, "y": LONG["y"]}, "series", ""),
    ],
)
def test_an_unclear_table_draws_a_question_that_its_answer_settles(table, setting, answer):
    with pytest.raises(Question) as asked:
        run(table)
    assert (asked.value.setting, answer in asked.value.options) == (setting, True)
    assert run(table, **{setting: answer}).values["steps"] == len(Table.of(table).columns[0].cells)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("cumulative", [True, False])
def test_restarts_at_any_rows_equal_the_unbroken_run(seed, cumulative):
    rng = np.random.default_rng(seed)
    actual = np.where(rng.random(3 * STEPS) < 0.2, np.nan, LONG["y"] - 1)
    table = {**LONG, "y": actual, "forecast": rng.random(3 * STEPS)}
    table["unique_id"] = np.where(np.arange(3 * STEPS) < 200, LONG["unique_id"], "late arrival")
    settings = {"delay": 1 + seed, "asymmetric": seed % 2 == 1, "series": "unique_id" * (seed < 4)}
    whole, checkpoint, start = run(table, **settings), None, 0
    # A file of new rows alone must not begin at the time of a blank one: it would pass for that.
    cuts = np.arange(3, 3 * STEPS, 1 if cumulative else 3)
    for stop in [*np.sort(rng.choice(cuts, 5, replace=False)), 3 * STEPS]:
        rows = slice(0 if cumulative else start, stop)
        result = run(part(table, rows), resume=checkpoint, **settings)
        for end in ("lower", "upper"):
            assert column(result, end)[start - stop :].tolist() == (
                column(whole, end)[start:stop].tolist()
            )
        assert not finding(result, "gap")
        checkpoint, start = saved(result), stop


@pytest.mark.parametrize("timed", [True, False])
def test_a_file_that_has_grown_is_learned_once_with_the_actuals_that_came_late(timed):
    table = {"forecast": np.zeros(STEPS), "actual": SCORES[:, 0]} | ({"ds": HOURS} if timed else {})
    early = {**table, "actual": np.where(np.arange(STEPS) < 50, SCORES[:, 0], np.nan)}
    result = run(table, resume=saved(run(part(early, slice(74)))))
    assert (result.values["seen_rows"], result.values["steps"]) == (50, 70)
    assert np.isnan(column(result)[:50]).all()
    assert column(result)[50:].tolist() == column(run(table))[50:].tolist()
    again = run(table, resume=saved(result))
    assert (again.values["steps"], saved(again).resume().history.count) == (0, STEPS)


@pytest.mark.parametrize("stop", [41, 60])
@pytest.mark.parametrize("cumulative", [True, False])
def test_one_time_far_in_the_future_does_not_make_later_rows_look_seen(stop, cumulative):
    table = {"ds": np.where(np.arange(STEPS) == 40, HOURS + 10**9, HOURS), "y": SCORES[:, 0]}
    first = WORKFLOW.follow(Request({}, {}))
    first.rows(Table.of(part(table, slice(stop))))
    second = WORKFLOW.follow(Request({"resume": [first.state()]}, {}))
    rows = second.rows(Table.of(part(table, slice(0 if cumulative else stop, None))))
    assert rows.column("threshold").numbers().tolist() == alone(SCORES[:, 0])[stop:].tolist()


def test_a_run_that_ignored_the_times_is_resumed_without_them():
    table = {"ds": HOURS[::-1], "y": SCORES[:, 0]}
    result = run(part(table, slice(50, None)), resume=saved(run(part(table, slice(50)), time="")))
    assert column(result).tolist() == alone(SCORES[:, 0])[50:].tolist()


def test_a_blank_line_or_another_kind_of_space_makes_no_new_series(tmp_path):
    lines = [f"{time},pump a,{score}" for time, score in zip(HOURS, SCORES[:, 0], strict=True)]
    lines[7] = lines[7].replace(" ", "\u00a0")
    text = "\n".join(["ds,sensor,y", *lines[:60], ",,", *lines[60:]])
    (tmp_path / "long.csv").write_text(text, "utf-8")
    thresholds = column(run(tmp_path / "long.csv"))
    assert np.delete(thresholds, 60).tolist() == alone(SCORES[:, 0]).tolist()


def test_a_gap_is_named_but_a_weekend_is_none():
    days = np.busday_offset("2025-01-06", np.arange(STEPS))
    table = {"date": days, "score": SCORES[:, 0]}
    checkpoint = saved(run(part(table, slice(50))))
    assert not finding(run(part(table, slice(50, None)), resume=checkpoint), "gap")
    message = finding(run(part(table, slice(55, None)), resume=checkpoint), "gap")
    assert "from 2025-03-14" in message and "to 2025-03-24" in message


def test_one_series_can_be_taken_out_of_a_checkpoint():
    result = run(part(LONG, slice(3 * 100)))
    for checkpoint in (result.rule, saved(result)):
        upcoming = [checkpoint.resume(name).predict(0) for name in NAMES]
        assert upcoming == [alone(scores)[100] for scores in SCORES.T]
    assert checkpoint.facts()["Series"] == "3"
    with pytest.raises(ContractError, match="None is called 'east'"):
        checkpoint.resume("east")
    with pytest.raises(ContractError, match="3 named series"):
        run(LONG, resume=checkpoint, series="")


def test_following_a_long_table_equals_reading_it_whole():
    follower = WORKFLOW.follow(Request({}, {"delay": 3}))
    blocks = [Table.of(part(LONG, rows)) for rows in np.split(np.arange(360), [1, 2, 7, 200])]
    rows = [csv_bytes(follower.rows(block), header=not at) for at, block in enumerate(blocks)]
    whole = run(LONG, delay=3)
    assert b"".join(rows) == csv_bytes(whole.rows())
    assert follower.result().values["series"] == whole.values["series"]


def test_asymmetric_intervals_miss_equally_at_both_ends_and_are_narrower():
    actual = 100 + np.random.default_rng(0).exponential(size=3000)
    table = {"forecast": np.full(3000, 100), "actual": actual}
    lower, upper = (column(run(table, asymmetric=True), end) for end in ("lower", "upper"))
    assert [np.mean(actual < lower), np.mean(actual > upper)] == pytest.approx([0.05] * 2, abs=0.01)
    # The 5% and 95% points of the errors, against ±2.3 for a symmetric interval.
    assert np.median([lower, upper], axis=1) - 100 == pytest.approx([0.05, 3.0], abs=0.25)


def test_an_interval_stops_at_zero_until_an_actual_is_known_to_be_negative():
    actual = np.where(np.arange(STEPS) == 60, -1, SCORES[:, 0])
    table = {"forecast": np.full(STEPS, 0.5), "actual": actual}
    result = run(table, delay=5)
    assert (column(result, "lower")[20:65] == 0).all() and (column(result, "lower")[65:] < 0).all()
    assert result.rows().column("miss").texts()[60] == "true"
    assert (column(run(table, bounds=":"), "lower") < 0).all()
    bounded = run(table, bounds="-1:2")
    assert (column(bounded, "lower").min(), column(bounded, "upper").max()) == (-1, 2)
    with pytest.raises(ContractError, match="LOW:HIGH"):
        run(table, bounds="2:1")


def test_ties_at_the_floor_miss_less_and_say_so():
    scores = np.where(np.arange(600) % 37 == 36, 5.0, 0.0)
    result = run({"score": scores})
    assert result.values["misses"] <= 16 and column(result).min() == 0
    assert "97.3% of the scores are tied" in finding(result, "ties_at_floor")
    assert not finding(run(LONG), "ties_at_floor")


def test_alarms_are_joined_into_episodes_and_one_does_not_hide_the_next():
    scores = np.tile([1.0, 2, 3, 2], 300)
    scores[[500, 505, 510, 900]] = 50, 90, 60, 20
    times = HOURS[0] + np.arange(1200).astype("timedelta64[m]")
    result = run({"time": times, "score": scores}, alarms=True)
    assert [list(episode.values()) for episode in result.values["episodes"]] == [
        [2, "2025-01-01 15:00:00", "2025-01-01 15:00:00", 20, "2025-01-01 15:00:00", 1, False],
        [1, "2025-01-01 08:20:00", "2025-01-01 08:30:00", 90, "2025-01-01 08:25:00", 3, False],
    ]
    assert column(result, "episode")[[500, 510, 900]].tolist() == [1, 1, 2]
    assert result.values["alarm"] and not run({"score": scores[:500]}, alarms=True).values["alarm"]
    resumed = run({"score": scores}, resume=saved(run({"score": scores[:600]}, alarms=True)))
    assert [(item["episode"], item["start"]) for item in resumed.values["episodes"]] == [(2, 901)]


def minutely(scores):
    return {"time": HOURS[0] + np.arange(len(scores)).astype("timedelta64[m]"), "score": scores}


def test_an_episode_that_spans_a_restart_is_not_told_as_new():
    scores = np.tile([1.0, 2, 3, 2], 200)
    scores[495:505] = scores[700] = 50
    result = run(minutely(scores), resume=saved(run(minutely(scores[:500]), alarms=True)))
    assert [episode["continues"] for episode in result.values["episodes"]] == [False, True]
    assert result.headline.endswith("of which 1 began before this run.")


@pytest.mark.parametrize("blank", [True, False])
def test_rows_that_are_filled_in_later_are_answered_once_and_can_raise_an_alarm(blank):
    scores, late = np.tile([1.0, 2, 3, 2], 150), np.arange(600) // 10 == 45
    table = minutely(np.where(late, 50, scores))
    early = minutely(np.where(late, np.nan, scores)) if blank else part(table, ~late)
    result = run(table, resume=saved(run(part(early, slice(550)), alarms=True)))
    assert [item["start"] for item in result.values["episodes"]] == ["2025-01-01 07:30:00"]
    assert (column(result, "episode")[late] == 1).all()
    assert "10 rows" in finding(result, "back_filled")
    again = run(table, resume=saved(result))
    assert (again.values["seen_rows"], saved(again).resume().history.count) == (600, 600)


@pytest.mark.parametrize("stop", [30, 36, 40, 60])
def test_an_hour_that_comes_twice_keeps_its_order_and_loses_no_row(stop):
    minutes = 5 * np.arange(STEPS) - 60 * (np.arange(STEPS) >= 36)
    table = {"time": HOURS[0] + minutes.astype("timedelta64[m]"), "score": SCORES[:, 0]}
    result = run(table, resume=saved(run(part(table, slice(stop)))))
    assert column(result)[stop:].tolist() == alone(SCORES[:, 0])[stop:].tolist()


@pytest.mark.parametrize(
    "row", [{"y": "inf"}, {"y": "#DIV/0!"}, {"unique_id": ""}, {name: name for name in LONG}]
)
def test_a_bad_cell_in_a_file_costs_one_row(row):
    table = {name: cells.astype(str).tolist() for name, cells in LONG.items()}
    for name, cell in row.items():
        table[name][200] = cell
    result = run(table)
    assert (result.values["steps"], result.values["n_series"]) == (3 * STEPS - 1, 3)
    assert "row 200" in finding(result, "unreadable_cells")


def test_alarms_count_watched_scores_and_put_the_long_incident_first():
    scores = np.tile([1.0, 2, 3, 2], (2, 150))
    scores[0, [302, 402, 502]], scores[1, 300:305] = (10, 20, 40), 50
    result = run({"host": np.repeat(["blips", "down"], 600), "score": scores.ravel()}, alarms=True)
    assert result.values["series"][0]["series"] == "down"
    assert result.view.figures[2].text == f"{result.values['misses'] / 800:.2%}"
    assert not finding(result, "always_flagged")
    assert finding(run({"score": np.arange(1000.0)}, alarms=True), "always_flagged")


def test_a_bound_that_causes_the_misses_is_named():
    table = {"forecast": np.full(STEPS, 100), "actual": 100 + SCORES[:, 0]}
    assert "Widen the bounds" in finding(run(table, bounds="0:100"), "target_missed")


def test_a_saved_file_of_many_series_still_resumes(fixtures):
    checkpoint = surecut.load(fixtures / "rules" / "stream-series-v2.rule")
    result = run(LONG, resume=checkpoint)
    assert result.values["seen_rows"] == 300
    assert column(result)[300:] == pytest.approx(column(run(LONG))[300:], rel=1e-4)


def test_a_saved_detector_still_resumes(fixtures):
    checkpoint = surecut.load(fixtures / "rules" / "stream-detector-v2.rule")
    table = {"score": np.tile(SCORES[:, 0], 3)}
    expected = column(run(table, alarms=True))[300:]
    assert column(run(table, resume=checkpoint))[300:] == pytest.approx(expected)
