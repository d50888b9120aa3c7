"""The two CTC decoders, each beside its own KenLM support."""

import json
import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from support import as_in_a_hub_cache

import morphlm


@pytest.fixture(scope="module")
def labels(corpus):
    return ["", *sorted(set((corpus / "train.txt").read_text(encoding="utf-8")) - {"\n"})]


@pytest.fixture(scope="module")
def utterances(mlm, sentences, labels):
    """Sentences with noisy log probabilities of their letters, a blank after each."""
    model, rng = morphlm.load(mlm), np.random.default_rng(0)
    known = [sentence for sentence in sentences if all(word in model for word in sentence.split())][:10]
    frames = [np.eye(len(labels))[[n for letter in f"{s} " for n in (labels.index(letter), 0)]] for s in known]
    logits = [6 * clean + rng.normal(0, 1.6, clean.shape) for clean in frames]
    return [
        (s, (x - np.log(np.exp(x).sum(1, keepdims=True))).astype(np.float32))
        for s, x in zip(known, logits, strict=True)
    ]


def best_beams(decoder, utterances):
    return [decoder.decode_beams(logits, beam_width=12)[0] for _, logits in utterances]


def test_pyctcdecode_decodes_an_arpa_file_as_with_kenlm(labels, utterances, arpa):
    pytest.importorskip("kenlm")
    package = pytest.importorskip("pyctcdecode")
    from morphlm.integrations.pyctcdecode import build_ctcdecoder

    builders = package.build_ctcdecoder, build_ctcdecoder
    theirs, ours = (best_beams(build(labels, str(arpa)), utterances) for build in builders)
    assert [beam[0] for beam in ours] == [beam[0] for beam in theirs]
    assert [beam[-1] for beam in ours] == pytest.approx([beam[-1] for beam in theirs])


@pytest.mark.parametrize("kind", ["mlm", "arpa"])
def test_pyctcdecode_writes_a_name_once_it_is_remembered(labels, request, tmp_path, kind):
    pytest.importorskip("pyctcdecode")
    from morphlm.integrations.pyctcdecode import build_ctcdecoder

    document = morphlm.load(request.getfixturevalue(kind)).with_memory()
    said, heard = (
        np.eye(len(labels))[[n for letter in text for n in (labels.index(letter), 0)]]
        for text in ("na hlmkpitou", "na hamapitou")
    )
    decoder, logits = build_ctcdecoder(labels, document), np.log(0.4 * said + 0.6 * heard + 1e-12)
    assert decoder.decode(logits) != "na hlmkpitou"
    document.remember("hlmkpitou .")
    assert decoder.decode(logits) == "na hlmkpitou"
    with pytest.raises(morphlm.MorphlmError, match="saved without terms or a memory"):
        decoder.save_to_dir(str(tmp_path))


def test_pyctcdecode_charges_an_open_models_unseen_word_once(labels, mlm, arpa):
    pytest.importorskip("pyctcdecode")
    from morphlm.integrations.pyctcdecode import build_ctcdecoder

    text = "na halůpitou"
    logits = np.log(np.eye(len(labels))[[n for letter in text for n in (labels.index(letter), 0)]] + 1e-12)

    def offset_of(decoder, path):
        words, *_, acoustic, total = decoder.decode_beams(logits)[0]
        assert words == text
        return (total - acoustic) / np.log(10) - morphlm.load(path).score(text)

    def offset(path, **options):
        return offset_of(build_ctcdecoder(labels, path, alpha=1, beta=0, **options), path)

    found = [offset(mlm), offset(arpa), offset(mlm, unk_score_offset=-3), offset(mlm, unigrams=["na"])]
    assert [*found, offset(mlm, unigrams=text.split())] == pytest.approx([0, -10, -3, -10, 0], abs=1e-3)
    decoder = build_ctcdecoder(labels, mlm, alpha=1, beta=0)
    decoder.reset_params(unk_score_offset=-4.0)
    assert offset_of(decoder, mlm) == pytest.approx(-4, abs=1e-3)


