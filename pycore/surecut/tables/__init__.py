"""A file becomes a `Table` of named columns, and a `Table` becomes CSV."""

from surecut.tables.column import Categories, Column, Dates, Numbers
from surecut.tables.options import ReadOptions
from surecut.tables.reader import read_blocks, read_table, unpack_table
from surecut.tables.spelling import fold
from surecut.tables.table import Table
from surecut.tables.writer import csv_bytes, csv_pieces

__all__ = [
    "Categories",
    "Column",
    "Dates",
    "Numbers",
    "ReadOptions",
    "Table",
    "csv_bytes",
    "csv_pieces",
    "fold",
    "read_blocks",
    "read_table",
    "unpack_table",
]
