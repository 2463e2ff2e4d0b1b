"""A file as people save it gives the clean file's table, or a message that names the cause."""

import gzip
import io
from dataclasses import replace

import numpy as np
import pytest

from surecut import ContractError
from surecut.steps import finish
from surecut.tables import ReadOptions, Table, csv_bytes, limits, read_blocks, unpack_table

CLEAN = "label,score,count\ncafé,0.25,1200\ndog,-1.5,7\ncafé,0.125,30\ndog,0.5,4\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
BODY = CLEAN.split("\n", 1)[1]


def read(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return finish(unpack_table(io.BytesIO(content), "data.csv", ReadOptions(**options)))


def blocks_of(content, every_row=False):
    content = content.encode() if isinstance(content, str) else content
    return list(
        read_blocks(io.BufferedReader(io.BytesIO(content)), "data.csv", every_row=every_row)
    )


def assert_clean(table):
    assert len(table.columns) == 3
    assert table.column("label").codes_for(["café", "dog"]).tolist() == [0, 1, 0, 1]
    assert table.matrix(["score", "count"]).tolist() == [
        [0.25, 1200],
        [-1.5, 7],
        [0.125, 30],
        [0.5, 4],
    ]


VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": SEMICOLONS,
    "decimal commas, tabs": SEMICOLONS.replace(";", "\t"),
    "decimal commas, quoted": '"' + SEMICOLONS.replace(";", '","').replace("\n", '"\n"')[:-1],
    "German thousands": SEMICOLONS.replace("1200", "1.200"),
    "English thousands": CLEAN.replace("1200", '"1,200"'),
    "French thousands": SEMICOLONS.replace("1200", "1\u202f200"),
    "percent": CLEAN.replace("0.25", "25%").replace("0.125", "12.5 %"),
    "currency and minus sign": CLEAN.replace("1200", "$1200").replace("-", "−"),
    "Excel's separator line": "sep=;\n" + SEMICOLONS,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "UTF-8 with BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "title": "Scores of March\n\n" + CLEAN,
    "title with commas": "Exported 3 March, by hand\n" + CLEAN,
    "padded title": "Scores,,\n,,\n" + CLEAN,
    "preamble": "Scores\nRows:,4\n\n" + CLEAN,
    "title over semicolons": "Scores, March\n" + SEMICOLONS,
    "blank rows": "\n\n" + CLEAN.replace("\n", "\n\n"),
    "empty cell rows": CLEAN.replace("7\n", "7\n,,\n") + ",,\n   \n",
    "empty margins": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "pandas index": "".join(
        f"{n - 1 if n else ''},{x}\n" for n, x in enumerate(CLEAN.splitlines())
    ),
    "R row names": "label,score,count\n"
    + "".join(f"{n},{x}\n" for n, x in enumerate(BODY.split())),
    "total row": CLEAN + "Total,,1241\n",
    "Markdown fence": f"```csv\n{CLEAN}```\n",
    "full-width digits": CLEAN.replace("0.25", "０．２５"),
    "padding": CLEAN.replace(",", " , "),
    "upper case": CLEAN.upper(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_reads_as_the_clean_file(variant):
    assert_clean(read(VARIANTS[variant]))
    (block,) = blocks_of(VARIANTS[variant]) if variant != "no last newline" else [read(CLEAN)]
    assert_clean(block)


def test_a_class_called_total_is_kept():
    assert read(CLEAN + "total,0.5,3\n").n_rows == 5


def test_skipped_title_is_reported():
    assert "starts in row 3" in read(VARIANTS["title"]).findings[0].message


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("score\n0,5\n1,25\n3\n", [0.5, 1.25, 3]),
        ("My scores\n\nscore\n0.5\n1.25\n3\n", [0.5, 1.25, 3]),
        ("0.5\n1.25\n3\n", [0.5, 1.25, 3]),
    ],
)
def test_single_column(content, expected):
    (column,) = read(content).columns
    assert column.numbers().tolist() == expected


def test_single_column_of_sentences_keeps_its_commas():
    lines = [f"sentence {n}" for n in range(12)] + ["yes, please"]
    assert read("text\n" + "\n".join(lines)).column("text").texts() == lines


