"""Every job on a loopback cluster gives what one process gives."""

import json
import os
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner

import surecut
from samples.events import resonance
from surecut import ContractError
from surecut.cli import main
from surecut.desktop.cluster import Partitions, connected, find_partitions
from surecut.desktop.cluster_binning import refined
from surecut.events.reading import sampling
from surecut.steps import finish
from surecut.tables import Table, csv_bytes
from surecut.workflows import cluster
from surecut.workflows.cluster import cluster_job
from tests.events.loopback import loopback_cluster
from tests.events.toys import jets, rows_of, without

pytest.importorskip("distributed")
pandas = pytest.importorskip("pandas")
pytestmark = pytest.mark.slow

EVENTS = rows_of(resonance(4000), np.argsort(resonance(4000)["label"], kind="stable"))
SCORES = dict(zip("abc", np.random.default_rng(0).normal(size=(3, 6000)), strict=True))
SETTINGS = {"label": "label", "bins": 6, "classifier": "small"}


@pytest.fixture(scope="module")
def address():
    with loopback_cluster() as local:
        yield local.scheduler_address


def partitioned(folder, columns):
    """Eleven uneven files, CSV and Parquet in turn, of which two are empty."""
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    size = len(next(iter(columns.values())))
    cuts = [0, 7, 500, 500, *np.linspace(900, size, 7)[:-1].astype(int)]
    for number, rows in enumerate(np.split(np.arange(size), cuts)):
        if number % 2:
            pandas.DataFrame(rows_of(columns, rows)).to_parquet(folder / f"part-{number}.parquet")
        else:
            (folder / f"part-{number}.csv").write_bytes(csv_bytes(Table.of(rows_of(columns, rows))))
    return folder


def assert_same(one, other):
    if isinstance(one, dict):
        assert one.keys() == other.keys()
        for key in one:
            assert_same(one[key], other[key])
    elif isinstance(one, list):
        for pair in zip(one, other, strict=True):
            assert_same(*pair)
    else:
        assert one == (pytest.approx(other, rel=1e-9) if isinstance(other, float) else other)


@pytest.mark.parametrize("training_rows", [100_000, 2_000])
def test_events_are_binned_as_in_one_process(address, tmp_path, monkeypatch, training_rows):
    monkeypatch.setattr(sampling, "TRAINING_ROWS", training_rows)
    found = finish(cluster_job("bin", address, [partitioned(tmp_path / "in", EVENTS)], SETTINGS))
    expected = surecut.run("bin", EVENTS, **SETTINGS)
    assert_same(found.values, expected.values)
    assert found.values["rows"] == 4000
    assert found.rule.predict(EVENTS).tolist() == expected.rule.predict(EVENTS).tolist()


def test_scores_are_binned_as_in_one_process(address, tmp_path):
    found = finish(cluster_job("bin", address, [partitioned(tmp_path / "in", SCORES)], {}))
    assert_same(found.values, surecut.run("bin", SCORES).values)


@pytest.mark.parametrize("settings", [{}, {"interest": "a"}, {"solver": "kmeans"}])
def test_a_fit_to_a_sample_is_refined_on_every_row(address, tmp_path, monkeypatch, settings):
    monkeypatch.setattr(cluster, "SAMPLE_ROWS", 1500)
    found = finish(cluster_job("bin", address, [partitioned(tmp_path / "in", SCORES)], settings))
    sample = finish(sampling.thinned(Table.of(SCORES), lambda block: 0.25, 0))
    start = surecut.run("bin", sample, **settings).rule
    rule, _ = finish(refined(start, Table.of(SCORES), None))
    scores = np.column_stack(list(SCORES.values()))
    bins = found.rule.predict_scores(scores)
    assert bins.tolist() == rule.predict_scores(scores).tolist()
    assert found.values["bin_counts"] == np.bincount(bins).tolist()
    if settings.get("interest"):
        report = surecut.binning.profiled_information_report(scores, bins, interest=[0])
    else:
        report = rule.evaluate_scores(scores)
        before = start.evaluate_scores(scores)
        assert report.geometric_mean_retention > before.geometric_mean_retention
    assert found.values["d_efficiency"] == pytest.approx(report.geometric_mean_retention)


