"""Files that make the page fetch a library, or need a setting before they can be read."""

import gzip
import json

import surecut
from e2e.driver import assert_same_figures

ROWS = [("кошка", 0.9, 0.1), ("собака", 0.2, 0.8), ("кошка", 0.4, 0.6)] * 60
NAMES = ("label", "p_кошка", "p_собака")
TEXT = "".join(",".join(map(str, row)) + "\n" for row in (NAMES, *ROWS))


def test_a_code_page_is_found_and_named(app, desktop, tmp_path):
    (tmp_path / "old.csv").write_bytes(TEXT.encode("cp1251"))
    app.upload(tmp_path / "old.csv")
    assert_same_figures(app.values, desktop("certify", "old.csv"))
    assert app.page.get_by_text("read as cp1251").first.is_visible()


def test_packed_json_lines(app, tmp_path):
    lines = "".join(json.dumps(dict(zip(NAMES, row, strict=True))) + "\n" for row in ROWS)
    (tmp_path / "rows.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    app.upload(tmp_path / "rows.jsonl.gz")
    assert app.headline == surecut.run("certify", tmp_path / "rows.jsonl.gz").headline


def test_the_encoding_can_be_named_beside_the_error(app, tmp_path):
    (tmp_path / "wide.csv").write_bytes(TEXT.encode("utf-16-le"))
    app.upload(tmp_path / "wide.csv")
    assert "byte-order mark" in app.problem
    app.page.get_by_label("Encoding").first.fill("utf-16-le")
    app.page.keyboard.press("Tab")
    app.page.wait_for_selector(".headline")
    assert (
        app.headline == surecut.run("certify", tmp_path / "wide.csv", encoding="utf-16-le").headline
    )
