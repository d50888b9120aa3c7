import json
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import error_of, output_of

import morphlm
from morphlm.models.clbl_file import write_sections
from morphlm.models.loading import open_clbl
from morphlm.shipping.quantities import bytes_of

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(scope="module")
def small(mlm, corpus):
    path = corpus / "small.mlm"
    return path, morphlm.shrink(mlm, path, size="50kB", valid=corpus / "test.txt")


def test_it_fills_the_size_and_keeps_every_word(small, mlm):
    path, summary = small
    assert 47_000 < path.stat().st_size == summary["bytes"] <= 50_000 < mlm.stat().st_size / 10
    model, original = morphlm.load(path), morphlm.load(mlm)
    assert sorted(model.vocabulary()) == sorted(original.vocabulary())
    rows = model.next_scores([[], ["<s>"], ["<s>", "na"], ["neviděná", "ke"]])
    assert (10.0**rows).sum(1) == pytest.approx(1, abs=1e-4)


def test_it_says_what_it_cost(small, mlm, sentences):
    path, summary = small
    before, after = (morphlm.load(each).evaluate(sentences) for each in (mlm, path))
    assert (summary["perplexity_before"], summary["perplexity_after"]) == (before.perplexity, after.perplexity)
    assert 1 < summary["expected_perplexity_ratio"] < 1.05
    assert summary["expected_perplexity_ratio"] == pytest.approx(after.perplexity / before.perplexity, abs=0.02)
    assert after.perplexity_with_oov < 1.05 * before.perplexity_with_oov


def assert_same_speller(*paths):
    first, second = (open_clbl(path) for path in paths)
    assert np.array_equal(first.speller_nodes(), second.speller_nodes())
    words = [[b"hradum"], ["hradům".encode()], ["я".encode()]]
    assert first.score_ngrams(words).log10 == pytest.approx(second.score_ngrams(words).log10, abs=1e-4)


def test_the_speller_is_made_again_whole(small, mlm):
    assert_same_speller(small[0], mlm)


@pytest.mark.parametrize("name", ["open-v2.mlm", "packed-v3.mlm"])
def test_a_speller_that_charges_for_a_lack_of_accents_is_kept(name, tmp_path):
    morphlm.shrink(STORED / name, tmp_path / "m.mlm", size=(STORED / name).stat().st_size - 1)
    assert_same_speller(tmp_path / "m.mlm", STORED / name)


@pytest.mark.parametrize("name", ["affixes-v1.mlm", "morphs-v1.mlm", "deep-v2.mlm", "open-v2.mlm", "packed-v3.mlm"])
def test_ample_room_changes_next_to_nothing(name, tmp_path):
    record = json.loads((STORED / "scores.json").read_text(encoding="utf-8"))[name]["scores"]
    summary = morphlm.shrink(STORED / name, tmp_path / "m.mlm", size=(STORED / name).stat().st_size - 1)
    assert summary["expected_perplexity_ratio"] < 1.02
    assert morphlm.load(tmp_path / "m.mlm").score_batch(record) == pytest.approx(list(record.values()), rel=0.03)


