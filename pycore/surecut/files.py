"""Reading a file with a clear error, and writing one so that it is never left half written."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from surecut.errors import ContractError


@contextmanager
def reading(path: Path) -> Iterator[io.BufferedReader]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise ContractError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    with file:
        yield file


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once the block has ended without an error."""
    target = path.resolve()
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
    try:
        if path.exists() and not path.is_file():
            # A device or pipe, such as /dev/stdout, is written to and never replaced.
            with path.open("wb") as file:
                yield file
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise ContractError(
            f"Cannot write {path}: {error.strerror}. Any earlier file there is unchanged; "
            "free some space or choose another place."
        ) from error
    finally:
        if draft.exists():
            draft.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
