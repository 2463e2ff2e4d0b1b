"""The command line: what it prints, its exit status, and the safety of the user's files."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import surecut
from surecut.cli import main
from surecut.jobs import JOBS
from surecut.tables import Table, csv_bytes

COMMAND = [sys.executable, "-m", "surecut"]


def cli(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def command_after(setup):
    """The command, in a process that first runs `setup`."""
    return [sys.executable, "-c", f"{setup}; from surecut.cli import main; main()"]


def limited(resource, limit):
    pytest.importorskip("resource")
    return command_after(f"import resource as r; r.setrlimit(r.{resource}, ({limit}, {limit}))")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Holds scores.csv and its a.rule, and is the working directory."""
    rng = np.random.default_rng(0)
    cat = rng.beta(0.2, 0.2, 1500).round(6)
    columns = {
        "id": [f"{n:04}" for n in range(1500)],
        "label": np.where(rng.random(1500) < cat, "cat", "dog"),
        "p_cat": cat,
        "p_dog": (1 - cat).round(6),
    }
    (tmp_path / "scores.csv").write_bytes(csv_bytes(Table.of(columns)))
    monkeypatch.chdir(tmp_path)
    surecut.run("certify", "scores.csv").save("a.rule")
    return tmp_path


@pytest.mark.parametrize("command", sorted({entry.command for entry in JOBS.values()}))
def test_help(command):
    assert command in cli("--help").stdout
    assert "--json" in cli(command, "--help").stdout


def test_import_and_help_load_no_job():
    probe = "import sys, surecut.cli; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout
    assert not {"surecut.classifier", "surecut.binning", "jax", "rich"} & set(modules.split())


def test_json_equals_python_and_inspect_remembers_it(folder):
    printed = json.loads(
        cli("certify", "scores.csv", "--risk", "3%", "--out", "b.rule", "--json").stdout
    )
    expected = json.loads(json.dumps(surecut.run("certify", "scores.csv", risk=0.03).values))
    inspected = json.loads(cli("inspect", "b.rule", "--json").stdout)
    assert expected.items() <= printed.items()
    assert expected.items() <= inspected.items()
    assert printed["headline"] in cli("inspect", "b.rule").stdout


def test_predict_prints_only_rows_and_keeps_identifiers(folder):
    done = cli("predict", "a.rule", "scores.csv")
    header, first, *rest = done.stdout.splitlines()
    assert header == "id,label,p_cat,p_dog,prediction,confidence,label_set,abstain,reason"
    assert first.startswith("0000,")
    assert len(rest) == 1499
    assert "1,500" in done.stderr


def test_predict_in_blocks_equals_predict_at_once(folder, monkeypatch):
    monkeypatch.setattr("surecut.tables.limits.BLOCK_BYTES", 4000)
    cli("predict", "a.rule", "scores.csv", "--out", "out.csv")
    whole = surecut.run("predict", "a.rule", "scores.csv").rows()
    assert (folder / "out.csv").read_bytes() == csv_bytes(whole)


