"""Faults that users of Evidently, Alibi Detect and NannyML have reported."""

import numpy as np
import pytest

from surecut.drift import check


def finding(result, column, aspect):
    return next(f for f in result.columns if (f.column, f.aspect) == (column, aspect))


def test_a_constant_column_gives_one_and_spoils_no_other():
    reference = {"currency": ["EUR"] * 12, "amount": np.arange(12) + 0.5}
    result = check(reference, {"currency": ["EUR"] * 7, "amount": np.arange(7) + 100.5})
    assert finding(result, "currency", "categories").p == 1
    assert [each.column for each in result.moved] == ["amount"]


def test_a_new_category_is_tested_and_named():
    reference = {"channel": ["web"] * 20 + ["phone"] * 20}
    result = check(reference, {"channel": ["web"] * 15 + ["phone"] * 15 + ["chat"] * 10})
    found = finding(result, "channel", "categories")
    assert found.new == ("chat",)
    assert set(found.summary.names) == {"web", "phone", "chat"}
    assert 0.001 < found.p < 0.004
    assert result.alarm


def test_a_small_reference_is_not_taken_as_the_exact_truth():
    result = check({"a": ["yes"] * 3 + ["no"] * 7}, {"a": ["yes"] * 400 + ["no"] * 600})
    assert finding(result, "a", "categories").p == pytest.approx(0.75, abs=0.005)
    assert not result.alarm


def test_missing_values_are_tested_apart_from_those_present():
    values = list(range(1, 11))
    result = check({"x": values * 2}, {"x": values + [None] * 10})
    assert finding(result, "x", "values").p == 1
    assert finding(result, "x", "missing").p == pytest.approx(0.00044, abs=5e-6)
    assert [each.aspect for each in result.moved] == ["missing"]


def test_a_chunk_is_taken_out_of_the_reference_that_contains_it():
    result = check({"x": range(1, 9)}, {"x": range(1, 5)})
    assert (result.overlap, result.reference_rows) == (4, 4)
    assert finding(result, "x", "values").effect == 1
