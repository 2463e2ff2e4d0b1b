import pickle
from dataclasses import replace

import numpy as np
import pytest

import surecut
from surecut import ContractError
from surecut.models import ModelRule

RECORDS = [
    {
        "text": "My invoice was charged twice",
        "channel": "phone",
        "earlier_tickets": 2,
        "opened": "2024-05-06",
    },
    {"text": "zzz", "channel": "fax", "earlier_tickets": None, "opened": ""},
]
CONFIDENCES = [0.998591109583, 0.368378585517]


@pytest.fixture(scope="module")
def rule(fixtures):
    return surecut.load(fixtures / "rules" / "model-v1.rule")


def test_a_version_1_file_gives_its_known_outputs(rule):
    out = rule.predict(RECORDS)
    assert out.label.tolist() == ["billing", "billing"]
    assert out.confidence == pytest.approx(CONFIDENCES, abs=1e-9)
    assert out.abstain.tolist() == [False, True]


def test_every_form_of_input_gives_the_same_answer(rule):
    by_column = {name.upper(): [row[name] for row in RECORDS] for name in reversed(rule.columns)}
    in_order = np.array([[row[name] for name in rule.columns] for row in RECORDS], object)
    for data in (by_column, by_column | {"extra": [1, 2]}, in_order):
        assert rule.predict(data).confidence == pytest.approx(CONFIDENCES)
    assert rule.predict(RECORDS[0]).confidence == pytest.approx(CONFIDENCES[:1])
    assert rule.predict({name: [] for name in rule.columns}).sets.shape == (0, 4)
    assert pickle.loads(pickle.dumps(rule)).predict(RECORDS).confidence == pytest.approx(
        CONFIDENCES
    )


def test_a_data_frame_with_gaps(rule):
    frame = pytest.importorskip("pandas").DataFrame(RECORDS).replace("", None).convert_dtypes()
    frame["opened"] = frame["opened"].astype("datetime64[s]")
    assert rule.predict(frame).confidence == pytest.approx(CONFIDENCES)


def test_missing_columns_are_named(rule):
    with pytest.raises(ContractError, match="no column named 'channel', 'earlier_tickets'"):
        rule.predict({"text": ["hello"]})
    with pytest.raises(ContractError, match="takes 4"):
        rule.predict("hello")


def test_any_array_cut_short_is_refused(rule):
    archive = rule.pack()
    for name in (name for name in archive.arrays if name.startswith("model/")):
        damaged = replace(archive, arrays={**archive.arrays, name: archive.arrays[name][:-1]})
        with pytest.raises(ContractError, match="damaged"):
            ModelRule.from_archive(damaged)


def test_a_model_for_other_classes_is_refused(rule):
    mismatched = replace(rule, model=replace(rule.model, classes=tuple("abcd")))
    with pytest.raises(ContractError, match="different classes"):
        ModelRule.from_archive(mismatched.pack())
