"""`rescored`, around an engine whose hypotheses are given, and around the real one if there is a converted Whisper."""

import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import morphlm
from morphlm import MorphlmError
from morphlm.integrations.faster_whisper import rescored
from morphlm_server import Server

tokenizers = pytest.importorskip("tokenizers")


@pytest.fixture(scope="module")
def tokenizer(byte_level):
    """As in Whisper, the tags come last."""
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    bare = tokenizers.Tokenizer(tokenizers.models.BPE({letter: piece for piece, letter in enumerate(alphabet)}, []))
    bare.pre_tokenizer, bare.decoder = byte_level.backend_tokenizer.pre_tokenizer, byte_level.backend_tokenizer.decoder
    bare.add_special_tokens([f"<|{tag}|>" for tag in ("endoftext", "startoftranscript", "en", "cs", "startofprev")])
    bare.add_tokens(["<|0.00|>", "<|1.00|>"])
    return bare


@pytest.fixture
def written(tokenizer):
    def write(beams, drawn, model, prompt="<|startoftranscript|><|cs|>", unheard=None, **options):
        """The text, its mean score as faster-whisper works it out, and the prompts that the engine got.

        The engine finds all letters alike, but for the one that is `unheard`."""
        prompts = []

        def generate(_, given, num_hypotheses=1, **options):
            prompts.append(tokenizer.decode(given[0], skip_special_tokens=False))
            texts = (drawn or beams if "sampling_topk" in options else beams)[:num_hypotheses]
            pieces = [tokenizer.encode(text).ids for text in texts]
            return [SimpleNamespace(sequences_ids=pieces, scores=[-0.5 - 0.5 / len(pieces[0])], no_speech_prob=0)]

        def align(_, start, texts, frames, median_filter_width):
            assert tokenizer.decode(start, skip_special_tokens=False) == "<|startoftranscript|><|cs|>"
            chances = ([float(tokenizer.decode([piece]) != unheard) for piece in text] for text in texts)
            return [SimpleNamespace(text_token_probs=each) for each in chances]

        whisper = SimpleNamespace(hf_tokenizer=tokenizer, model=SimpleNamespace(generate=generate, align=align))
        fused = rescored(whisper, model, **{"language": "cs"} | options)
        [result] = fused.model.generate(None, [tokenizer.encode(prompt).ids], beam_size=5, max_length=448)
        [pieces, *_] = result.sequences_ids
        mean = result.scores[0] * len(pieces) / (len(pieces) + 1)
        return tokenizer.decode(pieces, skip_special_tokens=False), mean, prompts

    return write


def test_each_word_may_come_from_another_hypothesis(written, arpa, corpus):
    lines = (corpus / "train.txt").read_text("utf-8").splitlines()
    first, second = [line[:-2] for line in lines if len(line.split()) > 5][:2]
    form = "<|0.00|> {}.<|1.00|><|1.00|> {}.".format
    slip, split = f"{first[:2]}qq{first[2:]}", f"{second[:-3]} {second[-3:]}"
    beams, drawn = [form(slip, split), form(first, split)], [f" {slip}. {second}.", form(slip, "")]
    text, mean, _ = written(beams, drawn, arpa)
    assert text == form(first, second) and mean == pytest.approx(-0.5)
    assert written(beams, drawn, arpa, draws=0)[0].startswith(f"<|0.00|> {first}.")
    assert written(beams, drawn, arpa, weight=0)[0] == written(beams, drawn, arpa, language="en")[0] == beams[0]


def test_a_known_word_that_no_hypothesis_has_is_taken_if_whisper_can_hear_it(written, tmp_path):
    (tmp_path / "text").write_text("".join(f"to je velbloud {n}\n" for n in range(300)))
    morphlm.train_kn(tmp_path / "text", tmp_path / "m.arpa")
    for slip in (" To je Velblout!", " To je Vel blout!", " To jevelbloud!"):
        assert written([slip], [], tmp_path / "m.arpa", weight=0.5)[0].lower() == " to je velbloud!"
    assert written([" To je Velblout!"], [], tmp_path / "m.arpa", weight=0.5)[0] == " To je Velbloud!"
    assert written([" To je velblout!"], [], tmp_path / "m.arpa", weight=0.5, unheard="d")[0] == " To je velblout!"
    assert written([" do valhaly"], [], None, terms=["Valhala"])[0] == " do Valhala"


def test_no_words_are_dropped_or_invented(written, arpa):
    rubbish = " Xqzw fjgq wxcf."
    assert written([rubbish, " Na.", ""], [" Na bez ke.", f"{rubbish} Na bez ke před na bez."] * 4, arpa)[0] == rubbish
    assert written(["<|0.00|>"], [" Na bez."] * 8, arpa)[0] == "<|0.00|>"


def test_terms_prompt_only_the_draws_and_need_no_model(written):
    prompt = f"<|startofprev|>{'x' * 400} so far<|startoftranscript|><|cs|>"
    text, _, prompts = written([" do val hala"], [" do Valhala"], None, prompt, terms=["Erik", "Valhala:5"])
    assert text == " do Valhala" and prompts[0] == prompt
    assert prompts[1].startswith("<|startofprev|> Valhala, Erik.xx") and prompts[1].endswith(prompt[-40:])


