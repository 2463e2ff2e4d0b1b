"""The pretrained encoder's speed, beside sentence-transformers with the same model and cores.

The peer brings PyTorch, so it may live in another environment: name that Python in SURECUT_PEER.
"""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd

from surecut.desktop.hub import load_encoder
from surecut.embedding.encoder import RECOMMENDED
from tests.benchmarks.measure import Row, best_time

PEER = """
import json, sys, timeit
from sentence_transformers import SentenceTransformer
model = SentenceTransformer(sys.argv[1], device="cpu")
cases = json.load(sys.stdin)
model.encode(cases[1][0][:64])
times = [min(timeit.repeat(lambda: model.encode(each), number=1, repeat=n)) for each, n in cases]
print(json.dumps(times))
"""


def measure():
    frame = pd.read_csv(Path(os.environ["SURECUT_DATA"]) / "text_banking77.csv.gz")
    every, texts = frame["text"].tolist(), frame["text"].sample(2000, random_state=0).tolist()
    cases = [(every, 1), (texts, 1), (texts[:1], 20)]
    python = os.environ.get("SURECUT_PEER", sys.executable)
    answer = subprocess.check_output(
        [python, "-c", PEER, RECOMMENDED], input=json.dumps(cases), text=True
    )
    whole, many, one = json.loads(answer)
    encoder = load_encoder(RECOMMENDED)

    def afresh(some, backend):
        encoder._recent.clear()
        encoder.embed(some, backend)

    for case, some, backend, repeats, theirs in [
        ("All 13,083 Banking77 texts", every, "auto", 1, whole),
        ("2,000 of them", texts, "auto", 1, many),
        ("The same on JAX, with its import and compilation", texts, "jax", 1, many),
        ("The same on JAX, once compiled", texts, "jax", 1, many),
        ("One text", texts[:1], "auto", 20, one),
    ]:
        ours = best_time(partial(afresh, some, backend), repeats)
        yield Row(case, ours, "sentence-transformers", theirs)
