"""`train` and `similarity` with an encoder."""

import io
import string
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import surecut
from surecut.errors import ContractError, RefusalError
from surecut.models.topics import FEWEST_TEXTS, Topics
from surecut.steps import finish
from surecut.tables import Table
from surecut.workflows import catalogue
from surecut.workflows.request import TooLargeForBrowser
from surecut.workflows.runner import execute, prepare

OFF_TOPIC = "column 'text' is unlike the training texts"


@pytest.fixture(scope="module")
def labelled(phrases):
    labels = ["pets", "food"] * 750
    return {"text": phrases(labels), "label": labels}


@pytest.fixture(scope="module")
def trained(labelled, save_encoder):
    return surecut.train(labelled, target="label", encoder=save_encoder(), model="logistic")


@pytest.fixture(scope="module")
def pairs(phrases):
    match = np.arange(600) % 2
    return {
        "qid1": np.arange(600),
        "qid2": 600 + np.arange(600),
        "question1": phrases(["pets"] * 600, 1),
        "question2": phrases(np.where(match, "pets", "food"), 2),
        "is_duplicate": match,
    }


def test_the_saved_rule_is_the_one_that_was_certified(trained, labelled):
    saved = surecut.load(trained.rule.to_bytes())
    assert_array_equal(saved.predict(labelled).abstain, trained.rule.predict(labelled).abstain)
    assert_allclose(saved.probabilities(labelled), trained.rule.probabilities(labelled), atol=1e-3)
    assert (trained.values["certified"], trained.values["encoder"]) == (True, "tiny")
    assert b"private" not in zipfile.ZipFile(io.BytesIO(saved.to_bytes())).read("manifest.json")


def test_it_is_watched_audited_and_certified_again(trained, phrases):
    rule, labels = surecut.load(trained.rule.to_bytes()), ["pets", "food"] * 300
    usual = {"text": phrases(labels, 7), "label": labels}
    strange = {"text": [*usual["text"][:400], *phrases(["other"] * 200, 8)]}
    for reference in (rule, surecut.load(trained.outputs()["reference"].content())):
        assert surecut.check_drift(reference, strange).values["alarm"]
    assert not surecut.audit(rule, usual).values["alarm"]
    again = surecut.recertify(rule, usual)
    new = surecut.load(again.rule.to_bytes())
    assert again.values["certified"] and not surecut.check_drift(new, usual).values["alarm"]
    assert set(new.predict([f"{t} cat" for t in strange["text"][400:]]).reasons.texts()) == {
        OFF_TOPIC
    }


def test_usual_texts_seldom_raise_the_alarm(phrases, save_encoder):
    """At the default level of 1%, two of five independent runs alarm once in a thousand times."""
    labels, encoder, alarms = ["pets", "food"] * 750, save_encoder(), []
    for seed in range(5):
        rows = {"text": phrases(labels, seed), "label": labels}
        result = surecut.train(rows, target="label", encoder=encoder, model="logistic")
        batch = {"text": phrases(labels[:600], 7 + seed)}
        references = result.rule, surecut.load(result.outputs()["reference"].content())
        alarms.append([surecut.check_drift(each, batch).values["alarm"] for each in references])
    assert np.sum(alarms, axis=0).max() <= 1


def test_off_topic_texts_abstain_and_few_others(trained, phrases):
    ordinary = trained.rule.predict(phrases(["pets", "food"] * 1000, 5)).reasons.given.mean()
    assert 0.005 < ordinary < 0.05
    # The figures that were certified had the same gate.
    assert 1 - trained.values["answered"] == pytest.approx(ordinary, abs=0.02)
    off_topic = trained.rule.predict([f"{text} cat" for text in phrases(["other"] * 100)])
    assert off_topic.abstain.all()
    assert set(off_topic.reasons.texts().tolist()) == {OFF_TOPIC}


