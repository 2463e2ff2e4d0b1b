"""What is accepted, and what is refused with which words."""

import re

import numpy as np
import pytest

import surecut
import surecut.binning as sq
from tests.benchmarks import binning_cases as inputs

SCORES = inputs.normal(50, 3)[0]
NAMED = sq.ScoreSample(SCORES, schema=("mu", "a", "b"))
OBSERVED = sq.ObservationSample(SCORES)


def fit(source=NAMED, n_bins=5, **settings):
    return sq.fit_quantizer(source, n_bins=n_bins, **settings)


def partition(**settings):
    return sq.optimize_partition(NAMED, n_bins=5, **settings)


REFUSED = {
    "nan at row 1, column 0": lambda: fit([[1.0], [np.nan]]),
    "needs a row and a column": lambda: fit(np.zeros((0, 2))),
    "-1 at row 1": lambda: sq.ScoreSample([[1], [2]], [1, -1]),
    "All weights are zero": lambda: sq.ScoreSample([[1], [2]], [0, 0]),
    "no information to keep": lambda: fit(SCORES * 0),
    "too large to add up": lambda: fit(SCORES * 1e200),
    "too small to add up": lambda: fit(SCORES * [1, 1e-200, 1]),
    "n_bins must be a whole number": lambda: fit(n_bins=2.5),
    "Ask for at least 4 bins": lambda: fit(n_bins=2),
    "from 50 distinct rows": lambda: fit(np.tile(SCORES, (2, 1)), 51),
    "singular": lambda: fit(SCORES - SCORES.mean(axis=0), 3),
    "KMeansConfig fits NormalizedTrace": lambda: fit(config=sq.KMeansConfig()),
    "not ProfiledDOptimality": lambda: fit(
        criterion=sq.ProfiledDOptimality(0), config=sq.DExchangeConfig()
    ),
    "rank one": lambda: fit(config=sq.ScalarDPConfig()),
    "max_rows is 10": lambda: fit(SCORES[:, :1], config=sq.ScalarDPConfig(max_rows=10)),
    "no parameter 'nu'": lambda: fit(criterion=sq.ProfiledDOptimality("nu")),
    "no schema": lambda: fit(SCORES, criterion=sq.ProfiledDOptimality("mu")),
    "no nuisance": lambda: fit(criterion=sq.ProfiledDOptimality((0, 1, 2))),
    "all by name or all by column": lambda: sq.ProfiledDOptimality((0, "a")),
    "needs a provider": lambda: fit(OBSERVED),
    "Leave the provider out": lambda: fit(provider=sq.ScoreFunction(np.abs)),
    "same names in one order": lambda: fit(
        validation=sq.ScoreSample(SCORES, schema=("a", "mu", "b"))
    ),
    "diagnostics must be one of": lambda: fit(diagnostics="some"),
    "carries its own weights": lambda: partition(weights=np.ones(50)),
    "not DOptimality with KMeansConfig": lambda: partition(config=sq.KMeansConfig()),
    "leaves bin 4 of 5 empty": lambda: partition(initial_labels=np.arange(50) % 4),
    "identical rows in different bins": lambda: sq.optimize_partition(
        [[1], [1], [2]], n_bins=2, initial_labels=[0, 1, 1]
    ),
    "Call provider.score": lambda: sq.optimize_partition(OBSERVED, n_bins=5),
    "0.5 at row 0": lambda: sq.information_report([[1], [2]], [0.5, 1]),
    "max_rows is 20": lambda: sq.certify_partition(
        SCORES, n_bins=4, config=sq.CertificationConfig(max_rows=20)
    ),
    "at most 512": lambda: sq.CertificationConfig(max_rows=513),
    "rank_rtol must be": lambda: sq.DExchangeConfig(rank_rtol=1),
    "Only JAX runs on a gpu": lambda: sq.ExecutionConfig("numpy", device="gpu"),
    "must be unique": lambda: sq.ScoreSchema(("a", "a")),
    "must sum to one": lambda: sq.MixtureParameterization([0.5, 0.6]),
    "where it must be positive": lambda: sq.scores_from_components([[1, 1]], [1, -2]),
}


@pytest.mark.parametrize("words", REFUSED)
def test_bad_calls_are_explained(words):
    with pytest.raises(sq.ContractError, match=re.escape(words)):
        REFUSED[words]()


def test_the_public_names():
    assert len(sq.__all__) == 62
    assert sq.ScoreQuantError is surecut.SurecutError
    assert not issubclass(sq.RefusalError, ValueError)


def test_numpy_integers_lists_and_a_bare_name_are_accepted():
    config = sq.DExchangeConfig(seed=np.int64(0), initializer_restarts=np.int32(8))
    assert (fit(SCORES.tolist(), np.int64(5), config=config).labels == fit().labels).all()
    by_name = partition(criterion=sq.ProfiledDOptimality(interest="mu"))
    assert by_name.criterion == sq.ProfiledDOptimality(np.array([0]))
    assert by_name.profiled_report.describe() == "interest: mu\nnuisance: a, b"


def test_data_frame_columns_are_kept_and_found_by_name():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(SCORES, columns=["mu", "a", "b"])
    result = fit(frame)
    assert result.schema == NAMED.schema
    assert (result.predict_scores(frame[["b", "mu", "a"]].assign(note="x")) == result.labels).all()
    with pytest.raises(sq.ContractError, match="no column named 'a'"):
        result.predict_scores(frame[["b", "mu"]])


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_plots_render(columns):
    pytest.importorskip("vl_convert")
    scores = inputs.mixture(400, columns)[0]
    result = fit(scores)
    assert "How full each bin is" in result.plot_summary(scores).to_svg()
    labelled = sq.optimize_partition(scores, n_bins=5)
    assert sq.plot_partition(labelled).spec == sq.plot_partition(result, scores).spec
