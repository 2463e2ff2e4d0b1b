"""An analysis that passes between the desktop and the page."""

import json

import flowio
import numpy as np
import pytest

import surecut
from e2e.driver import assert_same_figures
from samples.events import MARKERS, blood_cells, resonance
from surecut.tables import Table, csv_bytes, read_table
from tests.events.toys import jets, without


def written(path, columns):
    path.write_bytes(csv_bytes(Table.of(columns)))
    return path


@pytest.fixture(scope="module")
def search():
    files = {"mc": jets(3000, 0), "jes_up": jets(3000, 0, 1.03), "jes_down": jets(3000, 0, 0.97)}
    return surecut.bin_events(files, classifier="logistic", scale="b=0.1", normalisation="b=10%")


def test_a_desktop_rule_opens_with_its_uncertainty_and_its_files(app, search, tmp_path):
    app.upload(search.save(tmp_path / "search.rule"))
    assert app.headline == search.headline
    for key in ("templates", "pyhf"):
        assert app.download(key, tmp_path).read_text().count("jes") > 1
    workspace = json.loads(next(tmp_path.glob("search_*_workspace.json")).read_text())
    assert_same_figures(workspace, json.loads(search.outputs()["pyhf"].content()))


def test_observed_events_are_fitted_and_labelled_ones_fill_templates(app, search, tmp_path):
    rule, events = search.save(tmp_path / "search.rule"), jets(20_000, 1)
    kept = np.random.default_rng(0).random(20_000) < np.where(events["label"] == "s", 0.08, 0.25)
    data = {name: values[kept] for name, values in without(events, "label", "weight").items()}
    app.upload(rule, written(tmp_path / "data.csv", data))
    assert_same_figures(app.values, surecut.fit_signal(rule, data).values, rel=1e-4)
    app.home()
    app.upload(rule, written(tmp_path / "more.csv", events))
    app.set("job", "templates")
    assert_same_figures(app.values, surecut.run("templates", rule, events).values)


def test_fcs_files_are_classes_by_their_names(app, tmp_path):
    cells, paths = blood_cells(1500), []
    for name in ("B", "CD8", "NK"):
        rows = np.column_stack([cells[marker] for marker in MARKERS])[cells["population"] == name]
        paths.append(tmp_path / f"{name}.fcs")
        with paths[-1].open("wb") as file:
            flowio.create_fcs(file, rows.ravel().tolist(), list(MARKERS))
    app.upload(*paths)
    app.set("job", "events")
    assert_same_figures(app.values, surecut.bin_events(*paths, classifier="small").values, rel=1e-4)


def test_the_page_applies_the_desktops_ensemble(app, fixtures, tmp_path):
    rule, events = (
        fixtures / "rules" / "events-v2_ensemble.rule",
        without(resonance(500, 1), "label"),
    )
    app.upload(rule, written(tmp_path / "new.csv", events))
    app.set("job", "predict")
    bins = read_table(app.download("rows", tmp_path)).column("bin").numbers()
    assert bins.tolist() == surecut.load(rule).predict(events).tolist()