@pytest.mark.parametrize("seed", range(5))
def test_no_centre_stands_for_few_texts(seed):
    """Each text has a direction of its own, so a centre shows how many texts went into it."""
    labels = np.random.default_rng(seed).geometric(0.25, size=200)
    centres = Topics.fit(np.eye(200), labels, seed).centres.rows()
    assert (centres > 0.01).sum(axis=1).min() >= FEWEST_TEXTS


def test_a_class_of_one_text_leaves_no_trace_of_it(labelled, save_encoder):
    from surecut.desktop.hub import load_encoder
    from surecut.models.model import fit_model

    encoder, heads = load_encoder(save_encoder()), []
    for secret in ("ferry taxi", "zq plane"):
        table = Table.of({"text": [*labelled["text"][:200], secret], "y": [*"ab" * 100, "c"]})
        classes = table.column("y").categories()
        fit = finish(fit_model(table, {"text": "text"}, classes, np.arange(201), encoder=encoder))
        heads.append(fit.model.meaning.head.weights)
    assert_allclose(*heads, atol=1e-3)


def test_jobs_report_progress_while_the_encoder_reads(fixtures, phrases):
    inputs = fixtures / "rules" / "model-v2-encoder.rule", {"text": phrases(["food"] * 400)}
    steps = execute("predict", finish(prepare(catalogue.workflow("predict"), inputs, {})))
    fractions = [step.fraction for step in steps if "encoder" in step.label]
    assert len(fractions) > 1 and fractions == sorted(fractions) and fractions[-1] == 1


def test_a_text_model_without_one_suggests_it(labelled):
    result = surecut.train(labelled, target="label", model="logistic")
    assert any("all-MiniLM-L6-v2" in finding.message for finding in result.findings)


def test_a_language_that_it_cannot_read_is_refused(labelled, save_encoder):
    thai = str.maketrans(string.ascii_lowercase, "".join(map(chr, range(0xE01, 0xE1B))))
    rows = {**labelled, "text": [text.translate(thai) for text in labelled["text"]]}
    with pytest.raises(RefusalError, match="characters that tiny lacks"):
        surecut.train(rows, target="label", encoder=save_encoder())


def test_it_needs_text_and_the_desktop(labelled, save_encoder):
    numbers = {"x": np.random.default_rng(0).normal(size=200), "label": labelled["label"][:200]}
    with pytest.raises(ContractError, match="finds none to learn from"):
        surecut.train(numbers, target="label", encoder=save_encoder())
    request = finish(prepare(catalogue.workflow("train"), [labelled], {"encoder": "any"}))
    request.in_browser = True
    with pytest.raises(TooLargeForBrowser):
        finish(execute("train", request))


@pytest.mark.parametrize("centre", [False, True])
def test_similarity_of_texts(pairs, save_encoder, centre):
    blank = {**pairs, "question1": ["", "NA", *pairs["question1"][2:]]}
    result = surecut.certify_similarity(blank, encoder=save_encoder(), centre=centre)
    rule = surecut.load(result.rule.to_bytes())
    assert rule.text_columns == ("question1", "question2") and result.values["recall"] > 0.9
    # Scores from some other model, left in the file, do not stand in for the texts.
    stale = {**blank, rule.column: np.ones(600)}
    accepted = np.asarray(rule.predict(stale))
    assert not accepted[:2].any() and pairs["is_duplicate"][accepted].mean() >= 0.95
    assert accepted[3::2].mean() == pytest.approx(result.values["recall"])
    again = surecut.recertify(rule, stale).rule
    assert again.encoder is rule.encoder and again.cutoff < 0.99


