import numpy as np
import pytest

from samples import every_sample
from surecut.tables import Table, read_table
from surecut.workflows.offers import offered_jobs


@pytest.mark.slow
@pytest.mark.parametrize("sample", every_sample(), ids=lambda sample: sample.key)
def test_a_samples_files_suggest_its_job(sample):
    jobs = offered_jobs([Table.of(columns) for columns in sample.files().values()])
    assert sample.job in jobs
    assert jobs[0] == ("train" if sample.key == "blood-cells" else sample.job)


@pytest.mark.parametrize(
    ("name", "job"),
    [
        ("scores_cifar10.csv.gz", "certify"),
        ("scores_imdb.csv", "certify"),
        ("top1_snacks.csv", "certify"),
        ("mixed_adult.csv.gz", "train"),
        ("mixed_penguins.csv", "train"),
        ("text_banking77.csv.gz", "train"),
        ("cells_hipc_w2_1.csv.gz", "train"),
        ("cell_fraction_scores.csv.gz", "bin"),
        ("events_atlas_higgs.csv.gz", "events"),
        ("nyc_taxi.csv", "stream"),
        ("brent_daily.csv", "stream"),
        ("machine_temperature.csv", "stream"),
    ],
)
def test_real_files(real_data, name, job):
    assert offered_jobs([read_table(real_data / name)])[0] == job


def test_a_score_called_y_is_no_label():
    x, y = np.random.default_rng(0).normal(size=(2, 500))
    assert offered_jobs([Table.of({"x": x, "y": y})])[0] == "bin"
    assert offered_jobs([Table.of({"x": x, "y": (y > 0) * 1})])[0] == "train"
