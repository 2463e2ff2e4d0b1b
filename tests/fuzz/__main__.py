"""`python -m tests.fuzz table|rule [libFuzzer options]`. Needs `pip install atheris`.

An input that fails is saved in `found/`, where the tests replay it.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["surecut"]):
    from tests.fuzz.targets import TARGETS, flattened
    from tests.tables.test_formats import SAMPLES
    from tests.tables.test_reading import VARIANTS

    HERE = Path(__file__).parent
    rules = [flattened(file) for file in (HERE.parent / "fixtures" / "rules").iterdir()]
    for rule in rules:
        TARGETS["rule"](rule)  # Imports each kind while instrumenting.
    TARGETS["table"](b"a,b\n1,x\n")

name = sys.argv[1]
(HERE / "found").mkdir(exist_ok=True)
seeds = (
    rules
    if name == "rule"
    else [*VARIANTS.values(), *SAMPLES.values(), "when\n1 Mar 2024\n3/25/24 1:00 pm\n"]
)
with tempfile.TemporaryDirectory() as corpus:
    for number, seed in enumerate(seeds):
        Path(corpus, str(number)).write_bytes(seed.encode() if isinstance(seed, str) else seed)
    options = [corpus, f"-artifact_prefix={HERE / 'found' / name}-", "-timeout=20", *sys.argv[2:]]
    atheris.Setup([sys.argv[0], *options], TARGETS[name])
    atheris.Fuzz()