@pytest.mark.parametrize(
    ("disguise", "legible"),
    [(lambda n: f"{chr(0x4E00 + n) * 3}?", False), (lambda n: f"{'cat ' * 80}{n}", True)],
    ids=["unknown characters", "the same long opening"],
)
def test_texts_that_the_encoder_cannot_tell_apart(pairs, save_encoder, disguise, legible):
    """Two in five pairs are of different texts that give the same tokens, and are no match."""
    more = {
        "question1": [*pairs["question1"], *map(disguise, range(400))],
        "question2": [*pairs["question2"], *map(disguise, range(400, 800))],
        "is_duplicate": np.append(pairs["is_duplicate"], np.zeros(400, int)),
    }
    result = surecut.certify_similarity(more, encoder=save_encoder())
    answers = result.rule.columns(Table.of(more))
    assert any(each.message.startswith("400 pairs had") for each in result.findings) != legible
    assert not answers["accepted"][600:].any()
    assert (answers["reason"][600:] == "").tolist() == [legible] * 400
    # Legible ones have the top score, so no cut-off is precise enough.
    assert answers["accepted"].any() != legible


@pytest.mark.parametrize(
    "beside", [{}, {"id": np.arange(600)}, {"year": np.arange(600) % 9 + 2011}], ids=str
)
def test_pairs_of_texts_without_one_suggest_it(pairs, beside):
    with pytest.raises(ContractError, match="all-MiniLM-L6-v2"):
        surecut.certify_similarity({**beside, **pairs})


def test_texts_of_a_form_that_was_not_labelled_are_not_accepted(pairs, minilm):
    rule = surecut.certify_similarity(pairs, encoder=minilm.name, precision=0.9).rule
    opening = "cat dog puppy " * 100
    found = surecut.load(rule.to_bytes()).predict(
        [
            ("cat dog puppy", "Puppy, dog, cát"),
            ("Сегодня хорошая погода", "Мой брат купил машину"),
            ("...", "!!!"),
            (f"{opening} soup", f"{opening} train"),
        ]
    )
    assert found.tolist() == [True, False, False, False]
    assert (found.similarity >= rule.cutoff)[[0, 1, 3]].all()
    assert ["script" in each for each in found.reason] == [False, True, True, False]
    assert "longer" in found.reason[3]
    assert rule.predict({"question1": "cat dog", "question2": "dog cat"}).tolist() == [True]


def test_columns_that_the_encoder_cannot_read_are_named(pairs, save_encoder):
    with pytest.raises(ContractError, match="only numbers in 'qid1', 'qid2'"):
        surecut.certify_similarity(pairs, encoder=save_encoder(), item=["qid1", "qid2"])
    foreign = {**pairs, "question1": [f"สวัสดี ครับ ทุกคน {'ก' * (n % 9)}" for n in range(600)]}
    with pytest.raises(RefusalError, match="characters that tiny lacks"):
        surecut.certify_similarity(foreign, encoder=save_encoder(), item=["question1", "question2"])


def test_saved_rules_answer_as_they_did(fixtures):
    model = surecut.load(fixtures / "rules" / "model-v2-encoder.rule")
    answers = model.predict(
        ["cat dog puppy rabbit kitten", "soup rice honey bread apple", "bus taxi cat"]
    )
    assert answers.index[:2].tolist() == [model.classes.index(name) for name in ("pets", "food")]
    assert answers.reasons.texts().tolist() == ["", "", OFF_TOPIC]
    rule = surecut.load(fixtures / "rules" / "similarity-v2-encoder.rule")
    texts = {"question1": ["cat dog puppy"] * 2, "question2": ["puppy dog cat", "soup rice"]}
    assert rule.predict(texts).tolist() == [True, False]


@pytest.mark.slow
def test_a_small_router_on_banking77(minilm, real_data, tmp_path):
    frame = pytest.importorskip("pandas").read_csv(real_data / "text_banking77.csv.gz")
    intents = frame.category.unique()[::8]
    rows = frame[frame.category.isin(intents)].sample(400, random_state=0)[["text", "category"]]
    plain = surecut.train(rows, target="category", model="logistic")
    result = surecut.train(rows, target="category", model="logistic", encoder=minilm.name)
    assert result.values["accuracy"] > plain.values["accuracy"]
    assert result.rule.predict("What is the weather in Paris?").reasons.texts()[0] == OFF_TOPIC
    assert result.rule.save(tmp_path / "router").stat().st_size < 30e6
