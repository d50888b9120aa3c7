"""The measure keeps good text that has something odd in it, and drops what is predictable because it says nothing."""

import pickle
import random
import unicodedata

import numpy as np
import pytest

import morphlm
from morphlm.evaluation.measure import Measure
from morphlm.evaluation.whitespace_strings import strings_of
from morphlm.filtering.histogram import histogram

URL = "https://www.example.org/news/2024/a-long-title.html?id=7"
ODD = [URL, "=" * 70, "─" * 40, "jan.novak@example.org", "3f786850e387550fdab836ed7e6dc881de23001b", "/usr/lib/x/y.so"]
ODD += ["example.org", "= " * 70]
RUBBISH = {
    "numbers": lambda words: " , ".join(str(len(word)) for word in words),
    "marks": lambda words: " ".join("." * len(words)),
    "a table": lambda words: " ".join(f"{word} 2010 1250" for word in words),
    "a word": lambda words: " ".join(words[:1] * 5),
    "a phrase": lambda words: " ".join(words[:3] * 20),
    "a line": lambda words: "\n".join([" ".join(words)] * 5),
    "a fragment": lambda words: " ".join(words[:2]),
    "rulers": lambda words: "\n".join([" ".join(words), *["." * 20] * 10]),
    "URLs": lambda words: "\n".join([" ".join(words), *(f"{URL}{n}" for n in range(30))]),
}


@pytest.fixture(scope="module")
def clean(sentences):
    return [sentence for sentence in sentences if len(set(sentence.split())) > 4]


@pytest.fixture(scope="module")
def measures(corpus, mlm, arpa, mix, pieces, tmp_path_factory):
    made = {"neural": Measure(mlm), "back-off": Measure(arpa), "mixed": Measure(mix), "against": Measure(mlm, arpa)}
    cuts = {"tokenised": {"tokenize": True}, "pieces": {"units": pieces}, "letters": {"units": "characters"}}
    for name, options in cuts.items():
        path = tmp_path_factory.mktemp(name) / "model.arpa"
        morphlm.train_kn(corpus / "valid.txt", path, order=3, **options)
        made[name] = Measure(path)
    return made


def test_ordinary_sentences_measure_their_perplexity(measures, mlm, clean):
    model = morphlm.load(mlm)
    known = [line for line in clean if not any(oov for *_, oov in model.full_scores(line))]
    assert len(known) > 50 and measures["neural"](known) == pytest.approx(list(map(model.perplexity, known)), 1e-5)


@pytest.mark.parametrize("odd", ODD)
def test_an_odd_string_does_not_decide(measures, clean, odd):
    documents = ["\n".join(clean[start : start + 5]) for start in range(0, len(clean) - 5, 2)]
    for name, measure in measures.items():
        for texts, between in ((clean, " "), (documents, "\n")):
            kept = measure([f"{odd}{between}{text}" for text in texts]) < np.quantile(measure(texts), 0.9)
            assert kept.mean() > 0.6, name


@pytest.mark.parametrize("kind", RUBBISH)
def test_rubbish_ranks_below_ordinary_sentences(measures, clean, kind):
    rubbish = [RUBBISH[kind](line.split()) for line in clean]
    for name, measure in measures.items():
        assert measure(rubbish).min() > np.median(measure(clean)), name


def test_a_misspelt_or_wrongly_decoded_word_is_not_left_out(measures, clean):
    for word in ("qxzqxzqxzqxz", "příliš".encode().decode("cp1252")):
        assert (measures["neural"]([f"{line} {word}" for line in clean]) > measures["neural"](clean)).all()


def test_a_text_measures_the_same_in_any_company(measures, clean):
    texts = [
        clean[0],
        "",
        clean[0],
        "na",
        "na",
        "na",
        "na",
        "na",
        "\u200b",
        "▁",
        "@@ @@",
        URL,
        "\u00a0",
        "中文",
        clean[1],
    ]
    for measure in measures.values():
        together = measure(texts)
        assert together == pytest.approx([measure([text])[0] for text in texts], nan_ok=True)
        assert np.isnan(together).tolist() == [not text for text in texts]


