"""A file becomes a `Table` of named columns, and a `Table` becomes CSV."""

from surecut.tables.column import Categories, Column, Dates, Distinct, Numbers
from surecut.tables.options import ReadOptions
from surecut.tables.reader import read_blocks, read_table, unpack_table
from surecut.tables.spelling import fold
from surecut.tables.table import Table
from surecut.tables.writer import csv_bytes

__all__ = [
    "Categories",
    "Column",
    "Dates",
    "Distinct",
    "Numbers",
    "ReadOptions",
    "Table",
    "csv_bytes",
    "fold",
    "read_blocks",
    "read_table",
    "unpack_table",
]
