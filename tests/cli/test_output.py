"""Output is whole or is an error, and nothing of the user's is lost, on anyone's machine."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import surecut
from surecut.workflows.quoting import command_line
from tests.cli.test_commands import COMMAND, cli, folder, limited

__all__ = ["folder"]

PREDICT = ["predict", "a.rule", "scores.csv"]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices and limits")


def run(command, environment=(), **streams):
    environment = {**os.environ, **dict(environment)}
    return subprocess.run(command, env=environment, stderr=subprocess.PIPE, text=True, **streams)


@on_linux
@pytest.mark.parametrize("target", ["out.csv", "/dev/full"])
def test_a_short_write_is_an_error(folder, target):
    with Path(target).open("wb") as sink:
        done = run(
            [*limited("RLIMIT_FSIZE", 9000), *PREDICT], {"PYTHONUNBUFFERED": "1"}, stdout=sink
        )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "Cannot finish the output" in done.stderr


@on_linux
def test_standard_output_by_name_is_added_to(folder):
    Path("all.csv").write_text("earlier\n")
    with Path("all.csv").open("ab") as sink:
        run([*COMMAND, *PREDICT, "--out", "/dev/stdout"], stdout=sink)
    assert Path("all.csv").read_text() == "earlier\n" + cli(*PREDICT).stdout


def test_an_input_behind_a_redirection_is_not_written_to(folder):
    before = Path("scores.csv").read_bytes()
    with Path("scores.csv").open("rb") as source:
        replaced = run([*COMMAND, "predict", "a.rule", "-", "--out", "scores.csv"], stdin=source)
    with Path("scores.csv").open("ab") as sink:
        appended = run([*COMMAND, *PREDICT], stdout=sink)
    assert (replaced.returncode, appended.returncode) == (2, 2)
    assert Path("scores.csv").read_bytes() == before


def test_a_read_only_file_is_not_replaced(folder):
    Path("out.csv").write_text("earlier")
    Path("out.csv").chmod(0o444)
    assert "read-only" in cli(*PREDICT, "--out", "out.csv").stderr
    assert Path("out.csv").read_text() == "earlier"


def test_the_rule_and_the_report_outlive_a_crash_in_drawing(folder, monkeypatch):
    monkeypatch.setattr("surecut.cli.drawing._DRAW", "import os; os._exit(134)")
    done = cli("certify", "scores.csv", "--out", "b.rule", "--report", "b.html")
    assert (done.exit_code, surecut.load("b.rule").kind) == (0, "classifier")
    assert "has no charts" in done.stderr
    assert "has no charts" in Path("b.html").read_text("utf-8")


def test_a_narrow_code_page_does_not_stop_the_output(folder):
    Path("scores.csv").write_text(Path("scores.csv").read_text().replace("cat", "猫"), "utf-8")
    for words in (["stream", "--help"], ["certify", "scores.csv"]):
        done = run([*COMMAND, *words], {"PYTHONIOENCODING": "cp1252"}, stdout=subprocess.DEVNULL)
        assert (done.returncode, done.stderr) == (0, "")


def test_blank_rows_keep_their_places_and_abstain(folder, monkeypatch):
    monkeypatch.setattr("surecut.tables.limits.BLOCK_BYTES", 20)
    Path("new.csv").write_text("p_cat,p_dog\n" + "0.999,0.001\n,\n" * 30 + ",\n" * 30)
    rows = cli("predict", "a.rule", "new.csv").stdout.splitlines()[1:]
    assert [row.split(",")[5] for row in rows] == ["false", "true"] * 30 + ["true"] * 30
    assert sum(row.endswith(",the row is blank") for row in rows) == 60
    assert json.loads(cli("predict", "a.rule", "new.csv", "--json").stdout)["blank_rows"] == 60
    whole = surecut.run("predict", "a.rule", "new.csv")
    assert (whole.rows().n_rows, whole.values["blank_rows"]) == (90, 60)


def test_a_row_of_totals_says_what_it_is(folder):
    Path("new.csv").write_text("id,p_cat,p_dog\n" + "a,0.75,0.25\n" * 4 + ",,\nTotal,3,1\n")
    result = surecut.run("predict", "a.rule", "new.csv")
    assert result.rows().column("reason").texts()[3:] == [
        "",
        "the row is blank",
        "the row is a total",
    ]
    assert "2 blank or total rows" in " ".join(result.view.notes)


def test_separator_and_encoding_overrule_the_guesses(folder):
    text = Path("scores.csv").read_text().replace(",", ":").replace("id", "número")
    Path("odd.csv").write_bytes(text.encode("cp850"))
    options = ["--separator", ":", "--encoding", "cp850"]
    assert cli("predict", "a.rule", "odd.csv", *options).stdout.startswith("número,label,")
    shown = json.loads(cli("certify", "odd.csv", "--json", *options).stdout)
    assert shown["provenance"]["settings"]["encoding"] == "cp850"
    assert shown["answered"] == surecut.run("certify", "scores.csv").values["answered"]


def test_commands_are_quoted_for_every_shell():
    assert command_line(["surecut", "my data.csv", "a,b", ""]) == 'surecut "my data.csv" "a,b" ""'
    words = ["$(x)", "`x`", 'a"b', "it's", "a\\", "%A%", "x; y", "!!"]
    assert shlex.split(command_line(words)) == words
    assert all(command_line([word]).startswith("'") for word in words[:3])
    assert command_line(["surecut", "a! & calc"]).startswith("# No quoting")
