from pathlib import Path

import pytest

from morphlm.models import kenlm_file
from morphlm.models.loading import Loader


@pytest.fixture
def kenlm():
    return pytest.importorskip("kenlm")


def take_arpa_for_binary(monkeypatch):
    """Only KenLM's programs can write its binaries, but its package reads ARPA files too."""

    def words_of(file):
        unigrams = Path(file.name).read_bytes().partition(b"\\1-grams:\n")[2].partition(b"\n\n")[0]
        return b"\0".join(line.split()[1] for line in unigrams.splitlines())

    def provide(self, name, kind, is_component, provide=Loader.provide):
        return provide(self, name, "kenlm" if kind == "arpa" else kind, is_component)

    monkeypatch.setattr(Loader, "provide", provide)
    monkeypatch.setattr(kenlm_file, "_words_of", words_of)


@pytest.fixture(params=["kenlm", "core"])
def engine(request, monkeypatch):
    if request.param == "kenlm":
        pytest.importorskip("kenlm")
        take_arpa_for_binary(monkeypatch)
    return request.param