def test_a_long_document_may_repeat_itself_at_a_distance(mlm, corpus):
    document = (corpus / "train.txt").read_text(encoding="utf-8")[:20_000].rpartition("\n")[0]
    once, twice = Measure(mlm)([document, f"{document}\n{document}"])
    assert twice == pytest.approx(once, 0.01)


@pytest.mark.parametrize(
    ("line", "prepared", "strings"),
    [
        ("See a.b/c, ok", "see a.b / c , ok", [0, 1, 1, 1, 1, 2, 3]),
        ("ab c", "a b ▁ c", [0, 0, 1, 1, 2]),
        ("▁a b ▁c", "▁a b ▁c", [0, 0, 1, 2]),
        ("a@@ b c", "a@@ b c", [0, 0, 1, 2]),
        ("ža b c", "▁ <0xC5> <0xBE> a ▁b ▁c", [0, 0, 0, 0, 1, 2, 3]),
        (unicodedata.normalize("NFD", "žůř\u00a0a\u00adb c"), "žůř ab c", [0, 1, 2, 3]),
        ("今天下雨 ok", "今 天 下 雨 ▁ o k", [0, 0, 1, 1, 2, 2, 2, 3]),
    ],
)
def test_tokens_are_traced_to_the_strings_that_they_came_from(line, prepared, strings):
    assert strings_of([line], [prepared]).of_token.tolist() == strings


@pytest.mark.parametrize("sentence", ["今天下午我们去公园散步。", "วันนี้ตอนบ่ายเราไปเดินเล่นที่สวน", "आज हम पार्क में टहलने गए।"])
def test_other_scripts_have_words_and_repeats(sentence, tmp_path):
    (tmp_path / "text").write_text(f"{sentence}\n{sentence[2:]}\n", encoding="utf-8")
    morphlm.train_kn(tmp_path / "text", tmp_path / "m.arpa", order=3, units="characters")
    once, repeated = Measure(tmp_path / "m.arpa")([sentence, sentence * 20])
    assert (
        once == pytest.approx(morphlm.load(tmp_path / "m.arpa").perplexity(sentence), 1e-5) and repeated > 1000 * once
    )


def test_an_open_and_a_closed_model_treat_unknown_words_alike(mlm, arpa, clean, caplog):
    for models in ((mlm, arpa), (arpa, mlm)):
        measure = Measure(*models)
        before = measure(clean)
        assert abs(np.mean(measure([f"qxzqxzqxzqxz {line}" for line in clean]) - before)) < before.std()
    assert not caplog.text


def test_a_word_that_only_the_closed_model_knows_costs_the_same_however_long(mlm, tmp_path):
    (tmp_path / "text").write_text(f"na qx bez\nna {'qx' * 20} bez\n")
    morphlm.train_kn(tmp_path / "text", tmp_path / "m.arpa", order=2)
    short, long = Measure(mlm, tmp_path / "m.arpa")(["na qx bez", f"na {'qx' * 20} bez"])
    assert short == pytest.approx(long, abs=0.2)


def test_a_copy_in_a_worker_measures_alike(mlm):
    for plain in (False, True):
        measure = Measure(mlm, plain=plain)
        assert pickle.loads(pickle.dumps(measure))(["na"]) == measure(["na"])


def test_a_copy_refuses_a_model_that_was_replaced(arpa, mlm, tmp_path):
    (tmp_path / "model").write_bytes(arpa.read_bytes())
    pickled = pickle.dumps(Measure(tmp_path / "model"))
    (tmp_path / "model").write_bytes(mlm.read_bytes())
    with pytest.raises(morphlm.MorphlmError, match="has changed since the job began"):
        pickle.loads(pickled)


@pytest.mark.parametrize("far", [[], [np.inf], [np.nan, 1e300, np.inf]])
@pytest.mark.parametrize("count", [1, 2, 50])
def test_the_histogram_is_of_the_finite_measures(count, far):
    rng = random.Random(0)
    values = np.array([rng.uniform(10, 1000) for _ in range(count)] + far)
    kept = histogram(values)
    assert np.isfinite(list(kept)).all() and max(kept.values()) == np.isfinite(values).sum()
    assert all(total == (values < float(f"{threshold:g}")).sum() for threshold, total in kept.items())
    assert count < 50 or len(set(kept.values())) > 10
