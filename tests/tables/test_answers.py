import pickle
from dataclasses import dataclass

import numpy as np
import pytest

from surecut import ContractError
from surecut.tables import Table
from surecut.tables.answers import AnswerArray, Answers


@dataclass(frozen=True, eq=False)
class Doubled(Answers):
    values: np.ndarray

    def columns(self):
        return {"double": self.values, "big": self.values > 3}


def test_answers_keep_the_frames_index():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"x": [1.0, 2.0]}, index=[9, 4])
    rows = Table.of(frame)
    expected = pd.DataFrame({"double": [2.0, 4.0], "big": [False, True]}, index=[9, 4])
    pd.testing.assert_frame_equal(Doubled(np.array([2.0, 4.0]), rows=rows).to_frame(), expected)
    assert AnswerArray.of("bin", [1, 0], rows).to_frame()["bin"].to_dict() == {9: 1, 4: 0}
    assert AnswerArray.of("bin", [1, 0]).to_frame()["bin"].to_dict() == {0: 1, 1: 0}


def test_an_answer_array_computes_as_a_plain_one():
    bins = AnswerArray.of("bin", [2, 0, 1])
    assert {type(each) for each in (bins + 1, bins == 0, bins[::-1], bins[[0]])} == {np.ndarray}
    assert all(np.isscalar(each) for each in (bins.sum(), bins.mean(), bins.any(), bins[0]))
    assert pickle.loads(pickle.dumps(bins)).tolist() == [2, 0, 1]
    with pytest.raises(ContractError, match="original"):
        np.sort(bins).to_frame()
