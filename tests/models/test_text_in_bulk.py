"""Many texts at once get the features that each gets alone."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from surecut.models import dense
from surecut.models.text import MANY_TEXTS, TextEncoder
from surecut.tables import Table

PARTS = [
    "card",
    "Cards",
    "ß",
    "ﬁ",
    "e",
    "\u0301",
    "<",
    "\u0338",
    "卡",
    "ລ",
    "¨",
    "-",
    "\xa0",
    "\n",
    " ",
    " ",
]


def column(texts):
    return Table.of({"text": texts}).columns[0]


@pytest.mark.parametrize("version", [1, 2])
def test_random_texts(version):
    rng = np.random.default_rng(version)
    texts = ["".join(rng.choice(PARTS, size)) for size in rng.integers(12, size=3 * MANY_TEXTS)]
    fitted = TextEncoder.fit(column(texts), np.arange(2 * MANY_TEXTS))
    encoder = TextEncoder.unpack(replace(fitted, words_version=version).pack())
    alone = np.vstack([dense(encoder.encode(column([text]))) for text in texts])
    assert encoder.width > 30
    assert_allclose(dense(encoder.encode(column(texts))), alone)
    assert not dense(encoder.encode(column(["", "!"] * MANY_TEXTS))).any()