def test_whole_numbers_above_decimals_are_a_header():
    assert read("10,2,7\n0.7,0.2,0.1\n0.1,0.2,0.7\n").names == ("10", "2", "7")


def test_quoted_line_breaks_and_row_numbers():
    table = read('text,x\n"two\nlines",1\n"a ""b""",2\nc,3\nd,oops\n')
    assert table.column("text").texts()[:2] == ["two\nlines", 'a "b"']
    with pytest.raises(ContractError, match=r"data\.csv, row 5, column 'x': found 'oops'"):
        table.column("x").numbers()


@pytest.mark.parametrize("cell", ["nan", "", "NA", "n/a", "NULL", "#N/A", "None", "-", "?"])
def test_missing_numbers(cell):
    column = read(f"title\n\na,b\n1,2\n\n3,{cell}\n5,6\n").column("b")
    np.testing.assert_array_equal(column.numbers(missing=True), [2, np.nan, 6])
    with pytest.raises(ContractError, match="row 6, column 'b'"):
        column.numbers()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,a\n1,2\n", "more than one column named 'a'"),
        ("a,b\n1,2\n1,2\n1,2\n3,4,5\n1,2\n", "row 5: found 3 cells"),
        ('a,b\n1,x\n1,x\n2,"open\n3,y\n', "row 4: a quoted cell is not closed"),
        (bytes(range(256)) * 4, "not text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged or unfinished.*gzip"),
        (b"PK\3\4 nothing", "not an Excel workbook"),
        (b"\x93NUMPY\1\0", "not a NumPy array"),
        ("x," * 50_000 + "x\n", "the limit is 50,000"),
    ],
)
def test_bad_file_is_refused_by_name(content, message):
    with pytest.raises(ContractError, match=f"data.csv.*{message}"):
        read(content)


def test_ambiguous_number_is_not_guessed():
    with pytest.raises(ContractError, match=r"row 2.*'1\.234' which could have a decimal mark"):
        read("a;b\n1.234;x\n950;y\n").column("a").numbers()


def test_ambiguous_comma_between_tabs_is_not_guessed():
    with pytest.raises(ContractError, match="could have a decimal mark"):
        read("a\tb\n1,234\tx\n2,500\ty\n").column("a").numbers()


def test_rows_above_a_repeated_header_are_not_taken_for_a_title():
    with pytest.raises(ContractError, match="row 7, column 'score': found 'score'"):
        read(CLEAN + "\n" + CLEAN + BODY * 4).column("score").numbers()


def test_size_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    for content in ("a\n" + "1\n" * 600, gzip.compress(b"a\n" + b"1\n" * 600)):
        with pytest.raises(ContractError, match="more than the limit"):
            read(content)


def test_workbook():
    openpyxl = pytest.importorskip("openpyxl")
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    rows = [["café", 0.25, 1200], [], ["dog", -1.5, 7], ["café", 0.125, 30], ["dog", 0.5, 4]]
    for row in [["Scores"], [], ["label", "score", "count"], *rows]:
        sheet.append(row)
    book.save(content)
    table = read(content.getvalue())
    assert_clean(table)
    assert "read the sheet 'Data'" in table.findings[-1].message


def test_npy():
    values, content = np.arange(6.0).reshape(3, 2) / 7, io.BytesIO()
    np.save(content, values)
    np.testing.assert_array_equal(read(content.getvalue()).matrix(["0", "1"]), values)


def test_pickled_npy_is_refused():
    content = io.BytesIO()
    np.save(content, np.array([{"a": 1}], object))
    with pytest.raises(ContractError, match="not a NumPy array"):
        read(content.getvalue())


def test_parquet_keeps_long_identifiers():
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    content = io.BytesIO()
    parquet.write_table(arrow.table({"id": [2**60 + 1, None], "x": [0.5, None]}), content)
    for table in (read(content.getvalue()), *blocks_of(content.getvalue())):
        assert csv_bytes(table) == f"id,x\n{2**60 + 1},0.5\n,\n".encode()


