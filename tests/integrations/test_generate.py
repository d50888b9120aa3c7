"""The LogitsProcessor, alone and inside tiny models that are made from a config."""

import math
import pickle
from types import SimpleNamespace

import numpy as np
import pytest

import morphlm

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from morphlm.integrations.transformers import MorphLMLogitsProcessor, tune  # noqa: E402


@pytest.fixture(params=["byte_level", "metaspace"])
def tokenizer(request):
    return request.getfixturevalue(request.param)


def added(model, tokenizer, text, word_bonus=0, unseen_penalty=0, end=None):
    """What weight 1 adds to a text, as log10."""
    ids = tokenizer(text_target=text, add_special_tokens=False)["input_ids"]
    ids, total = (
        [tokenizer.pad_token_id, *ids, tokenizer.convert_tokens_to_ids(end or tokenizer.eos_token or "</s>")],
        0,
    )
    fusion = MorphLMLogitsProcessor(model, tokenizer, 1, word_bonus, unseen_penalty=unseen_penalty, candidates=3)
    for stop in range(1, len(ids)):
        scores = torch.zeros(1, len(tokenizer) + 7)  # models often have more rows than their tokeniser has pieces
        scores[0, [ids[stop], -1]] = 1
        total += fusion(torch.tensor([ids[:stop]]), scores)[0, ids[stop]].item() - 1
    return total / math.log(10)


@pytest.mark.parametrize("kind", ["mlm", "arpa", "mix"])
def test_the_pieces_add_up_to_the_sentence(request, kind, tokenizer, sentences):
    model = morphlm.load(request.getfixturevalue(kind))
    texts = [text for text in sentences if kind != "arpa" or all(word in model for word in text.split())][:3]
    assert [added(model, tokenizer, text) for text in texts] == pytest.approx(model.score_batch(texts), abs=1e-3)
    bonus = added(model, tokenizer, texts[0], math.log(10)) - added(model, tokenizer, texts[0])
    assert bonus == pytest.approx(len(texts[0].split()) - 1, abs=1e-3)  # the full stop is no word


@pytest.mark.parametrize("name", ["wordpiece", "word_ends", "subword_nmt", "marian"])
def test_other_marks_add_up_too(request, name, mlm, sentences):
    model, tokenizer = morphlm.load(mlm), request.getfixturevalue(name)
    totals = [added(model, tokenizer, text) for text in sentences[:3]]
    assert totals == pytest.approx(model.score_batch(sentences[:3]), abs=1e-3)


def test_any_special_token_ends_the_sentence(mlm, byte_level):
    assert added(mlm, byte_level, "na hal", end="<|cs|>") == pytest.approx(morphlm.load(mlm).score("na hal"), abs=1e-3)


def test_a_pickled_processor_scores_the_same(mlm, byte_level):
    fusion = MorphLMLogitsProcessor(mlm, byte_level, unseen_penalty=1, candidates=50)
    fusion.weight, fusion.word_bonus = 2, 3
    ids, scores = torch.tensor([[1, 300]]), torch.linspace(0, 1, len(byte_level))[None]
    assert pickle.loads(pickle.dumps(fusion))(ids, scores).equal(fusion(ids, scores))


def test_an_unseen_word_pays_the_penalty_once(mlm, tokenizer):
    expected = morphlm.load(mlm).score("na halůpitou .") - 2
    assert added(mlm, tokenizer, "na halůpitou.", unseen_penalty=2 * math.log(10)) == pytest.approx(expected, abs=1e-3)


def test_case_and_punctuation_that_the_model_lacks_are_free(mlm, tokenizer, sentences):
    words = sentences[0].split()
    written = f"„{words[0].title()}, {' '.join(words[1:-1])}.!“"
    assert added(mlm, tokenizer, written) == pytest.approx(morphlm.load(mlm).score(sentences[0]), abs=1e-3)


