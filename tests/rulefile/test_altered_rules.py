"""A well-formed file with one wrong entry is refused with a message, or still works."""

import copy
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

import surecut
from surecut.jobs import RULE_KINDS
from surecut.kinds import rule_from
from surecut.rulefile import Archive
from surecut.tables import Table, fold

WRONG_VALUES = (None, -1, 0, 1e308, 10**12, "x", [], {}, ["x"], [[1]], True)


def entries(node, path=()):
    """Every place in a manifest; of a list, the first few."""
    children = node.items() if isinstance(node, dict) else enumerate(node[:2])
    for key, child in children:
        yield (*path, key), child
        if isinstance(child, dict | list) and key != "evidence":
            yield from entries(child, (*path, key))


def texts(node):
    if isinstance(node, dict | list):
        return [
            text
            for child in (node.values() if isinstance(node, dict) else node)
            for text in texts(child)
        ]
    return [node] if isinstance(node, str) else []


def alterations(archive):
    for path, _ in entries(archive.manifest):
        for value in WRONG_VALUES:
            manifest = parent = copy.deepcopy(archive.manifest)
            for key in path[:-1]:
                parent = parent[key]
            parent[path[-1]] = value
            yield f"{path} = {value}", replace(archive, manifest=manifest)
    for key, saved in archive.arrays.items():
        array = np.atleast_1d(saved)
        for at, wrong in enumerate(
            (array[:0], array[1:], array[::-1], array * 0, array + 99, array[None])
        ):
            yield f"{key}, change {at}", replace(archive, arrays={**archive.arrays, key: wrong})


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("start", [*(f"{kind}-v" for kind in RULE_KINDS), "classifier-v2"])
def test_one_wrong_entry_never_gives_a_traceback(fixtures, start):
    archive = Archive.read(min((fixtures / "rules").glob(f"{start}*.*")))
    kind = archive.kind
    # Whichever of the manifest's texts name columns, this table has them.
    names = {fold(text): text for text in [*texts(archive.manifest), "score"]}.values()
    share = 1 / len(getattr(rule_from(archive), "classes", "ab"))
    cells = {"opened": "2024-01-01", "risk_score": 500}
    cells |= {"score": 50} if start == "classifier-v2" else {}
    table = Table.of({name: [cells.get(name, share)] * 12 for name in names})

    audited = fixtures / "rules" / "similarity-v1.rule"

    def use(altered):
        rule = rule_from(altered)
        surecut.run("inspect", rule)
        if kind == "stream":
            return surecut.run("stream", table, resume=rule, score="score", rank=False)
        if kind == "monitor":
            return surecut.audit(
                audited, {"centred_similarity": [0.99] * 9, "label": [0] * 9}, resume=rule
            )
        return surecut.run("drift" if kind == "reference" else "predict", rule, table)

    assert use(archive).view.headline
    crashes = []
    for change, altered in alterations(archive):
        try:
            with suppress(surecut.SurecutError):
                use(altered)
        except Exception as error:
            crashes.append(f"{change}: {error!r}")
    assert crashes == []