def test_the_commands_apply_a_rule_and_fill_its_templates(address, tmp_path):
    def cli(*words):
        words = [*map(str, words), "--scheduler", address, "--json"]
        printed = json.loads(CliRunner().invoke(main, words, catch_exceptions=False).stdout)
        return {
            key: value
            for key, value in printed.items()
            if key not in ("headline", "notes", "findings", "assumptions", "provenance")
        }

    folder, rule_file = partitioned(tmp_path / "in", EVENTS), tmp_path / "a.rule"
    cli("bin", folder, "--label", "label", "--classifier", "logistic", "--out", rule_file)
    rule = surecut.load(rule_file)
    summary = cli("predict", rule_file, folder / "part-*", "--out", tmp_path / "out")
    assert_same(summary, surecut.run("predict", rule, EVENTS).values)
    parts = [pandas.read_csv(path) for path in find_partitions(str(tmp_path / "out"))]
    assert pandas.concat(parts)["bin"].tolist() == rule.predict(EVENTS).tolist()
    assert_same(cli("templates", rule_file, folder), surecut.run("templates", rule, EVENTS).values)


def test_any_stateless_rule_is_applied(address, tmp_path):
    table = {"mass": EVENTS["mass"], "pt": EVENTS["pt"], "label": EVENTS["label"]}
    rule = surecut.run("train", table, target="label", model="logistic").rule
    found = finish(cluster_job("predict", address, [rule, partitioned(tmp_path / "in", table)], {}))
    assert_same(found.values, surecut.run("predict", rule, table).values)


def fill_after_dying_once(rule, mark, block, first):
    with suppress(FileExistsError):
        if first >= 900:
            mark.touch(exist_ok=False)
            os._exit(1)
    return rule.fill(block)


def test_a_lost_worker_changes_nothing(address, tmp_path):
    rule = surecut.run("bin", EVENTS, **SETTINGS | {"classifier": "logistic"}).rule
    paths, mark = find_partitions(str(partitioned(tmp_path / "in", EVENTS))), tmp_path / "died"
    with connected(address) as client:
        before = set(client.nthreads())
        measure = partial(fill_after_dying_once, rule, mark)
        found = finish(Partitions(client, "in", paths).total(measure, "Filling"))
        assert before - set(client.nthreads())
    assert found.sums == pytest.approx(rule.templates.sums, rel=1e-12)


def test_a_cluster_without_workers_is_not_waited_on_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr("surecut.desktop.cluster.WORKERLESS_SECONDS", 1)
    folder = partitioned(tmp_path / "in", SCORES)
    with loopback_cluster(0) as idle, pytest.raises(ContractError, match="no workers"):
        finish(cluster_job("bin", idle.scheduler_address, [folder], {}))


def test_faults_are_explained(address, tmp_path):
    folder = partitioned(tmp_path / "in", EVENTS)
    rule = surecut.run("bin", EVENTS, **SETTINGS | {"classifier": "logistic"}).rule
    with pytest.raises(ContractError, match="Found no CSV, Parquet"):
        finish(cluster_job("predict", address, [rule, tmp_path / "absent"], {}))
    with pytest.raises(ContractError, match="lies among the inputs"):
        finish(cluster_job("predict", address, [rule, folder], {}, folder))
    (folder / "part-11.csv").write_text("mass,resolution,pt,cos_theta\n1,2,3,0\n1,2,oops,0\n")
    with pytest.raises(ContractError, match=r"part-11\.csv, row 3, column 'pt'"):
        finish(cluster_job("fit", address, [rule, folder / "part-11.csv"], {}))
    assert finish(cluster_job("predict", address, [rule, folder], {})).values["unread"] == 1


def test_root_files_named_for_their_samples_are_binned_and_fitted_as_in_one_process(
    address, tmp_path
):
    uproot, paths = pytest.importorskip("uproot"), []
    for suffix, scale in (("", 1), ("_jes_up", 1.03)):
        events = without(jets(2000, 0, scale), "event")
        for name in "bs":
            paths.append(tmp_path / f"{name}{suffix}.root")
            with uproot.recreate(paths[-1]) as file:
                file.mktree("events", without(rows_of(events, events["label"] == name), "label"))
    found = finish(cluster_job("bin", address, [tmp_path], {"classifier": "logistic"}))
    assert_same(found.values, surecut.bin_events(*paths, classifier="logistic").values)
    assert found.values["variations"] == ["jes"]
    for job in ("templates", "fit"):
        inputs = [found.rule, *paths[:2]]
        assert_same(
            finish(cluster_job(job, address, inputs, {})).values, surecut.run(job, *inputs).values
        )
