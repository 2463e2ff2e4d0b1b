"""The `.sqz` file, in both directions."""

from dataclasses import replace

import numpy as np
import pytest

import surecut
import surecut.binning as sq
from tests.benchmarks import binning_cases as inputs


@pytest.fixture
def rule(fixtures):
    return sq.Quantizer.load(fixtures / "rules" / "binning-v1.sqz")


def test_saved_rule_gives_its_known_bins(rule, execution):
    scores = [[0, 0], [2, 0], [-2, 0], [0, 4], [0, -4], [1.5, 3]]
    assert rule.predict_scores(scores, execution=execution).tolist() == [3, 3, 1, 4, 0, 2]
    assert rule.schema.parameters == ("mu", "sigma")


@pytest.mark.parametrize(
    "name", ["d_exchange", "kmeans_rank_deficient", "scalar_dp", "soft_profiled_schema"]
)
def test_scorequant_files_reproduce_their_bins(fixtures, name, tmp_path):
    path = fixtures / "binning" / "scorequant" / f"{name}.sqz"
    table = np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1)
    theirs = surecut.load(path)
    assert (theirs.predict_scores(table[:, :-1]) == table[:, -1]).all()
    assert sq.Quantizer.load(theirs.save(tmp_path / "copy")).to_dict() == theirs.to_dict()


@pytest.mark.parametrize("criterion", [None, sq.NormalizedTrace(), sq.ProfiledDOptimality("a")])
def test_scorequant_loads_ours(criterion, tmp_path):
    peer = pytest.importorskip("scorequant")
    sample = sq.ScoreSample(inputs.mixture(3000, 3)[0] * [1, 1e-6, 1], schema=list("abc"))
    fit = sq.fit_quantizer(sample, n_bins=8, criterion=criterion)
    loaded = peer.Quantizer.load(fit.quantizer.save(tmp_path / "rule"))
    numpy = peer.ExecutionConfig(backend="numpy")
    assert (loaded.predict_scores(sample.scores, execution=numpy) == fit.labels).all()


def test_scorequant_loads_a_rule_with_a_profile(tmp_path):
    peer, scores = pytest.importorskip("scorequant"), inputs.mixture(3000, 2)[0]
    result = surecut.bin_scores({"a": scores[:, 0], "b": scores[:, 1]})
    assert result.rule.profile is not None
    loaded = peer.Quantizer.load(result.save(tmp_path / "rule"))
    theirs = loaded.predict_scores(scores, execution=peer.ExecutionConfig(backend="numpy"))
    assert (theirs == result.rule.predict(scores)).all()


def test_a_tie_goes_to_the_lowest_bin(rule, execution):
    plain = replace(rule.transform, matrix=np.eye(2))
    tied = sq.Quantizer(plain, [[5, 5], [1, 0], [-1, 0], [1, 0]])
    assert tied.predict_scores([[0, 0], [2, 0]], execution=execution).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("arrays", "manifest"),
    [
        ({"centers": np.full((5, 2), np.nan)}, {}),
        ({"centers": np.zeros((5, 3))}, {}),
        ({"centers": np.zeros((0, 2))}, {}),
        ({"centers": np.arange(10.0).reshape(5, 2) * 1e300}, {}),
        ({"metric": -np.eye(2)}, {}),
        ({"metric": None}, {}),
        ({}, {"schema": {"parameters": ["mu"]}}),
        ({}, {"criterion": {"name": "a_optimality"}}),
        ({}, {"criterion": {"name": "profiled_d_optimality", "interest": [7]}}),
        ({}, {"provenance": {"kind": "guessed"}}),
        ({}, {"transform": None}),
    ],
)
def test_damage_is_refused(rule, arrays, manifest, tmp_path):
    packed = rule.pack()
    members = {key: array for key, array in (packed.arrays | arrays).items() if array is not None}
    path = tmp_path / "bad.sqz"
    path.write_bytes(
        replace(packed, arrays=members, manifest=packed.manifest | manifest).to_bytes()
    )
    with pytest.raises(sq.ContractError, match=r"bad\.sqz is damaged"):
        surecut.load(path)
