import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent


def pytest_collection_modifyitems(items):
    """Long files come first, so that parallel workers end on short ones, and so end together."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    slow.add(ROOT / "tests" / "test_docs.py")
    items.sort(key=lambda item: (item.path.parent.name != "e2e", item.path not in slow))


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
