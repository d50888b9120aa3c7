"""The LogitsProcessor, alone and inside tiny models that are made from a config."""

import math
import pickle
from string import ascii_lowercase
from types import SimpleNamespace

import numpy as np
import pytest

import morphlm

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
torch.set_num_threads(1)  # the models are tiny, and waiting threads take the core of the other test process

from morphlm.integrations.transformers import MorphLMLogitsProcessor, tune  # noqa: E402


def test_a_pickled_processor_scores_the_same(mlm, byte_level):
    fusion = MorphLMLogitsProcessor(mlm, byte_level, unseen_penalty=1, candidates=50)
    fusion.weight, fusion.word_bonus = 2, 3
    ids, scores = torch.tensor([[1, 300]]), torch.linspace(0, 1, len(byte_level))[None]
    assert pickle.loads(pickle.dumps(fusion))(ids, scores).equal(fusion(ids, scores)) and not fusion(ids, scores).equal(
        scores
    )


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
    output = model.generate(**features, logits_processor=list(fusion), **{"max_new_tokens": 16} | options)
    return processor.batch_decode(output, skip_special_tokens=True)


@pytest.mark.parametrize(("system", "beams"), [("whisper", 3), ("t5", 3), ("t5", 1)], indirect=["system"])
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


only_whisper = pytest.mark.parametrize("system", ["whisper"], indirect=True)


def strong(mlm, system, **options):
    return MorphLMLogitsProcessor(mlm, system[1], weight=5, word_bonus=9, candidates=999, **options)


@only_whisper
@pytest.mark.parametrize(
    "options",
    [
        {"temperature": (0.0, 0.4), "logprob_threshold": -1.0},
        {"temperature": 0.0, "no_speech_threshold": 0.6},
        {"temperature": 0.0, "no_speech_threshold": 0.6, "logprob_threshold": -1.0},
    ],
)
def test_tuning_on_tensors_with_whispers_thresholds(system, mlm, options):
    model, processor, audio = system
    model.generation_config.no_timestamps_token_id = 4
    fusion, audio = MorphLMLogitsProcessor(mlm, processor), list(map(torch.from_numpy, audio))
    assert tune(fusion, model, processor, audio, ["na", "ke"], max_new_tokens=4, trials=2, **options).metric == "WER"
    with pytest.raises(morphlm.MorphlmError, match="not only its tokenizer"):
        tune(fusion, model, processor.tokenizer, audio, ["na", "ke"])


def test_an_input_gets_the_same_alone_as_in_a_batch(system, mlm):
    model, processor, inputs = system
    fusion = MorphLMLogitsProcessor(mlm, processor, weight=1)
    alone = [generated((model, processor, [each]), fusion, num_beams=3)[0] for each in inputs]
    assert generated(system, fusion, num_beams=3) == alone != generated(system, num_beams=3)


@only_whisper
def test_whispers_greedy_search_is_left_alone_with_one_warning(system, mlm, caplog):
    fusion = strong(mlm, system)
    assert generated(system, fusion) == generated(system, fusion) == generated(system)
    assert caplog.text.count("num_beams=5") == 1


@only_whisper
def test_a_window_that_may_be_silent_is_left_alone(system, mlm):
    system[0].generation_config.no_timestamps_token_id = 4
    options = {"num_beams": 3, "temperature": 0.0, "logprob_threshold": -99.0}
    plain = generated(system, no_speech_threshold=0.0, **options)
    assert all(plain) and generated(system, strong(mlm, system), no_speech_threshold=0.0, **options) == plain
    assert generated(system, strong(mlm, system), no_speech_threshold=0.9, **options) != plain


ENGLISH = "the children are walking to school\nwhat would you like for dinner\nplease turn on the light\n"
CZECH = "děti jdou ráno do školy\nco by sis dal k večeři\nprosím rozsviť v kuchyni světlo\n"


@only_whisper
@pytest.mark.parametrize(
    ("text", "stated", "is_used"),
    [(CZECH, None, True), (ENGLISH, None, False), (ENGLISH, "cs", True), (ENGLISH + CZECH, None, True)],
    ids=["czech", "english", "insisted", "both"],
)
def test_a_model_of_another_language_is_not_used(system, text, stated, is_used, tmp_path, caplog):
    (tmp_path / "t.txt").write_text(text * 20, "utf-8")
    morphlm.train_kn(tmp_path / "t.txt", tmp_path / "m.arpa")
    fusion = strong(tmp_path / "m.arpa", system, language=stated)
    options = {"num_beams": 3, "decoder_input_ids": torch.tensor([[1, 2, 3]] * 2)}  # asks for Czech
    assert (generated(system, fusion, **options) != generated(system, **options)) == is_used
    assert caplog.text.count("the model's language is 'en'") == (not is_used)


