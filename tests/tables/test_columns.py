import csv

import numpy as np
import pytest

from surecut import ContractError
from surecut.tables import Table, csv_bytes, read_table


def column(*cells):
    return Table.of({"c": list(cells)}).column("c")


def test_spellings_of_a_label_are_one_category():
    found = column("Cat", "cat", " cat ", "1", "1.0", "10", "2").categories()
    assert found.names == ("1", "2", "10", "Cat")
    assert found.codes.tolist() == [3, 3, 3, 0, 0, 2, 1]
    assert set(found.merged) == {"cat", " cat "}


def test_unicode_forms_of_a_label_are_one_category():
    assert len(column("café", "cafe\u0301", "ｃａｆé").categories().names) == 1


def test_identifiers_with_leading_zeros_stay_apart():
    assert len(column("007", "7", "1_0", "10").categories().names) == 4


def test_exact_name_wins_over_a_folded_one():
    assert column("a", "A", "B ", "z", "1.0").codes_for(["A", "a", "b", "1"]).tolist() == [
        1,
        0,
        2,
        -1,
        3,
    ]


def test_every_missing_column_is_named():
    with pytest.raises(ContractError, match="no column named 'b', 'c'"):
        Table.of({" A ": [1]}).select(["a", "b", "c"])


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-03-01", "2024-03-25"),
        ("01/03/2024", "25/03/2024"),
        ("3/1/24", "3/25/24"),
        ("1.3.2024 00:00", "25.3.2024 12:00 AM"),
        ("2024/03/01", "2024/3/25"),
        ("1 Mar 2024", "March 25th, 2024"),
        ("Fri, 01-Mar-24", "20240325"),
        ("2024-03-01T01:00:00+01:00", "2024-03-25T00:00:00Z"),
    ],
)
def test_date_spellings(cells):
    expected = np.array(["2024-03-01", "2024-03-25"], "datetime64[s]")
    np.testing.assert_array_equal(column(*cells).dates(), expected)


@pytest.mark.parametrize(
    ("cells", "message"),
    [(("01/01/2024", "01/02/2024"), "day or the month first"), (("2024-01-01", "soon"), "a date")],
)
def test_unclear_dates_are_refused(cells, message):
    with pytest.raises(ContractError, match=f"row 1.*{message}"):
        column(*cells).dates()


def test_cells_come_out_as_they_went_in(tmp_path):
    content = b",id,x\n0,007,1.50\n1,12345678901234567890,1e-3\n"
    (tmp_path / "in.csv").write_bytes(content)
    assert csv_bytes(read_table(tmp_path / "in.csv")) == content


def test_text_never_becomes_a_formula():
    cells = ["=1+1", "+SUM(A1)", "-2+3", "@x", "\t=1", " =1", "-1.5", "-1e-7", "+3", "a=b"]
    lines = [row[0] for row in csv.reader(csv_bytes(Table.of({"=c": cells})).decode().splitlines())]
    assert lines == ["'=c", *(f"'{cell}" for cell in cells[:6]), *cells[6:]]


def test_added_column_never_replaces_the_users():
    table = Table.of({"bin": ["x"], "input_bin": ["y"]}).with_columns({"bin": [3], "ok": [True]})
    assert csv_bytes(table) == b"input_input_bin,input_bin,bin,ok\nx,y,3,true\n"


def test_data_frame_keeps_names_and_gaps():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"t": ["a", None], "n": pandas.array([1, None], "Int64")})
    table = Table.of(frame)
    assert table.column("t").categories(missing=True).codes.tolist() == [0, -1]
    np.testing.assert_array_equal(table.column("n").numbers(missing=True), [1, np.nan])


def test_a_class_called_na_can_be_kept():
    labels = column("EU", "NA", None)
    assert labels.categories(missing=True).names == ("EU",)
    assert labels.categories(missing=True, missing_texts=()).codes.tolist() == [0, 1, -1]
    assert labels.nulls.tolist() == [False, False, True]


def test_unreadable_numbers_are_marked():
    cells = column("12%", "", "unknown", "inf", "3")
    values, unreadable = cells.try_numbers()
    np.testing.assert_array_equal(values, [0.12, np.nan, np.nan, np.nan, 3])
    assert unreadable.tolist() == [False, False, True, True, False]


def test_order_of_day_and_month_is_given_shown_or_undecided():
    cells = column("01/02/2024", "03/03/2024", "", "soon")
    undecided = cells.try_dates()
    assert undecided.day_first is None
    assert undecided.ambiguous.tolist() == [True, False, False, False]
    assert undecided.unreadable.tolist() == [True, False, False, True]
    assert str(cells.try_dates(day_first=False).values[0]) == "2024-01-02T00:00:00"
    assert column("01/02/2024", "13/02/2024").try_dates().day_first is True


@pytest.mark.parametrize("decimals", [3, 12, 20])
def test_floats_are_written_as_python_writes_them(decimals):
    rng = np.random.default_rng(0)
    values = (rng.uniform(-1, 1, 2000) * 10.0 ** rng.integers(-7, 2, 2000)).round(decimals)
    values[:5] = 0, 1, np.inf, 1e22, np.nan
    written = Table.of({"x": values}).columns[0]
    expected = [repr(value).replace("nan", "") for value in values.tolist()]
    assert written.texts() == written.cells.tolist() == expected
