"""Each format that users bring is read, or is named for what it is."""

import gzip
import io
import json
import pickle
import zipfile
from datetime import timedelta

import numpy as np
import pytest

from surecut import ContractError
from surecut.tables import csv_bytes, limits
from tests.tables.test_reading import CLEAN, assert_clean, blocks_of, read

ROWS = [["café", 0.25, 1200], ["dog", -1.5, 7], ["café", 0.125, 30], ["dog", 0.5, 4]]
RECORDS = [dict(zip(["label", "score", "count"], row, strict=True)) for row in ROWS]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
SHEET = "xl/worksheets/sheet1.xml"


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as container:
        for name, member in members.items():
            container.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def npz(**arrays):
    members = {f"{key}.npy": io.BytesIO() for key in arrays}
    for member, array in zip(members.values(), arrays.values(), strict=True):
        np.save(member, array)
    return zipped({name: member.getvalue() for name, member in members.items()})


def workbook(sheets, formats=()):
    openpyxl = pytest.importorskip("openpyxl")
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for cell, format in formats:
        sheet[cell].number_format = format
    book.save(content)
    return content.getvalue()


def rewritten(content, old, new):
    with zipfile.ZipFile(io.BytesIO(content)) as container:
        return zipped(
            {name: container.read(name).replace(old, new) for name in container.namelist()}
        )


SAMPLES = {
    "JSON Lines": LINES,
    "JSON Lines, gzipped": gzip.compress(LINES.encode(), mtime=0),
    "JSON list": json.dumps(RECORDS, indent=1),
    "zipped CSV": zipped({"d/": "", "d/data.csv": CLEAN, "__MACOSX/d/._data.csv": "\0"}),
    "npz": npz(**{key: [record[key] for record in RECORDS] for key in RECORDS[0]}),
    "spaces": CLEAN.replace(",", " "),
    "aligned spaces": "".join(f"  {line.replace(',', '   ')} \n" for line in CLEAN.splitlines()),
    "savetxt's header": "# " + CLEAN.replace(",", " "),
    "R's write.table": '"label" "score" "count"\n'
    + "".join(f'"{n}" "{a}" {b} {c}\n' for n, (a, b, c) in enumerate(ROWS)),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "spaces before quotes": "score, label, count\n"
    + "".join(f'{b}, "{a}", {c}\n' for a, b, c in ROWS),
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_format_reads_as_the_clean_file(sample):
    for table in (read(SAMPLES[sample]), *blocks_of(SAMPLES[sample])):
        assert_clean(table)
        assert table.whole is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"BZh91AY&SY", "bzip2"),
        (b"\xfd7zXZ\0", "xz"),
        (b"ARROW1\0\0", "Feather"),
        (pickle.dumps(RECORDS), "pickle"),
        (b"<!DOCTYPE html><html>", "web page"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "several files: 'a.csv', 'b.csv'"),
        (zipped({"a.zip": zipped({"a.csv": CLEAN})}), "another archive"),
        (npz(a=np.ones(3), b=np.ones(4)), "different lengths"),
        (npz(a=np.array([{}], object)), "not a set of NumPy arrays"),
        (LINES + '{"label": "do', "row 5: this is not valid JSON"),
        (LINES + "[1]\n", "row 5: a row must be an object"),
        ('{"a": "\\ud800"}', "not valid JSON"),
        ('{"a": ' + "[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_is_not_read_is_named(content, message):
    for reading in (read, blocks_of):
        with pytest.raises(ContractError, match=f"data.csv.*{message}"):
            reading(content)


@pytest.mark.parametrize("content", [zipped({"a.csv": CLEAN * 50}), npz(a=np.zeros(500))], ids="zn")
def test_size_limit_holds_inside_a_zip(monkeypatch, content):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    assert len(content) < 1000
    with pytest.raises(ContractError, match="more than the limit"):
        read(content)


def test_a_matrix_in_an_npz_gives_numbered_columns():
    content = npz(p=np.eye(3)[:, :2], label=[0, 1, 1], seed=7)
    assert read(content).names == ("p_0", "p_1", "label")
    assert read(content, sheet="p").names == ("0", "1")


def test_a_file_in_a_zip_is_chosen_as_a_sheet():
    assert_clean(read(zipped({"a.csv": "x\n1\n", "b.csv": CLEAN}), sheet="b.csv"))


def test_a_key_that_comes_after_the_header_was_written_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 64)
    assert read(LINES + '{"late": 1}\n').names[-1] == "late"
    with pytest.raises(ContractError, match="row 5: 'late'"):
        blocks_of(LINES + '{"late": 1}\n')


def test_sheets():
    notes = [["Column", "Meaning"], ["label", "The class"], ["score", "Its score"]]
    content = workbook({"Read me": notes, "Data": [list(RECORDS[0]), *ROWS * 5]})
    assert read(content).names == tuple(RECORDS[0])
    assert "read the sheet 'Data', and not 'Read me'" in read(content).findings[0].message
    assert read(content, sheet="read ME").names == read(content, sheet="1").names == tuple(notes[0])
    with pytest.raises(ContractError, match=r"no sheet 'x'\. Choose one of 'Read me', 'Data'"):
        read(content, sheet="x")


def test_postcodes_keep_the_zeros_that_excel_shows():
    content = workbook({"a": [["zip", "n"], [501, 501], [10001, 2]]}, [("A2", "00000")])
    assert csv_bytes(read(content)) == b"zip,n\n00501,501\n10001,2\n"


def test_formulas_need_their_results():
    content = workbook({"a": [["x", "y"], [1, 2], [3, "=A3*2"]]})
    empty = b"<v />" if b"<v />" in zipfile.ZipFile(io.BytesIO(content)).read(SHEET) else b"<v></v>"
    for unsaved in (content, rewritten(content, empty, b"<v>0</v>")):
        with pytest.raises(ContractError, match="cell B3: its formula has never been calculated"):
            read(unsaved)
    assert read(rewritten(content, empty, b"<v>6</v>")).column("y").texts() == ["2", "6"]
    zero = rewritten(rewritten(content, empty, b"<v>0</v>"), b'fullCalcOnLoad="1"', b"")
    assert read(zero).column("y").texts() == ["2", "0"]


def test_parquet_values_are_unchanged():
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    vector, content = np.linspace(0, 1, 1536).tolist(), io.BytesIO()
    columns = {
        "zoned": arrow.array([0, None], arrow.timestamp("ms", "Asia/Kolkata")),
        "naive": arrow.array([1, None], arrow.timestamp("ns")),
        "clock": arrow.array([3_600_000_001, None], arrow.time64("us")),
        "bytes": [b"\xff\0", None],
        "list": [vector, None],
    }
    parquet.write_table(arrow.table(columns), content)
    cells = [column.texts() for column in read(content.getvalue()).columns]
    assert [first for first, _ in cells] == [
        "1970-01-01T05:30:00+05:30",
        "1970-01-01T00:00:00.000000001",
        "01:00:00.000001",
        "ff00",
        json.dumps(vector),
    ]
    assert {second for _, second in cells} == {""}


def test_a_workbooks_long_numbers_and_durations_stay_as_they_were_typed():
    book, content = pytest.importorskip("openpyxl").Workbook(), io.BytesIO()
    for row in (["id", "took"], [1e16, timedelta(hours=30)], [1.23e17, timedelta(seconds=61)]):
        book.active.append(row)
    book.save(content)
    table = read(content.getvalue())
    assert table.column("id").texts() == ["10000000000000000", "123000000000000000"]
    assert table.column("took").texts() == ["30:00:00", "0:01:01"]
