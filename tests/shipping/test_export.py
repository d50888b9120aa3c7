import gzip
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import error_of, invented_text, output_of, run

import morphlm

STORED = Path(__file__).parents[1] / "stored"


def entries(path):
    """{n-gram: (log10 probability, log10 weight)}, by a reader of its own."""
    lines = (line.split(b"\t") for line in path.read_bytes().split(b"\n") if b"\t" in line)
    return {tuple(words.split(b" ")): (float(log10), float(*weight or [0])) for log10, words, *weight in lines}


def assert_sound(path):
    """Each n-gram has its history and suffix, fits a sentence, and some histories of each length sum to 1."""
    found = entries(path)
    assert all(len(ngram) == 1 or (ngram[1:] in found and ngram[:-1] in found) for ngram in found)
    assert not any(b"<s>" in ngram[1:] or b"</s>" in ngram[:-1] for ngram in found)

    def log10(ngram):
        return found[ngram][0] if ngram in found else found.get(ngram[:-1], (0, 0))[1] + log10(ngram[1:])

    words, histories = [ngram for ngram in found if len(ngram) == 1], sorted({ngram[:-1] for ngram in found})
    for history in [(), *random.Random(0).choices(histories, k=25)]:
        assert sum(10 ** log10(history + word) for word in words) == pytest.approx(1, abs=1e-4)
    return found


def perplexity(path, sentences):
    return morphlm.load(path).evaluate(sentences).perplexity


