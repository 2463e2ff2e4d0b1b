"""Following standard input that may never end, so that stopping at any moment loses nothing.

Rows are written as they are answered, and the state is saved after the rows that it has learned.
"""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from time import monotonic
from typing import BinaryIO

import click
import numpy as np

from surecut.errors import ContractError
from surecut.files import write_bytes
from surecut.tables import ReadOptions, Table, csv_bytes, read_blocks
from surecut.workflows.workflow import EndlessFollower

# A save waits this long after the one before, or 20 times as long as that one took.
SAVE_SECONDS = 1.0
# A signal is heard between blocks, so none may take long.
BLOCK_ROWS = 2000


class Log:
    """A CSV file that is written in place, and added to after a restart.

    A run that was killed outright may have written rows after its last saved state. They begin at
    byte `position`, and are passed over where they are answered again in the same words.
    """

    def __init__(self, file: BinaryIO, header: bytes, resumed: bool, position: int | None) -> None:
        self._file = file
        self._end = file.seek(0, os.SEEK_END)
        file.seek(0)
        if resumed and file.read(len(header)) == header:
            self.position = self._end if position is None else min(position, self._end)
        else:
            file.truncate(0)
            self.position = self._end = 0
            self.write(header)

    def write(self, content: bytes) -> None:
        if self.position < self._end:
            self._file.seek(self.position)
            earlier = self._file.read(len(content))
            if content.startswith(earlier):
                content, self.position = content[len(earlier) :], self.position + len(earlier)
            else:
                self._file.seek(self._end - 1)
                content, self.position = b"\n" * (self._file.read(1) != b"\n") + content, self._end
        self._file.write(content)
        self._file.flush()
        self.position += len(content)

    def sync(self) -> None:
        os.fsync(self._file.fileno())


class Following:
    def __init__(
        self,
        follower: EndlessFollower,
        out: Path | None,
        printed: bool,
        save: Path | None,
        reading: ReadOptions,
    ) -> None:
        self._reading = replace(reading, growing=save is not None)
        self._follower, self._out, self._printed, self._save = follower, out, printed, save
        self._log: Log | None = None
        self._pipe: BinaryIO | None = None
        self._unsaved, self._next_save = False, 0.0
        self._files = ExitStack()
        self._signal = 0
        self._last_block: Table | None = None

    def run(self) -> tuple[Table, int]:
        """Go on until the input ends, a signal comes, or the reader of the rows goes away.

        Returns the last block, and the number of the signal or 0.
        """
        with self._files, self._hearing_signals():
            try:
                for block in self._blocks():
                    if block is not None:
                        self._write(self._follower.rows(block))
                        self._unsaved, self._last_block = True, block
                    if monotonic() >= self._next_save:
                        self._save_state()
            except BrokenPipeError:
                self._unsaved = True
                self._save_state()
                raise
            self._save_state()
        if self._last_block is None:
            raise KeyboardInterrupt
        return self._last_block, self._signal

    def _blocks(self) -> Iterator[Table | None]:
        """None while nothing arrives. A thread reads, since a pipe cannot be polled on Windows."""
        arrived: Queue[Table | Exception | None] = Queue(maxsize=1)
        Thread(target=_read_into, args=(arrived, self._reading), daemon=True).start()
        while not self._signal:
            try:
                item = arrived.get(timeout=0.1)
            except Empty:
                yield None
                continue
            if item is None:
                return
            if isinstance(item, Exception):
                self._save_state()
                raise item
            for start in range(0, item.n_rows, BLOCK_ROWS):
                rows = np.arange(start, min(start + BLOCK_ROWS, item.n_rows))
                if not self._signal:
                    yield item if len(rows) == item.n_rows else item.take(rows)

    def _write(self, rows: Table) -> None:
        if not (self._out or self._printed):
            return
        try:
            if not (self._log or self._pipe):
                self._open(csv_bytes(rows.take(np.arange(0))))
            content = csv_bytes(rows, header=False) if rows.n_rows else b""
            if self._log:
                self._log.write(content)
                self._follower.written = self._log.position
            elif self._pipe:
                self._pipe.write(content)
                self._pipe.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            # The state is not saved, so a resumed run answers these rows again.
            raise ContractError(
                f"Cannot write {self._out or 'the rows'}: {error.strerror}. Free some space or "
                "choose another place, and resume from the last saved state."
            ) from error

    def _open(self, header: bytes) -> None:
        out, follower = self._out, self._follower
        if out and not _is_device(out):
            out.parent.mkdir(parents=True, exist_ok=True)
            file = self._files.enter_context(out.open("a+b"))
            self._log = Log(file, header, follower.resumed, follower.written)
        else:
            self._pipe = self._files.enter_context(open(out or 1, "ab", closefd=bool(out)))  # noqa: SIM115
            self._pipe.write(header)

    def _save_state(self) -> None:
        if not (self._save and self._unsaved and (state := self._follower.state())):
            return
        start = monotonic()
        if self._log:
            self._log.sync()
        write_bytes(self._save, state.to_bytes())
        self._unsaved = False
        self._next_save = monotonic() + max(SAVE_SECONDS, 20 * (monotonic() - start))

    @contextmanager
    def _hearing_signals(self) -> Iterator[None]:
        """The first signal lets the block in hand finish. A second stops the run at once."""

        def stop(number: int, _: object) -> None:
            if self._signal:
                raise KeyboardInterrupt
            self._signal = number

        before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


def _is_device(path: Path) -> bool:
    return path.exists() and (not path.is_file() or path.absolute().is_relative_to("/dev"))


def _read_into(arrived: Queue[Table | Exception | None], reading: ReadOptions) -> None:
    def warn(error: ContractError) -> None:
        click.echo(f"Passed over: {error}", err=True)

    try:
        # Never closed: closing would wait for the read that is under way.
        source = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
        for block in read_blocks(
            source, "standard input", replace(reading, on_bad_row=warn), every_row=True
        ):
            arrived.put(block.with_blank_rows())
        arrived.put(None)
    except Exception as error:
        arrived.put(error)
