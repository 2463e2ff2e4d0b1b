"""Offline after one visit, and nothing leaves or lingers."""

import gzip
import shutil
from dataclasses import replace

import surecut
from e2e.driver import Surecut, serving

MARKUP = "<img src=x onerror=window.injected=1>"


def keep_offline_copy(app):
    app.page.wait_for_function("() => navigator.serviceWorker.controller")


def test_first_visit_is_at_most_12_mb_compressed(site):
    files = [file for file in site.rglob("*") if file.is_file()]
    assert sum(len(gzip.compress(file.read_bytes(), 6)) for file in files) <= 12e6


def test_offline_and_updates(browser, site, tmp_path):
    copy, asked = shutil.copytree(site, tmp_path / "site"), []
    with browser.new_context() as context:
        with serving(copy, asked) as address:
            app = Surecut(context.new_page(), address)
            app.open()
            keep_offline_copy(app)
            before_ready = asked[: asked.index("/surecut-offline.js")]
            assert not any("/manual/" in path for path in before_ready)

            old = next(copy.glob("v-*")).name
            (copy / old).rename(copy / "v-next")
            for name in ("index.html", "surecut-offline.js"):
                (copy / name).write_text((copy / name).read_text().replace(old, "v-next"))
            app.requests.clear()
            app.page.reload()
            app.open("#updated")
            assert any("v-next" in url for url in app.requests)
            assert not any(old in url for url in app.requests)
        # The server is gone.
        app.page.close()
        app = Surecut(context.new_page(), address)
        app.open()
        app.sample("digits")
        assert app.values["accuracy"] > 0.9
        app.page.wait_for_selector(".chart svg")
        with context.expect_page() as opened:
            app.page.get_by_role("link", name="Manual").click()
        opened.value.get_by_role("link", name="surecut.binning", exact=True).click()
        opened.value.wait_for_selector("h2#fit_quantizer")


def test_policy_stops_the_page_and_the_worker_from_reaching_another_origin(fresh, tmp_path):
    asked = []
    attempt = "url => fetch(url, {mode: 'no-cors'}).then(() => 'reached', () => 'blocked')"
    with serving(tmp_path, asked) as other:
        fresh.open()
        assert fresh.page.evaluate(attempt, other) == "blocked"
        assert fresh.page.workers[0].evaluate(attempt, other) == "blocked"
        assert asked == []
        # The same request does arrive from a page with no policy.
        with serving(tmp_path) as plain:
            fresh.page.goto(plain)
            assert fresh.page.evaluate(attempt, other) == "reached"
        assert asked == ["/"]


def test_markup_stays_text_and_data_stay_out_of_address_and_storage(app, tmp_path):
    path = tmp_path / f"{MARKUP}.csv"
    rows = f"{MARKUP},0.9,0.1,{MARKUP}\nsecret,0.2,0.8,x\n" * 100
    path.write_text(f"secret_truth,p_{MARKUP},p_secret,<b>note</b>\n{rows}")
    app.upload(path)
    app.set("job", "certify")
    app.set("label", "secret_truth")
    app.unfold("Predictions")
    app.page.wait_for_selector(".rows table")
    assert MARKUP in app.page.inner_text(".rows")
    assert MARKUP in app.page.inner_text(".files")
    assert app.page.locator("main img, main b").count() == 0
    assert MARKUP not in app.download("report", tmp_path).read_text()
    traces = app.page.evaluate(
        """async () => {
            const kept = await Promise.all((await caches.keys()).map(async (name) =>
                (await (await caches.open(name)).keys()).map((request) => request.url)));
            return JSON.stringify([location.href, history.state, kept, document.cookie,
                localStorage, sessionStorage, await indexedDB.databases(), window.injected]);
        }"""
    )
    assert "secret" not in traces
    assert traces.endswith('"",{},{},[],null]')


def test_saved_chart_can_fetch_nothing(fresh, samples, tmp_path):
    rule = surecut.load(surecut.run("certify", samples / "digits.csv").save(tmp_path / "a.rule"))
    spec = {"data": {"url": "elsewhere.json"}, "mark": "point"}
    chart = {"title": "Saved", "caption": "", "wide": False, "spec": spec}
    replace(rule, evidence={**rule.evidence, "charts": [chart]}).save(tmp_path / "b.rule")
    fresh.open()
    fresh.upload(tmp_path / "b.rule")
    fresh.page.wait_for_selector(".chart svg")
    assert not any("elsewhere" in url for url in fresh.requests)
