"""The things people do without thinking: go back, filter, save a chart, use the keyboard."""

import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect

import surecut
from e2e.driver import assert_same_figures
from surecut.jobs import JOBS
from surecut.tables import Table, csv_bytes, read_table

SMALL = "label,p_cat,p_dog\n" + "cat,0.9,0.1\ndog,0.2,0.8\ncat,0.4,0.6\n" * 60
BAD_FILES = {
    "empty.csv": "",
    "words.csv": SMALL + "cat,oops,0.5\n",
    "nan.csv": SMALL + "cat,NaN,0.5\n",
    "unlabelled.csv": "p_cat,p_dog\n" + "0.9,0.1\n0.3,0.7\n" * 50,
    "damaged.rule": "PK\3\4 and no more",
}


def test_a_samples_address_restores_every_setting(app):
    app.sample("resonance")
    first = app.values
    app.page.locator("#setting-scale").get_by_label("signal").fill("0,5")
    app.page.keyboard.press("Enter")
    app.set("bins", 6)
    second, link = app.values, app.page.url
    assert second != first
    app.home()
    app.page.goto(link)
    app.page.wait_for_selector("main.workspace")
    app.settle()
    assert app.values == second
    assert app.page.locator("#setting-scale").get_by_label("signal").input_value() == "0.5"


def test_changes_to_one_setting_are_one_step_back(app):
    app.sample("digits")
    first = app.values
    for _ in range(3):
        app.page.press("#setting-risk", "ArrowRight")
    app.settle()
    assert app.values != first
    app.page.go_back()
    app.page.wait_for_function("() => document.querySelector('#setting-risk').value === '0.02'")
    app.settle()
    assert app.values == first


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
    # The page then names a setting by its label.
    assert app.problem.split(". ")[0] == str(refusal.value).split(". ")[0]
    assert app.headline == headline
    assert surecut.load(app.download("rule", tmp_path)).kind == "classifier"
    app.page.get_by_label(f"Remove {name}").click()
    app.settle()
    assert (app.files, app.problem, app.headline) == (["digits.csv"], None, headline)


def test_rows_that_need_a_person(app, samples):
    app.sample("digits")
    app.set("risk", 0.01)
    app.unfold("Predictions")
    app.page.get_by_label("Only rows that need a person").check()
    rows = surecut.run("certify", samples / "digits.csv", risk=0.01).rows()
    expected = rows.column("abstain").texts().count("true")
    assert 0 < expected < rows.n_rows
    app.page.wait_for_selector(f"[data-matching='{expected}']")
    app.page.get_by_label("Column to filter by").select_option("label")
    app.page.get_by_label("Text that the column contains").fill("8")
    pairs = zip(rows.column("abstain").texts(), rows.column("label").texts(), strict=True)
    app.page.wait_for_selector(f"[data-matching='{list(pairs).count(('true', '8'))}']")


def test_try_the_rule_on_another_file(app, samples):
    app.sample("digits")
    app.page.get_by_label("Try the rule on another file").set_input_files(samples / "digits.csv")
    app.page.wait_for_selector(".rows table")
    rule, table = app.files
    assert (rule.startswith("digits_risk-0.02_"), table) == (True, "digits.csv")


def test_a_typed_sentence_is_classified(app):
    app.sample("tickets")
    app.page.locator(".ask input").first.fill("I was charged twice, please refund my invoice")
    app.page.get_by_text("The answer is “billing”, with ").wait_for()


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


def test_charts_follow_the_windows_width(app):
    app.sample("digits")
    chart, before = app.page.locator(".chart svg").first, app.page.viewport_size
    drawn = chart.get_attribute("width")
    app.page.set_viewport_size({"width": 400, "height": 800})
    try:
        expect(chart).not_to_have_attribute("width", drawn)
        assert 300 < float(chart.get_attribute("width")) < 400
    finally:
        app.page.set_viewport_size(before)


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
    assert app.page.text_content("body > [role=status]") == app.headline != before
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
    assert "Positive class: 'red'" in app.page.inner_text(".origin")


def test_a_problem_shows_the_control_that_mends_it(app, tmp_path):
    (tmp_path / "odd.csv").write_text(SMALL.replace("label", "kind").replace("\n", ",cat\n"))
    app.upload(tmp_path / "odd.csv")
    app.page.locator(".problem select").select_option("kind")
    app.settle()
    assert app.problem is None
    assert app.page.evaluate("document.activeElement !== document.body")


