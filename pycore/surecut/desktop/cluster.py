"""A data set in many files, on a Dask cluster whose workers can all read them.

Each task reads one file block by block and returns a small sum. Tasks depend on nothing but the
file, so the scheduler can repeat those of a lost worker, and sums are added in the order of the
files, so the result does not depend on who finishes first.
"""

import glob
import operator
import re
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, TypeVar

from surecut.errors import ContractError, import_extra, quoted
from surecut.events.reading.dataset import Measure, Sum
from surecut.files import reading
from surecut.steps import Progress, Steps
from surecut.tables import Table, read_blocks
from surecut.tables.reader import NoRows

T = TypeVar("T")

SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".pq", ".root", ".fcs")
CONNECT_SECONDS = 20
# Long enough for an adaptive cluster to start a worker, or a lost one to come back.
WORKERLESS_SECONDS = 120
POLL_SECONDS = 0.05
# Tasks are submitted this far ahead per worker thread, which bounds the results held at once.
TASKS_AHEAD = 4


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A Dask client of the scheduler at `address`."""
    distributed = import_extra("distributed", extra="dask", purpose="A cluster")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ContractError(
            f"No Dask scheduler answers at {quoted(address)}. Check that it is running, and give "
            "its address as tcp://HOST:PORT."
        ) from error
    with client:
        try:
            yield client
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            raise ContractError(
                f"The cluster gave up a task ({error}). Check the workers' logs and memory, and "
                "that they have this version of Surecut."
            ) from error


def find_partitions(source: str) -> tuple[Path, ...]:
    """A file, the tables in a folder, or a pattern's matches, with `part-2` before `part-10`."""
    path = Path(source)
    if path.is_dir():
        found = [
            file
            for file in path.rglob("*")
            if file.name.lower().endswith(SUFFIXES) and not _is_hidden(file.relative_to(path))
        ]
    else:
        found = [path] if path.exists() else [*map(Path, glob.glob(source, recursive=True))]  # noqa: PTH207
    if not (files := sorted(filter(Path.is_file, found), key=_natural_order)):
        raise ContractError(
            f"Found no CSV, Parquet, ROOT or FCS file at {source}. Give a folder of them, or a "
            "quoted pattern."
        )
    return tuple(file.absolute() for file in files)


def blocks_of(path: Path) -> Iterator[Table]:
    """The rows of one partition, of which there may be none."""
    with reading(path) as stream, suppress(NoRows):
        yield from read_blocks(stream, path.name)


@dataclass(frozen=True, eq=False)
class Partitions:
    """The rows of `paths`, in order. Implements `surecut.events.reading.dataset.Partitioned`.

    Every block, which bears its file's name, goes through `prepared` first.
    """

    client: Any
    name: str
    paths: tuple[Path, ...]
    prepared: Callable[[Table], Table] = lambda block: block

    def head(self) -> Table:
        return self._head

    def total(self, measure: Measure[Sum], label: str) -> Steps[Sum]:
        firsts = accumulate(self.sizes, initial=0)
        parts = zip(self.paths, firsts, self.sizes, strict=False)
        tasks = [
            partial(_total_of, measure, self.prepared, path, first)
            for path, first, size in parts
            if size
        ]
        return self.sum_of(tasks, label)

    def sum_of(self, tasks: Sequence[Callable[[], Sum]], label: str) -> Steps[Sum]:
        results = self._results(tasks)
        found = next(results)
        for done, result in enumerate(results, 2):
            found += result
            yield Progress(label, done / len(tasks))
        return found

    def first_rows(self) -> list[Table]:
        """One row of each file that has any."""
        blocks = (block for path in self.paths for block in islice(blocks_of(path), 1))
        return [_first_row(block) for block in blocks]

    @cached_property
    def sizes(self) -> list[int]:
        """The number of rows in each file."""
        return list(self._results([partial(_size_of, path) for path in self.paths]))

    @cached_property
    def _head(self) -> Table:
        for path in self.paths:
            for block in blocks_of(path):
                return replace(self.prepared(block), name=self.name)
        raise ContractError(f"The files of {self.name} have no rows. Check the path.")

    def _results(self, tasks: Sequence[Callable[[], T]]) -> Iterator[T]:
        futures = (self.client.submit(operator.call, task, pure=False) for task in tasks)
        threads = max(sum(self.client.nthreads().values()), 1)
        running = deque(islice(futures, TASKS_AHEAD * threads))
        while running:
            yield self._result(running.popleft())
            running.extend(islice(futures, 1))

    def _result(self, future: Any) -> Any:
        """Dask itself would wait for ever on a cluster that has no workers."""
        staffed = time.monotonic()
        while not future.done():
            time.sleep(POLL_SECONDS)
            if self.client.nthreads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > WORKERLESS_SECONDS:
                raise ContractError(
                    f"The cluster has had no workers for {WORKERLESS_SECONDS} seconds. Start "
                    "some, and run the job again."
                )
        return future.result()


def _first_row(block: Table) -> Table:
    """A copy, which lets go of the block."""
    return Table.of({column.name: column.head(1) for column in block.columns}, block.name)


def _size_of(path: Path) -> int:
    return sum(block.n_rows for block in blocks_of(path))


def _total_of(
    measure: Measure[Sum], prepared: Callable[[Table], Table], path: Path, first: int
) -> Sum:
    def measured(position: int) -> Iterator[Sum]:
        for block in blocks_of(path):
            yield measure(prepared(block), position)
            position += block.n_rows

    return reduce(operator.add, measured(first))


def _is_hidden(path: Path) -> bool:
    """Spark and Dask keep their bookkeeping under names that start with a dot or an underscore."""
    return any(part.startswith((".", "_")) for part in path.parts)


def _natural_order(path: Path) -> list[str]:
    return [
        piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", str(path))
    ]