def write(path, lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def exported(mlm, corpus):
    path = corpus / "exported.arpa"
    morphlm.export(mlm, path, ngrams="100k")
    return path


def test_a_neural_model_keeps_most_of_its_gain(exported, mlm, arpa, sentences):
    assert 98_000 <= len(assert_sound(exported)) <= 100_000
    neural, result, kneser_ney = (perplexity(path, sentences) for path in (mlm, exported, arpa))
    assert neural * 0.98 < result < (neural + kneser_ney) / 2
    assert set(morphlm.load(exported).vocabulary()) == set(morphlm.load(mlm).vocabulary())


def test_a_listed_ngram_has_the_probability_among_known_words(mlm, tmp_path):
    morphlm.export(mlm, tmp_path / "m.arpa", ngrams=20_000, order=2)
    model = morphlm.load(mlm)
    words = model.vocabulary()
    row = 10.0 ** model.next_scores([["<s>"]])[0]
    row /= 1 - row[words.index("<unk>")]
    found = entries(tmp_path / "m.arpa")
    best = [number for number in np.argsort(-row)[:10] if words[number] != "<unk>"]
    assert [10 ** found[b"<s>", words[number].encode()][0] for number in best] == pytest.approx(row[best], rel=0.02)


def test_unk_is_a_word_seen_once_and_a_history_of_its_own(exported, corpus):
    found, tokens = entries(exported), (corpus / "train.txt").read_bytes().split()
    once = [found[word,][0] for word, count in zip(*np.unique(tokens, return_counts=True), strict=True) if count == 1]
    assert np.quantile(once, 0.1) < found[b"<unk>",][0] < np.quantile(once, 0.9)
    assert sum(ngram[0] == b"<unk>" for ngram in found) > 100


def test_perplexities_before_and_after_agree_though_unk_is_frequent(corpus, sentences, tmp_path, caplog):
    model, lines = tmp_path / "m.mlm", [f"{line} <unk>" if n % 9 == 0 else line for n, line in enumerate(sentences)]
    morphlm.train(
        corpus / "valid.txt",
        model,
        vocabulary="closed",
        min_count=3,
        order=2,
        morphology="none",
        dim=8,
        epochs=2,
        threads=1,
    )
    records = write(tmp_path / "valid", [json.dumps({"text": line}) for line in lines])
    summary = morphlm.export(model, tmp_path / "m.arpa", ngrams=50_000, valid=records, field="text")
    assert summary["perplexity_after"] == pytest.approx(summary["perplexity_before"], rel=0.05)
    assert morphlm.load(model).evaluate(sentences).perplexity > 1.2 * summary["perplexity_before"]
    assert "compared" not in caplog.text


def test_the_result_does_not_depend_on_the_threads(mlm, tmp_path):
    for threads in (1, 3):
        morphlm.export(mlm, tmp_path / f"{threads}.arpa", ngrams=30_000, threads=threads)
    assert (tmp_path / "1.arpa").read_bytes() == (tmp_path / "3.arpa").read_bytes()


def test_a_text_draws_the_entries_to_its_histories(mlm, tmp_path):
    lines = invented_text(3000, 7)
    domain = [" ".join(line.split()[-4:]) for line in lines if line.split()[-4:-3] == ["ke"]][:30]
    morphlm.export(mlm, tmp_path / "plain.arpa", ngrams=8000)
    morphlm.export(mlm, tmp_path / "aimed.arpa", ngrams=8000, texts=write(tmp_path / "domain.txt", domain * 3))
    assert_sound(tmp_path / "aimed.arpa")
    histories = {(b"<s>", b"ke"), *(tuple(line.encode().split()[:length]) for line in domain for length in (1, 2))}
    plain, aimed = (sum(n[:-1] in histories for n in entries(tmp_path / f"{name}.arpa")) for name in ("plain", "aimed"))
    assert aimed > 1.5 * plain


@pytest.mark.parametrize("name", [path.name for path in sorted(STORED.glob("*.m[il]*")) if path.suffix != ".map"])
def test_every_stored_model_can_be_exported(name, tmp_path):
    summary = morphlm.export(STORED / name, tmp_path / "m.arpa", ngrams=5000)
    assert len(assert_sound(tmp_path / "m.arpa")) == summary["ngrams"] <= 5000


def test_an_arpa_file_within_the_limits_keeps_its_scores(arpa, sentences, tmp_path):
    morphlm.export(arpa, tmp_path / "same.arpa")
    assert entries(tmp_path / "same.arpa").keys() == entries(arpa).keys()
    before, after = (morphlm.load(path).score_batch(sentences) for path in (arpa, tmp_path / "same.arpa"))
    assert after == pytest.approx(before, abs=1e-3)


def test_pruning_by_entropy_keeps_more_of_the_model_than_pruning_by_counts(arpa, corpus, sentences, tmp_path):
    morphlm.train_kn(corpus / "train.txt", tmp_path / "counted.arpa", prune=[0, 1])
    size = len(entries(tmp_path / "counted.arpa"))
    morphlm.export(arpa, tmp_path / "pruned.arpa", ngrams=size)
    assert 0.97 * size < len(assert_sound(tmp_path / "pruned.arpa")) <= size
    learnt = (corpus / "train.txt").read_text(encoding="utf-8").splitlines()
    for lines, share in ((learnt, 0.95), (sentences, 1.05)):
        assert perplexity(tmp_path / "pruned.arpa", lines) < share * perplexity(tmp_path / "counted.arpa", lines)


def test_a_lower_order_is_refitted_to_be_the_highest(arpa, corpus, sentences, tmp_path):
    """Kneser-Ney's own bigrams count contexts, and would be a poor model as they stand."""
    assert morphlm.export(arpa, tmp_path / "cut.arpa", order=2)["order"] == 2
    assert_sound(tmp_path / "cut.arpa")
    morphlm.train_kn(corpus / "train.txt", tmp_path / "two.arpa", order=2)
    assert perplexity(tmp_path / "cut.arpa", sentences) < 1.01 * perplexity(tmp_path / "two.arpa", sentences)


def test_the_order_stops_at_six_unless_told(corpus, tmp_path):
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "letters.arpa", order=8, units="characters")
    assert morphlm.export(tmp_path / "letters.arpa", tmp_path / "m.arpa")["order"] == 6
    assert morphlm.load(tmp_path / "m.arpa").info()["text"] == morphlm.load(tmp_path / "letters.arpa").info()["text"]
    assert morphlm.export(tmp_path / "letters.arpa", tmp_path / "m.arpa", order=7)["order"] == 7


