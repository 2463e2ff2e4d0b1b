"""Plants a string in every kind of cell, and looks for it in every file that a job can save."""

import io
import json
import re
import zipfile

import numpy as np
import pytest

import surecut
from surecut.workflows.report import report_html

PLANTED = "zqxj"
N = 900


def planted(seed=0):
    """Only the classes and the column names are free of the planted string."""
    rng = np.random.default_rng(seed)
    kind, score = rng.integers(4, size=N), rng.beta(0.3, 0.3, N).round(5)
    label = rng.random(N) < score
    forecast = rng.normal(10, 3, N).round(3)
    return {
        "label": np.where(label, "yes", "no"),
        "p_yes": score,
        "p_no": (1 - score).round(5),
        "forecast": forecast,
        "actual": (forecast + rng.normal(size=N) * (1 + kind)).round(3),
        # With a rare value and a second spelling, of which findings tell.
        "site": [f"{PLANTED} rare", f"{PLANTED.upper()} 0", *(f"{PLANTED} {k}" for k in kind[2:])],
        "email": [f"{PLANTED}{k}@example.org" for k in rng.integers(40, size=N)],
        "user_id": [f"{PLANTED}-{seed}-{k // 2}" for k in range(N)],
        "text": [f"dear {PLANTED} word{k} about {PLANTED}{k % 9} here" for k in rng.permutation(N)],
    }


def only(*names, seed=0):
    return {name: cells for name, cells in planted(seed).items() if name in names}


def changed():
    return planted(1) | {
        "site": [f"{PLANTED} new"] * N,
        "text": [f"{PLANTED}s new text {k}" for k in range(N)],
    }


def model():
    data = only("label", "p_yes", "site", "email", "text", "user_id")
    return surecut.run(
        "train",
        data,
        target="label",
        model="logistic",
        segment="site",
        group="user_id",
        leakage="keep",
    )


def classifier():
    data = only("label", "p_yes", "p_no", "site", "email", "user_id")
    return surecut.run("certify", data, segment="site", group="user_id")


def pairs():
    data = planted()
    items = {"id_a": data["user_id"], "id_b": planted(1)["user_id"], "site": data["site"]}
    return {"similarity": data["p_yes"], "match": data["label"], **items}


def decision():
    data = only("label", "p_yes", "p_no", "site", "email", "user_id")
    return surecut.run("certify", data, recall=0.8, positive="yes", group="user_id")


def events():
    return surecut.run(
        "bin", only("label", "p_yes", "forecast", "site"), label="label", classifier="logistic"
    )


def resumed_audit(rule):
    state = surecut.run("audit", rule, planted(1)).rule
    return surecut.run("audit", rule, planted(2), resume=state)


RUNS = {
    "train": model,
    "certify": classifier,
    "intervals": lambda: surecut.run(
        "intervals", only("forecast", "actual", "site", "email"), segment="site"
    ),
    "similarity": lambda: surecut.run("similarity", pairs()),
    "stream": lambda: surecut.run(
        "stream", only("forecast", "actual", "site"), series="site", rank=False
    ),
    "drift": lambda: surecut.run("drift", planted(), changed()),
    "drift of a model": lambda: surecut.run("drift", model().rule, changed()),
    "predict": lambda: surecut.run("predict", model().rule, changed()),
    "audit": lambda: surecut.run("audit", classifier().rule, planted(1)),
    "recertify": lambda: surecut.run("recertify", classifier().rule, planted(1), group="user_id"),
    "bin": events,
    "fit": lambda: surecut.run("fit", events().rule, only("p_yes", "forecast", "site", "email")),
    "decision": decision,
    "recertify a decision": lambda: surecut.run(
        "recertify", decision().rule, planted(1), group="user_id"
    ),
    "audit's state": lambda: resumed_audit(classifier().rule),
    "audit's state, of a decision": lambda: resumed_audit(decision().rule),
    "alarms": lambda: surecut.run(
        "stream", only("actual", "site"), series="site", alarms=True, alpha=0.05
    ),
}


def saved_files(result):
    """Each file but the rows themselves, with zips unpacked. A chart is what it is drawn from."""
    charts = [chart.to_dict() for chart in result.view.shareable().charts()]
    yield "report", (report_html(result.view, [""] * len(charts)) + json.dumps(charts)).encode()
    for key, output in result.outputs().items():
        if key != "rows" and not zipfile.is_zipfile(content := io.BytesIO(output.content())):
            yield key, content.getvalue()
        elif key != "rows":
            with zipfile.ZipFile(content) as container:
                yield from (
                    (f"{key}/{name}", container.read(name)) for name in container.namelist()
                )


@pytest.mark.parametrize("job", RUNS)
def test_no_saved_file_holds_a_planted_string(job):
    found = {
        name: match[0]
        for name, content in saved_files(RUNS[job]())
        # NumPy pads each character of a text array with zeros.
        if (
            match := re.search(
                rb"(?is).{0,80}%b.{0,40}" % PLANTED.encode(), content.replace(b"\0", b"")
            )
        )
    }
    assert found == {}


def test_a_saved_model_knows_its_words_categories_and_segments_by_their_hashes(fixtures):
    rule = surecut.load(fixtures / "rules" / "model-v2-hashed.rule")
    rows = {
        "text": ["my card was charged twice", "I cannot log in"],
        "channel": [" EMAIL", "fax"],
        "earlier_tickets": [1, 0],
    }
    found = rule.predict(rows)
    assert found.label.tolist() == ["billing", "shipping"]
    np.testing.assert_allclose(found.confidence, [0.963800628, 0.549685239], atol=1e-8)
    assert found.sets.sum(axis=1).tolist() == [3, 4]
