import sys

import pytest


@pytest.fixture
def kenlm():
    return pytest.importorskip("kenlm")


@pytest.fixture(params=["kenlm", "core"])
def engine(request, monkeypatch):
    """Runs a test with the kenlm package, and as if that were not installed."""
    if request.param == "kenlm":
        pytest.importorskip("kenlm")
    else:
        monkeypatch.setitem(sys.modules, "kenlm", None)
    return request.param
