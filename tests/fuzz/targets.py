"""What the fuzzer and its regression test both do with arbitrary bytes.

Any outcome but a result or a `SurecutError` is a fault.
"""

import io
import zipfile
from contextlib import suppress

from surecut import SurecutError, run
from surecut.kinds import rule_from
from surecut.rulefile import Archive
from surecut.steps import finish
from surecut.tables import csv_bytes, read_blocks, unpack_table

SEPARATOR = b"\0--member--\0"


def read_table(content):
    with suppress(SurecutError):
        for block in read_blocks(io.BufferedReader(io.BytesIO(content)), "fuzz", every_row=True):
            csv_bytes(block.whole.table if block.whole else block)
    with suppress(SurecutError):
        table = finish(unpack_table(io.BytesIO(content), "fuzz"))
        csv_bytes(table)
        for column in table.columns:
            assert len(column.cells) == table.n_rows
            for reading in (column.numbers, column.categories, column.dates):
                with suppress(SurecutError):
                    reading()


def flattened(rule_file):
    """A rule's members one after another. Mutating the zip would only break its checksums."""
    with zipfile.ZipFile(rule_file) as container:
        names = container.namelist()
        return SEPARATOR.join(name.encode() + b"\n" + container.read(name) for name in names)


def load_rule(content):
    members = dict(member.partition(b"\n")[::2] for member in content.split(SEPARATOR))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as container:
        for name in filter(bytes.isascii, members):
            if name and name.decode().isprintable() and len(name) < 200:
                container.writestr(name.decode(), members[name])
    with suppress(SurecutError):
        rule = rule_from(Archive.unpack(packed, "fuzz"))
        run("inspect", rule).view.text()
        rule.to_bytes()


TARGETS = {"table": read_table, "rule": load_rule}