def given_batch(tokenizer, windows):
    """A Whisper that writes these beams for the windows of a batch, and cannot hear the letter q."""

    def generate(_, prompts, num_hypotheses=1, **options):
        beams = ([tokenizer.encode(text).ids for text in window[:num_hypotheses]] for window in windows)
        return [SimpleNamespace(sequences_ids=each, scores=[-0.5], no_speech_prob=0) for each in beams]

    def align(_, start, texts, frames, median_filter_width):
        assert len(texts) == len(windows) and all(texts)
        chances = ([float(tokenizer.decode([piece]) != "q") for piece in text] for text in texts)
        return [SimpleNamespace(text_token_probs=each) for each in chances]

    return SimpleNamespace(hf_tokenizer=tokenizer, model=SimpleNamespace(generate=generate, align=align))


def texts_of(fused, tags):
    prompts = [fused.hf_tokenizer.encode(f"<|startoftranscript|>{tag}").ids for tag in tags]
    results = fused.model.generate(None, prompts, beam_size=5, max_length=448)
    return [fused.hf_tokenizer.decode(result.sequences_ids[0]) for result in results]


@pytest.mark.parametrize("kind", ["neural", "mixed", "served", "of characters"])
def test_threads_mend_some_windows_of_a_batch_and_leave_the_others(tokenizer, mlm, mix, corpus, tmp_path, kind):
    slip, right, loop = " bez hraqdu.", " bez hradu.", " bez hraqdu" * 30
    windows = [[""], [slip, right], [loop, right * 30], [slip, right], [right, slip], [f"{slip}{slip}", right * 2]]
    tags = ["<|cs|>", "<|cs|>", "<|cs|>", "<|en|>", "<|cs|>", "<|cs|>"]
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "letters.arpa", units="characters")
    with Server({"m": mlm}) as server, ThreadPoolExecutor(3) as pool:
        models = {"neural": mlm, "mixed": mix, "served": server.addresses["m"]}
        model = models.get(kind, tmp_path / "letters.arpa")
        fused = rescored(given_batch(tokenizer, windows), model, weight=0.3, language="cs")
        for texts in pool.map(texts_of, [fused] * 6, [tags] * 6):
            assert texts == ["", right, loop, slip, right, right * 2]


@pytest.mark.parametrize("opening", ["<|0.00|>", ""])
def test_the_next_window_is_prompted_with_whispers_own_words(tokenizer, arpa, opening):
    class Whisper(SimpleNamespace):
        def get_prompt(self, _, previous_tokens, hotwords=None):
            return tokenizer.decode(previous_tokens, skip_special_tokens=False), hotwords

    slip, right = f"{opening} bez hraqdu.", f"{opening} bez hradu."
    fused = rescored(Whisper(**vars(given_batch(tokenizer, [[slip, right]]))), arpa, weight=0.3, language="cs")
    [result] = fused.model.generate(None, [tokenizer.encode("<|startoftranscript|><|cs|>").ids], beam_size=5)
    assert result.sequences_ids[0] == tokenizer.encode(right).ids
    transcript = tokenizer.encode(f" Na.{right}<|1.00|>").ids
    assert fused.get_prompt(None, previous_tokens=transcript, hotwords="x") == (f" Na.{slip}<|1.00|>", "x")


@pytest.mark.parametrize(("language", "expected"), [("en", " bez hradu."), ("cs", " bez hraqdu.")])
def test_a_whisper_that_names_no_language_writes_english(tokenizer, arpa, language, expected):
    whisper = given_batch(tokenizer, [[" bez hraqdu.", " bez hradu."]])
    assert texts_of(rescored(whisper, arpa, weight=0.3, language=language), [""]) == [expected]


def test_only_a_whisper_model_is_taken(arpa):
    with pytest.raises(MorphlmError, match="expected faster-whisper's WhisperModel"):
        rescored("base", arpa)


def test_faster_whisper_itself_takes_it(arpa):
    if "MORPHLM_FASTER_WHISPER" not in os.environ:
        pytest.skip("needs MORPHLM_FASTER_WHISPER")
    library = pytest.importorskip("faster_whisper")
    plain = library.WhisperModel(os.environ["MORPHLM_FASTER_WHISPER"], compute_type="int8", cpu_threads=1)
    fused = rescored(plain, arpa, terms=["Valhala"], language="cs")
    hum = np.sin(np.arange(32_000, dtype=np.float32) / 9)
    options = {"language": "cs", "no_speech_threshold": None, "temperature": 0, "max_new_tokens": 12}
    for wrapped in (lambda model: model, library.BatchedInferencePipeline):
        before, after = (
            next(wrapped(model).transcribe(hum, vad_filter=False, **options)[0]) for model in (plain, fused)
        )
        assert after.avg_logprob == pytest.approx(before.avg_logprob) and after.end == before.end
