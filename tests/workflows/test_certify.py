import json
from dataclasses import replace

import numpy as np
import pytest

import surecut
from samples.classifier import SAMPLES
from surecut import ContractError
from surecut.schema.scores import looks_like_scores
from surecut.steps import finish
from surecut.tables import Table, csv_bytes
from surecut.workflows.certify import WORKFLOW
from surecut.workflows.runner import execute, prepare
from tests.classifier.simulated import classifier

FIGURES = ("accuracy", "coverage", "mean_set_size", "threshold", "answered", "answered_error")
N = 1500
PROBS, CODES = classifier(N, 3, temperature=1.5, skill=4)
TWO, BITS = classifier(N, 2, skill=4)
ANIMALS = np.array(["cat", "dog", "big cat"])
NOISE = np.random.default_rng(1).random((3, N))
EXTRAS = {"id": np.arange(N), "weight": NOISE[0], "p_value": NOISE[1], "note": ["x"] * N}


def figures(table, **settings):
    values = surecut.run("certify", table, **settings).values
    return pytest.approx([values[name] for name in FIGURES], abs=1e-6)


def expected(probs, codes):
    return list(surecut.classifier.certify(probs, codes).figures().values())


def scores(pattern="p_{}", names=ANIMALS, probs=PROBS, label="label", codes=CODES):
    columns = {pattern.format(name): column for name, column in zip(names, probs.T, strict=True)}
    return {label: np.array(names)[codes], **columns}


@pytest.mark.parametrize(
    "table",
    [
        *(scores(p) for p in ("p_{}", "prob {}", "{}", "P({})", "{}_score", "proba.{}", "pred_{}")),
        scores("p{}", [10, 2, 7]),
        scores("{}", [0, 1, 2], label="y_true"),
        scores("prob_{}", [-1, 0, 1]),
        scores("p_{}", ["a", "A", "b"]),
        scores("p_{}", ["NA", "EU", "null"]),
        scores("p_{}", ["猫", "Ärger", "a/b (c)"]),
        scores("p_{}", [0.5, 1.5, 2.5]),
        scores("{}", ["p", "prob", "score"]),
        scores("{}", ["true", "gold", "false"]),
        scores(label="species"),
        scores(probs=PROBS * 100),
        scores("logit_{}", probs=np.log(PROBS) + 3),
        scores("{}", probs=np.log(PROBS) + 3),
        {**scores("p_{}", [0, 1, 2]), "label": CODES * 1.0},
        {**scores("Prob_{}", ["Cat", "DOG", "big_cat"]), "label": ANIMALS[CODES]},
        {
            **scores(),
            "label": [
                f" {name.upper()}" if i % 7 else name for i, name in enumerate(ANIMALS[CODES])
            ],
        },
        {
            **scores(),
            **scores("is_{}", probs=np.eye(3)[CODES]),
            **scores("logit_{}", probs=PROBS * 9),
        },
        {**scores(), "prediction": ANIMALS[PROBS.argmax(1)], "confidence": PROBS.max(1)},
    ],
    ids=lambda table: ",".join(table),
)
def test_class_columns_are_found_among_others_in_any_order(table):
    for columns in (table, dict(reversed({**EXTRAS, **table}.items()))):
        assert looks_like_scores(Table.of(columns))
        assert figures(columns) == expected(PROBS, CODES)


@pytest.mark.parametrize("pattern", ["p_{}", "{}"])
def test_a_class_that_no_label_has_is_kept(pattern):
    table = {**scores(pattern, codes=CODES % 2), **EXTRAS}
    assert surecut.run("certify", table).rule.classes == tuple(ANIMALS)


@pytest.mark.parametrize(("n_classes", "digits", "scale"), [(3, 1, 1), (40, 2, 1), (10, 0, 100)])
def test_rounded_probabilities_are_accepted(n_classes, digits, scale):
    probs, codes = classifier(N, n_classes)
    table = scores(names=range(n_classes), probs=(probs * scale).round(digits), codes=codes)
    values = surecut.run("certify", table).values
    assert values["accuracy"] == pytest.approx(expected(probs, codes)[0], abs=0.03)
    assert values["coverage"] > 0.86


