"""A service that only predicts needs NumPy and Surecut, as docs/python.md installs them."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np

import surecut
from surecut.jobs import PREDICTING_KINDS

SERVICE = """
import importlib.util, json, pickle, sys
sys.path.insert(0, sys.argv[1])
import numpy, surecut
assert not any(map(importlib.util.find_spec, ["vl_convert", "click", "narwhals", "pandas"]))
for content, rows in pickle.load(sys.stdin.buffer):
    answers = surecut.load(content).predict(rows)
    columns = answers.columns().values() if hasattr(answers, "columns") else [answers]
    print(json.dumps([numpy.asarray(column).tolist() for column in columns]))
"""


def as_json(answers):
    columns = answers.columns().values() if hasattr(answers, "columns") else [answers]
    return json.dumps([np.asarray(column).tolist() for column in columns])


def rows_for(rule):
    if rule.kind == "classifier":
        width = len(rule.scorer.format.columns)
        return [[1 / width] * width]
    if rule.kind == "binning":
        return [[0.5] * rule.input_dim]
    if rule.kind == "similarity":
        return [0.1, 0.99]
    if rule.kind == "intervals":
        return {
            "predicted_minutes": [20.0, 35.0],
            "distance_km": [2.0, 5.0],
            "weather": ["rain", "dry"],
        }
    if rule.kind == "decision":
        columns = rule.model.columns if rule.model else rule.score.format.columns
        return {name: [0.5] for name in columns}
    share = 1 / len(rule.columns)
    return {name: ["2024-03-05" if name == "opened" else share] for name in rule.columns}


def test_every_kind_of_rule_predicts_with_numpy_alone(fixtures, tmp_path):
    packages = [Path(module.__file__).parent for module in (np, surecut)]
    for folder in (*packages, *packages[0].parent.glob("numpy.libs")):
        (tmp_path / folder.name).symlink_to(folder)
    rules = {path: surecut.load(path) for path in sorted((fixtures / "rules").iterdir())}
    rules = {path: rule for path, rule in rules.items() if rule.kind in PREDICTING_KINDS}
    assert {rule.kind for rule in rules.values()} == set(PREDICTING_KINDS)
    # -I -S: no site-packages, so only the two packages above can be imported.
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", SERVICE, tmp_path],
        input=pickle.dumps([(path.read_bytes(), rows_for(rule)) for path, rule in rules.items()]),
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode()
    expected = [as_json(rule.predict(rows_for(rule))) for rule in rules.values()]
    assert done.stdout.decode().splitlines() == expected
