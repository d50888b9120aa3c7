import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from support import error_of, output_of

import morphlm
from morphlm.evaluation.comparison import plots
from morphlm.evaluation.comparison.side_by_side import score_side_by_side
from morphlm.models.clbl import ClblBackend
from morphlm.text.options import TextOptions
from morphlm_server import Server


@pytest.fixture(scope="module")
def letters(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("letters") / "letters.arpa"
    morphlm.train_kn(corpus / "train.txt", path, units="characters")
    return path


def saved(path, lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def per_word(model, lines):
    loaded = morphlm.load(model)
    return 10 ** (-sum(map(loaded.score, lines)) / sum(len(line.split()) + 1 for line in lines))


def known_to(model, lines):
    words = set(morphlm.load(model).vocabulary())
    return [line for line in lines if words.issuperset(line.split())]


def test_models_are_compared_on_the_tokens_that_all_know(corpus, arpa, sentences, tmp_path):
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "small.arpa")
    big, small = morphlm.load(arpa), morphlm.load(tmp_path / "small.arpa")
    pairs = [pair for line in sentences for pair in zip(big.full_scores(line), small.full_scores(line), strict=True)]
    common = [first[0] for first, second in pairs if not first[2] and not second[2]]

    summary = morphlm.compare([arpa, tmp_path / "small.arpa"], corpus / "test.txt")

    assert (summary["tokens"], summary["known_to_all"]) == (len(pairs), len(common))
    assert summary["models"][0]["perplexity"] == pytest.approx(10 ** (-sum(common) / len(common)))
    assert [row["oov"] for row in summary["models"]] == [big.evaluate(sentences).oov, small.evaluate(sentences).oov]


def test_an_open_model_is_compared_given_that_the_word_is_known(corpus, mlm, arpa, sentences):
    model, log10 = morphlm.load(mlm), []
    for line in sentences:
        words = ["<s>", *line.split(), "</s>"]
        for stop, (score, _, unknown) in enumerate(model.full_scores(line), 1):
            if not unknown:
                log10.append(score - np.log10(1 - 10 ** model.score_ngrams([[*words[:stop], "<unk>"]])[0]))
    row = morphlm.compare([mlm], corpus / "test.txt")["models"][0]
    assert row["perplexity"] == pytest.approx(10 ** -np.mean(log10), rel=1e-4)


def test_only_a_true_perplexity_is_given_over_every_token(corpus, arpa, mlm, mix, sentences, tmp_path):
    rows = morphlm.compare([arpa, mlm, mix], corpus / "test.txt")["models"]
    expected = [None, *(pytest.approx(per_word(model, sentences), 1e-4) for model in (mlm, mix))]
    assert [row["perplexity_with_oov"] for row in rows] == expected
    known = known_to(arpa, sentences)
    [row] = morphlm.compare([arpa], saved(tmp_path / "known", known))["models"]
    assert row["perplexity_with_oov"] == pytest.approx(per_word(arpa, known), rel=1e-4)


def test_sizes(corpus, arpa, mlm, mix, tmp_path):
    morphlm.mix([mix, arpa], tmp_path / "twice.mix", valid=corpus / "valid.txt")
    with Server({"neural": mlm, "counts": arpa}) as server:
        models = [arpa, mlm, mix, tmp_path / "twice.mix", *server.addresses.values()]
        rows = morphlm.compare(models, corpus / "test.txt")["models"]
        reported = morphlm.load(server.addresses["counts"]).info().get("bytes")
    counts, neural = len(arpa.read_bytes()), len(mlm.read_bytes())
    assert [row["bytes"] for row in rows] == [counts, neural, counts + neural, counts + neural, neural, reported]


def test_the_timed_pass_is_the_first_to_see_the_text(mlm, tmp_path, monkeypatch):
    calls = []

    def watch(name):
        method = getattr(ClblBackend, name)

        def watched(self, items, *arguments):
            if b"bez" in repr(items).encode():
                calls.append(name)
            return method(self, items, *arguments)

        monkeypatch.setattr(ClblBackend, name, watched)

    for name in ("totals", "score_sentences", "score_ngrams", "novelty"):
        watch(name)
    morphlm.compare([mlm], saved(tmp_path / "text", ["bez lesa ."]))
    assert calls[0] == "totals" and calls.count("totals") == 1


def test_no_added_line_passes_for_a_row_of_the_table(corpus, arpa, mlm):
    arguments = ("compare", arpa, mlm, "--text", corpus / "test.txt")
    header, *lines = output_of(*arguments).splitlines()
    rows = json.loads(output_of(*arguments, "--json"))["models"]
    assert header == "  perplexity  ratio      oov  model" and lines[2].startswith("  over the ")
    assert lines[:2] == [f"{r['perplexity']:12.2f} {r['ratio']:6.3f} {r['oov']:8}  {r['model']}" for r in rows]
    assert not any(re.match(r"\s*\d", line) or str(corpus) in line for line in lines[2:])
    assert [line.split()[1] for line in lines[4:6]] == ["-", f"{rows[1]['perplexity_with_oov']:.2f}"]


def test_different_units_are_compared_per_word(corpus, mlm, letters, pieces, sentences, tmp_path, caplog):
    morphlm.train_kn(corpus / "train.txt", tmp_path / "pieces.arpa", units=pieces)
    models = [mlm, letters, tmp_path / "pieces.arpa"]
    caplog.clear()
    summary = morphlm.compare(models, corpus / "test.txt")
    assert (summary["per"], summary["sentences_compared"], caplog.text) == ("word", len(sentences), "")
    assert summary["tokens"] == summary["known_to_all"] == sum(len(line.split()) + 1 for line in sentences)
    for model, row in zip(models, summary["models"], strict=True):
        assert [row["perplexity"], row["perplexity_with_oov"]] == pytest.approx([per_word(model, sentences)] * 2, 1e-4)


def test_per_word_no_model_is_spared_a_spelling(arpa, mlm, letters, sentences, tmp_path):
    lines, models = [*sentences, "bez ☃ ."], [arpa, mlm, letters]
    summary = morphlm.compare(models, saved(tmp_path / "text", lines))
    known, rows = known_to(arpa, lines), summary["models"]
    assert summary["sentences_compared"] == len(known) < len(sentences)
    assert [row["perplexity"] for row in rows] == pytest.approx([per_word(model, known) for model in models], 1e-4)
    assert [row["perplexity_with_oov"] for row in rows] == [None, pytest.approx(per_word(mlm, lines), 1e-4), None]
    assert f"leave out {letters}" in error_of("compare", mlm, letters, "--text", "-", stdin="bez ☃ .\n")


def test_words_are_counted_after_the_settings_that_all_share(corpus, arpa, letters, sentences, tmp_path):
    settings = {"lowercase": True, "tokenize": True}
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "letters.arpa", units="characters", **settings)
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "words.arpa", **settings)
    known = known_to(arpa, sentences)
    raw = saved(tmp_path / "raw", [line.upper().replace(" .", ".") for line in known])
    rows = morphlm.compare([arpa, tmp_path / "letters.arpa"], raw)["models"]
    assert rows[0]["perplexity"] == pytest.approx(per_word(arpa, known), 1e-4)
    with pytest.raises(morphlm.MorphlmError, match="different text settings"):
        morphlm.compare([tmp_path / "words.arpa", letters], raw)