@pytest.mark.parametrize(
    ("names", "column", "values", "settings"),
    [
        ([0, 1], "score", TWO[:, 1], {}),
        ([0, 1], "p_0", TWO[:, 0], {}),
        ([0, 1], "y_pred", TWO[:, 1], {}),
        ([False, True], "probability", TWO[:, 1] * 100, {}),
        ([-1, 1], "score", np.log(TWO[:, 1] / TWO[:, 0]), {}),
        (["spam", "ham"], "P(spam)", TWO[:, 0], {}),
        (["spam", "not spam"], "p_not_spam", TWO[:, 1], {}),
        (["yes", "no"], "model_output", TWO[:, 0], {}),
        (["cat", "dog"], "cat", TWO[:, 0], {}),
        (["cat", "dog"], "score", TWO[:, 0], {"positive": "Cat"}),
        ([0, 1], "score", TWO[:, 0], {"positive": 0}),
    ],
)
def test_one_score_means_the_class_that_names_or_the_setting_say(names, column, values, settings):
    table = {"id": np.arange(N), "label": np.array(names)[BITS], column: values}
    assert figures(table, **settings) == expected(TWO, BITS)
    guesses = np.array(names)[TWO.argmax(axis=1)]
    assert figures({**table, "predicted": guesses}, **settings) == expected(TWO, BITS)


@pytest.mark.parametrize(("names", "column"), [(["cat", "dog"], 1), ([0, 1], 0)])
def test_an_unsettled_or_contradicted_score_is_refused(names, column):
    with pytest.raises(ContractError, match="positive setting"):
        surecut.run("certify", {"label": np.array(names)[BITS], "score": TWO[:, column]})


def test_margins_of_one_sign_get_a_calibrator_that_can_move_the_boundary():
    table = {"label": BITS, "score": 600 + 5 * np.log(TWO[:, 1] / TWO[:, 0])}
    assert surecut.run("certify", table).values["accuracy"] > 0.85


@pytest.mark.parametrize("names", [ANIMALS, np.array(["a", "A", "b"]), np.arange(3)])
@pytest.mark.parametrize("scale", [1, 100])
def test_a_predicted_label_with_its_confidence(names, scale):
    # A confidence too low to be the top probability must not change the prediction.
    table = {
        "true": names[CODES],
        "pred": names[PROBS.argmax(1)],
        "conf": PROBS.max(1) ** 4 * scale,
    }
    result = surecut.run("certify", table)
    assert looks_like_scores(Table.of(table))
    assert result.rows().column("prediction").texts() == list(map(str, table["pred"]))
    assert result.values["accuracy"] == np.mean(PROBS.argmax(1) == CODES)
    assert result.values["answered"] > 0.5


def test_two_classes_with_a_prediction_and_its_confidence():
    table = {"label": BITS, "prediction": TWO.argmax(1), "score": TWO.max(1)}
    assert figures(table) == expected(TWO, BITS)


@pytest.mark.parametrize(
    "table",
    [
        {"label": BITS, "x0": NOISE[0] - 0.5, "x1": NOISE[1] * 9, "x2": NOISE[2]},
        {"label": BITS, "x0": NOISE[0], "x1": NOISE[1], "x2": NOISE[2]},
        {"label": ANIMALS[CODES], "text": ["some words"] * N, "length": np.arange(N)},
        {"s0": NOISE[0], "s1": NOISE[1]},
        {"time": np.arange(N), "score": NOISE[0], "alarm": BITS},
    ],
)
def test_other_tables_do_not_look_like_scores(table):
    assert not looks_like_scores(Table.of(table))


