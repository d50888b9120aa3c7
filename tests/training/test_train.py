import inspect
import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from support import invented_text
from typer.testing import CliRunner

import morphlm
from morphlm.cli.main import build_app
from morphlm.models import _core
from morphlm.models.loading import open_clbl
from morphlm.text.sentences import read_corpus
from morphlm.training.options import TrainOptions, declared_options


@pytest.fixture
def train(corpus, tmp_path):
    def run(name="m.mlm", **options):
        options = {"valid": corpus / "valid.txt", "dim": 16, "epochs": 3, "threads": 1} | options
        return morphlm.train(corpus / "train.txt", tmp_path / name, **options)

    return run


@pytest.fixture
def perplexity(tmp_path, sentences):
    return lambda name="m.mlm": morphlm.load(tmp_path / name).evaluate(sentences).perplexity


def test_it_beats_kneser_ney_with_the_same_unknown_words(mlm, arpa, sentences):
    neural, kneser_ney = morphlm.load(mlm).evaluate(sentences), morphlm.load(arpa).evaluate(sentences)
    assert neural.oov == kneser_ney.oov > 0
    assert neural.perplexity < 0.8 * kneser_ney.perplexity


def test_factors_help_on_either_side(train, perplexity, tmp_path):
    for morphology, kind in {"none": "CLBL", "context": "CLBL+c", "output": "CLBL+o", "both": "CLBL++"}.items():
        assert train(morphology, morphology=morphology, classes=4, epochs=5)["kind"] == kind
        backend = open_clbl(tmp_path / morphology)
        for side in ("context", "output"):
            assert (backend.vector(b"zzzztami", side) is not None) == (morphology in (side, "both"))
    assert perplexity("both") < min(perplexity("context"), perplexity("output"))
    assert max(perplexity("context"), perplexity("output")) < perplexity("none")


def test_noise_contrast_trains_a_model_without_classes(train, perplexity, arpa, tmp_path):
    assert train(classes="none", epochs=5)["kind"] == "LBL++"
    model = morphlm.load(tmp_path / "m.mlm")
    assert model.info()["classes"] == 1 and perplexity() < perplexity(arpa)
    assert sum(10**log10 for _, log10 in model.predict("na", 10**6)) == pytest.approx(1, abs=1e-4)


def test_the_papers_preset_finds_morphs_and_gives_singletons_to_unk(corpus, tmp_path):
    morphlm.train(corpus / "valid.txt", tmp_path / "m.mlm", preset="paper", epochs=2)
    backend = open_clbl(tmp_path / "m.mlm")
    words = {word for line in read_corpus(corpus / "valid.txt") for word in line.split()}
    assert (backend.order, backend.dim) == (4, 100) and 0.75 * len(words) < len(backend.vocabulary) < 0.95 * len(words)
    assert {factor[:1] for factor in bytes(backend.core.section("factors")).split()} == {b"<", b"=", b">"}


def test_one_seed_and_one_thread_give_one_model(train, tmp_path):
    for name, seed in {"a": 1, "b": 1, "c": 2}.items():
        train(name, seed=seed, epochs=2)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() != (tmp_path / "c").read_bytes()


def test_threads_train_as_good_a_model(train, perplexity):
    train("one", epochs=5)
    train("three", epochs=5, threads=3)
    assert perplexity("three") == pytest.approx(perplexity("one"), rel=0.05)


def test_it_stops_early_and_keeps_the_best_epoch(train, corpus, tmp_path):
    summary = train(epochs=500)
    trained, valid = set(read_corpus(corpus / "train.txt")), list(read_corpus(corpus / "valid.txt"))
    model, new = morphlm.load(tmp_path / "m.mlm"), [line for line in valid if line not in trained]
    assert summary["epochs"] < 60 and len(new) < len(valid)
    assert summary["validation_perplexity"] == pytest.approx(model.evaluate(new).perplexity, 1e-4)
    assert summary["validation_perplexity_with_repeats"] == pytest.approx(model.evaluate(valid).perplexity, 1e-4)


def test_without_validation_text_some_is_held_out(train, arpa, tmp_path, caplog):
    caplog.set_level("INFO")
    train(valid=None, epochs=1)
    assert "are held out" in caplog.text
    assert set(morphlm.load(tmp_path / "m.mlm").vocabulary()) == set(morphlm.load(arpa).vocabulary())