def test_words_with_punctuation_in_them_stay_whole(byte_level, tmp_path):
    (tmp_path / "t.txt").write_text("IT'S AN E-MAIL\nIT IS WELL KNOWN\n" * 3)
    morphlm.train_kn(tmp_path / "t.txt", tmp_path / "m.arpa", order=2)
    expected = morphlm.load(tmp_path / "m.arpa").score("IT'S WELL KNOWN E-MAIL")
    assert added(tmp_path / "m.arpa", byte_level, "It's well-known: e-mail.") == pytest.approx(expected, abs=1e-3)


def test_bytes_that_split_a_letter_and_special_tokens(mlm, byte_level):
    text = "před Žůnými €nami ."
    names = [name for piece in byte_level.tokenize(text) for name in piece]  # one for each byte
    assert len(names) == len(text.encode())
    prompt = [*byte_level.tokenize(" na"), "<|startoftranscript|>", "<|cs|>", "<|0.00|>"]
    whole, before = (byte_level.convert_tokens_to_ids(part) for part in ([*prompt, *names, "<|0.00|>"], prompt[:-3]))
    fusion = MorphLMLogitsProcessor(mlm, byte_level, 1, 0, unseen_penalty=0, candidates=len(byte_level))
    steps = [
        fusion(torch.tensor([whole[:stop]]), torch.zeros(1, len(byte_level)))[0]
        for stop in range(len(before) + 3, len(whole) + 1)
    ]
    assert all(row.isfinite().all() for row in steps)
    total = sum(
        row[piece].item()
        for row, piece in zip(steps, [*whole[len(before) + 3 :], byte_level.eos_token_id], strict=True)
    )
    assert total / math.log(10) == pytest.approx(morphlm.load(mlm).score("před žůnými nami ."), abs=1e-3)


def test_an_unfinished_word_has_about_the_probability_of_its_pieces(mlm, byte_level):
    fusion = MorphLMLogitsProcessor(mlm, byte_level, 1, 0, unseen_penalty=0, candidates=len(byte_level))
    ids = byte_level.encode(" na")
    row = fusion(torch.tensor([[1, *ids]]), torch.zeros(1, len(byte_level)))[0].numpy() / math.log(10)
    exact = morphlm.PieceModel(mlm, byte_level).next_scores([ids])[0, :-1]
    likeliest = np.argsort(-exact)[:5]
    assert row[likeliest] == pytest.approx(exact[likeliest], abs=0.2)


def test_a_model_of_the_tokenisers_own_pieces(tokenizer, corpus, sentences, tmp_path):
    def cut(text):
        return " ".join(tokenizer.tokenize(f" {text}"))

    lines = (corpus / "valid.txt").read_text(encoding="utf-8").splitlines()
    (tmp_path / "t.txt").write_text("\n".join(map(cut, lines)), encoding="utf-8")
    morphlm.train_kn(tmp_path / "t.txt", tmp_path / "m.arpa", order=5)
    expected = morphlm.load(tmp_path / "m.arpa").score(cut(sentences[0]))
    for text in (sentences[0], sentences[0].title() + "!"):
        assert added(tmp_path / "m.arpa", tokenizer, f" {text}") == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("units", ["characters", "pieces"])
def test_a_model_of_other_units(units, byte_level, corpus, pieces, sentences, tmp_path):
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "m.arpa", units=pieces if units == "pieces" else units)
    expected = morphlm.load(tmp_path / "m.arpa").score(sentences[0])
    assert added(tmp_path / "m.arpa", byte_level, f" {sentences[0].title()}") == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("cutter", "lowercase"), [("metaspace", False), ("byte_level", True)])
def test_a_model_of_other_pieces_is_refused(request, cutter, lowercase, byte_level, sentences, tmp_path):
    cut = request.getfixturevalue(cutter).tokenize
    (tmp_path / "t.txt").write_text("\n".join(" ".join(cut(line)) for line in sentences), "utf-8")
    morphlm.train_kn(tmp_path / "t.txt", tmp_path / "m.arpa", lowercase=lowercase)
    with pytest.raises(morphlm.MorphlmError, match="neither words nor"):
        MorphLMLogitsProcessor(tmp_path / "m.arpa", byte_level)