def changed(column, value, table=None):
    table = table or scores()
    return {
        **table,
        column: [value if row == 5 else cell for row, cell in enumerate(table[column])],
    }


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (changed("p_dog", "high"), r"row 7, column 'p_dog': found 'high'"),
        (changed("p_dog", "nan"), r"row 7, column 'p_dog'"),
        (changed("p_dog", -0.4), r"row 7, column 'p_dog': found '-0.4'"),
        (changed("p_dog", 40), r"row 7, column 'p_dog'.*add up to"),
        (changed("score", 1.7, {"label": BITS, "score": TWO[:, 1]}), r"row 7, column 'score'"),
        (changed("label", 2, {"label": BITS, "score": TWO[:, 1]}), r"row 7, column 'label'"),
        ({"p_cat": TWO[:, 0], "p_dog": TWO[:, 1]}, "no obvious label column"),
        ({**scores("p{}", [0, 1, 2]), "label": ANIMALS[CODES]}, "no obvious scores"),
        ({**scores("p{}", [0, 1, 2]), "label": CODES + 1}, "found '3'"),
        (scores(probs=NOISE.T), "add up to"),
        ({"label": ["cat"] * N, "score": TWO[:, 0]}, "two classes"),
    ],
)
def test_bad_files_are_refused_by_row_and_column(tmp_path, table, message):
    (tmp_path / "scores.csv").write_bytes(csv_bytes(Table.of(table)))
    with pytest.raises(ContractError, match=message):
        surecut.run("certify", tmp_path / "scores.csv")


def test_predict_adds_its_columns_from_a_saved_rule(tmp_path):
    result = surecut.run("certify", scores(), coverage=0.99)
    new = {"id": ["007", "8"], "p_dog": [0.5, 0], "p_big cat": [0, 0], "p_cat": [0.49, 1]}
    predicted = surecut.run("predict", result.save(tmp_path / "a.rule"), new)
    rows = predicted.rows()
    assert rows.names == (*new, "prediction", "confidence", "label_set", "abstain", "reason")
    assert rows.column("prediction").texts() == ["dog", "cat"]
    assert rows.column("label_set").texts() == ["cat|dog", "cat"]
    assert rows.column("abstain").texts() == ["true", "false"]
    assert predicted.view.headline.startswith("Answered 1 of 2 rows.")


def test_the_rows_say_what_they_did_and_each_class_shows_its_cuts():
    result = surecut.certify(scores(), per_class=True, per_class_risk=True, risk=0.1)
    uses = result.rows().column("used_to").texts()
    assert (uses.count("calibrate"), uses.count("certify|test")) == (150, 1350)
    (cuts,) = (each for each in result.view.details if each.title == "Each class's cuts")
    assert [float(row[1]) for row in cuts.rows] == result.rule.thresholds.tolist()