def test_rows_are_answered_as_they_arrive(folder):
    words = [*COMMAND, "predict", "a.rule", "-"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(words, text=True, bufsize=1, **pipes) as process:
        process.stdin.write("p_dog,p_cat\n0.01,0.99\n")
        assert process.stdout.readline().startswith("p_dog,p_cat,prediction")
        assert process.stdout.readline().startswith("0.01,0.99,cat")
        process.stdin.write("0.99,0.01\n")
        assert process.stdout.readline().startswith("0.99,0.01,dog")
        process.stdin.close()
        assert process.wait() == 0


def test_report_is_self_contained_and_holds_no_row(folder):
    assert cli("report", "a.rule").stdout.strip() == "a.rule.html"
    report = (folder / "a.rule.html").read_text(encoding="utf-8")
    assert surecut.run("inspect", "a.rule").view.headline in report
    assert report.count('src="data:image/svg+xml') >= 2
    assert "<script" not in report
    assert "http://" not in report


def test_report_of_a_rule_with_a_broken_chart(folder):
    rule = surecut.load("a.rule")
    charts = [{**rule.evidence["charts"][0], "spec": {"mark": 7}}]
    replace(rule, evidence={**rule.evidence, "charts": charts}).save("a.rule")
    done = cli("report", "a.rule")
    assert done.exit_code == 2
    assert "cannot be drawn" in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("certify absent.csv", "Cannot read absent.csv"),
        ("certify scores.csv --risk 5", "risk must be a number that is above 0 and below 1"),
        ("certify scores.csv --risk much", "but it is 'much'"),
        ("certify scores.csv --label truth", "no column named 'truth'"),
        ("predict scores.csv a.rule", "scores.csv is a table, but 'Rule' must be"),
        ("certify scores.csv --out scores.csv", "is an input of this command"),
        ("predict a.rule scores.csv --out ./a.rule", "is an input of this command"),
        ("report a.rule --out a.rule", "is an input of this command"),
        ("certify scores.csv --out x --report x", "would both go to x"),
        ("predict a.rule scores.csv --out x.xlsx", "written as CSV"),
        ("train scores.csv --target label --out a.rule", "takes a folder"),
    ],
)
def test_bad_call_changes_nothing(folder, words, message):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    done = cli(*words.split())
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_late_bad_row_gets_pythons_message_and_keeps_the_earlier_output(folder, monkeypatch):
    monkeypatch.setattr("surecut.tables.limits.BLOCK_BYTES", 4000)
    with (folder / "scores.csv").open("a") as file:
        file.write("9999,cat,0.5,0.5,one cell,too many\n")
    (folder / "out.csv").write_text("earlier")
    with pytest.raises(surecut.ContractError, match="row 1502") as refusal:
        surecut.run("predict", "a.rule", "scores.csv")
    assert (
        cli("predict", "a.rule", "scores.csv", "--out", "out.csv").stderr
        == f"Error: {refusal.value}\n"
    )
    assert (folder / "out.csv").read_text() == "earlier"
    assert not list(folder.glob(".*"))


@pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_stopped_process_leaves_the_earlier_output(folder, stop):
    (folder / "out.csv").write_text("earlier")
    # A test run in the background inherits an ignored SIGINT.
    command = command_after("import signal as s; s.signal(s.SIGINT, s.default_int_handler)")
    words = [*command, "predict", "a.rule", "-", "--out", "out.csv"]
    with subprocess.Popen(
        words,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        process.stdin.write(b"p_dog,p_cat\n0.01,0.99\n")
        process.stdin.flush()
        while process.poll() is None and not any(
            f.stat().st_size for f in folder.glob(".out.csv*")
        ):
            time.sleep(0.02)
        process.send_signal(getattr(signal, stop))
        assert process.wait() != 0
        assert b"Traceback" not in process.stderr.read()
    assert (folder / "out.csv").read_text() == "earlier"
    assert stop == "SIGKILL" or not list(folder.glob(".*"))


def test_full_disk_leaves_the_earlier_output(folder):
    (folder / "out.csv").write_text("earlier")
    done = subprocess.run(
        [*limited("RLIMIT_FSIZE", 20_000), "predict", "a.rule", "scores.csv", "--out", "out.csv"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert done.stderr.startswith("Error: Cannot write out.csv")
    assert (folder / "out.csv").read_text() == "earlier"
    assert not list(folder.glob(".*"))


def test_file_past_the_limit_is_refused_under_a_memory_cap(folder):
    with (folder / "huge.csv").open("wb") as file:
        file.truncate(5 << 30)
    done = subprocess.run(
        [*limited("RLIMIT_DATA", 1 << 30), "certify", "huge.csv"],
        capture_output=True,
        text=True,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
    )
    assert done.returncode == 2
    assert "limit of 4 GB" in done.stderr


def test_class_names_cannot_drive_the_terminal(folder):
    text = (folder / "scores.csv").read_text().replace("cat", "[red]\x1b]0;x\x07")
    (folder / "scores.csv").write_text(text)
    printed = cli("certify", "scores.csv").stdout
    assert "[red]" in printed
    assert "\x1b" not in printed