def test_no_piece_overtakes_the_candidates(mlm, byte_level):
    scores = torch.randn(4, len(byte_level), generator=torch.Generator().manual_seed(0)).half()
    scores[:, :5] = -math.inf
    fused = MorphLMLogitsProcessor(mlm, byte_level, 2, candidates=8)(torch.tensor([[1, 300]] * 4), scores.clone())
    assert fused.dtype == scores.dtype and (fused[:, :5] == -math.inf).all()
    assert fused.topk(8).values.equal(fused.gather(1, scores.topk(8).indices).sort(descending=True).values)


@pytest.fixture(params=["whisper", "t5"])
def system(request):
    """A model with random weights, its processor, and inputs."""
    torch.manual_seed(0)
    if request.param == "t5":
        tokenizer = request.getfixturevalue("metaspace")
        sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
        config = transformers.T5Config(vocab_size=len(tokenizer) + 9, decoder_start_token_id=0, **sizes)
        return transformers.T5ForConditionalGeneration(config).eval(), tokenizer, ["na .", "ke bez před"]
    tokenizer, sizes = request.getfixturevalue("byte_level"), {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    sides = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    tokens = {"pad_token_id": 0, "bos_token_id": 0, "eos_token_id": 0, "decoder_start_token_id": 1}
    config = transformers.WhisperConfig(
        vocab_size=len(tokenizer), d_model=16, begin_suppress_tokens=None, **sides, **tokens
    )
    extractor = transformers.WhisperFeatureExtractor()
    processor = SimpleNamespace(tokenizer=tokenizer, feature_extractor=extractor, batch_decode=tokenizer.batch_decode)
    audio = list(np.random.default_rng(0).normal(0, 0.1, (2, 8000)).astype(np.float32))
    return transformers.WhisperForConditionalGeneration(config).eval(), processor, audio


def generated(system, *fusion, **options):
    model, processor, inputs = system
    if isinstance(inputs[0], str):
        features = processor(inputs, padding=True, return_tensors="pt")
    else:
        features = processor.feature_extractor(inputs, sampling_rate=16_000, return_tensors="pt")
    output = model.generate(**features, logits_processor=list(fusion), max_new_tokens=16, **options)
    return processor.batch_decode(output, skip_special_tokens=True)


@pytest.mark.parametrize("beams", [1, 3])
def test_generate_follows_the_model_and_at_weight_0_does_not(system, mlm, beams):
    plain = generated(system, num_beams=beams)
    assert generated(system, MorphLMLogitsProcessor(mlm, system[1], weight=0), num_beams=beams) == plain
    fusion = MorphLMLogitsProcessor(mlm, system[1], weight=5, word_bonus=9, candidates=999)
    fused = generated(system, fusion, num_beams=beams)
    assert fused != plain and fused == generated(system, fusion, num_beams=beams)


def test_tuning_finds_the_weights_that_made_the_references(system, mlm):
    model, processor, inputs = system
    references = generated(system, MorphLMLogitsProcessor(mlm, processor, 1.6, 9, candidates=999), num_beams=2)
    fusion = MorphLMLogitsProcessor(mlm, processor, 1, 9, candidates=999)
    result = tune(fusion, model, processor, inputs, references, metric="chrf", trials=4, num_beams=2, max_new_tokens=16)
    assert result.before < result.after == 100 and (fusion.weight, fusion.word_bonus) == (
        result.weight,
        result.word_bonus,
    )
    with pytest.raises(morphlm.MorphlmError, match="a reference for each"):
        tune(fusion, model, processor, inputs, references[:1])


@pytest.mark.parametrize("system", ["whisper"], indirect=True)
def test_tuning_on_tensors_with_whispers_fallback(system, mlm):
    model, processor, audio = system
    options = {"temperature": (0.0, 0.4), "logprob_threshold": -1.0, "max_new_tokens": 4, "trials": 2}
    fusion, audio = MorphLMLogitsProcessor(mlm, processor), list(map(torch.from_numpy, audio))
    assert tune(fusion, model, processor, audio, ["na", "ke"], **options).metric == "WER"
    with pytest.raises(morphlm.MorphlmError, match="not only its tokenizer"):
        tune(fusion, model, processor.tokenizer, audio, ["na", "ke"])
