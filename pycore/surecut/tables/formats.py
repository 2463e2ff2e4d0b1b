"""The formats that are read, and those that are only named. A new one is a line in `FORMATS`."""

import pkgutil
import re
from typing import Any, NamedTuple

HEAD_BYTES = 512


class Format(NamedTuple):
    """`signature` matches a file's first bytes. The functions are `module:name`, imported on use.

    Both take `(stream, name, options)`. `read` returns a `Table`, or steps that end in one, and
    `blocks` yields tables of consecutive rows. Without `blocks` a file is always read whole.
    Unless the format `is_text`, the stream is seekable, and any exception means a damaged file.
    """

    title: str
    signature: bytes
    read: str
    blocks: str | None = None
    is_text: bool = False


GZIP, ZIP = b"\x1f\x8b", b"PK\3\4"

# The first two are zips, which are told apart by the names of their members.
WORKBOOK = Format("an Excel workbook (.xlsx)", ZIP, "workbook:read_workbook")
ARRAYS = Format("a set of NumPy arrays of numbers or text (.npz)", ZIP, "binary:read_arrays")
FORMATS = (
    Format("a NumPy array of numbers or text (.npy)", rb"\x93NUMPY", "binary:read_array"),
    Format(
        "a Parquet file", rb"PAR1[\x00-\x08\x15]", "binary:read_parquet", "binary:parquet_blocks"
    ),
    Format("a ROOT file", rb"root\0", "root_trees:read_tree", "root_trees:tree_blocks"),
    Format("an FCS file", rb"FCS\d\.\d {4}", "fcs:read_cells", "fcs:cell_blocks"),
    Format(
        "JSON Lines",
        rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"',
        "records:read_records",
        "records:record_blocks",
        is_text=True,
    ),
    Format("CSV", b"", "delimited:read_delimited", "delimited:delimited_blocks", is_text=True),
)

_UNPACK, _EXPORT = "Unpack it first", "Save the table as CSV or Parquet"
NOT_READ = (
    (rb"BZh\d1AY", "packed with bzip2", _UNPACK),
    (rb"\xfd7zXZ", "packed with xz", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "packed with Zstandard", _UNPACK),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (rb"Rar!\x1a", "a RAR archive", _UNPACK),
    (rb".{257}ustar[\0 ][0 ][0\0]", "a tar archive", _UNPACK),
    (rb"ARROW1\0|FEA1\0|\xff\xff\xff\xff", "a Feather or Arrow file", _EXPORT),
    (rb"\x89HDF", "an HDF5 file", _EXPORT),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT),
    (rb"\x80[\x02-\x05]", "a Python pickle", _EXPORT),
    (rb"RD[AX]\d\n|X\n\0\0", "an R data file", _EXPORT),
    (rb"\$FL[23]|<stata_dta>|MATLAB \d\.\d MAT", "an SPSS, Stata or MATLAB file", _EXPORT),
    (rb"\xd0\xcf\x11\xe0", "an old or locked Excel file", "Save it as .xlsx or CSV"),
    (rb"PK\x03\x04.{26}mimetypeapplication/vnd.oasis", "an OpenDocument file", "Save it as .xlsx"),
    (rb"%PDF-", "a PDF", _EXPORT),
    (rb"\x89PNG|\xff\xd8\xff", "a picture", _EXPORT),
    (rb"(?i)\s*<(!doctype|html|\?xml)", "a web page or XML", "Download the raw file, as CSV"),
    (rb"version https://git-lfs", "a Git LFS pointer", "Run `git lfs pull` to fetch the data"),
)


def matches(signature: bytes, head: bytes) -> bool:
    return re.match(signature, head, re.DOTALL) is not None


def function(path: str) -> Any:
    return pkgutil.resolve_name(f"{__package__}.{path}")
