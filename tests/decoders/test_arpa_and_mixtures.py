"""ARPA and .mix files, opened by the C library itself."""

import bz2
import gzip
import json
import lzma
import os
import shutil
import threading
from pathlib import Path

import pytest
from c_library import BOS
from support import as_in_a_hub_cache, invented_text, shared
from text.mutation import fuzz

import morphlm
from morphlm.models._core import MAX_ORDER

ODD = ["", "qqqq", "na <unk> qqqq <UNK> .", "xxxatovi ke yyyanou na", "na </s> na"]
TEXT = [*ODD, *(line for seed in range(4) for line in invented_text(3, seed)), *invented_text(10, 9)]
TINY = "\\data\\\nngram 1=4\n\n\\1-grams:\n-2\t<unk>\n-99\t<s>\n-1\t</s>\n-0.5\t{}\n\n\\end\\\n"


def write_mix(path, *components):
    listed = [{"model": str(model), "weight": weight} for model, weight in components]
    path.write_text(json.dumps({"format": "morphlm-mix", "version": 1, "components": listed}))
    return path


def assert_like_python(library, path, text=TEXT, like=None):
    """Every token's score, its estimate and its flag."""
    model, join = morphlm.load(like or path), library.search(path)
    for line in text:
        state, words = join(BOS)[0], [*line.split(), "</s>"]
        for word, (log10, _, _) in zip(words, model.full_scores(line), strict=True):
            state, score = join(state, word)
            assert score.log10 == pytest.approx(log10, abs=1e-4), (line, word)
            assert score.oov == (word != "<unk>" and word not in model), word
            assert join(word)[1].estimate == pytest.approx(model.score(word, bos=False, eos=False), abs=1e-4), word


def refusal(library, path):
    with pytest.raises(RuntimeError) as caught:
        library.search(path)
    return str(caught.value)


