"""Flow cytometry's FCS, through FlowIO. A channel is a column, named for its marker if any."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from surecut.findings import Finding
from surecut.tables.column import Column, Origin
from surecut.tables.limits import check_columns
from surecut.tables.options import ReadOptions
from surecut.tables.reader import Borrowed
from surecut.tables.table import Table

CELLS_PER_BLOCK = 2_000_000
_FLOATS = {"F": "f4", "D": "f8"}


def _opened(stream: Any, **options: bool) -> Any:
    from flowio import FlowData  # The page fetches it on first use.

    # FlowIO closes the stream that it is given.
    return FlowData(Borrowed(stream), **options)


def read_cells(stream: Any, name: str, options: ReadOptions) -> Table:
    # Many instruments put the end of the data one byte too far.
    return _table(_opened(stream, ignore_offset_error=True), name, 0)


def cell_blocks(stream: Any, name: str, options: ReadOptions) -> Iterator[Table]:
    """Floats lie event after event, and are read in blocks. Integers may be packed, and are not."""
    data = _opened(stream, only_text=True)
    if data.data_type.upper() not in _FLOATS:
        yield read_cells(stream, name, options)
        return
    order = "<" if data.text["byteord"].strip().startswith("1") else ">"
    kind, step = (
        np.dtype(order + _FLOATS[data.data_type.upper()]),
        CELLS_PER_BLOCK // data.channel_count + 1,
    )
    stream.seek(data.header["data_start"] or int(data.text["begindata"]))
    for first in range(0, data.event_count, step):
        count = min(step, data.event_count - first) * data.channel_count
        data.events = np.frombuffer(stream.read(count * kind.itemsize), kind, count)
        yield _table(data, name, first)


def _table(data: Any, name: str, first: int) -> Table:
    check_columns(data.channel_count, name)
    markers = [marker.strip() for marker in data.pns_labels]
    uses = Counter(markers + data.pnn_labels)
    names = [
        marker if marker and uses[marker] == 1 else channel
        for marker, channel in zip(markers, data.pnn_labels, strict=True)
    ]
    origin, values = Origin(name, lambda row: first + row + 1), data.as_array()
    columns = tuple(
        Column.of_values(key, origin, each) for key, each in zip(names, values.T, strict=True)
    )
    message = (
        f"{name} holds a spillover matrix, which was not applied. Use a rule on files that are "
        "compensated as those of its fit were."
    )
    spills = {"spill", "spillover"} & set(data.text)
    return Table(name, columns, findings=(Finding("uncompensated", message),) if spills else ())
