import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest

import surecut
from samples.online import demand
from surecut import ContractError
from surecut.charts.online import stream_chart
from surecut.online import ScoreCalibrator, evaluate
from surecut.steps import finish
from surecut.tables import Table, csv_bytes
from surecut.workflows.request import Request
from surecut.workflows.runner import prepare
from surecut.workflows.stream import WORKFLOW

SCORES = np.random.default_rng(4).gamma(2, size=600).round(4)
TIMES = np.datetime64("2025-01-01T00:00") + np.arange(600).astype("timedelta64[h]")
COMMAND = [sys.executable, "-c", "from surecut.cli import main; main()", "stream"]


def run(data, **settings):
    return surecut.run("stream", data, **{"rank": False, **settings})


def thresholds_of(result):
    return result.rows().column("threshold").cells.astype(float)


def test_it_gives_the_librarys_thresholds_and_figures():
    result = run({"x": SCORES, "y": -SCORES}, score="x", method="aci", gamma=0.05, delay=3, skip=50)
    expected = ScoreCalibrator("aci", alpha=0.1, gamma=0.05).replay(SCORES, delay=3)
    judged = evaluate(SCORES, expected, 0.1, skip=50)
    assert thresholds_of(result).tolist() == expected.tolist()
    assert result.values["miss_rate"] == judged.miss_rate
    assert result.values["pinball"] == judged.pinball


def test_forecasts_get_intervals_even_where_the_actual_is_blank():
    columns = demand()["demand.csv"]
    columns["actual"] = np.where(np.arange(len(columns["actual"])) % 9, columns["actual"], np.nan)
    result = run(columns)
    rows = list(csv.DictReader(io.StringIO(csv_bytes(result.rows()).decode())))
    for row in rows:
        lower, upper = float(row["lower"]), float(row["upper"])
        assert lower <= float(row["forecast"]) <= upper
        inside = row["actual"] and lower <= float(row["actual"]) <= upper
        assert row["miss"] == {"": "", True: "false", False: "true"}[inside]
    assert result.values["miss_rate"] == pytest.approx(0.1, abs=0.01)
    assert "299 rows had a blank" in result.view.notes[0]


@pytest.mark.parametrize("order", [np.arange(600)[::-1], np.random.default_rng(0).permutation(600)])
@pytest.mark.parametrize("times", [TIMES, TIMES.astype("datetime64[s]").astype(np.int64)])
def test_rows_out_of_order_are_replayed_by_time_and_written_as_they_came(order, times):
    table = {"timestamp": times[order], "load": SCORES[order]}
    result = run(table)
    assert thresholds_of(result).tolist() == thresholds_of(run({"load": SCORES}))[order].tolist()
    assert "replayed in time order" in result.view.notes[0]
    assert run(table, time="").values == run({"load": SCORES[order]}).values


def test_a_clock_put_back_keeps_the_files_order():
    times = TIMES - np.where(np.arange(600) < 300, 0, 3).astype("timedelta64[h]")
    result = run({"when": times, "load": SCORES})
    assert result.values == run({"load": SCORES}).values
    assert "2 rows came after a later one" in result.view.notes[0]


@pytest.mark.parametrize("step", [1, -1])
def test_dates_that_could_be_read_two_ways_still_give_the_order(step):
    days = [f"{day:02}/01/2025" for day in range(1, 13)]
    result = run({"day": days[::step], "load": SCORES[:12][::step]}, method="qt")
    assert result.values == run({"load": SCORES[:12]}, method="qt").values
    assert "could have the day or the month first" in result.view.notes[0]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(("row", "stray"), [(0, "pending"), (300, "2025-02-30"), (599, "")])
def test_an_unreadable_time_leaves_the_order_to_the_others(step, row, stray):
    times = TIMES.astype(str).tolist()
    times[row] = stray
    result = run({"when": times[::step], "load": SCORES[::step]})
    assert result.values == run({"load": SCORES}).values


@pytest.mark.parametrize(
    "times", [TIMES.astype(str), TIMES.astype("M8[s]").astype(int).astype(str)]
)
def test_shuffled_rows_with_a_missing_time_are_refused(times):
    shuffled = np.random.default_rng(0).permutation(times)
    shuffled[7] = ""
    with pytest.raises(ContractError, match=r"row 7, column 'timestamp'.*out of time order"):
        run({"timestamp": shuffled, "load": SCORES})


def test_unix_times_with_decimal_commas_give_the_order(tmp_path):
    rows = [
        f"{1_700_000_000 + row},5;{score}".replace(".", ",") for row, score in enumerate(SCORES)
    ]
    (tmp_path / "newest_first.csv").write_text("\n".join(["timestamp;load", *rows[::-1]]))
    assert run(tmp_path / "newest_first.csv").values == run({"load": SCORES}).values