@pytest.mark.parametrize("cut", [lambda word: f"▁{word[:2]} {word[2:]}", lambda word: f"{word[:4]}@@ {word[4:]}"])
def test_a_model_of_text_that_came_cut_is_refused(cut, corpus, letters, sentences, tmp_path):
    text = saved(tmp_path / "cut", [" ".join(map(cut, line.split())) for line in sentences])
    morphlm.train_kn(text, tmp_path / "cut.arpa")
    with pytest.raises(morphlm.MorphlmError, match=r"cut\.arpa was trained on text that was cut beforehand"):
        morphlm.compare([letters, tmp_path / "cut.arpa"], corpus / "test.txt")


def test_pieces_that_fold_case_draw_a_warning(corpus, mlm, sentences, tmp_path, caplog):
    from sentencepiece import SentencePieceTrainer

    options = {"vocab_size": 60, "model_type": "bpe", "normalization_rule_name": "nmt_nfkc_cf", "minloglevel": 2}
    SentencePieceTrainer.train(input=str(corpus / "valid.txt"), model_prefix=str(tmp_path / "p"), **options)
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "m.arpa", units=tmp_path / "p.model")
    morphlm.compare([mlm, tmp_path / "m.arpa"], saved(tmp_path / "text", map(str.capitalize, sentences)), as_is=True)
    assert "changes the letters of 100% of the sentences" in caplog.text


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("per", ["token", "word"])
def test_sentences_are_ranked_by_gain_per_token(per, corpus, arpa, letters, sentences, tmp_path):
    morphlm.train_kn(corpus / "train.txt", tmp_path / "pairs.arpa", order=2)
    models = [arpa, tmp_path / "pairs.arpa" if per == "token" else letters]
    lines = sorted(set(known_to(arpa, sentences)))
    morphlm.compare(models, saved(tmp_path / "text", [*lines, "bez", "."]), tmp_path / "report.html")
    first, other = map(morphlm.load, models)
    gains = {
        f"{line} </s>": (other.score(line) - first.score(line)) / (len(line.split()) + 1)
        for line in lines
        if len(line.split()) >= 4
    }
    ranked = sorted(gains, key=gains.get)
    expected = [line for line in ranked[::-1] if gains[line] > 0][:8] + [line for line in ranked if gains[line] < 0][:8]
    shown = re.findall(r"^([+-]\d+\.\d\d)(.*)", Page((tmp_path / "report.html").read_text("utf-8")).text, re.MULTILINE)
    assert [line for _, line in shown] == expected
    assert [float(gain) for gain, _ in shown] == pytest.approx([gains[line] for line in expected], abs=0.006)


