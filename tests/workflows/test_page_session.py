"""What the page is told: controls, labels, rows and names, whatever came before in the session."""

import json
import random
from datetime import date
from itertools import islice

import numpy as np
import pytest

import surecut
from samples.events import resonance
from surecut.bridge import Session, Task
from surecut.steps import finish
from surecut.tables import Table, csv_bytes
from surecut.workflows.provenance import Provenance


def scores(seed, n_rows=300):
    rng = np.random.default_rng(seed)
    p = rng.beta(0.3, 0.3, n_rows).round(4)
    label = np.where(rng.random(n_rows) < p, "cat", "dog")
    return {"label": label, "p_cat": p, "p_dog": (1 - p).round(4)}


def vectors(width):
    return {f"s{k}": np.random.default_rng(k).normal(size=200).round(3) for k in range(width)}


def opened(*tables):
    session = Session()
    for id, columns in enumerate(tables):
        finish(session.open(id, f"file{id}.csv", csv_bytes(Table.of(columns))))
    return session


def controls_of(reply):
    return {control["key"]: control for control in reply["controls"]}


@pytest.mark.slow
def test_no_earlier_run_or_cancel_changes_a_result():
    rng, tables = random.Random(0), [scores(0), scores(1), vectors(2)]
    session, files, job, settings, results = Session(), [0], None, {}, 0
    for _ in range(50):
        for id in files:
            if id not in session._files:
                finish(session.open(id, f"file{id}.csv", csv_bytes(Table.of(tables[id]))))
        list(islice(session.run(files, job, settings), rng.randrange(6)))
        reply = finish(session.run(files, job, settings))
        fresh = opened(*tables)
        expected = finish(fresh.run(files, job, settings))
        assert reply.get("problem") == expected.get("problem")
        assert json.dumps(reply.get("result")) == json.dumps(expected.get("result"))
        for output in reply.get("result", {"outputs": []})["outputs"][:-1]:
            assert finish(session.output(output["key"])) == finish(fresh.output(output["key"]))
            results += 1
        numbers = [each for each in reply["controls"] if each["type"] == "number"]
        if numbers and rng.random() < 0.6:
            control = rng.choice(numbers)
            settings = {**settings, control["key"]: control["value"] + control["step"]}
        elif rng.random() < 0.5:
            job, settings = rng.choice(["certify", "drift", "bin", "train"]), {}
        else:
            files, job, settings = rng.sample(range(3), rng.choice([1, 1, 2])), None, {}
    assert results > 20


def test_a_survey_gives_roles_and_controls_without_a_run():
    reply = finish(opened(scores(0), scores(1)).survey([1, 0], None, {}))
    assert (reply["job"], "result" in reply) == ("drift", False)
    assert [file["role"] for file in reply["files"]] == ["Reference", "New batches"]
    assert controls_of(reply)["date"]["blank"] == "(guess)"


def test_an_error_leaves_the_controls_where_they_were():
    session = opened(scores(0))
    good = controls_of(finish(session.run([0], None, {})))
    reply = finish(session.run([0], None, {"risk": 7}))
    bad = controls_of(reply)
    assert reply["problem"]["message"].endswith("For 7%, give 0.07.")
    assert list(bad) == list(good)
    assert bad["label"]["value"] == ("label",)


@pytest.mark.parametrize("settings", [{}, {"interest": ["s0"]}, {"criterion": "trace"}])
def test_every_solver_on_offer_works(settings):
    session, settings = opened(vectors(2)), {"held_out": 0, "bins": 4, **settings}
    options = controls_of(finish(session.run([0], "bin", settings)))["solver"]["options"]
    assert len(options) > 1
    for solver, _ in options:
        assert "result" in finish(session.run([0], "bin", {**settings, "solver": solver}))


def test_each_class_has_a_box_and_its_value_is_in_the_name_and_the_report():
    session = opened(resonance(600))
    settings = {"classifier": "logistic", "scale": ["signal=0.5"]}
    reply = finish(session.run([0], "events", settings))
    control = controls_of(reply)["scale"]
    assert (control["type"], sorted(control["options"])) == ("classes", ["background", "signal"])
    assert reply["result"]["stem"] == f"file0_scale-signal-0.5_classifier-logistic_{date.today()}"
    report = session.report([""] * len(session.charts(shareable=True))).decode()
    assert "signal=0.5" in report and f"file0.csv · {date.today()}" in report


