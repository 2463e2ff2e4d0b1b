"""Every number that ScoreQuant 0.4.0 gave for two small tables."""

import json

import numpy as np
import pytest

import surecut.binning as sq


@pytest.fixture(scope="module")
def reference(fixtures):
    return json.loads((fixtures / "binning" / "reference-values.json").read_text())


@pytest.fixture
def table(reference):
    return reference["weighted_table"]


def assert_matches(result, expected, skip=()):
    found = result.to_dict()
    for key in set(expected) - set(skip):
        if isinstance(expected[key], list | float):
            np.testing.assert_allclose(found[key], expected[key], 1e-9, 1e-11, err_msg=key)
        else:
            assert found[key] == expected[key], key


def same_cells(one, other):
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))


def test_information_report(table):
    report = sq.information_report(table["scores"], table["labels"], table["weights"])
    expected = table["information_report"]
    assert_matches(report, expected, skip=["retained_matrix"])
    np.testing.assert_allclose(np.abs(report.retained_matrix), np.abs(expected["retained_matrix"]))


@pytest.mark.parametrize("key", ["profiled_report_interest_0", "profiled_report_interest_0_2"])
def test_profiled_report(table, key):
    report = sq.profiled_information_report(
        table["scores"], table["labels"], interest=table[key]["interest"], weights=table["weights"]
    )
    assert_matches(report, table[key])


def test_fractional_information(table):
    shares, expected = table["fractional"]["responsibilities"], table["fractional"]["fisher"]
    found = sq.fractional_fisher_information(table["scores"], shares, table["weights"])
    np.testing.assert_allclose(found, expected)


def test_stability_reports(table, execution):
    optimal = table["certify_partition"]["labels"]
    for key, labels, criterion in [
        ("stability_report_d", table["labels"], None),
        ("stability_report_profiled_interest_0", table["labels"], sq.ProfiledDOptimality(0)),
        ("certified_labels_stability", optimal, None),
    ]:
        report = sq.exchange_stability_report(
            table["scores"],
            labels,
            weights=table["weights"],
            criterion=criterion,
            execution=execution,
        )
        assert_matches(report, table[key])


def test_certificate_and_its_geometry(table, execution):
    sample, expected = sq.ScoreSample(table["scores"], table["weights"]), table["certify_partition"]
    proof = sq.certify_partition(sample, n_bins=4)
    assert_matches(proof, expected, skip=["labels", "nodes_explored", "incumbent_was_optimal"])
    assert same_cells(proof.labels, expected["labels"])
    result = sq.optimize_partition(
        sample, n_bins=4, initial_labels=proof.labels, execution=execution
    )
    assert_matches(result.geometry, table["certified_labels_geometry"])


def test_efficient_bound_and_the_partition_it_starts(table, execution):
    sample = sq.ScoreSample(table["scores"], table["weights"])
    bound = sq.efficient_score_bound(sample, interest=0, n_bins=4, execution=execution)
    assert_matches(bound, table["efficient_score_bound_interest_0"])
    result = sq.optimize_partition(
        sample,
        n_bins=4,
        criterion=sq.ProfiledDOptimality(0),
        initial_labels=bound.labels,
        execution=execution,
    )
    expected = table["profiled_stable_partition_interest_0"]
    assert result.labels.tolist() == expected["labels"]
    assert result.objective == pytest.approx(expected["objective"])
    assert bound.gap_to(result) == pytest.approx(expected["gap_to_bound"])
    assert_matches(result.profiled_geometry, expected["profiled_geometry"])


def test_retention_uncertainty(reference):
    table = reference["unweighted_table"]
    scores, labels = table["scores"], np.array(table["labels"])
    for key, cells in [("95", labels), ("68", labels), ("labels_mod_2", labels % 2)]:
        expected = table[f"retention_uncertainty_{key}"]
        level = expected["confidence_level"]
        assert_matches(sq.retention_uncertainty(scores, cells, confidence_level=level), expected)
