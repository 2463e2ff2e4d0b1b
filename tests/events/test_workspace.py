import json

import numpy as np
import pytest

import surecut
from samples.events import resonance
from tests.events.pyhf_answers import asimov_uncertainty
from tests.events.toys import three_normals, two_normals

CASES = {
    "free": lambda: (two_normals(3000, 0, spread=0.5), {}),
    "negative weights": lambda: (two_normals(3000, 0, negative=0.2), {"normalisation": "b=0"}),
    "constrained": lambda: (three_normals(3000, 0), {"normalisation": ["b1=1%", "b2=0.3"]}),
    "varied": lambda: (resonance(2000), {"normalisation": "background=0.1", "classifier": "small"}),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_pyhf_reaches_the_uncertainties_that_were_reported(case):
    events, settings = CASES[case]()
    result = surecut.run("events", events, bins=6, **settings)
    spec = json.loads(result.outputs()["pyhf"].content())
    for measurement, key in (
        ("expected", "uncertainty"),
        ("with_simulation_statistics", "uncertainty_with_simulation"),
    ):
        (ours,) = result.values[key].values()
        assert asimov_uncertainty(spec, measurement) == pytest.approx(ours, rel=1e-3)
    assert np.min([sample["data"] for sample in spec["channels"][0]["samples"]]) >= 0