@pytest.mark.parametrize(
    "options",
    [
        {"order": 2, "morphology": "none", "vocabulary": "closed", "min_count": 2},
        {"units": "characters", "lowercase": True, "order": 7},
        {"self_normalise": True, "network": "linear", "dim": 40},
    ],
)
def test_other_kinds_of_model(options, corpus, sentences, tmp_path):
    morphlm.train(corpus / "valid.txt", tmp_path / "m.mlm", epochs=2, threads=1, **options)
    morphlm.shrink(tmp_path / "m.mlm", tmp_path / "small.mlm", size=(tmp_path / "m.mlm").stat().st_size // 3)
    before, after = (morphlm.load(tmp_path / name) for name in ("m.mlm", "small.mlm"))
    assert after.evaluate(sentences).perplexity == pytest.approx(before.evaluate(sentences).perplexity, rel=0.02)
    assert after.info()["text"] == before.info()["text"]


def test_the_result_can_be_adapted_mixed_and_exported(small, arpa, corpus, sentences, tmp_path):
    path, summary = small
    morphlm.adapt(path, corpus / "test.txt", tmp_path / "adapted.mlm", threads=1, epochs=2)
    morphlm.mix([path, arpa], tmp_path / "m.mix", valid=corpus / "valid.txt")
    morphlm.export(path, tmp_path / "m.arpa", ngrams=30_000)
    adapted, mixed, exported, kneser_ney = (
        morphlm.load(tmp_path / name) for name in ("adapted.mlm", "m.mix", "m.arpa", arpa)
    )
    assert adapted.score_batch(sentences).sum() > morphlm.load(path).score_batch(sentences).sum()
    assert mixed.evaluate(sentences).perplexity < 1.01 * summary["perplexity_after"]
    assert exported.evaluate(sentences).perplexity < kneser_ney.evaluate(sentences).perplexity


def test_a_file_has_the_lowest_version_that_can_hold_it(small, mlm, tmp_path):
    stored = STORED / "affixes-v1.mlm"
    morphlm.shrink(stored, tmp_path / "m.mlm", size=stored.stat().st_size // 2)
    versions = [struct.unpack_from("=I", path.read_bytes(), 8)[0] for path in (tmp_path / "m.mlm", mlm, small[0])]
    assert versions == [3, 4, 4]


def test_a_model_that_fits_is_copied(mlm, tmp_path):
    summary = json.loads(output_of("shrink", mlm, "-o", tmp_path / "m.mlm", "--size", "1 GiB", "--json"))
    assert summary["expected_perplexity_ratio"] == 1 and (tmp_path / "m.mlm").read_bytes() == mlm.read_bytes()


def test_a_size_that_is_too_small_names_one_that_works(mlm, tmp_path):
    least = error_of("shrink", mlm, "-o", tmp_path / "m.mlm", "--size", "1kB").split()[-1]
    assert not list(tmp_path.iterdir())
    assert morphlm.shrink(mlm, tmp_path / "m.mlm", size=least)["bytes"] <= bytes_of("size", least)


def test_other_models_are_sent_to_export(arpa, mix, tmp_path):
    for model in (arpa, mix):
        with pytest.raises(morphlm.MorphlmError, match="morphlm export"):
            morphlm.shrink(model, tmp_path / "m.mlm", size="1MB")


@pytest.mark.parametrize(
    ("typed", "size"),
    [("10MB", 10**7), ("2.5 mb", 2_500_000), ("512KiB", 524_288), ("10M", 10**7), ("1e7", 10**7), ("1,500", 1500)]
    + [(typed, None) for typed in ("", "ten", "-1", "2,5MB", "1,500MB", "10 megs", "nan")],
)
def test_sizes_as_people_type_them(typed, size):
    if size is None:
        with pytest.raises(morphlm.MorphlmError, match="such as 10MB"):
            bytes_of("size", typed)
    else:
        assert bytes_of("size", typed) == size


@settings(max_examples=300, derandomize=True, deadline=None)
@given(data=st.data())
def test_a_wrongly_packed_file_is_refused_or_safe_to_use(tmp_path_factory, data):
    """Its checksums hold."""
    contents = (STORED / "packed-v3.mlm").read_bytes()
    table = struct.iter_unpack("=40sQQQ", contents[32 : 32 + 64 * struct.unpack_from("=Q", contents, 16)[0]])
    sections = {name.rstrip(b"\0").decode(): bytearray(contents[at : at + size]) for name, at, size, _ in table}
    name = data.draw(st.sampled_from(sorted(sections)))
    at = data.draw(st.integers(0, max(len(sections[name]) - 1, 0)))
    sections[name][at : at + data.draw(st.sampled_from([1, 1, 1, 0, 8]))] = data.draw(st.binary(min_size=1, max_size=1))
    with (path := tmp_path_factory.getbasetemp() / "wrongly-packed.mlm").open("wb") as stream:
        write_sections(stream, sections)
    try:
        model = morphlm.load(path)
        scores = [model.score(" ".join([*model.vocabulary()[:30], "kůň"])), *dict(model.predict("na", 20)).values()]
    except morphlm.MorphlmError:
        return
    assert np.isfinite(scores).all()
