import pytest

from surecut.steps import Progress, finish
from surecut.workflows.stages import Stages


def counting(log, n):
    for step in range(n):
        log.add((n, step, len(log)))
        yield Progress("Counting")
    if n == 0:
        raise ValueError
    return n


def test_a_stage_runs_again_only_for_new_arguments():
    stages, log = Stages(), set()
    assert [finish(stages.run(counting, log, n)) for n in (3, 3, 2)] == [3, 3, 2]
    assert len(log) == 5


def test_an_interrupted_stage_resumes():
    stages, log = Stages(), set()
    dropped = stages.run(counting, log, 5)
    next(dropped), next(dropped), dropped.close()
    assert finish(stages.run(counting, log, 5)) == len(log) == 5


def test_a_failure_is_not_remembered_as_a_result():
    stages, log = Stages(), set()
    for _ in range(2):
        with pytest.raises(ValueError):
            finish(stages.run(counting, log, 0))
