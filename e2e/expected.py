"""What each job gives on the desktop, and whether a download from the page agrees with it."""

import json
from datetime import date
from functools import cache

import numpy as np

import surecut
from e2e.driver import assert_same_figures
from surecut.steps import finish
from surecut.tables import read_table
from tests.workflows.test_fronts_agree import case_of, in_page


@cache
def on_the_desktop(job):
    return in_page(job, *case_of(job))


def assert_holds(path, key, session, result):
    if key == "report":
        report = path.read_text(encoding="utf-8")
        assert "<script" not in report
        assert date.today().isoformat() in report
        assert all(name in report for name in result["provenance"]["files"])
        assert report.count("<img") == len(session.charts(shareable=True))
    elif path.suffix == ".json":
        assert_same_figures(
            json.loads(path.read_text()), json.loads(finish(session.output(key))), rel=1e-3
        )
    elif path.suffix == ".csv":
        (expected := path.with_name("expected.csv")).write_bytes(finish(session.output(key)))
        for ours, theirs in zip(
            read_table(path).columns, read_table(expected).columns, strict=True
        ):
            assert ours.name == theirs.name
            if ours.is_numeric:
                numbers = (column.try_numbers().values for column in (ours, theirs))
                np.testing.assert_allclose(*numbers, rtol=1e-3, atol=1e-9)
            else:
                assert ours.texts() == theirs.texts()
    else:
        assert surecut.load(path).facts() == surecut.load(finish(session.output(key))).facts()