def test_groups_and_segments_come_from_columns():
    table = {**scores(), "patient": np.arange(N) // 3, "site": ANIMALS[np.arange(N) % 2]}
    result = surecut.run("certify", table, group="patient", segment="site")
    assert result.values["rows"] == {"calibrate": 150, "certify": 450, "test": 450}
    ungrouped = surecut.run("certify", {**scores(), "patient_id": table["patient"]})
    assert any("group setting" in note for note in ungrouped.view.notes)
    assert set(result.values["segment_coverage"]) == {"cat", "dog"}
    with pytest.raises(ContractError, match="each value of 'site'"):
        surecut.run("predict", result.rule, scores())


def test_when_nothing_certifies_the_headline_says_why_and_what_would():
    few = surecut.run("certify", {key: column[:150] for key, column in scores().items()}, risk=0.02)
    assert few.values["threshold"] is None
    assert few.values["answered"] == 0
    assert "135 certifying rows are too few" in few.view.headline
    assert "more labelled rows" in few.view.headline
    assert "can certify" in few.view.headline
    guessing = surecut.run("certify", scores(codes=np.arange(N) % 3))
    assert "more labels would not help" in guessing.view.headline


def test_errors_that_may_be_chance_do_not_rule_out_more_labels():
    rng = np.random.default_rng(0)
    logs = ({"confidence": rng.random(40), "correct": rng.random(40) > 0.04} for _ in range(60))
    headlines = [surecut.certify(log, risk=0.05).headline for log in logs]
    assert any("only more labels can tell" in headline for headline in headlines)
    assert sum("would not help" in headline for headline in headlines) <= 0.05 * len(headlines)


@pytest.mark.parametrize("goal", [{"risk": 0.05}, {"precision": 0.95, "positive": "yes"}])
def test_a_model_trained_here_may_gain_from_more_labels(goal):
    table = {"x": NOISE[0], "y": np.where(NOISE[1] < 0.4, "yes", "no")}
    headline = surecut.train(table, target="y", model="logistic", **goal).headline
    assert "More labelled rows may train a better model." in headline
    assert "would not help" not in headline


@pytest.mark.parametrize("seed", range(25))
def test_any_settings_on_any_small_table_give_a_whole_result(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([3, 10, 200, N]))
    table = {key: column[:n] for key, column in {**scores(), "site": BITS}.items()}
    settings = {
        "risk": rng.random() ** 2,
        "coverage": rng.random() ** 0.2,
        "delta": rng.random() ** 3,
    }
    settings |= {key: rng.random() < 0.5 for key in ("per_class", "per_class_risk", "strict")}
    for parameter in WORKFLOW.parameters:
        if parameter.key in ("calibration", "sets", "abstention"):
            settings[parameter.key] = str(rng.choice(list(parameter.options)))
    result = surecut.run("certify", table, segment=["", "site"][seed % 2], **settings)
    json.dumps([result.view.text(), [c.spec for c in result.view.charts()]], allow_nan=False)
    assert result.outputs()["rule"].content()
    assert result.rows().n_rows == n


@pytest.mark.parametrize("move", [{"risk": 0.1}, {"coverage": 0.8}])
def test_a_slider_refits_nothing_and_gives_what_a_fresh_run_does(move):
    request = finish(prepare(WORKFLOW, [scores()], {}))
    finish(execute("certify", request))
    steps = []
    moved = finish(execute("certify", replace(request, settings=move)), steps.append)
    assert steps == []
    assert moved.values == surecut.run("certify", scores(), **move).values


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.key)
def test_the_samples_run_and_their_charts_draw(sample):
    result = surecut.run("certify", *sample.files().values(), **sample.settings)
    assert result.values["accuracy"] > 0.9
    assert all("<svg" in chart.to_svg() for chart in result.view.charts())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "answered"),
    [
        ("scores_cifar10.csv.gz", 0.92),
        ("scores_imdb.csv", 0.75),
        ("top1_cifar10_resnet110.csv", 0.93),
        ("top1_snacks.csv", 0.6),
    ],
)
def test_real_scores(real_data, name, answered):
    values = surecut.run("certify", real_data / name).values
    assert values["answered"] > answered
    assert values["answered_error"] < 0.06
    assert 0.89 < values["coverage"] < max(values["accuracy"], 0.9) + 0.01


@pytest.mark.parametrize("target", [{"risk": 0.1}, {"recall": 0.9}])
@pytest.mark.parametrize("n_rows", [1999, 2000, 2001])
def test_a_rule_opens_however_its_baseline_thins_the_rows(monkeypatch, target, n_rows):
    monkeypatch.setattr("surecut.rulefile.baseline.MOST_ROWS", 1000)
    rng = np.random.default_rng(0)
    score = rng.beta(0.3, 0.3, n_rows)
    result = surecut.certify({"score": score, "label": (rng.random(n_rows) < score) * 1}, **target)
    baseline = surecut.load(result.rule.to_bytes()).baseline
    assert baseline.size == baseline.answer_counts.sum()


@pytest.mark.parametrize(("hard", "named"), [(1, "% in 'a'."), (2, "% in the worst of 'a'")])
def test_classes_that_are_covered_less_are_named(hard, named):
    rng = np.random.default_rng(0)
    codes = np.arange(5000) % 10
    logits = rng.normal(size=(5000, 10))
    logits[np.arange(5000), codes] += np.where(codes < hard, 1, 5)
    probs = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    names = np.array([*"abcdefghij"])
    table = {"label": names[codes], **{f"p_{k}": p for k, p in zip(names, probs.T, strict=True)}}
    messages = {each.code: each.message for each in surecut.certify(table).findings}
    assert named in messages["uneven_coverage"]
