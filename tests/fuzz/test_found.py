from pathlib import Path

import pytest

from tests.fuzz.targets import TARGETS

FOUND = sorted((Path(__file__).parent / "found").iterdir())


@pytest.mark.parametrize("path", FOUND, ids=lambda path: path.name)
def test_input_that_once_crashed_gives_a_result_or_a_message(path):
    assert TARGETS[path.name.partition("-")[0]](path.read_bytes()) is None
