import json
import subprocess
import sys

import numpy as np
import pytest

import surecut
from samples.tickets import tickets
from surecut import ContractError, RefusalError
from surecut.errors import Question
from surecut.steps import finish
from surecut.tables import Table, csv_bytes
from surecut.workflows.request import Request, TooLargeForBrowser
from surecut.workflows.runner import execute

TICKETS = tickets(1500)


def train(data, **settings):
    return surecut.run("train", data, **{"model": "logistic", **settings})


def in_page(request, watch=None):
    return finish(execute("train", request), watch)


def page_request(data, **settings):
    return Request({"data": [Table.of(data)]}, settings, in_browser=True)


def blobs(n, seed=0, width=3):
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=n)
    return {f"x{k}": labels + rng.normal(size=n) for k in range(width)} | {"label": labels}


def noted(result, text):
    return any(text in note for note in result.view.notes)


def command(*arguments, cwd):
    code = "from surecut.cli import main; main()"
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], cwd=cwd, capture_output=True, text=True
    )


def test_the_command_writes_a_folder_that_predict_and_drift_take(tmp_path):
    for name, columns in [("old.csv", TICKETS), ("new.csv", tickets(300, 1, new_vocabulary=0.3))]:
        (tmp_path / name).write_bytes(csv_bytes(Table.of(columns)))
    done = command("train", "old.csv", "--target", "team", "--out", "m", "--json", cwd=tmp_path)
    values = json.loads(done.stdout)
    assert set(values["models"]) == {"logistic", "forest", "boosting"}
    assert values["accuracy"] > 0.85
    written = {file.name for file in (tmp_path / "m").iterdir()}
    assert written == {"model.rule", "reference.rule", "report.html"}

    header = command("predict", "m", "new.csv", cwd=tmp_path).stdout.splitlines()[0]
    assert header.endswith("team,prediction,confidence,label_set,abstain,reason")
    assert command("drift", "m", "new.csv", cwd=tmp_path).returncode == 3


def test_60_percent_train_and_with_two_classes_all_the_rest_certify():
    rows = train(blobs(1000)).values["rows"]
    assert rows == {"train": 600, "calibrate": 400, "certify": 400, "test": 400}


@pytest.mark.parametrize("model", ["logistic", "forest", "boosting"])
def test_the_saved_rule_predicts_what_was_tested(model, tmp_path):
    result = train(tickets(600), model=model)
    rule, rows = surecut.load(result.save(tmp_path / "model")), result.rows()
    assert result.values["model"] == model
    assert np.abs(rule.probabilities(rows) - result.rule.probabilities(rows)).max() < 1e-12
    right = rule.predict(rows).label == rows.column("team").cells
    assert right.mean() == pytest.approx(result.values["accuracy"])
    assert (result.values["median_radius"] is None) == (model != "logistic")
    assert all(chart.to_svg() for chart in result.view.charts()[-1:])


def test_the_page_fits_logistic_regression_once_and_says_so():
    request = page_request(TICKETS)
    first = in_page(request)
    assert noted(first, "Only logistic regression")

    steps = []
    request.settings = {"risk": 0.1, "coverage": 0.95}
    moved = in_page(request, steps.append)
    assert moved.rule.model is first.rule.model
    assert moved.values["mean_set_size"] > first.values["mean_set_size"]
    assert not steps


def test_the_page_sends_trees_to_the_desktop():
    with pytest.raises(TooLargeForBrowser, match="desktop"):
        in_page(page_request(TICKETS, model="forest"))


def memorisable(copies):
    """Random labels, which only a model that has seen the same item can predict."""
    rng = np.random.default_rng(0)
    words = [f"w{number}" for number in range(300)]
    texts = [" ".join(rng.choice(words, 8)) for _ in range(400)]
    return np.repeat(texts, copies), np.repeat(rng.choice(["a", "b"], 400), copies)


