"""How the C library finds and reads files. test_one_engine.py has the kinds of model."""

import gzip
import os
import shutil
import threading
from pathlib import Path

import pytest
from c_library import BOS
from decoders.kinds import TEXT, TINY, write_mix
from support import as_in_a_hub_cache, shared
from text.mutation import fuzz

import morphlm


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


def test_the_files_of_other_tools(library):
    for path in shared("cases/public/arpa").iterdir():
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        lines = content.decode(errors="replace").splitlines()
        ngrams = [line.split("\t")[1] for line in lines if "\t" in line and "s>" not in line and "\ufffd" not in line]
        assert_like_python(library, path, [f"{ngram} qqqq {ngram}" for ngram in ngrams[:: len(ngrams) // 20]])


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


def test_a_damaged_mixture_that_opens_scores_as_in_python(library, tmp_path):
    def check(path):
        try:
            score = library.search(path)(BOS, "a", "b", "c", "</s>")[1].log10
        except (RuntimeError, UnicodeDecodeError) as error:
            raise morphlm.MorphlmError(str(error)) from None
        assert score == pytest.approx(morphlm.load(path).score("a b c"), abs=1e-4)

    for word in "ab":
        (tmp_path / word).write_text(TINY.format(word))
    fuzz(check, tmp_path / "m.mix", write_mix(tmp_path / "sample", ("a", 0.8), ("b", 0.2)).read_text())
