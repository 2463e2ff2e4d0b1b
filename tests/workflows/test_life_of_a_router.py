"""A router on Banking77, from training to a second certificate."""

import numpy as np
import pytest

import surecut
from surecut.tables import read_table

pytestmark = pytest.mark.slow


def test_the_whole_life_of_a_router(real_data):
    source = read_table(real_data / "text_banking77.csv.gz")
    texts, intents = (source.column(name).cells for name in ("text", "category"))
    rng = np.random.default_rng(7)
    is_new = np.isin(intents, rng.choice(np.unique(intents), 12, replace=False))
    known, new = (list(rng.permutation(np.flatnonzero(side))) for side in (~is_new, is_new))

    def draw(size, new_share=0.0):
        pools = (new if draw < new_share else known for draw in rng.random(size))
        rows = [pool.pop() for pool in pools]
        return {"text": texts[rows].tolist(), "intent": intents[rows].tolist()}

    def month(rule, rows, state):
        drift = surecut.check_drift(rule, {"text": rows["text"]}, ongoing=True, resume=state)
        audit = surecut.audit(rule, rows, resume=drift.rule)
        return drift.values["alarm"], audit, surecut.load(audit.rule.to_bytes())

    trained = surecut.train(draw(6_000), target="intent", model="logistic", risk=0.1)
    router, state = trained.rule, None
    assert trained.values["certified"]

    for _ in range(3):
        drifted, audit, state = month(router, draw(400), state)
        assert (drifted, audit.values["alarm"]) == (False, False)

    drifted, audit, state = month(router, draw(600, 0.25), state)
    assert (drifted, audit.values["alarm"]) == (True, True)
    assert audit.values["change_row"] == pytest.approx(1_200, abs=150)
    blamed = [each["value"] for each in audit.values["at_fault"] if each["column"] == "intent"]
    assert blamed
    assert not set(blamed) & set(router.classes)

    again = surecut.recertify(router, draw(2_500, 0.25))
    assert again.values["certified"]
    assert again.values["old"]["error"] > 0.1
    assert again.rule.model is router.model

    state = None
    for _ in range(3):
        drifted, audit, state = month(again.rule, draw(500, 0.25), state)
        assert (drifted, audit.values["alarm"]) == (False, False)
    assert audit.values["error"] <= 0.1
    assert audit.values["promises"][0]["counted"] > 0.4 * 1_500