def test_a_closed_models_unseen_word_and_an_open_ones_unk_are_about_as_likely_as_a_word_seen_once(train, tmp_path):
    train("all", epochs=1, vocabulary="closed")
    train("frequent", min_count=3, epochs=1)
    full, pruned = open_clbl(tmp_path / "all"), open_clbl(tmp_path / "frequent")
    counts = dict(zip(full.vocabulary, full.counts, strict=True))
    assert set(pruned.vocabulary) == {word for word, count in counts.items() if count >= 3} | {b"<unk>"}
    once = full.score_ngrams([[b"<s>", word] for word, count in counts.items() if count == 1]).log10
    for backend, word in ((full, b"qq"), (pruned, b"<unk>")):
        assert np.median(once) - 1 < backend.score_ngrams([[b"<s>", word]]).log10[0] < np.log10(np.mean(10**once)) + 0.5


def test_self_normalisation_brings_log_z_near_zero(train, sentences, tmp_path):
    reported = train(self_normalise=True, epochs=5)["log10_z"]
    exact, skipped = (
        np.array([log10 for line in sentences for log10, _, _ in model.full_scores(line)])
        for model in (morphlm.load(tmp_path / "m.mlm"), morphlm.load(tmp_path / "m.mlm", normalise=False))
    )
    assert 0 < np.abs(skipped - exact).mean() < 0.2
    assert reported["deviation"] == pytest.approx((skipped - exact).std(), rel=0.3)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_an_existing_model_untouched(tmp_path, number):
    (tmp_path / "text").write_text("\n".join(invented_text(20000, 0)), encoding="utf-8")
    (tmp_path / "m.mlm").write_bytes(b"the old model")
    command = [sys.executable, "-m", "morphlm", "train", tmp_path / "text", "-o", tmp_path / "m.mlm"]
    default_handler = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **default_handler) as process:
        next(line for line in process.stderr if "held out" in line)
        process.send_signal(number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + number
    assert (tmp_path / "m.mlm").read_bytes() == b"the old model"
    assert {path.name for path in tmp_path.iterdir()} <= {"text", "m.mlm", "m.mlm.checkpoint"}


@pytest.mark.parametrize(
    "options", [{"order": 17}, {"order": 1}, {"dim": 0}, {"dim": 5000}, {"classes": 0}, {"preset": "x"}, {"epochs": 0}]
)
def test_bad_options_are_refused_before_any_reading(tmp_path, options):
    with pytest.raises(morphlm.MorphlmError, match=f"{next(iter(options))} is"):
        morphlm.train(tmp_path / "missing.txt", tmp_path / "m.mlm", **options)


@pytest.mark.parametrize(
    "words", ["train --threads 0", "train --min-count 0", "train-kn --threads 257", "adapt --seed -1"]
)
def test_a_bad_flag_is_an_error_of_usage_as_in_every_command(words):
    name, flag, value = words.split()
    result = CliRunner().invoke(build_app([name]), [name, "missing", "-o", "m", flag, value])
    assert result.exit_code == 2 and flag in result.output


def test_a_least_count_of_0_keeps_every_word(train, arpa, tmp_path):
    train(min_count=0, epochs=1, counts="no", vocabulary="closed")
    assert set(morphlm.load(tmp_path / "m.mlm").vocabulary()) == set(morphlm.load(arpa).vocabulary())


def test_the_options_reach_as_far_as_the_core():
    declared = declared_options(TrainOptions)
    assert (declared["order"][1].bounds[1], declared["dim"][1].bounds[1]) == (_core.MAX_ORDER, _core.MAX_DIM)


@pytest.mark.parametrize("name", ["train", "train-kn", "adapt"])
def test_the_function_and_the_command_show_the_same_options(name):
    parameters = inspect.signature(getattr(morphlm, name.replace("-", "_"))).parameters.values()
    keywords = {each.name for each in parameters if each.kind == each.KEYWORD_ONLY}
    shown = CliRunner().invoke(build_app([name]), [name, "--help"]).output
    flags = {flag.replace("-", "_") for flag in re.findall(r"^  --([a-z-]+)", shown, re.MULTILINE)}
    assert {"lowercase", "threads"} <= flags - {"json", "help"} == keywords - {"progress"}


def test_a_misspelt_keyword_is_named(tmp_path):
    with pytest.raises(TypeError, match="unexpected keyword argument 'epoch'"):
        morphlm.train(tmp_path / "missing.txt", tmp_path / "m.mlm", epoch=1)


def test_the_texts_may_come_from_an_iterator(corpus, arpa, tmp_path):
    morphlm.train_kn(corpus.glob("train.txt"), tmp_path / "m.arpa")
    assert morphlm.load(tmp_path / "m.arpa").vocabulary() == morphlm.load(arpa).vocabulary()