MIXTURES = {
    "of_one": [("open", 2)],
    "counted": [("kn5", 3), ("kn2", 1)],
    "closed_kinds": [("closed", 1), ("kn5", 1), ("kn2", 1e-6)],
    "open_and_counted": [("open", 0.7), ("kn5", 0.3)],
    "two_open": [("open", 2), ("rare", 1)],
    "nested_closed": [("counted", 1), ("closed_kinds", 2)],
    "nested_open": [("open_and_counted", 1), ("two_open", 2), ("closed_kinds", 1)],
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """A folder of models, no two of one vocabulary, and of their mixtures. No name tells its kind."""
    folder = tmp_path_factory.mktemp("models")
    for seed, (name, sentences) in enumerate({"a": 150, "b": 80, "c": 40, "d": 30}.items()):
        (folder / name).write_text("\n".join(invented_text(sentences, seed)) + "\n", encoding="utf-8")
    options = {"dim": 8, "epochs": 1, "threads": 1, "valid": folder / "d"}
    morphlm.train(folder / "a", folder / "open", order=3, vocabulary="open", **options)
    morphlm.train(folder / "b", folder / "rare", order=2, vocabulary="open", min_count=2, **options)
    morphlm.train(folder / "c", folder / "closed", order=4, vocabulary="closed", **options)
    morphlm.train_kn(folder / "b", folder / "kn5", order=5)
    morphlm.train_kn(folder / "d", folder / "kn2", order=2)
    for name, components in MIXTURES.items():
        write_mix(folder / name, *components)
    return folder


@pytest.mark.parametrize("name", ["kn2", "kn5", *MIXTURES])
def test_scores_estimates_and_flags_are_pythons(library, models, name):
    assert_like_python(library, models / name)


def test_the_files_of_other_tools(library):
    for path in shared("cases/public/arpa").iterdir():
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        lines = content.decode(errors="replace").splitlines()
        ngrams = [line.split("\t")[1] for line in lines if "\t" in line and "s>" not in line and "\ufffd" not in line]
        assert_like_python(library, path, [f"{ngram} qqqq {ngram}" for ngram in ngrams[:: len(ngrams) // 20]])


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: b"Made by a tool.\n\n" + text,
        lambda text: text.rstrip(),
        lambda text: gzip.compress(text[:999]) + gzip.compress(text[999:]),
    ],
)
def test_arpa_as_users_have_it(library, models, tmp_path, change):
    (tmp_path / "m").write_bytes(change((models / "kn5").read_bytes()))
    assert_like_python(library, tmp_path / "m", TEXT[:8], like=models / "kn5")


def test_arpa_from_a_pipe(library, models, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[(models / "kn5").read_bytes()], daemon=True).start()
    assert_like_python(library, pipe, TEXT[:8], like=models / "kn5")


def test_warns_of_a_file_without_unk(library, tmp_path, capfd):
    (tmp_path / "m").write_text(TINY.format("a").replace("<unk>", "b"))
    assert library.search(tmp_path / "m")(BOS, "a", "c")[1].log10 == -100.5
    assert capfd.readouterr().err.startswith(f"warning: morphlm: {tmp_path}/m has no <unk>")


def test_paths_are_relative_to_where_the_file_really_is(library, models, tmp_path, monkeypatch):
    (tmp_path / "real/deep").mkdir(parents=True)
    shutil.copy(models / "kn2", tmp_path / "real" / (name := 'ř€😀 "\\\t\udcff'))
    write_mix(tmp_path / "real/deep/m.mix", (f"./gone/../../{name}", "0.5"), (models / "open", 1))
    (tmp_path / "link").symlink_to("real/deep/m.mix")
    monkeypatch.chdir(tmp_path)
    assert_like_python(library, "link", TEXT[:8])


def test_parts_may_lie_beside_a_link_to_the_file(library, models, tmp_path):
    folder = as_in_a_hub_cache(Path(shutil.copytree(models, tmp_path / "snapshot")))
    (tmp_path / "latest").symlink_to("snapshot/nested_open")
    assert_like_python(library, tmp_path / "latest", TEXT[:8], like=models / "nested_open")
    morphlm.mix([tmp_path / "latest", folder / "kn2"], tmp_path / "m.mix", weights=[1, 1])
    assert_like_python(library, tmp_path / "m.mix", TEXT[:8])


def test_a_file_is_read_once_however_often_it_is_named(library, models, tmp_path):
    path = models / "open_and_counted"
    for depth in range(70):
        path = write_mix(tmp_path / str(depth), *[(path, 1)] * 32)
    assert_like_python(library, tmp_path / "40", TEXT[:8], like=models / "open_and_counted")
    assert "is inside 64 other mixtures" in refusal(library, path)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"mmap lm http://kheafield.com/code format version 5\n\0", "is a KenLM binary.*Give the ARPA file"),
        (b"a text\n", "is not a model. Expected"),
        (TINY.replace("\n", "\r").encode(), "CR alone"),
        (TINY[:-7].encode(), "line 8: the file is cut short"),
        (TINY.replace("-1\t", "x\t").encode(), "line 7: expected a log probability"),
        (gzip.compress(TINY.encode())[:-9], "compressed data is cut short"),
        (gzip.compress(TINY.encode())[:-8] + b"12345678", "compressed data is damaged"),
        (gzip.compress(b"\x89MORPHLM"), "is loaded as it is. Decompress"),
        (lzma.compress(TINY.encode()), "compressed with xz.*Decompress"),
        (bz2.compress(TINY.encode()), "compressed with bzip2.*Decompress"),
        (b"\x28\xb5\x2f\xfd\0", "compressed with zstd.*Decompress"),
        ("\n".join(["\\data\\", *(f"ngram {n + 1}=1" for n in range(MAX_ORDER + 1)), ""]).encode(), "orders up to"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_alone_and_in_a_mixture(library, models, tmp_path, content, reason):
    (path := tmp_path / "bad").write_bytes(content)
    with pytest.raises(RuntimeError, match=f"^{path}[:,] .*{reason}"):
        library.search(path)
    mixture = write_mix(tmp_path / "m.mix", (models / "kn2", 1), ("bad", 1))
    assert refusal(library, mixture) == f"{refusal(library, path)} (in the mixture {mixture})"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('"version": 1, "components": [{"model": "m.mix", "weight": 1}]}', "component of itself"),
        ('"version": 1, "components": [{"model": "gone.mlm", "weight": 1}]}', "gone.mlm: No such file"),
        ('"version": 1, "components": [{"model": ".", "weight": 1}]}', "not a regular file"),
        ('"version": 1, "components": [{"model": "grpc+unix:///none", "weight": 1}]}', "mixes only files"),
        ('"version": 1, "components": [{"model": "a", "weight": NaN}]}', "weight above 0"),
        ('"version": 1, "components": [{"model": "a", "weight": 1e308}, {"model": "b", "weight": 1e308}]}', "above 0"),
        ('"version": 1, "components": [{"model": "a\\u0000", "weight": 1}]}', "a model and a weight"),
        ('"version": 1, "components": [{"model": 3}]}', "a model and a weight"),
        ('"version": 1, "components": []}', "1 to 32"),
        pytest.param('"version": ' + "[" * 50000, "nested too deeply", id="nested"),
        ('"version": 2}', "later morphlm"),
        ('\n"version": 1,}', "line 2: is not valid JSON"),
    ],
)
def test_a_bad_mixture_is_refused(library, tmp_path, body, reason):
    (path := tmp_path / "m.mix").write_text('{"format": "morphlm-mix", ' + body)
    assert reason in (line := refusal(library, path)) and str(path) in line


