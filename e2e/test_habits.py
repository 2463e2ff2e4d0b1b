"""The things people do without thinking: paste, go back, filter, save a chart, use the keyboard."""

import openpyxl
import pytest

import surecut
from e2e.driver import assert_same_figures

SMALL = "label,p_cat,p_dog\n" + "cat,0.9,0.1\ndog,0.2,0.8\ncat,0.4,0.6\n" * 60
BAD_FILES = {
    "empty.csv": "",
    "words.csv": SMALL + "cat,oops,0.5\n",
    "nan.csv": SMALL + "cat,NaN,0.5\n",
    "stranger.csv": SMALL + "fox,0.5,0.5\n",
    "unlabelled.csv": "p_cat,p_dog\n" + "0.9,0.1\n0.3,0.7\n" * 50,
    "damaged.rule": "PK\3\4 and no more",
}


def test_settings_live_in_the_address_and_back_works(app, fresh):
    app.sample("digits")
    first = app.values
    app.set("risk", 0.01)
    second = app.values
    assert second != first
    assert app.page.url.endswith("#sample=digits&risk=0.01")
    fresh.open("#sample=digits&risk=0.01")
    assert fresh.values == second
    app.page.go_back()
    app.page.wait_for_function("() => document.querySelector('#setting-risk').value === '0.02'")
    app.settle()
    assert app.values == first
    app.page.go_back()
    app.page.wait_for_selector("main.landing")


def test_paste_from_a_spreadsheet(app, tmp_path):
    app.page.evaluate(
        """text => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            const paste = new ClipboardEvent("paste", {clipboardData, bubbles: true});
            document.body.dispatchEvent(paste);
        }""",
        SMALL.replace(",", "\t"),
    )
    app.page.wait_for_selector(".headline")
    (tmp_path / "small.csv").write_text(SMALL)
    assert app.headline == surecut.run("certify", tmp_path / "small.csv").view.headline


def test_workbook(app, desktop, tmp_path):
    book = openpyxl.Workbook()
    for line in SMALL.splitlines():
        book.active.append([float(cell) if cell[0] == "0" else cell for cell in line.split(",")])
    book.save(tmp_path / "small.xlsx")
    app.upload(tmp_path / "small.xlsx")
    assert_same_figures(app.values, desktop("certify", "small.xlsx"))


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_file_gets_the_desktop_message_and_keeps_the_last_result(app, tmp_path, name):
    (tmp_path / name).write_text(BAD_FILES[name])
    with pytest.raises(surecut.ContractError) as refusal:
        surecut.run("certify", tmp_path / name)
    app.sample("digits")
    headline = app.headline
    app.upload(tmp_path / name)
    assert app.problem == str(refusal.value)
    assert app.headline == headline
    assert surecut.load(app.download("rule", tmp_path)).kind == "classifier"


def test_rows_that_need_a_person(app, samples):
    app.sample("digits")
    app.set("risk", 0.01)
    app.unfold("Predictions")
    app.page.get_by_label("Only rows that need a person").check()
    rows = surecut.run("certify", samples / "digits.csv", risk=0.01).rows()
    expected = rows.column("abstain").texts().count("true")
    assert 0 < expected < rows.n_rows
    app.page.wait_for_selector(f"[data-matching='{expected}']")


def test_try_the_rule_on_another_file(app, samples):
    app.sample("digits")
    app.page.get_by_label("Try the rule on another file").set_input_files(samples / "digits.csv")
    app.page.wait_for_selector(".rows table")
    assert app.page.locator(".files li strong").all_text_contents() == [
        "classifier.rule",
        "digits.csv",
    ]


def test_a_typed_sentence_is_classified(app):
    app.sample("tickets")
    app.page.locator(".ask input").first.fill("I was charged twice, please refund my invoice")
    assert "billing" in app.page.inner_text('[aria-label="The model\'s answer"]')


def test_charts_have_tooltips_and_save(app, tmp_path):
    app.sample("digits")
    app.page.locator(".chart .mark-symbol.role-mark path").first.hover(force=True)
    app.page.wait_for_selector("#vg-tooltip-element.visible")
    svg, png = (
        app.save_by(app.page.get_by_text(kind, exact=True).first, tmp_path)
        for kind in ("SVG", "PNG")
    )
    assert svg.read_bytes().startswith(b"<svg")
    assert png.read_bytes().startswith(b"\x89PNG")


def test_keyboard_alone(app):
    def tab_to(selector):
        for _ in range(60):
            app.page.keyboard.press("Tab")
            if app.page.evaluate("wanted => document.activeElement.matches(wanted)", selector):
                return
        raise AssertionError(f"{selector} cannot be reached")

    tab_to("[data-sample=digits]")
    app.page.keyboard.press("Enter")
    app.page.wait_for_selector(".headline")
    app.settle()
    before = app.headline
    tab_to("#setting-risk")
    app.page.keyboard.press("ArrowLeft")
    app.settle()
    assert app.page.text_content("[role=status]") == app.headline != before
    tab_to("[data-output=rule]")
    with app.page.expect_download():
        app.page.keyboard.press("Enter")


def test_a_question_has_a_button_for_each_answer(app, tmp_path):
    (tmp_path / "unclear.csv").write_text("outcome,score\n" + "red,0.9\nblue,0.2\n" * 100)
    app.upload(tmp_path / "unclear.csv")
    app.page.locator(".question button", has_text="red").click()
    app.page.wait_for_selector(".headline")
    assert app.values["accuracy"] == 1
    assert "red" not in app.page.url
    app.unfold("What this came from")
    assert "positive='red'" in app.page.inner_text(".origin")


def test_a_problem_shows_the_control_that_mends_it(app):
    app.sample("digits")
    app.set("label", "")
    app.page.locator(".problem select").select_option("label")
    app.settle()
    assert app.problem is None