def test_pyctcdecode(labels, utterances, mlm):
    package = pytest.importorskip("pyctcdecode")
    from morphlm.integrations.pyctcdecode import build_ctcdecoder

    best = partial(best_beams, utterances=utterances)

    def right(decoder):
        return sum(
            len(set(beam[0].split()) & set(s.split())) for beam, (s, _) in zip(best(decoder), utterances, strict=True)
        )

    decoder = build_ctcdecoder(labels, mlm)
    assert right(decoder) > right(package.build_ctcdecoder(labels))
    before = best(decoder)
    decoder.reset_params(alpha=0.1)
    assert best(decoder)[0][-1] != before[0][-1]


@pytest.mark.parametrize("kind", ["arpa", "mlm"])
def test_flashlight(request, labels, utterances, kind):
    fl = pytest.importorskip("flashlight.lib.text.decoder")
    from flashlight.lib.text.dictionary import Dictionary

    from morphlm.integrations.flashlight import MorphLM

    model = morphlm.load(request.getfixturevalue(kind))
    words, space = ["<unk>", *(word for word in model.vocabulary() if word[0] != "<")], labels.index(" ")
    lm, trie = MorphLM(model.path, Dictionary(words)), fl.Trie(len(labels), space)
    for number, word in enumerate(words[1:], 1):
        trie.insert([*map(labels.index, word), space], number, lm.score(lm.start(False), number)[1])
    trie.smear(fl.SmearingMode.MAX)
    options = fl.LexiconDecoderOptions(50, len(labels), 25, 1, 0, -np.inf, 0, False, fl.CriterionType.CTC)
    decoder, right = fl.LexiconDecoder(options, trie, lm, space, 0, 0, [], False), 0
    for sentence, logits in utterances:
        result = decoder.decode(logits.ctypes.data, *logits.shape)[0]
        heard = " ".join(words[number] for number in result.words if number >= 0)
        right += heard == sentence
        if heard == sentence:
            assert result.lmScore == pytest.approx(model.score(heard), abs=1e-3)
    assert right >= 5


