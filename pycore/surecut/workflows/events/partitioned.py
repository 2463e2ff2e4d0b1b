"""The jobs on labelled events, where the files are the partitions of a cluster."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from surecut.desktop.cluster import Partitions, find_partitions
from surecut.events.reading.dataset import aligned
from surecut.schema.events import PROCESS_NAMES
from surecut.schema.sample_files import guess_shifted, stem
from surecut.steps import Steps
from surecut.tables import Table
from surecut.workflows.events import samples
from surecut.workflows.events.job import bin_events
from surecut.workflows.events.refill import RULE, label_name, refill
from surecut.workflows.events.settings import LABEL
from surecut.workflows.request import Request
from surecut.workflows.result import Result


def bin_partitions(request: Request, data: Partitions) -> Steps[Result]:
    """Partitions that have labels are taken to have the same columns. Others are samples."""
    given: dict[str, list[Path]] = {}
    for path in data.paths:
        given.setdefault(path.name, []).append(path)
    named = LABEL.coerce(request.settings.get(LABEL.key, ""))
    has_labels = data.head().find(*(named or PROCESS_NAMES))
    variations = samples.read_sides(request, guess_shifted([*given], given if has_labels else ()))
    texts = [text for each in variations for text in (*each.up, *each.down)]
    found = {text: given.get(text) or find_partitions(text) for text in texts}
    taken = {path for paths in found.values() for path in paths}
    nominal = replace(data, paths=tuple(path for path in data.paths if path not in taken))
    firsts = [nominal.head()] if has_labels else nominal.first_rows()
    label = samples.read_label(request, firsts)
    names = [name for table in firsts for name in table.names]

    def side(texts: Sequence[str], classes: Sequence[str]) -> Partitions:
        paths = tuple(path for text in texts for path in found[text])
        return Partitions(
            data.client, texts[0], paths, partial(samples.labelled, label, classes, ())
        )

    nominal = replace(nominal, prepared=partial(_named_by_file, label, names))
    files = None if has_labels else samples.by_name(firsts, label)
    return bin_events(request, samples.Inputs(nominal, label, variations, side, files))


def fill_partitions(request: Request, data: Partitions) -> Steps[Result]:
    rule = request.rule(RULE)
    arguments = (label_name(request), rule.classes, rule.labelling.varied_columns)
    return refill(request, replace(data, prepared=partial(samples.labelled, *arguments)))


def _named_by_file(label: str, names: Sequence[str], block: Table) -> Table:
    return block if block.find(label) else aligned(block, names, label, stem(block.name))