def test_a_duration_named_time_is_not_a_clock():
    result = run({"time": SCORES[::-1], "score": SCORES})
    assert result.values == run({"score": SCORES}).values


def test_two_runs_joined_by_a_checkpoint_equal_one(tmp_path):
    whole = run({"a": SCORES}, delay=24, alpha=0.2)
    path = run({"a": SCORES[:350]}, delay=24, alpha=0.2).save(tmp_path / "state.rule")
    rest = {"b": SCORES[:250], "a": SCORES[350:]}
    resumed = run(rest, resume=path, alpha=0.2)
    assert thresholds_of(resumed).tolist() == thresholds_of(whole)[350:].tolist()
    assert [finding.code for finding in resumed.findings] == ["taken_as_new"]
    with pytest.raises(ContractError, match="saved with alarms"):
        run(rest, resume=path, alarms=True)
    with pytest.raises(ContractError, match="saved with alpha"):
        run(rest, resume=path, alpha=0.05)


def test_following_blocks_equals_reading_the_whole():
    follower = WORKFLOW.follow(Request({}, {"delay": 5, "skip": 100}))
    blocks = [Table.of({"score": part}) for part in np.split(SCORES, [1, 2, 130, 400])]
    written = np.concatenate([follower.rows(block).column("threshold").cells for block in blocks])
    whole = run({"score": SCORES}, delay=5, skip=100)
    assert written.astype(float).tolist() == thresholds_of(whole).tolist()
    assert follower.result().values == pytest.approx(whole.values)


def test_following_newest_first_says_so():
    follower = WORKFLOW.follow(Request({}, {}))
    for row in (2, 1, 0):
        follower.rows(Table.of({"date": TIMES[[row]], "score": SCORES[[row]]}))
    assert "2 rows came after a later one" in follower.result().view.notes[0]


def test_standard_input_is_answered_line_by_line():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    arguments = ["-", "--score", "s", "--method", "split", "--alpha", "0.5"]
    with subprocess.Popen([*COMMAND, *arguments], text=True, bufsize=1, **pipes) as process:
        process.stdin.write("s\n3\n")
        assert process.stdout.readline() == "s,threshold,miss\n"
        assert process.stdout.readline() == "3,inf,false\n"
        process.stdin.write("4\n")
        assert process.stdout.readline() == "4,3.0,true\n"
        assert "50.0% of 2 scores" in process.communicate()[1]


@pytest.mark.parametrize("scores", [[1.0], [5.0] * 40, [np.nan] * 3, [1e300, -1e300] * 20])
def test_degenerate_streams_give_a_result(scores):
    view = run({"score": scores}, rank=True).view
    json.dumps([view.text(), [chart.to_dict() for chart in view.charts()]], allow_nan=False)
    assert view.values["rows"] == len(scores)


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        ({"a": SCORES, "b": SCORES}, {}, "Choose the stream"),
        ({"a": SCORES, "b": SCORES}, {"forecast": "a"}, "forecast and actual"),
        ({"a": SCORES, "b": SCORES}, {"score": "a", "actual": "b"}, "score setting alone"),
        ({"score": ["1", "high"]}, {}, "row 1, column 'score'"),
        ({"score": [1, np.inf]}, {}, "finite"),
        ({"score": [1, 1e305]}, {}, "larger in size"),
    ],
)
def test_bad_input_is_explained(table, settings, message):
    with pytest.raises(ContractError, match=message):
        run(table, **settings)


def test_reordering_the_ranking_replays_nothing():
    request = finish(prepare(WORKFLOW, [{"score": SCORES[:200]}], {}))
    finish(WORKFLOW.run(request))
    request.settings, progress = {"rank_by": "worst_window"}, []
    result = finish(WORKFLOW.run(request), progress.append)
    worst = [entry["worst_window"] for entry in result.values["ranking"]]
    assert (progress, len(worst), worst) == ([], 18, sorted(worst))
    assert [chart.shows_rows for chart in result.view.charts()] == [True, False, False]


def test_a_million_points_are_thinned_but_keep_their_peaks():
    scores = np.random.default_rng(0).random(1_000_001)
    scores[[123_456, 1_000_000]] = 50, -40
    layers = stream_chart(scores, np.full(len(scores), 0.9), None, "Score").spec["layer"]
    points = [point for layer in layers for point in layer["data"]["values"]]
    assert len(points) <= 1500
    assert {"x": 123_457, "y": 50} in points
    assert min(point.get("low", 0) for point in points) == -40