def test_arpa_files_of_different_vocabularies_and_orders_merge(corpus, sentences, tmp_path):
    lines = (corpus / "train.txt").read_text(encoding="utf-8").splitlines()
    morphlm.train_kn(write(tmp_path / "a.txt", lines[:2000]), tmp_path / "a.arpa", order=3)
    morphlm.train_kn(write(tmp_path / "b.txt", lines[2000:]), tmp_path / "b.arpa", order=4)
    morphlm.mix([tmp_path / "a.arpa", tmp_path / "b.arpa"], tmp_path / "m.mix", valid=corpus / "valid.txt")
    summary = morphlm.export(tmp_path / "m.mix", tmp_path / "m.arpa", valid=corpus / "test.txt")
    found = assert_sound(tmp_path / "m.arpa")
    assert found.keys() == entries(tmp_path / "a.arpa").keys() | entries(tmp_path / "b.arpa").keys()
    assert summary["perplexity_before"] == pytest.approx(perplexity(tmp_path / "m.mix", sentences))
    assert summary["perplexity_after"] == pytest.approx(perplexity(tmp_path / "m.arpa", sentences), rel=1e-5)
    assert summary["perplexity_after"] == pytest.approx(summary["perplexity_before"], rel=0.02)


def test_a_mixture_with_a_neural_model(mix, arpa, sentences, tmp_path):
    morphlm.export(mix, tmp_path / "m.arpa", ngrams=60_000)
    assert 58_000 < len(assert_sound(tmp_path / "m.arpa")) <= 60_000
    assert perplexity(tmp_path / "m.arpa", sentences) < 0.9 * perplexity(arpa, sentences)


def test_an_odd_arpa_file_comes_out_sound(tmp_path):
    """It does not sum to 1, has IRSTLM's `<s> <s>`, lacks a suffix, and has words that only ARPA files can have."""
    unigrams = b"-1 <s> -0.2\r\n-0.5 </s>\r\n-0.4 a -0.1\r\n-0.6 caf\xe9 0.3\r\n-inf x\x0by\r\n"
    bigrams, trigrams = b"-0.5 <s> <s>\r\n-0.1 <s> a\r\n-0.1 <s> caf\xe9\r\n", b"-0.2 <s> a a\r\n-0.2 <s> <s> a\r\n"
    header = b"\\data\\\nngram 1=5\nngram 2=3\nngram 3=2\n"
    text = header + b"\\1-grams:\n" + unigrams + b"\\2-grams:\n" + bigrams + b"\\3-grams:\n" + trigrams + b"\\end\\\n"
    (tmp_path / "odd.arpa.gz").write_bytes(gzip.compress(text))
    morphlm.export(tmp_path / "odd.arpa.gz", tmp_path / "m.arpa")
    assert {(b"x\x0by",), (b"<s>", b"caf\xe9"), (b"a", b"a")} < assert_sound(tmp_path / "m.arpa").keys()


def test_an_arpa_file_of_lmplz_keeps_its_scores(build_binary, corpus, sentences, tmp_path):
    """Its words are in another order than those of `train-kn`."""
    options = ["-o", "3", "-S", "50M", "--discount_fallback", "--text", corpus / "valid.txt", "--arpa", "lmplz.arpa"]
    subprocess.run([build_binary.with_name("lmplz"), *options], capture_output=True, check=True, cwd=tmp_path)
    morphlm.export(tmp_path / "lmplz.arpa", tmp_path / "m.arpa")
    before, after = (morphlm.load(tmp_path / name).score_batch(sentences) for name in ("lmplz.arpa", "m.arpa"))
    assert after == pytest.approx(before, abs=1e-3)


def test_words_are_split_as_in_training(tmp_path):
    lines = ["a\u00a0b c\vd e", "c a\u00a0b d"] * 20
    morphlm.train(write(tmp_path / "t.txt", lines), tmp_path / "m.mlm", epochs=1, threads=1)
    morphlm.export(tmp_path / "m.mlm", tmp_path / "m.arpa", texts=tmp_path / "t.txt")
    assert_sound(tmp_path / "m.arpa")
    assert [oov for *_, oov in morphlm.load(tmp_path / "m.arpa").full_scores(lines[0])] == [False] * 6


def test_the_fewest_ngrams_still_have_a_bigram(mlm, tmp_path):
    words = len(morphlm.load(mlm).vocabulary()) + 1
    assert morphlm.export(mlm, tmp_path / "m.arpa", ngrams=words + 1) == {"order": 2, "ngrams": words + 1}
    with pytest.raises(morphlm.MorphlmError, match="which all stay"):
        morphlm.export(mlm, tmp_path / "none.arpa", ngrams=words)


