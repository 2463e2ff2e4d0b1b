"""The page as a state machine.

After each step of a seeded random walk, the screen and the downloads equal a fresh run of what the
panel shows, or say that they are earlier. $SURECUT_WALKS asks for more walks than one.
"""

import os
import random
from collections import Counter

import numpy as np
import pytest

import surecut
from e2e.driver import assert_same_figures
from surecut.bridge import Session
from surecut.errors import SurecutError
from surecut.steps import finish
from surecut.tables import Table, csv_bytes

SCREEN = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const one = (selector) => document.querySelector(selector);
    const valueOf = (control) => {
        const input = control.querySelector("input, select");
        if (control.matches(".number")) return Number(input.value);
        if (control.matches(".switch")) return input.checked;
        if (control.matches(".choice")) return input.value;
        return input ? [input.value].filter(Boolean) : null;
    };
    return {
        files: all(".files li strong").map((name) => name.textContent),
        job: one("#job")?.value || null,
        controls: all(".panel [data-key]").map((control) => ({
            key: control.dataset.key,
            changed: control.dataset.changed === "true",
            value: valueOf(control),
        })),
        problem: one("[role=alert]")?.textContent,
        headline: one(".headline")?.textContent,
        values: one(".headline") && JSON.parse(one(".headline").dataset.values),
        downloads: all("[data-output]").map((button) => [button.title, button.textContent]),
        marked: !!one(".earlier"),
        bar: one(".bar.held")?.textContent ?? "",
    };
}"""
CANCEL_THE_NEXT_RUN = """() => {
    const watcher = new MutationObserver(() => {
        const button = document.querySelector(".working button");
        if (button) watcher.disconnect();
        button?.click();
    });
    watcher.observe(document.body, {childList: true, subtree: true});
    window.watcher = watcher;
}"""
# A reload starts Python again, so each walk has just one.
STEPS = {
    "open": 7,
    "add": 4,
    "remove": 3,
    "change": 10,
    "job": 3,
    "cancel": 5,
    "back": 5,
    "reload": 1,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("walk"), np.random.default_rng(0)

    def scores():
        p = rng.beta(0.3, 0.3, 300).round(4)
        label = np.where(rng.random(300) < p, "cat", "dog")
        return {"label": label, "p_cat": p, "p_dog": (1 - p).round(4)}

    tables = {
        "monday": scores(),
        "tuesday": scores(),
        "vectors": {name: rng.normal(size=200).round(3) for name in ("a", "b")},
        "unclear": {"id": [f"r{n}" for n in range(100)], "score": rng.random(100).round(3)},
    }
    for name, columns in tables.items():
        (folder / f"{name}.csv").write_bytes(csv_bytes(Table.of(columns)))
    surecut.certify(scores(), risk=0.2).save(folder / "saved.rule")
    (folder / "damaged.rule").write_text("PK\3\4 and no more")
    return folder


class Walk:
    def __init__(self, app, folder, seed):
        self.app, self.page, self.folder = app, app.page, folder
        self.random = random.Random(seed)

    def file(self):
        return self.random.choice(sorted(self.folder.iterdir()))

    def open(self):
        self.app.choose(self.file())

    def add(self):
        self.page.get_by_label("Add a file").set_input_files(self.file())

    def remove(self):
        self.random.choice(self.page.get_by_label("Remove ").all()).click()

    def change(self):
        boxes = self.page.locator(".panel input.exact:visible").all()
        if not boxes:
            return self.open()
        box = self.random.choice(boxes)
        step = float(box.evaluate("box => box.nextElementSibling.step")) * self.random.choice(
            [1, 2, 3, -1000]
        )
        box.fill(f"{float(box.input_value()) + step:.6g}")
        return box.press("Enter")

    def job(self):
        jobs = self.page.locator("#job option:not([value=''])").all()
        if not jobs:
            return self.open()
        return self.app.change("job", self.random.choice(jobs).get_attribute("value"))

    def cancel(self):
        self.page.evaluate(CANCEL_THE_NEXT_RUN)
        self.random.choice([self.open, self.change])()
        self.page.wait_for_timeout(200)
        self.page.evaluate("watcher.disconnect()")

    def back(self):
        self.page.evaluate("new Promise((done) => { onpopstate = done; history.back(); })")

    def reload(self):
        self.page.reload()
        self.page.wait_for_selector("html[data-python=ready] main.landing")
        assert "#" not in self.page.url

    def fresh_run(self, screen):
        session = Session()
        try:
            for id, name in enumerate(screen["files"]):
                finish(session.open(id, name, (self.folder / name).read_bytes()))
        except SurecutError as error:
            return {"problem": {"message": str(error)}}
        settings = {each["key"]: each["value"] for each in screen["controls"] if each["changed"]}
        return finish(session.run(list(range(len(screen["files"]))), screen["job"], settings))

    def check(self, downloads):
        """Returns the kind of state that the page is in."""
        screen = self.page.evaluate(SCREEN)
        if not screen["files"]:
            assert screen["headline"] is None
            return "landing"
        cancelled = "Cancelled" in screen["bar"]
        reply = {} if cancelled else self.fresh_run(screen)
        assert screen["problem"] == reply.get("problem", {}).get("message")
        names = [name for name, _ in screen["downloads"]]
        if result := reply.get("result"):
            assert (screen["headline"], screen["marked"]) == (result["headline"], False)
            assert_same_figures(screen["values"], result["values"], rel=1e-3)
            assert names == [output["filename"] for output in result["outputs"]]
            values = {each["key"]: each["value"] for each in screen["controls"]}
            assert set(values) == {control["key"] for control in reply["controls"]}
            for control in reply["controls"]:
                assert control["type"] == "names" or values[control["key"]] == control["value"]
        elif screen["headline"]:
            assert screen["marked"] and "earlier" in screen["bar"]
            assert all("earlier" in label.lower() for _, label in screen["downloads"])
        if names and names[0].endswith((".rule", ".sqz")):
            path = self.app.download("rule", downloads)
            # A cancelled run that was about to end may have ended since.
            if path.name == names[0]:
                assert surecut.run("inspect", path).headline == screen["headline"]
        return "result" if result else "cancelled" if cancelled else "problem"


@pytest.mark.parametrize("seed", range(int(os.environ.get("SURECUT_WALKS", 1))))
def test_the_screen_is_a_fresh_run_of_the_panel_or_says_that_it_is_not(app, folder, tmp_path, seed):
    walk, states = Walk(app, folder, seed), Counter()
    steps = list(Counter(STEPS).elements())
    walk.random.shuffle(steps)
    for step in steps:
        for each in [step] if app.files else ["open", step]:
            print(each, app.files)
            getattr(walk, each)()
            app.settle()
            states[walk.check(tmp_path)] += 1
    assert {"result", "problem", "cancelled", "landing"} <= set(states), states
