import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets, which are not part of the repository."""
    folder = os.environ.get("SURECUT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set SURECUT_DATA to the folder of real data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def fixtures():
    return ROOT / "tests" / "fixtures"
