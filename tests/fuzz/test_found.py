"""Replays whatever the fuzzer has found, and a few hundred seeded mutations."""

from pathlib import Path

import numpy as np
import pytest

from tests.fuzz.targets import TARGETS, flattened
from tests.tables.test_formats import SAMPLES
from tests.tables.test_reading import VARIANTS


def mutated(content, rng):
    altered = bytearray(content.encode() if isinstance(content, str) else content)
    for at in rng.integers(min(len(altered), 2000), size=3):
        altered[at : at + rng.integers(3)] = rng.choice([b'"', b",", b"\n", b"9", b"-", b"\xff"])
    return bytes(altered)


@pytest.mark.parametrize("target", TARGETS)
def test_result_or_message(fixtures, target):
    rng, rules = np.random.default_rng(0), sorted((fixtures / "rules").iterdir())
    seeds = (VARIANTS | SAMPLES).values() if target == "table" else map(flattened, rules)
    inputs = [path.read_bytes() for path in Path(__file__).parent.glob(f"found/{target}-*")]
    inputs += [mutated(seed, rng) for seed in seeds for _ in range(10)]
    crashes = []
    for content in inputs:
        try:
            TARGETS[target](content)
        except Exception as error:
            crashes.append((content[:200], error))
    assert crashes == []