def test_the_command(mlm, corpus, tmp_path):
    texts, path = [corpus / "valid.txt", corpus / "test.txt"], tmp_path / "m.arpa.gz"
    options = ["--ngrams", "10k", "--order", "3", "--text", *texts, "--valid", texts[0], "--json"]
    summary = json.loads(output_of("export", mlm, "-o", path, *options))
    assert summary == morphlm.export(mlm, tmp_path / "m.arpa", ngrams=10_000, order=3, texts=texts, valid=texts[0])
    assert gzip.decompress(path.read_bytes()) == (tmp_path / "m.arpa").read_bytes()
    assert output_of("export", path, "-o", "/dev/stdout").endswith("\\end\\\n")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--ngrams", "2,5M"], "such as 2500000 or 2.5M"),
        (["--ngrams", "9G"], "must be from 1 to 500000000"),
        (["--order", "1"], "must be from 2 to 16"),
        (["--text", "missing.txt"], "missing.txt"),
        (["--valid", "missing.txt"], "missing.txt"),
    ],
)
def test_a_bad_option_leaves_the_output_alone(mlm, tmp_path, options, reason):
    (tmp_path / "m.arpa").write_text("old")
    assert reason in error_of("export", mlm, "-o", "m.arpa", *options, cwd=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_component_is_not_written_over_and_a_server_is_not_asked(mix, arpa, tmp_path):
    with pytest.raises(morphlm.MorphlmError, match="is also an input"):
        morphlm.export(mix, arpa)
    with pytest.raises(morphlm.MorphlmError, match="morphlm pull"):
        morphlm.export(f"grpc+unix://{tmp_path}/socket", tmp_path / "m.arpa")


@pytest.fixture
def build_binary():
    if "MORPHLM_KENLM" not in os.environ:
        pytest.skip("needs KenLM's programs in MORPHLM_KENLM")
    return Path(os.environ["MORPHLM_KENLM"], "build_binary")


def test_the_kenlm_package_gives_the_same_scores(exported, sentences, capfd):
    kenlm = pytest.importorskip("kenlm")
    compressed = exported.with_suffix(".arpa.gz")  # which the core scores
    compressed.write_bytes(gzip.compress(exported.read_bytes(), 1))
    model = kenlm.Model(str(exported))
    assert "missing" not in capfd.readouterr().err
    assert list(map(model.score, sentences)) == pytest.approx(morphlm.load(compressed).score_batch(sentences), abs=1e-3)


@pytest.mark.parametrize("structure", ["probing", "trie"])
def test_build_binary_takes_it(build_binary, exported, structure, tmp_path):
    result = subprocess.run([build_binary, structure, exported, tmp_path / "m.bin"], capture_output=True, text=True)
    assert result.returncode == 0 and "SUCCESS" in result.stderr and "missing" not in result.stderr


def test_a_kenlm_binary_is_recovered_from_its_text(build_binary, arpa, corpus, sentences, tmp_path):
    pytest.importorskip("kenlm")
    subprocess.run([build_binary, arpa, tmp_path / "m.bin"], capture_output=True, check=True)
    assert "--text" in run("export", tmp_path / "m.bin", "-o", tmp_path / "m.arpa").stderr
    morphlm.export(tmp_path / "m.bin", tmp_path / "m.arpa", texts=corpus / "train.txt")
    assert perplexity(tmp_path / "m.arpa", sentences) == pytest.approx(perplexity(arpa, sentences), rel=1e-4)


def test_kaldi_takes_it(exported, tmp_path):
    pytest.importorskip("kaldilm")
    command = [sys.executable, "-m", "kaldilm", "--disambig-symbol=#0", exported]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=tmp_path)
    assert result.returncode == 0 and "[W]" not in result.stderr and result.stdout.count("\n") > 100_000, result.stderr


def test_a_word_that_readers_take_for_the_unknown_one_is_refused(tmp_path):
    (tmp_path / "t.txt").write_text("red <UNK> fox\nred hen\nold fox\n")
    morphlm.train(tmp_path / "t.txt", tmp_path / "m.mlm", threads=1)
    with pytest.raises(morphlm.MorphlmError, match="has a word <UNK>"):
        morphlm.export(tmp_path / "m.mlm", tmp_path / "m.arpa")
    assert not (tmp_path / "m.arpa").exists()
