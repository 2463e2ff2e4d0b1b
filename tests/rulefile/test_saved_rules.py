"""What every kind of rule can do, checked on the files that released versions saved."""

import pickle
from pathlib import Path

import pytest

import surecut
from surecut.jobs import RULE_KINDS

RULES = sorted((Path(__file__).parent.parent / "fixtures" / "rules").iterdir())


@pytest.fixture(params=RULES, ids=lambda path: path.name)
def saved(request):
    return request.param


def test_every_kind_has_a_saved_file():
    assert {surecut.load(path).kind for path in RULES} == set(RULE_KINDS)


def test_saves_and_pickles_whole(saved, tmp_path):
    rule = surecut.load(saved)
    assert saved.name.startswith(rule.kind)
    assert surecut.load(rule.save(tmp_path / "copy")).to_bytes() == rule.to_bytes()
    assert pickle.loads(pickle.dumps(rule)).to_bytes() == rule.to_bytes()


def test_describes_itself(saved):
    rule = surecut.load(saved)
    assert surecut.run("inspect", saved).values["kind"] == rule.kind
    assert rule._repr_html_().count("<tr>") == len(rule.facts()) > 0


def test_truncated_file_is_refused_by_name(saved, tmp_path):
    (tmp_path / saved.name).write_bytes(saved.read_bytes()[:-30])
    with pytest.raises(surecut.ContractError, match=f"{saved.name} is damaged"):
        surecut.load(tmp_path / saved.name)


def test_rules_with_a_profile_predict_as_they_did_when_they_were_saved(fixtures):
    rule = surecut.load(fixtures / "rules" / "classifier-v2.rule")
    out = rule.predict({"score": [99.0, 55.0, 2.0, 99.0], "store_id": [0, 1, 2, 9]})
    assert out.label.tolist() == [1, 1, 0, 1]
    assert out.confidence[:3] == pytest.approx([0.98958360352, 0.549554472002, 0.979304207768])
    assert out.abstain.tolist() == [False, True, False, True]
    rule = surecut.load(fixtures / "rules" / "similarity-v2.rule")
    assert rule.predict([0.49346, 0.49347]).tolist() == [False, True]