def test_a_damaged_mixture_that_opens_scores_as_in_python(library, tmp_path):
    def check(path):
        try:
            score = library.search(path)(BOS, "a", "b", "c", "</s>")[1].log10
        except (RuntimeError, UnicodeDecodeError) as error:
            raise morphlm.MorphlmError(str(error)) from None
        if path.read_bytes().isascii():  # Python also refuses bytes that are not UTF-8
            assert score == pytest.approx(morphlm.load(path).score("a b c"), abs=1e-4)

    for word in "ab":
        (tmp_path / word).write_text(TINY.format(word))
    fuzz(check, tmp_path / "m.mix", write_mix(tmp_path / "sample", ("a", 0.8), ("b", 0.2)).read_text())


def test_it_mixes_the_text_settings_that_python_mixes(library, models, pieces, tmp_path):
    from sentencepiece import SentencePieceTrainer

    SentencePieceTrainer.train(input=str(models / "a"), model_prefix=str(tmp_path / "p"), vocab_size=60, minloglevel=2)
    options = {
        "plain": {},
        "lower": {"lowercase": True},
        "digits": {"zero_digits": True},
        "letters": {"units": "characters"},
        "pieces": {"units": pieces},
        "other_pieces": {"units": tmp_path / "p.model"},
    }
    for name, chosen in options.items():
        morphlm.train_kn(models / "d", tmp_path / name, order=2, **chosen)
    for name in ("letters", "pieces"):
        (tmp_path / f"cut_{name}").write_bytes((tmp_path / name).read_bytes().partition(b"\n")[2])
    (tmp_path / "old_lower").write_text('# morphlm text settings: {"lowercase": true}\n' + TINY.format("a"))
    (tmp_path / "unreadable").write_text("# morphlm text settings: {\n" + TINY.format("a"))
    shutil.copy(tmp_path / "pieces", tmp_path / "same_pieces")
    morphlm.train(models / "d", tmp_path / "neural_lower", dim=8, epochs=1, threads=1, lowercase=True)

    mixed = "plain+lower neural_lower+old_lower letters+cut_letters cut_pieces+pieces pieces+same_pieces"
    for pair in mixed.split():
        path = write_mix(tmp_path / "m.mix", *((name, 1) for name in pair.split("+")))
        assert library.search(path) and morphlm.load(path)
    refused = {
        "different text settings": "lower+digits digits+neural_lower",
        "different units": "plain+letters pieces+plain letters+pieces pieces+other_pieces lower+letters",
        "line 1: the text settings are unreadable": "plain+unreadable",
    }
    for reason, pairs in refused.items():
        for pair in pairs.split():
            path = write_mix(tmp_path / "m.mix", *((name, 1) for name in pair.split("+")))
            assert reason in refusal(library, path), pair
            with pytest.raises(morphlm.MorphlmError, match=reason):
                morphlm.load(path)
