import json

import numpy as np
import pytest

import surecut
from samples.similarity import SAMPLES, anisotropic
from surecut import ContractError
from surecut.schema.pairs import looks_like_pairs
from surecut.tables import Table


def scored(n=800, **more):
    rng = np.random.default_rng(0)
    match = rng.random(n) < 0.5
    return {"cosine": rng.normal(0.3 + 0.4 * match, 0.1), "is_duplicate": match, **more}


def test_the_sample_certifies_only_once_centred():
    pairs, embeddings = SAMPLES[0].files().values()
    raw = surecut.run("similarity", pairs, embeddings=embeddings).view
    assert (raw.values["threshold"], raw.tone) == (None, "caution")
    assert "centre setting" in raw.notes[0]
    centred = surecut.run("similarity", pairs, embeddings=embeddings, centre=True).view
    assert centred.values["precision"] > 0.95
    assert centred.values["null_sd"] == pytest.approx(centred.values["random_sd"], rel=0.1)
    for view in (raw, centred):
        assert all("<svg" in chart.to_svg() for chart in view.charts())
        json.dumps(view.text(), allow_nan=False)


def test_embeddings_are_found_by_name_in_any_order_and_unlabelled_pairs_are_judged():
    vectors, items, match = anisotropic(400, 16)
    names = np.array([f"doc-{row}" for row in range(800)])
    embeddings = {"id": names[::-1], **{f"v{i}": axis for i, axis in enumerate(vectors[::-1].T)}}
    labels = [*np.where(match, "yes", "no")[:-5], *[""] * 5]
    pairs = {"left": names[items[:, 0]], "right": names[items[:, 1]], "match": labels}
    result = surecut.run("similarity", pairs, embeddings=embeddings, centre=True, precision=0.8)
    assert result.values["pairs"] == 395
    written = result.rows().column("centred_similarity").numbers()
    assert written == pytest.approx(result.rule.similarity(*vectors[items.T]))

    side_by_side = surecut.run("predict", result.rule, np.hstack(vectors[items.T])).rows()
    assert side_by_side.column("accepted").texts() == result.rows().column("accepted").texts()
    with pytest.raises(ContractError, match="named 'centred_similarity'"):
        surecut.run("predict", result.rule, {"similarity": [0.9]})


def test_an_unknown_item_is_refused_by_row():
    pairs = {"a": [0, 1], "b": [1, 7], "match": [1, 0]}
    with pytest.raises(ContractError, match=r"row 1, column 'b': found '7'.* 0 to 2"):
        surecut.run("similarity", pairs, embeddings=np.eye(3))


def test_a_saved_rule_is_applied_to_its_column(tmp_path):
    result = surecut.run("similarity", scored())
    cutoff = result.values["threshold"]
    new = {"Cosine": [cutoff, np.nextafter(cutoff, 0)]}
    applied = surecut.run("predict", result.save(tmp_path / "cut"), new)
    assert applied.rows().column("accepted").texts() == ["true", "false"]
    assert float(result.view.figures[0].text) >= cutoff


@pytest.mark.parametrize(
    ("columns", "most"),
    [
        ({"query_id": np.arange(800) // 8}, 100),
        ({"qid1": np.arange(800) % 90, "qid2": (np.arange(800) * 7 + 1) % 90}, 45),
        ({"sku": np.arange(800) % 90, "other": (np.arange(800) * 7 + 1) % 90}, 45),
    ],
)
def test_shared_items_are_noticed_without_being_named(columns, most):
    assert 20 < surecut.run("similarity", scored(**columns)).values["certifying_pairs"] <= most


def test_when_nothing_certifies_it_says_what_would():
    notes = " ".join(surecut.run("similarity", scored(), prevalence=0.05).view.notes)
    assert "more labelled pairs" in notes
    assert "can be certified" in notes
    distances = scored() | {"cosine": -scored()["cosine"]}
    assert "change its sign" in surecut.run("similarity", distances).view.notes[0]


def test_unclear_labels_need_the_positive_setting():
    table = scored()
    table["is_duplicate"] = np.where(table["is_duplicate"], "twin", "stranger")
    with pytest.raises(ContractError, match="positive setting"):
        surecut.run("similarity", table)
    named = surecut.run("similarity", table, positive="twin")
    assert named.values == surecut.run("similarity", scored()).values


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (("similarity", "label"), True),
        (("id1", "id2", "is_duplicate"), True),
        (("score", "label"), False),
        (("p0", "p1", "label"), False),
        (("x1", "x2", "label"), False),
        (("age", "income", "label"), False),
    ],
)
def test_tables_of_pairs_are_recognised(names, expected):
    rng = np.random.default_rng(0)
    table = {n: rng.integers(99, size=50) if "id" in n else rng.random(50) for n in names}
    assert looks_like_pairs(Table.of(table | {names[-1]: np.arange(50) % 2})) == expected


def test_pairs_of_embeddings_that_were_labelled_by_their_similarity_are_refused():
    vectors, items, match = anisotropic(400, 16)
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = np.sum(unit[items[:, 0]] * unit[items[:, 1]], axis=1)
    labels = np.where(cosines > np.quantile(cosines, 0.3), np.where(match, "yes", "no"), "")
    pairs = {"left": items[:, 0], "right": items[:, 1], "match": labels}
    with pytest.raises(surecut.RefusalError, match="no fair sample"):
        surecut.certify_similarity(pairs, embeddings=vectors)


def test_a_named_column_that_cannot_be_read_is_the_one_blamed():
    scores, match = [f"0.{n + 100}" for n in range(60)], [0, 1] * 30
    with pytest.raises(ContractError, match=r"'0\.5-'"):
        surecut.certify_similarity({"similarity": ["0.5-", *scores[1:]], "match": match})
    with pytest.raises(ContractError, match="'match' holds no labels"):
        surecut.certify_similarity({"similarity": scores, "match": [""] * 60})


def test_pairs_that_cannot_be_read_are_not_taken_for_rare_matches():
    rule = surecut.certify_similarity(scored()).rule
    result = surecut.run("predict", rule, {"cosine": [0.9] * 5 + ["?"] * 95})
    assert not result.values["certified"] and "rarer" not in str(result.findings)
