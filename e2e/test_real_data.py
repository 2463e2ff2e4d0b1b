"""On real data, the page and the desktop agree, and each opens the other's rules."""

import csv

import numpy as np
import pytest

import surecut
from e2e.driver import assert_same_figures
from surecut.tables import read_table


def column(path, name):
    with path.open(newline="", encoding="utf-8") as file:
        return [row[name] for row in csv.DictReader(file)]


@pytest.mark.parametrize("name", ["scores_cifar10.csv.gz", "scores_imdb.csv", "top1_snacks.csv"])
def test_certify(app, desktop, real_data, tmp_path, name):
    scores = real_data / name
    app.upload(scores)
    assert_same_figures(app.values, desktop("certify", scores))
    before, options = app.values, ["--risk", 0.03]
    app.set("risk", 0.03)
    if name.startswith("scores"):
        app.set("coverage", 0.95)
        options += ["--coverage", 0.95]
        assert app.values["coverage"] > before["coverage"]
    assert app.values["answered"] < before["answered"]
    assert_same_figures(app.values, desktop("certify", scores, *options, "--out", "desktop.rule"))

    desktop("predict", app.download("rule", tmp_path), scores, "--out", "from_page_rule.csv")
    app.upload(tmp_path / "desktop.rule")
    from_desktop_rule = app.download("rows", tmp_path)
    for output in ("prediction", "abstain"):
        assert column(from_desktop_rule, output) == column(tmp_path / "from_page_rule.csv", output)


def test_bin(app, desktop, real_data, tmp_path):
    scores = real_data / "cell_fraction_scores.csv.gz"
    app.upload(scores)
    app.set("bins", 16)
    assert_same_figures(app.values, desktop("bin", scores, "--bins", 16))
    in_page, page_rule = app.download("rows", tmp_path), app.download("rule", tmp_path)
    desktop("predict", page_rule, scores, "--out", "desktop.csv")
    assert column(in_page, "bin") == column(tmp_path / "desktop.csv", "bin")

    desktop("bin", scores, "--bins", 12, "--backend", "jax", "--out", "jax.sqz")
    desktop("predict", "jax.sqz", scores, "--out", "desktop.csv")
    app.upload(tmp_path / "jax.sqz")
    assert app.download("rows", tmp_path).read_bytes() == (tmp_path / "desktop.csv").read_bytes()


def test_desktop_trees_predict_in_the_page(app, desktop, real_data, tmp_path):
    table = real_data / "mixed_penguins.csv"
    desktop("train", table, "--target", "species", "--model", "boosting", "--out", "model")
    app.upload(tmp_path / "model" / "model.rule", table)
    in_page = read_table(app.download("rows", tmp_path)).column("confidence").numbers()
    expected = surecut.load(tmp_path / "model").predict(read_table(table)).confidence
    np.testing.assert_allclose(in_page, expected, rtol=0, atol=1e-9)


def test_stream_resumes_on_the_desktop(app, desktop, real_data, tmp_path):
    header, *rows = (real_data / "machine_temperature.csv").read_text().splitlines(keepends=True)
    for name, part in {"all": rows[:4000], "early": rows[:2500], "late": rows[2500:4000]}.items():
        (tmp_path / f"{name}.csv").write_text("".join([header, *part]))
    app.upload(tmp_path / "early.csv")
    app.set("score", "rcf_score")
    checkpoint = app.download("rule", tmp_path)
    desktop("stream", "late.csv", "--score", "rcf_score", "--resume", checkpoint, "--out", "b.csv")
    desktop("stream", "all.csv", "--score", "rcf_score", "--out", "a.csv")
    whole, resumed = (
        np.array(column(tmp_path / n, "threshold"), float) for n in ("a.csv", "b.csv")
    )
    np.testing.assert_allclose(resumed, whole[2500:], rtol=1e-6)
