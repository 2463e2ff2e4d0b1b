import numpy as np
import pytest

import surecut
from samples import every_sample
from surecut.bridge import Session
from surecut.steps import finish
from surecut.tables import Table, csv_bytes, read_table
from surecut.workflows.offers import offer


@pytest.mark.slow
@pytest.mark.parametrize("sample", every_sample(), ids=lambda sample: sample.key)
def test_a_samples_files_suggest_its_job(sample):
    files = sample.files().values()
    items = [surecut.load(each) if isinstance(each, bytes) else Table.of(each) for each in files]
    # Beside a rule, the likeliest job is always to apply it.
    likely = offer(items).likely if isinstance(items[0], Table) else offer(items).jobs[1:2]
    assert likely == [sample.job]


@pytest.mark.parametrize(
    ("name", "job"),
    [
        ("scores_cifar10.csv.gz", "certify"),
        ("scores_imdb.csv", "certify"),
        ("top1_snacks.csv", "certify"),
        ("mixed_adult.csv.gz", "train"),
        ("mixed_penguins.csv", "train"),
        ("text_banking77.csv.gz", "train"),
        ("cells_hipc_w2_1.csv.gz", "events"),
        ("cell_fraction_scores.csv.gz", "bin"),
        ("events_atlas_higgs.csv.gz", "events"),
        ("nyc_taxi.csv", "stream"),
        ("streams_nab.csv.gz", "stream"),
        ("brent_daily.csv", "stream"),
        ("machine_temperature.csv", "stream"),
    ],
)
def test_real_files(real_data, name, job):
    assert offer([read_table(real_data / name)]).likely == [job]


def test_a_score_called_y_is_no_label():
    x, y = np.random.default_rng(0).normal(size=(2, 500))
    assert offer([Table.of({"x": x, "y": y})]).likely == ["bin"]
    assert offer([Table.of({"x": x, "y": (y > 0) * 1})]).likely == ["train"]


RNG = np.random.default_rng(0)
UNCLEAR = [
    {
        "height": RNG.normal(170, 9, 300),
        "weight": RNG.normal(70, 9, 300),
        "label": ["f", "m"] * 150,
    },
    {"pred_label": RNG.integers(2, size=300), "confidence": RNG.uniform(0.5, 1, 300)},
    {"id": np.arange(300), "score": RNG.random(300)},
    {"id": np.arange(300) % 2, "score": RNG.random(300)},
    {
        "timestamp": np.datetime64("2024-01-01") + np.arange(300),
        "sensor": RNG.choice(["a", "b"], 300),
        "score": RNG.random(300),
    },
]


@pytest.mark.parametrize("columns", UNCLEAR, ids=",".join)
def test_an_unclear_table_draws_a_question_and_no_result(columns):
    session = Session()
    finish(session.open(0, "table.csv", csv_bytes(Table.of(columns))))
    reply = finish(session.run([0], None, {}))
    assert "result" not in reply
    assert reply["problem"]["setting"] == "job"
    assert len(reply["problem"]["answers"]) > 1
    with pytest.raises(surecut.ContractError):
        surecut.certify(columns)
