"""How large a table may be. Past these limits a file is refused before it is parsed."""

from surecut.errors import ContractError

MAX_FILE_BYTES = 4 << 30
MAX_PACKING_RATIO = 200
MAX_COLUMNS = 50_000
MAX_CELL_CHARACTERS = 10_000_000
MAX_ROW_BYTES = 64 << 20

# How much text is read between two reports of progress, and how much makes a block of rows.
STEP_BYTES = 1 << 20
BLOCK_BYTES = 4 << 20


def check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise ContractError(
            f"{name} holds more than the limit of {MAX_FILE_BYTES >> 30} GB. Fit on a random "
            "sample of its rows; `surecut predict` takes a CSV or Parquet file of any size."
        )


def check_unpacked(size: int, packed_size: int, name: str) -> None:
    """Also stops a small file that unpacks to gigabytes, long before it fills the memory."""
    check_size(size, name)
    if size > max(256 << 20, MAX_PACKING_RATIO * packed_size):
        raise ContractError(
            f"{name} unpacks to more than {MAX_PACKING_RATIO} times its size, which is the limit. "
            "If it is the table you meant, save it as plain CSV."
        )


def check_row(size: int, name: str) -> None:
    if size > MAX_ROW_BYTES:
        raise ContractError(
            f"{name} has a row, or a run of blank lines, of more than {MAX_ROW_BYTES >> 20} MB, "
            "which is the limit. Check that it is the table you meant."
        )


def check_columns(count: int, name: str) -> None:
    if count > MAX_COLUMNS:
        raise ContractError(
            f"{name} has {count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Check that each row is one observation, or remove the columns you do not need."
        )
