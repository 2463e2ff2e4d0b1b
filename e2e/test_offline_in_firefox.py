import pytest

from e2e.driver import FIREFOX, Surecut, firefox, serving


@pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed")
def test_page_and_reader_start_without_the_server(site, samples, tmp_path):
    header, *rows = (samples / "digits.csv").read_text().splitlines()
    lines = [f"{header},note", *(f"{row},déjà vérifié" for row in rows)]
    (tmp_path / "latin.csv").write_text("\n".join(lines), "cp1252")
    with firefox(tmp_path) as browser, browser.new_context() as context:
        with serving(site) as address:
            app = Surecut(context.new_page(), address)
            app.open()
            app.page.wait_for_function("() => navigator.serviceWorker.controller")
        # The server is gone. This file also needs a reader that has not been used before.
        app = Surecut(context.new_page(), address)
        app.open()
        app.upload(tmp_path / "latin.csv")
        assert app.values["accuracy"] > 0.9
        app.page.wait_for_selector(".chart svg")
