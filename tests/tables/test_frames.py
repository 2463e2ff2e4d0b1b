"""A data frame keeps its types and its index, on the way in and on the way out."""

import io
from datetime import date

import numpy as np
import pytest

from surecut import ContractError
from surecut.steps import finish
from surecut.tables import Table, csv_bytes, unpack_table

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

LONG_ID = 2**60 + 1


def mixed():
    times = pd.to_datetime(["2024-01-01 10:00", None, "2024-07-01 00:00"])
    return pd.DataFrame(
        {
            "text": ["NA", None, "007"],
            "integer": pd.array([LONG_ID, None, 3], "Int64"),
            "float": np.array([0.1, np.nan, 2], np.float32),
            "boolean": pd.array([True, None, False], "boolean"),
            "time": times.tz_localize("Europe/Paris"),
            "list": [[0.5, 1.0], None, [2.0, 3.0]],
            "naive": times,
            "day": [date(2024, 1, 1), None, date(2024, 1, 2)],
            "category": pd.Categorical(["a", None, "b"]),
        }
    )


LIBRARIES = {"pandas": lambda f: f, "polars": pl.from_pandas, "pyarrow": pa.Table.from_pandas}


@pytest.mark.parametrize("library", LIBRARIES)
def test_types_and_values_are_kept(library):
    table = Table.of(LIBRARIES[library](mixed()))
    assert [column.typed for column in table.columns] == [*table.names[:6], "time", "time", "text"]
    assert all(column.nulls.tolist() == [False, True, False] for column in table.columns)
    assert csv_bytes(table).decode().splitlines()[1:3] == [
        f'NA,{LONG_ID},0.1,true,2024-01-01T10:00:00+01:00,"[0.5, 1.0]",'
        "2024-01-01T10:00:00,2024-01-01,a",
        ",,,,,,,,",
    ]
    assert str(table.column("time").try_dates().values[2]) == "2024-06-30T22:00:00"


@pytest.mark.parametrize("library", LIBRARIES)
def test_frame_comes_back_in_its_library(library):
    added = {"p": np.array([0.25, 0.5]), "reason": ["", "blank"], "ok": np.array([True, False])}
    table = Table.of(LIBRARIES[library](mixed())).take(np.array([2, 1])).with_columns(added)
    result, expected = table.to_frame(), LIBRARIES[library](mixed().iloc[[2, 1]].assign(**added))
    assert type(result) is type(expected)
    if library == "pyarrow":
        assert result.to_pylist() == expected.select(result.column_names).to_pylist()
    else:
        assert result.equals(expected)


@pytest.mark.parametrize(
    ("index", "names"),
    [
        (pd.RangeIndex(3), ()),
        (pd.Index([7, 2, 2]), ()),
        (pd.Index(["a", "b", "c"]), ()),
        (pd.Index([7, 2, 2], name="patient"), ("patient",)),
        (pd.date_range("2024-01-01", periods=3), ("index",)),
        (pd.period_range("2024-01", periods=3, freq="M"), ("index",)),
        (pd.MultiIndex.from_arrays([[1, 1, 2], list("xyx")], names=["a", "b"]), ("a", "b")),
    ],
)
def test_index(index, names):
    frame = pd.DataFrame({0: [0.1, 0.2, 0.3]}, index)
    table = Table.of(frame)
    assert table.names == (*names, "0")
    assert table.without_index_columns().names == ("0",)
    assert table.to_frame().equals(frame)
    assert (
        table.take(np.array([2, 0])).aligned({"y": [1, 2]}).to_frame().index.equals(index[[2, 0]])
    )


def test_a_files_columns_become_numbers_only_without_loss():
    content = b",n,x,zip,id\nr,1,0.5,00501,12345678901234567890\ns,2,,10001,2\n"
    frame = finish(unpack_table(io.BytesIO(content), "data.csv")).to_frame()
    assert frame.loc["r"].tolist() == [1, 0.5, "00501", "12345678901234567890"]
    assert frame["n"].dtype == np.int64


def test_repeated_names_are_refused():
    with pytest.raises(ContractError, match="more than one column"):
        Table.of(pd.DataFrame([[1, 2]], columns=["a", "a"]))
