"""The two CTC decoders, each beside its own KenLM support."""

import numpy as np
import pytest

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


def test_pyctcdecode(labels, utterances, arpa, mlm):
    package = pytest.importorskip("pyctcdecode")
    from morphlm.integrations.pyctcdecode import build_ctcdecoder

    def best(decoder):
        return [decoder.decode_beams(logits, beam_width=12)[0] for _, logits in utterances]

    def right(decoder):
        return sum(
            len(set(beam[0].split()) & set(s.split())) for beam, (s, _) in zip(best(decoder), utterances, strict=True)
        )

    theirs, ours = (best(build(labels, str(arpa))) for build in (package.build_ctcdecoder, build_ctcdecoder))
    assert [beam[0] for beam in ours] == [beam[0] for beam in theirs]
    assert [beam[-1] for beam in ours] == pytest.approx([beam[-1] for beam in theirs])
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