def test_an_error_stands_beside_its_control_which_keeps_the_focus(app, tmp_path):
    app.sample("digits")
    box = app.page.get_by_label("Risk, exact value")
    box.fill("7")
    box.press("Enter")
    app.settle()
    assert app.page.inner_text("[data-key=risk] .error").startswith("“Risk” must be")
    assert box.evaluate("box => box === document.activeElement")
    assert app.page.inner_text("[data-output=rule]") == "Download earlier rule"
    saved = []
    app.page.on("download", lambda download: saved.append(download))
    app.page.dblclick("[data-output=rule]")
    app.page.wait_for_timeout(500)
    app.page.wait_for_selector(".working", state="detached")
    app.download("rows", tmp_path)
    assert [each.suggested_filename.rpartition(".")[2] for each in saved] == ["rule", "csv"]


def test_a_number_box_takes_a_decimal_comma_and_the_arrow_keys(app, digits):
    app.sample("digits")
    box = app.page.get_by_label("Risk, exact value")
    box.clear()
    box.press_sequentially("0,03")
    box.press("Enter")
    app.settle()
    assert_same_figures(app.values, digits(0.03))
    box.press("ArrowUp")
    app.settle()
    assert (box.input_value(), app.values["risk"]) == ("0.035", 0.035)
    box.fill("little")
    box.press("Enter")
    app.settle()
    assert app.page.inner_text("[data-key=risk] .error").endswith("but it is 'little'.")
    box.fill("0.04")
    box.press("ArrowDown")
    app.settle()
    assert (box.input_value(), app.values["risk"]) == ("0.035", 0.035)
    box.fill("1,025")
    box.press("Enter")
    app.settle()
    assert app.page.inner_text("[data-key=risk] .error").endswith("'1025 or 1.025'.")
    box.clear()
    box.press("Enter")
    app.settle()
    assert (box.input_value(), app.values["risk"]) == ("0.05", 0.05)


def test_an_unclear_table_is_asked_about(app, tmp_path):
    rows = "".join(f"a{row},{row * 37 % 101 / 101}\n" for row in range(300))
    (tmp_path / "scores.csv").write_text("id,score\n" + rows)
    app.upload(tmp_path / "scores.csv")
    assert app.page.locator(".headline").count() == 0
    assert "a4" in app.page.get_by_label("First rows of scores.csv").inner_text()
    choice = app.page.locator(".question button", has_text=JOBS["stream"].question)
    assert "Score column: 'score'" in choice.inner_text()
    choice.click()
    app.settle()
    assert_same_figures(app.values, surecut.threshold_stream(tmp_path / "scores.csv").values)


def streams(folder, count):
    rng, paths = np.random.default_rng(0), [folder / f"part{n}.csv" for n in range(9, 9 + count)]
    for shift, path in enumerate(paths):
        path.write_bytes(csv_bytes(Table.of({"level": rng.normal(shift / 3, size=200).round(3)})))
    return paths


def test_files_keep_their_settings_and_can_trade_roles(app, tmp_path):
    first, second, third = streams(tmp_path, 3)
    app.upload(second, first)
    app.set("level", 0.05)
    app.add(third)
    assert_same_figures(app.values, surecut.check_drift(first, second, third, level=0.05).values)
    app.page.get_by_label(f"Role of {third.name}").select_option("Reference")
    app.page.get_by_label(f"Move {first.name} up").click()
    app.settle()
    assert_same_figures(app.values, surecut.check_drift(third, first, second, level=0.05).values)


def test_checkpoints_chain(app, tmp_path):
    first, second, third = streams(tmp_path, 3)
    app.upload(first)
    app.page.get_by_label("Continue with new rows").set_input_files(second)
    app.settle()
    app.upload(third)
    state = None
    for path in (first, second, third):
        result = surecut.threshold_stream(path, resume=state)
        state = result.rule
    assert_same_figures(app.values, result.values)
    ours = read_table(app.download("rows", tmp_path)).column("threshold").numbers()
    np.testing.assert_allclose(ours, result.rows().column("threshold").numbers())


def test_a_rule_from_embeddings_takes_new_pairs_of_ids(app, samples, tmp_path):
    app.upload(samples / "embeddings.csv", samples / "pairs.csv")
    app.set("centre", True)
    certified = read_table(app.download("rows", tmp_path)).column("accepted").texts()
    app.page.get_by_label("Try the rule on another file").set_input_files(samples / "pairs.csv")
    app.settle()
    assert (app.problem, len(app.files)) == (None, 3)
    assert read_table(app.download("rows", tmp_path)).column("accepted").texts() == certified


def test_a_damaged_rule_is_not_held_against_the_next_table(app, samples, tmp_path):
    (tmp_path / "damaged.rule").write_text(BAD_FILES["damaged.rule"])
    app.upload(tmp_path / "damaged.rule")
    app.upload(samples / "digits.csv")
    assert (app.files, app.problem) == (["digits.csv"], None)