def test_a_colour_has_one_meaning_and_the_legend_covers_nothing(corpus, arpa, mlm, mix, tmp_path):
    from matplotlib.colors import to_hex

    morphlm.train_kn(corpus / "valid.txt", tmp_path / "small.arpa")
    scored = score_side_by_side([arpa, mlm, tmp_path / "small.arpa", mix], corpus / "test.txt", TextOptions())
    overall, by_frequency = plots.perplexity_plot(scored), plots.frequency_plot(scored, scored.by_token)
    first, *others = overall.axes[0].patches
    gains = [(bar, first.get_width() - bar.get_width()) for bar in others]
    gains += [(bar, bar.get_height()) for axes in by_frequency.axes for bar in axes.patches]
    assert {(to_hex(bar.get_facecolor()), gain > 0) for bar, gain in gains} == {
        (plots.BETTER, True),
        (plots.WORSE, False),
    }
    for plot in (overall, by_frequency):
        plot.draw_without_rendering()
        assert not any(plot.legends[0].get_window_extent().overlaps(axes.get_tightbbox()) for axes in plot.axes)


def test_the_page_stands_alone_and_text_stays_text(mlm, arpa, tmp_path):
    (tmp_path / "<b>.txt").write_text('na <script>alert(1)</script> "><i> bez .\n')
    (tmp_path / "$_<u>^$.arpa").symlink_to(arpa)
    morphlm.compare([tmp_path / "$_<u>^$.arpa", mlm], tmp_path / "<b>.txt", tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not page.tags & {"script", "b", "i", "u"}
    assert "<script>alert(1)</script>" in page.text and "$_<u>^$.arpa" in page.text
    assert len(page.sources) == 2 and all(source.startswith("data:image/") for source in page.sources)