def test_repeated_texts_stay_on_one_side_and_count_once():
    texts, labels = memorisable(5)
    result = train({"text": texts, "label": labels})
    assert result.values["rows"]["certify"] == 160
    assert result.values["accuracy"] < 0.7
    assert train({"text": texts, "label": labels}, join_repeats=False).values["accuracy"] > 0.9


@pytest.mark.parametrize(("name", "settings"), [("who", {"group": "who"}), ("patient_id", {})])
def test_a_group_stays_on_one_side_and_is_no_feature(name, settings):
    texts, labels = memorisable(5)
    varied = [f"{text} visit{row}" for row, text in enumerate(texts)]
    result = train({name: np.arange(2000) // 5, "text": varied, "label": labels}, **settings)
    assert result.rule.columns == ("text",)
    assert result.values["accuracy"] < 0.7
    assert noted(result, f"share '{name}'")


def test_identifiers_are_left_out_and_a_leak_is_asked_about():
    data = blobs(400)
    data |= {"row": np.arange(400), "verdict": np.where(data["label"], "fraud", "fine")}
    with pytest.raises(Question, match="can be read off 'verdict' alone"):
        train(data)
    kept = train(data, leakage="keep")
    assert kept.rule.columns == ("x0", "x1", "x2", "verdict")
    assert kept.values["telltale_columns"] == ["verdict"]
    assert train(data, leakage="ignore").rule.columns == ("x0", "x1", "x2")
    assert train(data, ignore="verdict").rule.columns == ("x0", "x1", "x2")


def test_neither_rule_nor_evidence_holds_a_users_row():
    secret = {"text": "Quentin Zyxwv lost card 4929", "channel": "pigeon", "team": "billing"}
    data = {name: [secret.get(name, 0), *values] for name, values in TICKETS.items()}
    for seed in range(3):
        result = train(data, seed=seed)
        stored = json.dumps([result.rule.pack().manifest, result.view.text()]).lower()
        assert not any(word in stored for word in ("zyxw", "quen", "4929", "pigeon"))


def test_embeddings_come_beside_a_table_of_labels(tmp_path):
    *columns, labels = blobs(500, width=16).values()
    np.save(tmp_path / "vectors.npy", np.column_stack(columns).astype(np.float32))
    data = {"title": [f"item number {row}" for row in range(500)], "label": labels}
    result = train(data, embeddings=tmp_path / "vectors.npy")
    assert result.values["accuracy"] > 0.9
    assert result.rule.predict(np.ones((1, 16))).label.tolist() == [1]
    assert surecut.run("predict", result.rule, tmp_path / "vectors.npy").values["rows"] == 500
    with pytest.raises(ContractError, match=r"500 rows.* has 499"):
        train({"label": labels[1:]}, embeddings=tmp_path / "vectors.npy")


def test_cut_offs_per_segment_make_its_column_an_input():
    rule = train(TICKETS, segment="channel", ignore="channel").rule
    assert rule.columns == ("text", "earlier_tickets", "channel")
    assert rule.predict({"text": "refund", "earlier_tickets": 1, "channel": "fax"}).sets.all()


def test_unlabelled_rows_and_rare_classes_are_named():
    data = blobs(200)
    data["label"] = ["", "NA", *"cdefgh", *map(str, data["label"][8:])]
    result = train(data)
    assert noted(result, "Left out 2 rows with no label")
    assert noted(result, "training rows are labelled 'c', 'd'")


def test_guesses_and_merged_spellings_are_named():
    result = train(blobs(200) | {"town": ["Oslo", "Oslo", "OSLO", "Bergen"] * 50})
    assert noted(result, "predicts 'label'")
    assert noted(result, "In 'town', 'OSLO' counted as")


def test_words_in_the_first_column_are_a_likelier_target_than_a_year():
    table = {"species": ["a", "b"] * 50, "size": np.arange(100) / 7, "year": [7, 7, 8, 8] * 25}
    assert noted(train(table), "predicts 'species'")


def test_a_model_of_one_text_column_takes_sentences():
    rule = train(TICKETS, ignore=["channel", "earlier_tickets"]).rule
    assert rule.predict("My parcel has not arrived").label.tolist() == ["shipping"]
    assert rule.predict(["refund", "app keeps crashing"]).label.tolist() == ["billing", "technical"]


@pytest.mark.parametrize(
    ("data", "settings", "error", "message"),
    [
        (blobs(6), {}, RefusalError, "6 labelled rows. It takes at least 10"),
        (blobs(99) | {"label": ["a"] * 99}, {}, RefusalError, "at least two classes"),
        (blobs(99), {"target": "x0"}, RefusalError, "are no classes.*surecut intervals"),
        (
            blobs(3000),
            {"target": "x0", "category_col": "x0"},
            RefusalError,
            "limit is 2,000 classes",
        ),
        (blobs(99), {"target": "nope"}, ContractError, "no column named 'nope'"),
        (blobs(99), {"text_col": "label"}, ContractError, "another role"),
        (blobs(99), {"group": "label"}, ContractError, "another role"),
        (blobs(99) | {"g": [1, 2, 3] * 33}, {"group": "g"}, RefusalError, "in 3 groups"),
        ({"label": [0, 1] * 50}, {}, RefusalError, "no column to learn from"),
        (blobs(99) | {"x0": [1, 2] * 49 + ["oops"]}, {}, ContractError, "row 98, column 'x0'"),
        (blobs(99) | {"x0": [*range(98), "oops"]}, {}, ContractError, "row 98, column 'x0'"),
    ],
)
def test_bad_input_is_explained(data, settings, error, message):
    with pytest.raises(error, match=message):
        train(data, **settings)


@pytest.mark.parametrize("seed", range(24))
def test_small_and_degenerate_tables_give_a_result_or_a_refusal(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(10, 60))
    columns = {
        "huge": rng.choice([-1e308, 1e308, 0, 5e-324], n),
        "tiny": rng.normal(size=n) * 1e-300,
        "gaps": np.where(rng.random(n) < 0.9, np.nan, 1.0),
        "word": rng.choice(["a", "b", "", "A "], n),
        "text": [" ".join(rng.choice(["!!", "so", "bad", "好", ""], 6)) for _ in range(n)],
        "day": rng.choice(["2024-01-02", "1999-12-31 23:00", ""], n),
    }
    data = {name: columns[name] for name in rng.choice(list(columns), 2, replace=False)}
    data["label"] = rng.choice(list("abc"), n, p=[0.8, 0.15, 0.05])
    try:
        result = train(data, model=["logistic", "forest", "boosting"][seed % 3])
    except RefusalError:
        return
    json.dumps(result.view.text(), allow_nan=False)
    assert np.allclose(result.rule.probabilities(data).sum(axis=1), 1)
    assert all(output.content() for output in result.outputs().values())


@pytest.mark.slow
def test_the_promises_hold_on_fresh_rows():
    fresh = blobs(20_000, seed=999)
    coverages, violations = [], 0
    for seed in range(100):
        out = train(blobs(1500, seed), risk=0.15, seed=seed).rule.predict(fresh)
        coverages.append(out.sets[np.arange(20_000), fresh["label"]].mean())
        wrong = (out.index != fresh["label"])[~out.abstain]
        violations += wrong.sum() > 0.15 * len(wrong)
    assert np.mean(coverages) == pytest.approx(0.9, abs=0.008)
    assert violations <= 5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "target", "model", "accuracy"),
    [
        ("text_banking77.csv.gz", "category", "logistic", 0.882),
        ("mixed_adult.csv.gz", "income", "boosting", 0.873),
    ],
)
def test_accuracy_is_that_of_scikit_learn_on_real_data(real_data, file, target, model, accuracy):
    result = surecut.run("train", real_data / file, target=target)
    assert result.values["model"] == model
    assert result.values["accuracy"] >= accuracy - 0.005
    assert "split" not in result.rule.columns
