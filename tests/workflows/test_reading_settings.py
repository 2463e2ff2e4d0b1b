"""The page offers the settings that overrule how a file is read, also when it cannot be read."""

import io
import json

import openpyxl

from surecut.bridge import Session
from surecut.steps import finish

SCORES = "label,p_cat,p_dog\n" + "cat,0.9,0.1\ndog,0.2,0.8\ncat,0.4,0.6\n" * 60


def page_with(content):
    session = Session()
    finish(session.open(0, "data", content))

    def run(**settings):
        reply = json.loads(json.dumps(finish(session.run([0], "certify", settings))))
        return reply, {control["key"]: control for control in reply["controls"]}

    return run


def test_a_file_that_cannot_be_read_asks_for_its_encoding():
    run = page_with(SCORES.replace(",", ":").encode("utf-16-le"))
    reply, controls = run()
    assert "byte-order mark" in reply["problem"]["message"]
    assert reply["problem"]["setting"] == "encoding" and "encoding" in controls
    reply, controls = run(encoding=["utf-16-le"], separator=[":"])
    assert "--separator : --encoding utf-16-le" in reply["result"]["command"]
    assert "sheet" not in controls


def test_a_workbook_offers_its_sheets():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for sheet, n_rows in ((book.active, 91), (book.create_sheet("More"), 181)):
        for line in SCORES.splitlines()[:n_rows]:
            sheet.append(line.split(","))
    book.save(content)
    run = page_with(content.getvalue())
    reply, controls = run()
    assert (controls["sheet"]["options"], "encoding" in controls) == (["Sheet", "More"], False)
    assert reply["files"][0]["summary"].startswith("90 rows")
    reply, _ = run(sheet=["More"])
    assert reply["files"][0]["summary"].startswith("180 rows")
    assert reply["result"]["stem"].startswith("data_sheet-More_")