def test_blocks_equal_the_whole_and_keep_row_numbers(monkeypatch):
    monkeypatch.setattr("surecut.tables.limits.BLOCK_BYTES", 90)
    content = "id,text,x\n" + "".join(f'{n:03},"a\nb",{n}.5\n' for n in range(200))
    blocks = blocks_of(content)
    assert len(blocks) > 10
    joined = b"".join(csv_bytes(block, header=not at) for at, block in enumerate(blocks))
    assert joined == content.encode()
    with pytest.raises(ContractError, match="row 102, column 'x'"):
        blocks_of("id,x\n" + "7,1.5\n" * 100 + "8,oops\n")[-1].column("x").numbers()


@pytest.mark.parametrize("seed", range(60))
def test_reused_lines_give_what_the_cells_give(seed):
    rng = np.random.default_rng(seed)
    numbers = rng.choice(["1.50", "007", " 2 ", "-1e-3", "+4", "-inf", "nan"], 2)
    words = rng.choice(["a", " b", "é", "", "x\ty", "#", "=1", " @a", "\x0c", "\u2028"], 2)
    kinds = [(numbers,), (numbers, words), (words, numbers, numbers)][seed % 3]
    lines = [",".join(rng.choice(cells) for cells in kinds) for _ in range(6)]
    lines.insert(rng.integers(7), rng.choice(["", "", " "]))
    header = ",".join(["x", "bin", "y"][: len(kinds)])
    table = read(rng.choice(["\n", "\r\n", "\r"]).join([header, *lines, ""]))
    added = {rng.choice(["bin", "new"]): [rng.choice(["p", "p,q", "=p"])] * table.n_rows}
    for changed in (table, table.with_columns(added), table.take(np.arange(table.n_rows)[::-1])):
        assert csv_bytes(changed) == csv_bytes(replace(changed, verbatim=None))


@pytest.mark.parametrize("quote", ["", '"'])
@pytest.mark.parametrize("last", ["fox", "'=1"])
def test_a_file_read_and_written_in_many_runs_keeps_every_cell(monkeypatch, quote, last):
    monkeypatch.setattr("surecut.tables.limits.STEP_BYTES", 5000)
    monkeypatch.setattr("surecut.tables.writer._CELLS_PER_STEP", 1)
    # New labels keep arriving, so each run of rows numbers them in its own way.
    labels = [["dog", "", f"cat{row // 700}"][row % 7 % 3] for row in range(2999)] + [last]
    lines = [f"{quote}{label}{quote},{row}.50" for row, label in enumerate(labels)]
    table = read("\n".join(["label,x", *lines, ""]))
    label, cells = table.column("label"), [*labels[:-1], last.lstrip("'")]
    assert label.distinct.spellings == list(dict.fromkeys(cells))
    assert [label.distinct.spellings[code] for code in label.distinct.codes] == cells
    assert label.take(np.array([2999, 702])).texts() == [cells[2999], cells[702]]
    assert table.column("x").texts(slice(400, 2900)) == [f"{row}.50" for row in range(400, 2900)]
    written = csv_bytes(table.with_columns({"odd": np.arange(3000) % 2 == 1})).decode()
    assert written.splitlines()[1:] == [
        f"{label},{row}.50,{str(row % 2 == 1).lower()}" for row, label in enumerate(labels)
    ]


def test_clean_rows_are_written_without_being_split_again(monkeypatch):
    table = read(CLEAN).with_columns({"n": [1, 2, 3, 4]})
    monkeypatch.delattr(np, "loadtxt")
    assert csv_bytes(table).decode().splitlines()[:2] == ["label,score,count,n", "café,0.25,1200,1"]


@pytest.mark.parametrize("seed", range(20))
def test_what_is_written_reads_back(seed):
    rng = np.random.default_rng(seed)
    pieces = ["a", "é", ",", ";", '"', "\n", "x y", "\t", "|", "日本"]
    texts = ["w" + "".join(rng.choice(pieces, rng.integers(4))) for _ in range(80)]
    numbers = rng.normal(size=80) * 10.0 ** rng.integers(-20, 20, 80)
    table = read(csv_bytes(Table.of({"text": texts, "x": numbers})))
    assert table.column("text").texts() == texts
    np.testing.assert_array_equal(table.column("x").numbers(), numbers)
