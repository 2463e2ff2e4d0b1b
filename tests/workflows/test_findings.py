"""Findings, questions and provenance reach every front, and quoted cells reach no file."""

import json
import pickle
import shlex
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import surecut
from surecut import Finding, Question
from surecut.bridge import Session
from surecut.cli import main
from surecut.steps import finish
from surecut.tables import Table, csv_bytes
from surecut.workflows import catalogue
from surecut.workflows.view import View

SECRET = "Ada Lovelace"
VOID = Finding("planted", f"The rows of {SECRET} are related.", "void", "group", quotes_data=True)
VOID_HEADLINE = f"Nothing is promised. {VOID.message}"


def cli(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def in_page(path, job, **settings):
    session = Session()
    finish(session.open(0, path.name, path.read_bytes()))
    return session, json.loads(json.dumps(finish(session.run([0], job, settings))))


@pytest.fixture
def scores(tmp_path):
    rng = np.random.default_rng(0)
    p = rng.beta(0.2, 0.2, 1500).round(6)
    columns = {"label": np.where(rng.random(1500) < p, "cat", "dog"), "p_cat": p, "p_dog": 1 - p}
    (tmp_path / "scores.csv").write_bytes(csv_bytes(Table.of(columns)))
    return tmp_path / "scores.csv"


@pytest.fixture
def plant(monkeypatch):
    """Makes `certify` add these findings to its usual result."""

    def plant(*findings):
        usual = catalogue.workflow("certify")

        def run(request):
            result = yield from usual.run(request)
            return replace(result, view=result.view.with_findings(*findings))

        monkeypatch.setattr("surecut.workflows.certify.WORKFLOW", replace(usual, run=run))

    return plant


def test_a_void_finding_replaces_the_headline_in_every_front(scores, plant):
    assert surecut.certify(scores).values["certified"] is True
    plant(VOID)
    python, printed = surecut.certify(scores), json.loads(cli("certify", scores, "--json").stdout)
    page = in_page(scores, "certify")[1]["result"]
    assert python.headline == printed["headline"] == page["headline"] == VOID_HEADLINE
    assert (
        python.values["certified"] is printed["certified"] is page["values"]["certified"] is False
    )
    assert vars(VOID) in printed["findings"] and VOID.message in printed["notes"]
    terminal = cli("certify", scores)
    assert terminal.stdout.startswith(VOID_HEADLINE) and terminal.stdout.count(SECRET) == 1
    assert terminal.exit_code == 0


def test_no_later_change_to_a_view_brings_the_promise_back():
    view = replace(View("", {}, findings=[VOID]), headline="All is well.", certified=True)
    assert (view.headline, view.values) == (VOID_HEADLINE, {"certified": False})


def test_a_finding_that_quotes_cells_is_never_saved_and_still_voids(scores, plant, tmp_path):
    plant(Finding("spelling", f"{SECRET} has two spellings.", quotes_data=True), VOID)
    result = surecut.certify(scores)
    rule, report = result.save(tmp_path / "a.rule"), result.report(tmp_path / "a.html")
    manifest = zipfile.ZipFile(rule).read("manifest.json").decode()
    for text in (manifest, report.read_text("utf-8")):
        assert SECRET not in text and result.view.figures[0].label in text
        assert "Nothing is promised." in text and "of those answers are wrong" not in text
    for later in (surecut.run("inspect", rule), surecut.run("predict", rule, scores)):
        assert later.headline.startswith("Nothing is promised.")
        assert later.values["certified"] is False


def test_a_report_stays_cautious_when_its_only_caution_quotes_cells(scores, plant):
    plant(Finding("spelling", f"{SECRET} has two spellings.", "caution", quotes_data=True))
    session, reply = in_page(scores, "certify")
    report = session.report([""] * len(session.charts(shareable=True))).decode()
    assert reply["result"]["tone"] == "caution" and '<h1 class="caution">' in report
    assert SECRET not in report and report.count("A caution quotes the data") == 1


def test_a_released_rules_notes_open_as_findings(fixtures):
    for path in (fixtures / "rules").glob("*-v1.*"):
        if evidence := surecut.load(path).evidence:
            shown = surecut.run("inspect", path)
            assert (shown.headline, shown.view.notes) == (evidence["headline"], evidence["notes"])


def test_a_result_knows_and_shows_what_it_came_from(scores, tmp_path):
    result = surecut.certify(scores, risk=0.03)
    origin = result.provenance
    assert (origin.job, origin.files, origin.version) == (
        "certify",
        [scores.name],
        surecut.__version__,
    )
    assert (origin.columns["label"], origin.columns["score"]) == (["label"], ["p_cat", "p_dog"])
    assert (origin.settings["risk"], origin.settings["delta"]) == (0.03, 0.05)
    rule = result.save(tmp_path / "a.rule")
    assert surecut.run("inspect", rule).provenance == origin
    page = json.dumps(in_page(scores, "certify", risk=0.03)[1]["result"]["origin"])
    terminal = cli("inspect", rule).stdout
    for text in (page, terminal, result._repr_html_()):
        risk = "Risk: 0.03" if text is page else "risk=0.03"
        assert "scores.csv" in text and risk in text and str(tmp_path) not in text
    assert result.view.assumptions[0] in terminal


def test_all_the_charts_draw_as_one(scores):
    result = surecut.certify(scores)
    drawing = result.plot().to_svg()
    assert all(f">{chart.title}<" in drawing for chart in result.view.charts())


def test_a_question_names_its_answers_in_every_front(tmp_path):
    score = np.random.default_rng(0).random(400)
    path = tmp_path / "pets.csv"
    path.write_bytes(
        csv_bytes(Table.of({"label": np.where(score > 0.5, "big cat", "dog"), "score": score}))
    )
    with pytest.raises(Question, match=r"the positive setting: 'big cat'.* or 'dog'") as raised:
        surecut.certify(path)
    question = pickle.loads(pickle.dumps(raised.value))
    assert (question.setting, [*question.options]) == ("positive", ["big cat", "dog"])
    done = cli("certify", path)
    assert done.exit_code == 2 and shlex.split(done.stderr.splitlines()[2]) == [
        "--positive",
        "big cat",
    ]
    problem = in_page(path, "certify")[1]["problem"]
    value, _ = (answer["value"] for answer in problem["answers"])
    assert value == ["big cat"]
    assert "result" in in_page(path, "certify", **{problem["setting"]: value})[1]


@pytest.mark.parametrize(
    ("job", "settings", "blamed"),
    [("certify", {"label": ["typo"]}, "label"), ("certify", {"risk": 7}, "risk")],
)
def test_the_page_offers_the_control_that_an_error_names(scores, job, settings, blamed):
    reply = in_page(scores, job, **settings)[1]
    assert reply["problem"]["setting"] == blamed
    assert blamed in [control["key"] for control in reply["controls"]]
