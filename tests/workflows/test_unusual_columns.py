"""Columns that are neither numbers nor spaced words: lists, and scripts without spaces."""

import numpy as np
import pytest

import surecut
from surecut.models.text import TextEncoder
from surecut.rulefile import Archive
from surecut.tables import Table, csv_bytes


def embedded(n_rows, width=6):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=n_rows)
    vectors = rng.normal(size=(n_rows, width)) + 2 * labels[:, None]
    return {"label": labels, "embedding": vectors.tolist()}


def test_a_list_column_is_an_embedding_whether_typed_or_written(tmp_path):
    result = surecut.run("train", embedded(800), target="label", model="logistic")
    new = embedded(200)
    (tmp_path / "new.csv").write_bytes(csv_bytes(Table.of(new)))
    rows = surecut.run("predict", result.rule, tmp_path / "new.csv").rows()
    assert rows.names[:3] == ("label", "embedding", "prediction")
    assert np.mean(rows.column("prediction").numbers() == new["label"]) > 0.95
    np.testing.assert_array_equal(
        result.rule.predict(new).label, rows.column("prediction").numbers()
    )
    with pytest.raises(surecut.ContractError, match=r"no column named 'embedding\[1 of 6\]'"):
        result.rule.predict(embedded(5, width=7))


@pytest.mark.parametrize(
    "first_letter", ["\u0e99", "\u1000", "\u1780"], ids=["Lao", "Burmese", "Khmer"]
)
def test_scripts_without_spaces_are_learnt(first_letter):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=600)
    letters = ord(first_letter) + rng.integers(4, size=(600, 12)) + 3 * labels[:, None]
    table = {"label": labels, "message": ["".join(map(chr, row)) for row in letters]}
    rule = surecut.run("train", table, target="label", model="logistic").rule
    assert np.mean(rule.predict(table).label == labels) > 0.95


def test_a_released_model_keeps_its_own_way_of_splitting_words():
    phrase = "\u1000\u1001\u1002"
    released = Archive("text", {"column": "t", "vocabulary": [phrase]}, {"rarity": np.ones(1)})
    column = Table.of({"t": [phrase]}).columns[0]
    for archive in (released, TextEncoder.unpack(released).pack()):
        assert TextEncoder.unpack(archive).encode(column).values.tolist() == [1.0]
