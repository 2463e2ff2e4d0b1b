import pytest

from surecut.binning import ExecutionConfig


@pytest.fixture(params=["numpy", "jax"])
def execution(request):
    """A test that takes this is part of the conformance suite, and runs on both backends."""
    if request.param == "jax":
        pytest.importorskip("jax")
    return ExecutionConfig(backend=request.param)
