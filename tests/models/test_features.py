import numpy as np
import pytest

from samples.tickets import tickets
from surecut import ContractError, RefusalError
from surecut.models import Featuriser, dense
from surecut.models.text import terms
from surecut.rulefile import hiding_order
from surecut.schema.kinds import column_kind
from surecut.schema.text import words
from surecut.tables import Table

N = 200
RNG = np.random.default_rng(0)
DAYS = np.datetime64("2024-01-01") + RNG.integers(400, size=N).astype("timedelta64[D]")


def encoded(training, new):
    featuriser = Featuriser.fit(Table.of({"x": training}))
    return dense(featuriser.transform(Table.of({"x": new})))


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("height", RNG.normal(size=N), "numeric"),
        ("salary", RNG.permutation(10**5)[:N], "numeric"),
        ("paid", ["$1,200.50", "NA", "30", ""] * 50, "numeric"),
        ("n", RNG.permutation(N) + 1, "identifier"),
        ("customerID", RNG.integers(10**6, size=N), "identifier"),
        ("ref", [f"{number:x}-ab" for number in RNG.integers(2**30, size=N)], "identifier"),
        ("Full name", [f"Ann Mary Lee{number}" for number in range(N)], "identifier"),
        ("store_id", RNG.integers(5, size=N), "categorical"),
        ("zip", RNG.integers(10_000, 10_060, size=N), "categorical"),
        ("state", ["New South Wales", "Victoria", ""] * 60, "categorical"),
        ("children", ["0", "1", "2"] * 60 + ["3+"] * 5, "categorical"),
        ("InvoiceNo", [*map(str, range(N)), "C536379"], "identifier"),
        ("flag", ["yes", ""] * 100, "categorical"),
        ("month", ["May", "June"] * 100, "categorical"),
        ("body", tickets(N)["text"], "text"),
        ("body", [f"我的卡丢了{number}" for number in range(N)], "text"),
        ("opened", DAYS, "date"),
        ("opened", ["03/25/2024", "04/01/2024", ""] * 60, "date"),
        ("opened", [*map(str, DAYS), "pending"], "date"),
        ("stage", ["2024-01-01", "open", "closed"] * 60, "categorical"),
        ("created_at", RNG.integers(1.6e9, 1.7e9, size=N), "date"),
        ("split", ["train", "test"] * 100, "split"),
        ("currency", ["EUR"] * N, "constant"),
        ("empty", [np.nan] * N, "constant"),
    ],
)
def test_column_kinds(name, values, kind):
    assert column_kind(Table.of({name: values}).columns[0]) == kind


def test_numbers_are_standardised_and_gaps_flagged():
    features = encoded([*RNG.normal(50, 10, 5000), np.nan], [50, 70, np.nan])
    assert np.allclose(features, [[0, 0], [2, 0], [0, 1]], atol=0.1)


def test_wild_numbers_keep_their_order_and_leave_the_rest_their_scale():
    features = encoded([*RNG.normal(size=N), 1e308], [-1e308, 0, 1, 1e6, 1e9, 1e308])[:, 0]
    assert (np.diff(features) > 0).all()
    assert features[2] - features[1] == pytest.approx(1, abs=0.2)
    assert np.abs(features).max() < 1000


def test_rare_missing_and_unseen_categories_share_one_feature():
    features = encoded(["a"] * 5 + ["b"] * 5 + ["rare"], ["b", " A ", "rare", "new", ""])
    assert features.argmax(axis=1).tolist() == [1, 0, 2, 2, 2]


def test_a_lone_date_is_read_in_the_order_of_the_training_column():
    training = ["03/25/2024", "04/01/2024", "05/30/2024"] * 10
    assert np.array_equal(encoded(training, ["04/01/2024"]), encoded(training, ["2024-04-01"]))


@pytest.mark.parametrize("usual", ["2024-03-25", "25/03/2024", "03/25/2024"])
@pytest.mark.parametrize("stray", ["pending", "2024-02-30"])
def test_a_stray_cell_among_dates_is_named(usual, stray):
    cells = [usual.replace("25", str(day)) for day in range(13, 29)] * 5
    cells[40] = stray
    with pytest.raises(ContractError, match=f"row 40, column 'x': found '{stray}' where a date"):
        encoded(cells, cells)


def test_words_in_other_scripts():
    assert words("Don't PAY—twice! Ｃafé 卡丢 हिन्दी") == [
        *("don", "t", "pay", "twice", "café", "卡", "丢", "हिन्दी")
    ]


def test_tf_idf_agrees_with_scikit_learn():
    text = pytest.importorskip("sklearn.feature_extraction.text")
    training = list({" ".join(words(message)) for message in tickets(300)["text"]})
    new = [*tickets(50, seed=1, new_vocabulary=0.3)["text"], "", "zzz"]
    theirs = text.TfidfVectorizer(analyzer=terms, min_df=3, sublinear_tf=True).fit(training)
    order = [theirs.vocabulary_[term] for term in hiding_order(list(theirs.vocabulary_))]
    assert np.allclose(
        encoded(training, new), theirs.transform(new).toarray()[:, order], atol=1e-12
    )


def test_the_vocabulary_quotes_no_single_text_however_often_it_is_repeated():
    texts = [*tickets(N)["text"], *["my pin is 98127 says Zebedee"] * 10]
    (encoder,) = Featuriser.fit(Table.of({"text": texts})).encoders
    known = encoder.vocabulary.positions(["invoice", "98127", "9812*", "zebedee", "zebe*"]) >= 0
    assert known.tolist() == [True, False, False, False, False]


def test_only_the_given_rows_are_learnt_from():
    table = Table.of({"colour": ["red"] * 5 + ["blue"] * 5})
    categories = Featuriser.fit(table, rows=np.arange(5)).encoders[0].categories
    assert categories.positions(["red", "blue"]).tolist() == [0, -1]


def test_a_word_among_numbers_is_named():
    with pytest.raises(ContractError, match="row 1, column 'x': found 'tall'"):
        encoded([1.5, 2.5, 3.5], ["1", "tall"])


def test_a_table_with_nothing_to_learn_from_is_refused():
    with pytest.raises(RefusalError, match="no column to learn from"):
        Featuriser.fit(Table.of({"id": np.arange(N), "currency": ["EUR"] * N}))