@pytest.fixture(scope="module")
def lowercased(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("speech") / "m.arpa"
    morphlm.train_kn(corpus / "train.txt", path, order=2, lowercase=True)
    return path


@pytest.fixture
def build():
    pytest.importorskip("pyctcdecode")
    from morphlm.integrations.pyctcdecode import build_ctcdecoder

    return build_ctcdecoder


def heard(decoder, utterances):
    return [decoder.decode(logits, beam_width=12) for _, logits in utterances[:4]]


def notes(caplog):
    return [record.getMessage() for record in caplog.records if record.name.startswith("morphlm")]


def test_pyctcdecode_follows_the_models_casing(build, labels, utterances, lowercased, arpa, caplog):
    capitals = [label.upper() for label in labels]
    expected = [text.upper() for text in heard(build(labels, lowercased), utterances)]
    assert heard(build(capitals, lowercased), utterances) == expected and not notes(caplog)
    build(capitals, arpa)
    build([label for label in labels if label.isascii()], arpa)
    assert ["cased unlike" in note for note in notes(caplog)] == [True, False]


def test_pyctcdecode_without_a_model(build, labels, utterances):
    original = pytest.importorskip("pyctcdecode").build_ctcdecoder(labels)
    assert heard(build(labels), utterances) == heard(build(labels, None), utterances) == heard(original, utterances)


def test_pyctcdecode_with_a_binary_that_lists_no_words(build, labels, utterances, arpa, tmp_path):
    pytest.importorskip("kenlm")
    if "MORPHLM_KENLM" not in os.environ:
        pytest.skip("needs KenLM's build_binary under MORPHLM_KENLM")
    binary, words = str(tmp_path / "m.bin"), [word for word in morphlm.load(arpa).vocabulary() if word[0] != "<"]
    subprocess.run([Path(os.environ["MORPHLM_KENLM"], "build_binary"), "-v", arpa, binary], check=True)
    for unigrams in (words, None):
        original = pytest.importorskip("pyctcdecode").build_ctcdecoder(labels, binary, unigrams)
        assert heard(build(labels, binary, unigrams), utterances) == heard(original, utterances)


def test_flashlight_with_the_dictionary_that_torchaudio_makes(lowercased, arpa, sentences, tmp_path, caplog):
    dictionary = pytest.importorskip("flashlight.lib.text.dictionary")
    from morphlm.integrations.flashlight import MorphLM

    words = sorted({word.upper() for sentence in sentences[:20] for word in sentence.split()})
    (tmp_path / "lexicon").write_text("".join(f"{word} {' '.join(word)} |\n" for word in words), encoding="utf-8")
    ours, theirs = (dictionary.create_word_dict(dictionary.load_words(str(tmp_path / "lexicon"))) for _ in "12")
    lm, total = MorphLM(lowercased, ours), 0
    state = lm.start(False)
    for word in sentences[0].upper().split():
        state, log10 = lm.score(state, theirs.get_index(word))
        total += log10
    assert total + lm.finish(state)[1] == pytest.approx(morphlm.load(lowercased).score(sentences[0]), abs=1e-3)
    assert not notes(caplog)
    MorphLM(arpa, ours)
    assert "cased unlike" in notes(caplog)[0]


def test_pyctcdecode_scores_an_unfinished_word_by_its_letters(build, labels, mlm):
    model = morphlm.load(mlm)
    shares = dict(zip(model.vocabulary(), 10.0 ** model.next_scores([[]])[0], strict=True))
    known = sum(share for word, share in shares.items() if word.startswith("ka"))
    partial = build(labels, mlm, alpha=1, beta=0)._language_model.score_partial_token
    assert known < np.exp(partial("ka")) < known + shares["<unk>"] / 10
    assert partial("ka") > partial("halůpit") > partial("hhhllůů")
    for options in ({"unk_score_offset": -3.0}, {"unigrams": ["na"]}):
        partial = build(labels, mlm, **options)._language_model.score_partial_token
        assert (partial("n"), partial("hhh")) == (0, options.get("unk_score_offset", -10))


@pytest.mark.parametrize(("kind", "options"), [("mlm", {}), ("arpa", {"unigrams": ["na"]}), ("mix", {"alpha": 0.2})])
def test_a_saved_decoder_can_be_moved(request, build, labels, utterances, kind, options, tmp_path):
    from morphlm.integrations.pyctcdecode import load_from_dir

    decoder = build(labels, request.getfixturevalue(kind), **options)
    decoder.reset_params(beta=2.5)
    (tmp_path / "here").mkdir()
    decoder.save_to_dir(str(tmp_path / "here"))
    loaded = load_from_dir((tmp_path / "here").rename(tmp_path / "there"))
    assert loaded._language_model.scorer.model.path.startswith(bytes(tmp_path / "there"))
    ours, theirs = ([(beam[0], beam[-1]) for beam in best_beams(each, utterances[:3])] for each in (decoder, loaded))
    assert ours == theirs
    (tmp_path / "there" / "language_model" / "morphlm.json").write_text('{"version": 1, "model": "model.mlm"}')
    with pytest.raises(morphlm.MorphlmError, match=r"morphlm\.json: expected"):
        load_from_dir(tmp_path / "there")


def test_a_saved_mixture_loads_from_links_and_saves_where_it_is(build, labels, utterances, mix, tmp_path):
    from morphlm.integrations.pyctcdecode import load_from_dir

    decoder, folder = build(labels, mix), tmp_path / "snapshot"
    folder.mkdir()
    decoder.save_to_dir(str(folder))
    loaded = load_from_dir(as_in_a_hub_cache(folder))
    assert best_beams(loaded, utterances[:1])[0][-1] == best_beams(decoder, utterances[:1])[0][-1]
    for alpha in (0.25, 0.125):
        loaded.reset_params(alpha=alpha)
        loaded._language_model.save_to_dir(str(folder / "language_model"))
        assert load_from_dir(folder)._language_model.alpha == alpha


@pytest.mark.parametrize(
    "setting", ['"alpha": NaN', '"beta": 1e999', '"alpha": -Infinity', '"unk_score_offset": NaN', '"unigrams": [NaN]']
)
def test_a_setting_that_is_no_number_is_refused(build, tmp_path, setting):
    from morphlm.integrations.pyctcdecode import load_from_dir

    folder = shutil.copytree(Path(__file__).parents[1] / "stored" / "decoder-v1", tmp_path / "saved")
    path = folder / "language_model" / "morphlm.json"
    path.write_text(f"{path.read_text().rstrip().removesuffix('}')}, {setting}}}")
    with pytest.raises(morphlm.MorphlmError, match=r"morphlm\.json: \w+ is .*, and must be"):
        load_from_dir(folder)


def test_a_model_that_was_replaced_meanwhile_is_not_saved(build, labels, mlm, tmp_path):
    decoder = build(labels, shutil.copy(mlm, tmp_path / "m.mlm"))
    Path(shutil.copy(Path(__file__).parents[1] / "stored" / "packed-v3.mlm", tmp_path)).replace(tmp_path / "m.mlm")
    with pytest.raises(morphlm.MorphlmError, match="has changed since"):
        decoder.save_to_dir(str(tmp_path))


def test_a_folder_of_the_first_version_opens(build):
    from morphlm.integrations.pyctcdecode import load_from_dir

    model = load_from_dir(Path(__file__).parents[1] / "stored" / "decoder-v1")._language_model
    assert (model.alpha, model.beta, model.unk_score_offset, model.score_boundary) == (0.7, 2, -4, False)


def test_hugging_faces_processor_saves_and_loads_it(build, labels, utterances, mlm, tmp_path):
    from morphlm.integrations.pyctcdecode import load_from_dir

    hf = pytest.importorskip("transformers")
    if not hasattr(hf, "Wav2Vec2ProcessorWithLM"):
        pytest.skip("this release of transformers has no Wav2Vec2ProcessorWithLM")
    names = [{"": "<pad>", " ": "|"}.get(label, label) for label in labels] + ["<s>", "</s>", "<unk>"]
    (tmp_path / "vocab.json").write_text(json.dumps({name: number for number, name in enumerate(names)}))
    parts = hf.Wav2Vec2FeatureExtractor(), hf.Wav2Vec2CTCTokenizer(str(tmp_path / "vocab.json"))
    processor = hf.Wav2Vec2ProcessorWithLM(*parts, build(names, mlm, alpha=0.7))
    processor.save_pretrained(tmp_path / "saved")
    loaded = hf.Wav2Vec2ProcessorWithLM(*parts, load_from_dir(tmp_path / "saved"))
    logits = np.pad(utterances[0][1], ((0, 0), (0, 3)), constant_values=-30)
    assert loaded.decode(logits).lm_score == processor.decode(logits).lm_score
    assert loaded.batch_decode(logits[None], num_processes=1).text == [processor.decode(logits).text]
    if not hasattr(hf.ProcessorMixin, "_get_arguments_from_pretrained"):
        pytest.skip("in this release of transformers, its from_pretrained fails for any decoder")
    pytest.importorskip("kenlm")  # which that asks for
    assert hf.Wav2Vec2ProcessorWithLM.from_pretrained(tmp_path / "saved", alpha=0.1).language_model.alpha == 0.1


def test_tuning_mends_bad_weights(build, labels, utterances, mlm):
    from morphlm.integrations.pyctcdecode import tune

    decoder, (references, logits) = build(labels, mlm, alpha=0.02, beta=0.0), zip(*utterances[:6], strict=True)
    result = tune(decoder, logits, references, beam_width=12)
    model = decoder._language_model
    assert (model.alpha, model.beta) == (result.weight, result.weight * result.word_bonus) and result.weight > 0.05
    assert result.after < result.before / 2
    with pytest.raises(morphlm.MorphlmError, match="no language model"):
        tune(build(labels), logits, references)


def test_tuning_reports_the_decoder_that_it_leaves(build, labels, utterances, mlm, caplog):
    from morphlm.integrations.pyctcdecode import tune

    logits, plain = [frames for _, frames in utterances[:2]], build(labels)
    references = [plain.decode(frames, beam_width=12) for frames in logits]
    result = tune(build(labels, mlm), logits, references, trials=3, beam_width=12)
    assert result.weight > 0 and result.after > result.before == 0 and "worse than with no model" in caplog.text
