from html.parser import HTMLParser

import pytest

import morphlm


def test_models_are_compared_on_the_tokens_that_all_know(corpus, mlm, sentences, tmp_path):
    morphlm.train_kn(corpus / "valid.txt", tmp_path / "small.arpa")
    big, small = morphlm.load(mlm), morphlm.load(tmp_path / "small.arpa")
    pairs = [pair for line in sentences for pair in zip(big.full_scores(line), small.full_scores(line), strict=True)]
    common = [first[0] for first, second in pairs if not first[2] and not second[2]]

    summary = morphlm.compare([mlm, tmp_path / "small.arpa"], corpus / "test.txt")

    assert (summary["tokens"], summary["known_to_all"]) == (len(pairs), len(common))
    assert summary["models"][0]["perplexity"] == pytest.approx(10 ** (-sum(common) / len(common)))
    assert [row["oov"] for row in summary["models"]] == [big.evaluate(sentences).oov, small.evaluate(sentences).oov]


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


def test_the_page_stands_alone_and_text_stays_text(mlm, arpa, tmp_path):
    (tmp_path / "<b>.txt").write_text('na <script>alert(1)</script> "><i> bez .\n')
    (tmp_path / "$_<u>^$.arpa").symlink_to(arpa)
    morphlm.compare([tmp_path / "$_<u>^$.arpa", mlm], tmp_path / "<b>.txt", tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not page.tags & {"script", "b", "i", "u"}
    assert "<script>alert(1)</script>" in page.text and "$_<u>^$.arpa" in page.text
    assert len(page.sources) == 2 and all(source.startswith("data:image/") for source in page.sources)
