"""How large a table may be. Past these limits a file is refused before it is parsed."""

from surecut.errors import ContractError

MAX_FILE_BYTES = 4 << 30
MAX_COLUMNS = 50_000
MAX_CELL_CHARACTERS = 10_000_000


def check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise ContractError(
            f"{name} holds more than the limit of {MAX_FILE_BYTES >> 30} GB. Fit on a random "
            "sample of its rows; `surecut predict` takes a CSV or Parquet file of any size."
        )


def check_columns(count: int, name: str) -> None:
    if count > MAX_COLUMNS:
        raise ContractError(
            f"{name} has {count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Check that each row is one observation, or remove the columns you do not need."
        )
