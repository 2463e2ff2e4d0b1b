"""`surecut stream` as a service and as a cron job: stopped at any moment, it loses nothing."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import surecut
from surecut.cli.following import Log
from surecut.tables import csv_bytes

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")

COMMAND = [sys.executable, "-m", "surecut", "stream"]
SERVICE = ["-", "--out", "out.csv", "--resume", "state.rule", "--save", "state.rule"]
HEADER = "timestamp,sensor,score\n"
TIMES = np.datetime64("2025-01-01T00:00:00") + (np.arange(3000) // 3).astype("timedelta64[s]")
SCORES = np.random.default_rng(0).gamma(2, size=3000).round(3)
LINES = [f"{TIMES[row]},{'abc'[row % 3]},{SCORES[row]}\n" for row in range(3000)]


def start(folder, arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *arguments], cwd=folder, text=True, bufsize=1, **pipes)


def finish(folder, arguments, text=""):
    process = start(folder, arguments)
    printed, errors = process.communicate(text, timeout=120)
    return process.returncode, printed, errors


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def lines_in(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


def rows_seen(folder):
    path = folder / "state.rule"
    return int(surecut.load(path).facts()["Rows seen"].replace(",", "")) if path.exists() else 0


def test_killed_at_random_moments_it_ends_as_the_unbroken_run(tmp_path):
    rng, out = np.random.default_rng(0), tmp_path / "out.csv"
    stops = [signal.SIGTERM, signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGKILL]
    for stop, row in zip(stops, np.sort(rng.integers(1, 2500, len(stops))), strict=True):
        with start(tmp_path, SERVICE) as process:
            process.stdin.write(HEADER + "".join(LINES[:row]))
            wait_for(lambda row=row: lines_in(out) > row)
            process.stdin.write("".join(LINES[row : row + 400]))
            time.sleep(rng.uniform(0, 0.02))
            process.send_signal(stop)
            status = process.wait(120)
            if stop != signal.SIGKILL:
                assert (status, process.stderr.read()) == (128 + stop, "")
                assert rows_seen(tmp_path) == lines_in(out) - 1
    assert finish(tmp_path, SERVICE, HEADER + "".join(LINES))[0] == 0
    (tmp_path / "whole.csv").write_text(HEADER + "".join(LINES))
    whole = surecut.threshold_stream(tmp_path / "whole.csv")
    assert out.read_bytes() == csv_bytes(whole.rows())
    for sensor in "abc":
        ours = surecut.load(tmp_path / "state.rule").resume(sensor)
        assert ours.checkpoint().to_bytes() == whole.rule.resume(sensor).checkpoint().to_bytes()


def test_the_state_is_saved_while_idle_and_when_the_reader_goes_away(tmp_path):
    with start(tmp_path, ["-", "--save", "state.rule"]) as process:
        for count, text in enumerate([HEADER + LINES[0], LINES[1]], 1):
            process.stdin.write(text)
            wait_for(lambda count=count: rows_seen(tmp_path) == count)
        process.stdout.close()
        process.stdin.write(LINES[2])
        assert (process.wait(120), process.stderr.read(), rows_seen(tmp_path)) == (0, "", 3)


def test_a_bad_cell_or_line_costs_one_row(tmp_path):
    bad = [f"{TIMES[99]},a,oops\n", f"{TIMES[99]},,1\n", "1,2,3,4,5\n", f'{TIMES[99]},"b,7\n']
    text = HEADER + "".join([*LINES[:99], *bad, *LINES[102:300]])
    status, printed, errors = finish(tmp_path, ["-", "--json", "--out", "out.csv"], text)
    assert (status, json.loads(printed)["steps"], lines_in(tmp_path / "out.csv")) == (0, 297, 302)
    assert "row 103" in errors and "row 104" in errors


def test_one_command_serves_a_cron_job_from_its_first_run(tmp_path):
    arguments = ["log.csv", "--resume", "state.rule", "--save", "state.rule", "--json"]
    for rows, new in ((100, 100), (250, 150)):
        (tmp_path / "log.csv").write_text(HEADER + "".join(LINES[:rows]))
        assert json.loads(finish(tmp_path, arguments)[1])["steps"] == new
    assert sorted(path.name for path in tmp_path.iterdir()) == ["log.csv", "state.rule"]


@pytest.mark.parametrize(
    ("found", "resumed", "expected"),
    [
        (b"h\n1\n2\n3", True, b"h\n1\n2\n33\n4\n"),
        (b"h\n1\n7", True, b"h\n1\n7\n2\n33\n4\n"),
        (b"other\n1\n", True, b"h\n2\n33\n4\n"),
        (b"h\n1\n", False, b"h\n2\n33\n4\n"),
    ],
)
def test_rows_written_after_the_last_save_are_neither_lost_nor_doubled(
    tmp_path, found, resumed, expected
):
    (path := tmp_path / "out.csv").write_bytes(found)
    with path.open("a+b") as file:
        log = Log(file, b"h\n", resumed, position=4)
        for rows in (b"2\n", b"33\n4\n"):
            log.write(rows)
    assert (path.read_bytes(), log.position) == (expected, len(expected))


@pytest.mark.parametrize("source", ["-", "log.csv"])
@pytest.mark.parametrize("cut", [4, 9])
def test_a_half_written_last_line_is_left_for_the_next_run(tmp_path, source, cut):
    for text in ("".join([HEADER, *LINES[:30]])[:-cut], "".join([HEADER, *LINES[:60]])):
        (tmp_path / "log.csv").write_text(text)
        status, printed, errors = finish(tmp_path, [source, *SERVICE[1:]], text * (source == "-"))
        assert status == 0
        assert ("half written" in " ".join((printed + errors).split())) == (text[-1] != "\n")
    history = surecut.load(tmp_path / "state.rule").resume("c").history
    assert history.recent(20) == SCORES[2:60:3].tolist()
