"""Reading a file with a clear error, and writing one so that it is never left half written."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from surecut.errors import ContractError

_STANDARD_STREAMS = {"/dev/stdout": 1, "/dev/stderr": 2}
_DESCRIPTOR = re.compile(r"(?:/dev|/proc/self)/fd/(\d+)")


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
    check_writable(path)
    target = path.resolve()
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
    try:
        descriptor = descriptor_of(path)
        if descriptor or (path.exists() and not path.is_file()):
            # A device, a pipe or a file that the shell has opened is written to, never replaced.
            with open(descriptor or path, "wb", closefd=not descriptor) as file:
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
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ContractError(
            f"Cannot write {path}: {error.strerror}. Any earlier file there is unchanged; "
            "free some space or choose another place."
        ) from error
    finally:
        if draft.exists():
            draft.unlink()


def descriptor_of(path: Path) -> int | None:
    """The number of the open file that a path such as /dev/stdout stands for."""
    numbered = _DESCRIPTOR.fullmatch(path.as_posix())
    return int(numbered[1]) if numbered else _STANDARD_STREAMS.get(path.as_posix())


def check_writable(path: Path) -> None:
    """Renaming a draft over a read-only file would succeed, so that has to be asked first."""
    if descriptor_of(path) or not os.path.isfile(path):  # noqa: PTH113 - this one never raises
        return
    if not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise ContractError(f"{path} is read-only. Make it writable, or write to another name.")


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