def test_a_result_of_several_files_is_named_for_them_and_for_its_job():
    reply = finish(opened(scores(0), scores(1)).run([0, 1], None, {"level": 0.05}))
    assert reply["result"]["stem"] == f"file1_drift_file0_level-0.05_{date.today()}"


def test_long_settings_still_give_short_and_different_names():
    stems = {
        Provenance("train", [], {"ignore": ["../a" * 30, last]}, {}).file_stem(
            "x.csv.gz", ["ignore"]
        )
        for last in "yz"
    }
    assert len(stems) == 2
    assert all(stem.startswith("x_") and len(stem) < 80 and "/" not in stem for stem in stems)


def test_long_names_that_differ_at_the_end_still_differ():
    names = [f"{'scores_' * 8}week{week}.csv" for week in (1, 2)]
    assert len({Provenance("certify", [name], {}, {}).file_stem(name, []) for name in names}) == 2


def test_the_copied_command_fits_the_model_of_the_page():
    session = opened(scores(0))
    result = finish(session.run([0], "train", {}))["result"]
    assert "--model logistic" in result["command"]
    assert session.ask(dict(result["askable"]) | {"p_cat": "1", "p_dog": "0"}).count("“cat”") == 1
    assert session.ask({"p_cat": "oops", "p_dog": "0"}).startswith("This would go to a person")


def test_every_column_of_a_wide_table_can_be_reached():
    session = opened(scores(0) | {f"note{k}": ["x"] * 300 for k in range(70)})
    finish(session.run([0], "certify", {}))
    bands = [finish(session.rows(band=band)) for band in range(finish(session.rows())["bands"])]
    assert [name for band in bands for name in band["header"]] == bands[0]["columns"]
    assert "note69" in bands[-1]["header"]


def test_new_pairs_of_ids_get_the_cosines_of_their_embeddings():
    rng = np.random.default_rng(0)
    points, left, right = rng.normal(1, size=(400, 4)), np.arange(200), np.arange(200, 400)
    embeddings = {f"e{k}": points[:, k] for k in range(4)}
    pairs = {"id1": left, "id2": right, "match": rng.random(200) < 0.5}
    rule = surecut.certify_similarity(pairs, embeddings=embeddings, centre=True).rule
    new = {"id1": left, "id2": right[::-1]}
    rows = surecut.run("predict", rule, new, embeddings=embeddings).rows()
    expected = rule.similarity(points[left], points[right[::-1]])
    np.testing.assert_allclose(rows.column(rule.column).numbers(), expected)
    with pytest.raises(surecut.ContractError, match="no use for"):
        surecut.run("predict", surecut.certify(scores(0)).rule, scores(1), embeddings=embeddings)


def test_a_typed_pair_of_texts_is_answered_in_words(fixtures):
    session = opened({"question1": ["cat dog puppy"], "question2": ["puppy dog cat"]})
    rule = fixtures / "rules" / "similarity-v2-encoder.rule"
    finish(session.open(1, rule.name, rule.read_bytes()))
    pair = dict(finish(session.run([1, 0], "predict", {}))["result"]["askable"])
    assert session.ask(pair).startswith("This pair is accepted, because its similarity is")
    assert session.ask(pair | {"question2": "soup rice"}).startswith("This pair is not accepted")
    assert "blank" in session.ask(pair | {"question2": ""})


def test_a_download_in_pieces_is_the_whole_one_even_after_a_cancel(tmp_path):
    session, call = opened(scores(0, 30_000)), tmp_path / "call.json"
    finish(session.run([0], "certify", {}))

    def download():
        call.write_text(json.dumps(["output", {"key": "rows"}]))
        return Task(session, str(call), None)

    download().advance()
    task, pieces, state = download(), [], {"progress": None}
    while "progress" in state:
        state = json.loads(task.advance())
        pieces.append(task.written())
    assert b"".join(pieces) == finish(session.output("rows"))
