"""Tables that once earned a false or a useless promise, and the right reading of each."""

import numpy as np
import pandas as pd
import pytest

import surecut
from surecut.errors import ContractError, Question, RefusalError


def scores(n=2000, seed=0):
    """A calibrated binary score, to three decimals."""
    rng = np.random.default_rng(seed)
    score = 1 / (1 + np.exp(-rng.normal(0, 5, n)))
    return pd.DataFrame({"label": (rng.random(n) < score) * 1, "score": score.round(3)})


def features(n=1500, seed=0):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, n))
    return pd.DataFrame({"x": x, "y": y, "label": (x + y + rng.normal(0, 0.2, n) > 0) * 1})


def train(table, **settings):
    return surecut.train(table, target="label", model="logistic", **settings)


def saved(table, tmp_path):
    table.to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def codes(result):
    return [finding.code for finding in result.findings]


@pytest.mark.parametrize(
    "name", ["user_id", "userid", "PatientID", "patient", "customer_no", "ownerid", "id", "email"]
)
@pytest.mark.parametrize("spelling", ["{}", "P-{:04}"])
def test_a_repeated_identifier_is_the_group(name, spelling, tmp_path):
    table = scores().assign(**{name: [spelling.format(row // 10) for row in range(2000)]})
    result = surecut.certify(saved(table, tmp_path), risk=0.2)
    assert result.values["rows"] == {"calibrate": 200, "certify": 200, "test": 200}
    assert f"for a random row of a new {name!r}" in result.headline


@pytest.mark.parametrize("patients", [12, 100, 500])
def test_training_is_grouped_whatever_the_count_and_with_a_blank_identifier(patients):
    patient = (np.arange(1500) % patients).astype(float)
    patient[7] = np.nan
    result = train(features().assign(patient_id=patient))
    assert result.values["rows"]["test"] == pytest.approx(0.4 * patients, abs=1.5)
    assert result.rule.columns == ("x", "y")


def test_a_frames_index_can_be_the_group():
    table = scores().set_index(pd.Index(np.arange(2000) // 10, name="patient_id"))
    assert surecut.certify(table).values["rows"]["certify"] == 200


@pytest.mark.parametrize("name", ["paid", "valid", "grid", "class_id", "fold", "index"])
def test_other_repeated_columns_are_no_group(name):
    assert "grouped" not in codes(surecut.certify(scores().assign(**{name: np.arange(2000) % 50})))


def test_the_outer_of_nested_identifiers_is_the_group_and_crossed_ones_are_asked_about():
    row = np.arange(2000)
    nested = surecut.certify(scores().assign(visit_id=row // 5, patient_id=row // 20))
    assert nested.values["rows"]["certify"] == 100
    with pytest.raises(Question) as asked:
        surecut.certify(scores().assign(user_id=row // 20, item_id=row % 50))
    assert (asked.value.setting, list(asked.value.options)) == ("group", ["user_id", "item_id", ""])


def test_a_few_sites_limit_the_promise_and_a_new_one_abstains():
    result = surecut.certify(scores().assign(store_id=np.arange(2000) % 5))
    assert "for the same 5 values of 'store_id' only" in result.headline
    out = result.rule.predict({"score": [1.0, 1.0], "store_id": [4, 5]})
    assert out.abstain.tolist() == [False, True]


def test_codes_that_each_have_one_label_are_asked_about():
    rng = np.random.default_rng(0)
    owner = np.arange(1500) // 15
    table = features().assign(
        owner=rng.permutation(9000)[owner], label=rng.integers(2, size=100)[owner]
    )
    with pytest.raises(Question, match="share a value of 'owner'") as asked:
        train(table)
    assert asked.value.setting == "group"


def test_copies_count_once_and_chance_ties_all_count():
    once = surecut.certify(scores(300))
    assert once.values["rows"]["certify"] == 300
    five = surecut.certify(pd.concat([scores(300)] * 5).sample(frac=1, random_state=0))
    assert five.values["rows"]["certify"] == once.values["rows"]["certify"]


def test_scores_of_one_text_count_once():
    texts = [f"what is the capital of country number {row // 4}" for row in range(2000)]
    assert surecut.certify(scores().assign(question=texts)).values["rows"]["certify"] == 500


def test_na_is_a_class_among_codes_missing_among_numbers_and_otherwise_a_question(tmp_path):
    table = features()
    regions = np.where(table.x > 1, "NA", np.where(table.label == 1, "EU", "APAC"))
    assert train(saved(table.assign(label=regions), tmp_path)).rule.classes == ("APAC", "EU", "NA")
    numbers = np.where(table.x > 1, "NA", table.label.astype(str))
    assert train(saved(table.assign(label=numbers), tmp_path)).rule.classes == (0, 1)
    words = saved(table.assign(label=np.char.replace(regions, "EU", "Europe")), tmp_path)
    with pytest.raises(Question, match="Is that a class"):
        train(words)
    assert "NA" in train(words, na_is_class=True).rule.classes
    assert "NA" not in train(words, na_is_class=False).rule.classes


@pytest.mark.parametrize("classes", [("EU", "NA"), ("A", "a")])
def test_one_score_keeps_both_of_its_classes(classes, tmp_path):
    table = scores()
    result = surecut.certify(
        saved(table.assign(label=np.array(classes)[table.label]), tmp_path), positive=classes[1]
    )
    assert result.rule.classes == classes
    assert result.values["accuracy"] == surecut.certify(table).values["accuracy"]


def test_letters_differ_by_case_and_words_do_not():
    table = features()
    kind = table.label + (table.y > 1)
    assert train(table.assign(label=np.array(["a", "A", "b"])[kind])).rule.classes == (*"Aab",)
    assert len(train(table.assign(label=np.array(["ham", "Ham", "spam"])[kind])).rule.classes) == 2


@pytest.mark.parametrize(
    ("written", "typed"),
    [(("0", "1"), [0, 1]), (("FALSE", "TRUE"), [False, True]), (("00", "01"), ["00", "01"])],
)
def test_labels_come_back_in_their_type_and_are_written_as_they_were(written, typed, tmp_path):
    table = features()
    train(saved(table.assign(label=np.array(written)[table.label]), tmp_path)).save(tmp_path / "m")
    rule, new = surecut.load(tmp_path / "m.rule"), {"x": [-2, 2], "y": [-2, 2]}
    found = rule.predict(new).label.tolist()
    assert (found, list(map(type, found))) == (typed, list(map(type, typed)))
    assert surecut.run("predict", rule, new).rows().column("prediction").texts() == list(written)


@pytest.mark.parametrize(
    "spoilt",
    [lambda row, x: "no data" if row % 5 == 0 else f"{x:.2f}", lambda row, x: f"{x:.2f} g"],
)
def test_numbers_with_words_or_a_unit_are_not_taken_for_categories(spoilt):
    table = features()
    with pytest.raises(ContractError, match="row 0, column 'x'"):
        train(table.assign(x=[spoilt(row, x) for row, x in enumerate(table.x)]))


def test_a_quantity_is_no_class_but_many_numbered_classes_are():
    table = features(3000)
    with pytest.raises(RefusalError, match="surecut intervals"):
        surecut.train(table.assign(age=(45 + 12 * table.x).round()), target="age")
    letters = table.assign(letter=np.arange(3000) % 26)
    assert len(surecut.train(letters, target="letter", model="logistic").rule.classes) == 26


@pytest.mark.parametrize("job", [surecut.certify, train])
def test_a_promise_that_the_latest_rows_refute_is_withdrawn(job):
    table = (scores if job is surecut.certify else features)(4000)
    table.index = pd.date_range("2024-01-01", periods=4000, freq="h")
    assert job(table).values["certified"]
    table.iloc[-300::3, table.columns.get_loc("label")] ^= 1
    result = job(table.sample(frac=1, random_state=0))
    assert result.headline.startswith("Nothing is promised. On the latest rows")
    assert (result.values["certified"], result.values["threshold"]) == (False, None)
    assert result.rule.predict(table).abstain.all()


def test_your_own_split_is_kept():
    marks = np.repeat(["train", "validation", "test"], [900, 400, 200])
    rows = train(features().assign(part=marks), split="part").values["rows"]
    assert rows == {"train": 900, "calibrate": 400, "certify": 400, "test": 200}


def test_scores_on_training_rows_are_asked_about_and_left_out():
    table = scores().assign(part=["train", "test"] * 1000)
    with pytest.raises(Question, match="Was it trained on them"):
        surecut.certify(table)
    assert surecut.certify(table, split="part").values["rows"]["certify"] == 1000
    assert surecut.certify(table, split="").values["rows"]["certify"] == 2000


def test_embeddings_are_keyed_by_a_column_of_any_name():
    rng = np.random.default_rng(0)
    vectors, match, sku = rng.normal(size=(800, 16)), np.arange(400) < 200, rng.permutation(800)
    vectors[400:][match] += 2 * vectors[:400][match]
    embeddings = pd.DataFrame(vectors).add_prefix("e").assign(article=sku)
    pairs = {"id1": sku[:400], "id2": sku[400:], "match": match}
    result = surecut.certify_similarity(pairs, embeddings=embeddings)
    assert (result.rule.dimension, result.values["recall"]) == (16, 1)
    sides = {f"{side}{k}": vectors[rows, k] for k in range(16) for side, rows in
             (("a", slice(400)), ("b", slice(400, None)))}  # fmt: skip
    expected = result.rule.predict(result.rule.similarity(vectors[:400], vectors[400:]))
    assert result.rule.predict({"pair": np.arange(400), **sides}).tolist() == expected.tolist()


@pytest.mark.parametrize("abstention", ["staircase", "grid"])
@pytest.mark.parametrize("calibration", ["temperature", "platt", "isotonic", "none"])
def test_the_cut_on_a_confidence_gives_abstain_on_new_rows(calibration, abstention):
    def rows(seed):
        rng = np.random.default_rng(seed)
        confidence = 1 - rng.random(4000) ** 8 / 2
        predicted = rng.integers(3, size=4000)
        label = (predicted + (rng.random(4000) > confidence**3)) % 3
        return {"label": label, "prediction": predicted, "confidence": confidence}

    result = surecut.certify(rows(0), calibration=calibration, abstention=abstention)
    cut, new = result.values["raw_threshold"], rows(1)
    assert repr(cut) in result.view.figures[0].help
    assert (result.rule.predict(new).abstain == (new["confidence"] < cut)).all()


@pytest.mark.parametrize("calibration", ["temperature", "platt"])
def test_one_score_for_two_classes_has_two_cuts(calibration):
    result, new = surecut.certify(scores(), calibration=calibration), scores(5000, 1)
    low, high = result.values["raw_cuts"]
    assert (result.rule.predict(new).abstain == ((low < new.score) & (new.score < high))).all()


def test_no_raw_cut_is_given_where_calibration_reorders_the_rows():
    rng = np.random.default_rng(0)
    probs = rng.dirichlet([0.1] * 4, 3000)
    table = pd.DataFrame(probs).add_prefix("p_").assign(label=rng.multinomial(1, probs).argmax(1))
    calibrated = surecut.certify(table)
    assert calibrated.values["raw_threshold"] is None
    assert "only the rule can apply it" in calibrated.view.figures[0].help
    plain = surecut.certify(table, calibration="none")
    below = probs.max(axis=1) < plain.values["raw_threshold"]
    assert (plain.rule.predict(table).abstain == below).all()


@pytest.mark.parametrize("name", ["label_id", "y_true", "gold", "reviewer_label", "old_class"])
def test_a_second_copy_of_the_label_is_no_prediction(name):
    table = scores()
    result = surecut.certify(table.assign(**{name: table.label}), label="label")
    assert result.values["answered"] == surecut.certify(table).values["answered"]


def test_an_outcome_that_follows_from_the_label_and_the_score_is_left_aside():
    table = scores()
    result = surecut.certify(table.assign(correct=(table.score > 0.5) == table.label))
    assert result.values["answered"] == surecut.certify(table).values["answered"]


def test_customers_joined_to_their_orders_count_once_without_their_identifier():
    rng, customers = np.random.default_rng(0), features(300).round(4)
    orders = customers.loc[customers.index.repeat(8)].reset_index(drop=True)
    orders["amount"] = rng.gamma(2, 20, 2400).round(2)
    assert train(orders).values["rows"]["test"] == pytest.approx(0.4 * 300, abs=2)
    coarse = scores(300).round(2).assign(age=rng.integers(18, 80, 300), income=customers.x)
    joined = coarse.loc[coarse.index.repeat(rng.integers(2, 9, 300))].reset_index(drop=True)
    assert surecut.certify(joined).values["rows"]["certify"] <= 300


def test_a_rounded_feature_and_its_logarithm_are_no_entities():
    table = features(3000).round(2)
    assert "copies" not in codes(train(table.assign(log_x=np.log(table.x + 9), z=table.index % 97)))


def test_copies_that_were_scored_twice_in_single_precision_count_once():
    rng = np.random.default_rng(0)
    item = rng.integers(200, size=2000)
    score = rng.uniform(0.02, 0.98, 200)[item] + rng.normal(0, 1e-7, 2000)
    table = {"label": rng.integers(2, size=200)[item], "p_1": score}
    assert surecut.certify(table, positive=1).values["rows"]["certify"] <= 200


def test_an_unnamed_index_is_a_group_unless_it_counts_the_rows_of_joined_folds():
    customers = scores().set_axis([f"C{row // 10}" for row in range(2000)])
    assert surecut.certify(customers).values["rows"]["certify"] == 200
    folds = scores().set_axis(np.arange(2000) % 400)
    assert surecut.certify(folds).values["rows"]["certify"] == 2000


@pytest.mark.parametrize("name", ["category_id", "country_id", "batch_id", "run_id"])
def test_a_lookup_key_or_a_batch_number_costs_no_rows(name):
    result = surecut.certify(scores().assign(**{name: np.arange(2000) % 40}))
    assert result.values["answered"] == surecut.certify(scores()).values["answered"]


HOURS = pd.date_range("2020-01-01", periods=4000, freq="12h")


@pytest.mark.parametrize(
    "columns",
    [
        {"dt": HOURS.strftime("%Y%m%d").astype(int)},
        {"yyyymm": HOURS.strftime("%Y%m").astype(int)},
        {"created_at": HOURS.as_unit("ns").astype(int)},
        {"logged": HOURS.strftime("%a, %d %b %Y %H:%M:%S GMT")},
        {"day": np.arange(4000) // 2},
        {"quarter": HOURS.to_period("Q").astype(str)},
        {"signup_date": HOURS[np.arange(4000) * 7 % 4000], "scored": HOURS},
        {"ordered": HOURS, "shipped": HOURS + pd.Timedelta("3D")},
    ],
    ids=",".join,
)
def test_time_is_found_however_it_is_written(columns):
    table = scores(4000).assign(**columns)
    table.loc[3600::3, "label"] ^= 1
    result = surecut.certify(table.sample(frac=1, random_state=0))
    assert result.view.void.code == "refuted_by_latest"


def test_dates_that_disagree_are_asked_about():
    table = scores(4000).assign(seen=HOURS[np.arange(4000) * 7 % 4000], scored=HOURS)
    assert surecut.certify(table).provenance.columns["time"] == ["scored"]
    with pytest.raises(Question, match="Which says when a row arose"):
        surecut.certify(table.sample(frac=1, random_state=0))


def test_rows_with_no_label_are_left_out_and_keep_their_place():
    table = scores().astype({"label": "Int64"})
    table.loc[::20, "label"] = None
    result = surecut.certify(table)
    assert result.values == surecut.certify(table.dropna()).values
    assert ("unlabelled_rows" in codes(result), result.rows().n_rows) == (True, 2000)


@pytest.mark.parametrize("settings", [{}, {"recall": 0.9}])
def test_labels_for_the_high_scores_alone_are_refused(settings):
    table = scores().assign(label=lambda t: t.label.where(t.score > 0.3))
    with pytest.raises(RefusalError, match="no fair sample"):
        surecut.certify(table, **settings)


def test_pairs_that_were_labelled_by_their_similarity_are_refused():
    table = scores().assign(label=lambda t: t.label.where(t.score > 0.3))
    with pytest.raises(RefusalError, match="no fair sample"):
        surecut.certify_similarity(table.rename(columns={"score": "similarity"}))


@pytest.mark.parametrize(
    ("path", "count"),
    [
        ("scans/pat{person:03d}/slice_{row}.png", 200),
        ("/home/user1/patient{person}/{row}.png", 200),
        ("sub-{person}_run-{row}.nii", 200),
        ("/home/user1/images/{row}.png", 2000),
        ("shard_{person}/{row}.png", 2000),
    ],
)
def test_a_person_named_in_a_path_is_the_group(path, count):
    table = scores().assign(file=[path.format(person=row // 10, row=row) for row in range(2000)])
    assert surecut.certify(table).values["rows"]["certify"] == count
    assert surecut.certify(table, group="").values["rows"]["certify"] == 2000


@pytest.mark.parametrize(
    ("name", "marks"),
    [("is_train", [True, False, True, True]), ("in_test_set", [0, 1, 0, 0])],
)
def test_training_rows_that_are_marked_by_yes_and_no_are_asked_about(name, marks):
    table = scores().assign(**{name: marks * 500})
    with pytest.raises(Question, match="Was it trained on them"):
        surecut.certify(table)
    assert surecut.certify(table, split=name).values["rows"]["certify"] == 500


def test_a_row_with_no_mark_does_not_hide_the_training_rows():
    table = scores().assign(part=["", "test", *["train", "test"] * 999])
    with pytest.raises(Question, match="Was it trained on them"):
        surecut.certify(table)


def test_a_blank_does_not_hide_a_column_of_quarters():
    table = scores(4000).assign(quarter=["", *HOURS.to_period("Q").astype(str)[1:]])
    table.loc[3600::3, "label"] ^= 1
    assert surecut.certify(table).view.void.code == "refuted_by_latest"


def test_a_candidates_number_is_no_date():
    numbers = 500_000_000 + np.random.default_rng(0).permutation(2000)
    assert "tested_on_latest" not in codes(surecut.certify(scores().assign(candidate_id=numbers)))
