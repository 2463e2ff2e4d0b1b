"""Rows out equal rows in, in order, and the cells that pass through keep their values."""

import csv
import io
import json

import numpy as np
import pytest

from surecut import ContractError
from surecut.tables import Table, csv_bytes, delimited, limits, read_table
from tests.tables.test_reading import blocks_of, read

PIECES = ["a", "é", ",", ";", '"', "\n", "\r\n", "\r", " ", "\t", "|", "日本", "x y", "'", "#"]
NUMBERS = ["1.50", "007", " 2 ", "-1e-3", "12345678901234567890", "NA"]


def generated(rng):
    """A header and rows: numbers, words or anything, with blank cells and wholly blank rows."""
    kinds, n_rows = rng.integers(3, size=rng.integers(1, 5)), rng.integers(3, 90)
    gaps = rng.choice([0, 0.1])

    def cell(kind):
        if kind == 0:
            return str(rng.choice(NUMBERS[: 5 + (gaps > 0)]))
        return "w" + "".join(rng.choice(PIECES, rng.integers(5))) if kind == 1 else " pad "

    rows = [[cell(kind) * int(rng.random() >= gaps) for kind in kinds] for _ in range(n_rows)]
    for at in np.flatnonzero(rng.random(n_rows) < gaps):
        rows[at] = [""] * len(kinds)
    rows[0] = [cell(kind) for kind in kinds]
    return [[f"c{at}" for at in range(len(kinds))], *rows]


def saved(rows, separator, ending, everything):
    """Well-formed CSV. A lone column is quoted as far as it must be to show that it is one."""
    special = separator + '"\r\n' + (",;\t| " if len(rows[0]) == 1 else "")

    def field(cell):
        needed = everything or set(special) & set(cell) or (not cell and len(rows[0]) == 1)
        return '"' + cell.replace('"', '""') + '"' if needed else cell

    return "".join(separator.join(map(field, row)) + ending for row in rows)


def passed(tables):
    """The rows that come out with a column added, as Python's `csv` reads them."""
    answered = (table.with_columns({"n": np.arange(table.n_rows)}) for table in tables)
    content = b"".join(csv_bytes(table, header=not at) for at, table in enumerate(answered))
    return [row[:-1] for row in csv.reader(io.StringIO(content.decode(), ""), strict=True)]


@pytest.mark.parametrize("seed", range(150))
def test_any_csv_passes_through(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    rows = generated(rng)
    style = rng.choice([",", ";", "\t"]), rng.choice(["\n", "\r\n", "\r"]), rng.random() < 0.2
    content = saved(rows, *style).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    assert passed([read(content)]) == rows
    monkeypatch.setattr(limits, "BLOCK_BYTES", int(rng.integers(5, 300)))
    assert passed(blocks_of(content, every_row=True)) == rows
    monkeypatch.setattr(delimited._Parser, "_regular", lambda self, text: None)
    assert passed([read(content)]) == rows


@pytest.mark.parametrize("seed", range(20))
def test_any_json_lines_pass_through(seed):
    header, *rows = generated(np.random.default_rng(seed))
    content = "".join(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)
    assert passed([read(content)]) == [header, *rows]


@pytest.mark.parametrize("seed", range(40))
def test_what_is_written_reads_back_and_never_runs(seed):
    rng = np.random.default_rng(seed)
    header, *rows = generated(rng)
    starts = ["", "", "=", "+", "'+", "''@", " -", "'"]
    rows = [[rng.choice(starts) + c if c[:1] == "w" else c for c in row] for row in rows]
    columns = dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))
    content = csv_bytes(Table.of(columns))
    table = read(content)
    assert {c.name: c.texts() for c in (table.whole or [table])[0].columns} == columns
    cells = [cell for row in csv.reader(io.StringIO(content.decode(), "")) for cell in row]
    assert not [cell for cell in cells if cell.lstrip()[:2] in ("=w", "+w", "-w", "@w")]


def test_a_set_of_signed_labels_is_no_formula():
    assert csv_bytes(Table.of({"a": ["-1|1", "-1|x"], "b": [1, 2]})) == b"a,b\n-1|1,1\n'-1|x,2\n"


def test_blank_rows_and_a_total_are_no_observations_but_keep_their_places():
    table = read("\n\nitem,x\n\na,1\n,\nb,2\nTotal,3\n\n\n")
    assert table.column("x").numbers().tolist() == [1, 2]
    answered = table.with_columns({"ok": [True, True], "y": [0.5, 2.5]}, {"ok": False})
    assert csv_bytes(answered).decode().split() == [
        *("item,x,ok,y", ",,false,", "a,1,true,0.5"),
        *(",,false,", "b,2,true,2.5", "Total,3,false,"),
    ]