def test_the_default_weight_is_low_where_the_tokeniser_has_whole_words(byte_level, tmp_path):
    whole = [
        name[1:] for name in byte_level.get_vocab() if name[0] == "Ġ" and name[1:].isascii() and name[1:].isalpha()
    ]
    weights = []
    for text in ("\n".join(whole), ENGLISH):
        (tmp_path / "t.txt").write_text(text, "utf-8")
        morphlm.train_kn(tmp_path / "t.txt", tmp_path / "m.arpa")
        weights.append(MorphLMLogitsProcessor(tmp_path / "m.arpa", byte_level).weight)
    assert 0 < weights[0] < 0.1 and weights[1] == 0.24


class Hearing(transformers.LogitsProcessor):
    """Takes the place of the recogniser, which gives each of these texts its probability."""

    def __init__(self, tokenizer, texts):
        self.texts = [([*tokenizer.encode(text), tokenizer.eos_token_id], share) for text, share in texts.items()]

    def __call__(self, input_ids, scores):
        shares = torch.full_like(scores, 1e-12)
        for row, ids in zip(shares, input_ids[:, 1:].tolist(), strict=True):
            going_on = [(text[len(ids)], share) for text, share in self.texts if text[:-1][: len(ids)] == ids]
            for piece, share in going_on:
                row[piece] += share
        return (shares / shares.sum(1, keepdim=True)).log()


def heard(system, texts, *fusion, **options):
    model, processor, audio = system
    hearing = Hearing(processor.tokenizer, texts)
    return generated((model, processor, audio[:1]), hearing, *fusion, num_beams=5, max_new_tokens=130, **options)[0]


@only_whisper
def test_the_model_settles_what_the_recogniser_is_unsure_of(system, mlm, sentences):
    right = f" {sentences[0]}".replace(" .", ".")
    wrong = f"{right[:-2]}xq."
    assert heard(system, {wrong: 0.6, right: 0.4}) == wrong
    assert heard(system, {wrong: 0.6, right: 0.4}, MorphLMLogitsProcessor(mlm, system[1], 0.3)) == right


@only_whisper
@pytest.mark.parametrize("options", [{}, {"length_penalty": 0.0, "early_stopping": True}])
def test_a_second_sentence_is_kept_however_unlikely_its_words(system, mlm, sentences, options):
    first = f" {sentences[0]}".replace(" .", ".")
    both = f"{first} Qwyx Zbigniew ate jumbo figs."
    assert heard(system, {first: 0.3, both: 0.7}, MorphLMLogitsProcessor(mlm, system[1], 0.3), **options) == both


@only_whisper
def test_a_loop_of_likely_words_does_not_win_by_its_mean(system, mlm, sentences):
    right, loop = f" {sentences[0]}".replace(" .", "."), " na" * 60
    assert heard(system, {right: 0.55, loop: 0.45}) == loop
    assert heard(system, {right: 0.55, loop: 0.45}, MorphLMLogitsProcessor(mlm, system[1], 0.3)) == right


@only_whisper
def test_a_sentence_that_is_clearly_said_three_times_stays(system, mlm, sentences):
    once = f" {sentences[0]}".replace(" .", ".")
    texts = {once: 0.01, once * 2: 0.01, once * 3: 0.98}
    assert heard(system, texts, MorphLMLogitsProcessor(mlm, system[1], 0.3)) == once * 3


@only_whisper
def test_the_recognisers_own_best_stays_among_the_beams(system, mlm, sentences):
    """The model prefers other words to a name, and after those the recogniser makes nothing of what it hears."""
    right = " na Qwyx" + f" {sentences[0]}".replace(" .", ".")
    likely = [word for word, _ in morphlm.load(mlm).predict("na", 20)]
    others = {f" na {word} {'x' * 9}{end}": 0.4 / 20 / 26 for word in likely for end in ascii_lowercase}
    assert heard(system, {right: 0.6} | others, MorphLMLogitsProcessor(mlm, system[1], 0.5)) == right