@pytest.mark.parametrize(
    "cell", ["a;\nb;\nc;\n" * 30, "| a | b |\n|---|---|\n" * 40, "\tat f()\n" * 99]
)
def test_quoted_cells_have_no_say_in_the_separator(cell):
    assert read(f'id,text\n1,"{cell}"\n2,plain\n').column("text").texts() == [cell, "plain"]


@pytest.mark.parametrize(
    "lines",
    [
        ["My parcel is late", "I was charged twice; please refund", "I forgot my password"],
        ["Hello, it is late", "Thanks, it came", "No, it did not"],
        ["order 1", "order 2", "order 3"],
        ["2024-01-01 10:00", "2024-01-01 11:00"],
    ],
)
def test_one_column_of_text_is_not_split(lines):
    assert read("\n".join(["text", *lines])).column("text").texts() == lines


def test_separator_can_be_given():
    assert read("a:b\n1:2\n", separator=":").names == ("a", "b")
    assert read("a,b\n1,2\n", separator="none").names == ("a,b",)
    with pytest.raises(ContractError, match="separator must be one character"):
        read("a,b\n1,2\n", separator="commas")


def test_a_list_in_one_column_does_not_change_the_decimal_mark_of_another():
    table = read('tags,t,n\n"1,2",1.234,"1,234"\n"3,4",2.137,"2,500"\n')
    assert table.column("t").numbers().tolist() == [1.234, 2.137]
    with pytest.raises(ContractError, match="could have a decimal mark"):
        table.column("n").numbers()


def test_a_row_that_lacks_cells_is_named():
    with pytest.raises(ContractError, match=r"row 3: the file ends after 1 .* cut off"):
        read("rate,member\n0.31,True\n0.33")
    assert "row 3 has fewer" in read("rate,member\n0.31,True\n0.33\n0.2,True\n").findings[0].message


@pytest.mark.parametrize(
    "content",
    ["my card was stolen,cards\nwhere is my parcel,post\nnew card,cards\n", "a,0.5\nb,1.5\n"],
)
def test_a_first_row_of_data_is_not_taken_for_names(content):
    assert read(content).names == ("0", "1")


WORDS = {
    "cp1252": ["crème brûlée", "très élevé", "pièce jointe", "reçu"],
    "cp1250": ["Świętokrzyskie", "Małopolskie", "Dolnośląskie", "Łódzkie"],
    "cp1251": ["Иванов", "Петрова", "Смирнов", "Кузнецова"],
    "shift_jis": ["ご注文", "返品したい", "お問い合わせ", "配送"],
    "gbk": ["退款申请", "订单查询", "物流问题", "账户安全"],
}


@pytest.mark.parametrize("encoding", WORDS)
def test_encoding_is_found_and_named(encoding):
    content = ("name,x\n" + "".join(f"{word},1\n" for word in WORDS[encoding])).encode(encoding)
    for table in (read(content), read(content, encoding=encoding), *blocks_of(content)):
        assert table.column("name").texts() == WORDS[encoding]
        assert [finding.code for finding in table.findings] == ["encoding"]


def test_a_nul_is_named_by_its_line():
    with pytest.raises(ContractError, match="NUL in line 3"):
        read("a,b\n1,x\n2,\0y\n")


def test_a_row_in_another_encoding_is_named(monkeypatch):
    content = ("city,x\n" + "Köln,1\n" * 50).encode() + "Zürich,2\n".encode("cp1252")
    with pytest.raises(ContractError, match="line 52"):
        read(content)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 50)
    with pytest.raises(ContractError, match="line 52"):
        blocks_of(content)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_blocks_stay_small_whatever_the_line_ends(ending, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 600)
    assert max(block.n_rows for block in blocks_of(f"a,b{ending}" + f"1.5,2{ending}" * 2000)) <= 101


def test_a_split_at_spaces_is_named():
    assert read("Product name\niPhone 12\nPixel 7\n").findings[0].setting == "separator"


def test_blank_lines_under_a_wide_header_cannot_fill_the_memory():
    row = ",".join(["1.5"] * 500) + "\n"
    with pytest.raises(ContractError, match="200 times its size"):
        read(",".join(f"c{at}" for at in range(500)) + "\n" + row + "\n" * 70_000 + row)


def test_french_accents_are_not_taken_for_cyrillic(tmp_path):
    cells = [f"déjà vérifié à 3 € {row}" for row in range(50)]
    (tmp_path / "a.csv").write_bytes(
        "\n".join(["pièce,n", *(f"{c},1" for c in cells)]).encode("cp1252")
    )
    assert read_table(tmp_path / "a.csv").column("pièce").texts() == cells
