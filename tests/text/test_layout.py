"""JSON lines, lines of several sentences, markers, tables of counts, and the names of languages."""

import json

import pytest

import morphlm
from morphlm.text import line_parts
from morphlm.text.languages import language_code
from morphlm.text.sentences import read_corpus


@pytest.fixture
def trained(tmp_path):
    def arpa_of(lines, **options):
        (tmp_path / "text").write_text("\n".join(lines), encoding="utf-8")
        morphlm.train_kn(tmp_path / "text", tmp_path / "m.arpa", order=2, threads=1, **options)
        return (tmp_path / "m.arpa").read_text(encoding="utf-8")

    return arpa_of


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("cs", ["Dne 5. května přišel Dr. Novák, tzv. expert.", "Spí?", "Ne!"]),
        ("cs", ["dne 5. května přišel dr. novák.", "muž spí."]),
        ("cs", ["dne 5 . května to byla pravda .", "muž spí ."]),
        ("en", ["Mr. Smith paid 3.50 at www.shop.com.", "He left."]),
        ("de", ["Am 3. Oktober kam z. B. er.", "Gut."]),
        ("zh", ["我们去公园。", "你好吗？"]),
    ],
)
def test_a_line_is_split_into_its_sentences(language, sentences):
    assert list(morphlm.tokenize([" ".join(sentences), ""], sentences=True, language=language)) == [*sentences, ""]


@pytest.mark.parametrize("units", ["words", "characters"])
def test_every_layout_trains_the_same_model(trained, sentences, units, monkeypatch):
    lines = [line.capitalize().replace(" .", ".") for line in sentences[:40]]
    expected = trained(lines, units=units)
    records = [json.dumps({"id": 1, "body": "\r\n".join(lines[at : at + 4])}) for at in range(0, 40, 4)]
    assert trained([*records, ""], units=units, field="body") == expected
    assert trained([f"<s>{line}</s>" for line in lines], units=units) == expected
    assert trained([json.dumps({"t": " ".join(lines)})], units=units, field="t", sentences=True) == expected
    monkeypatch.setattr(line_parts, "PART_BYTES", 200)
    assert trained([" ".join(lines)], units=units, sentences=True) == expected


def test_markers_are_dropped_only_around_a_line(tmp_path):
    (tmp_path / "text").write_text("<s>turn it on</s>\nit was <s>old</s> new\n<s>a</s><s>b</s>\n")
    sentences = read_corpus(tmp_path / "text")
    assert [next(sentences), next(sentences)] == ["turn it on", "it was <s>old</s> new"]
    with pytest.raises(morphlm.MorphlmError, match="line 3: has <s> or </s> inside"):
        next(sentences)


def test_json_lines_need_their_field(trained, sentences):
    records = [json.dumps({"id": "7", "body": line}) for line in sentences]
    with pytest.raises(morphlm.MorphlmError, match="--field 'body'"):
        trained(records)
    with pytest.raises(morphlm.MorphlmError, match="line 1: has no text in a field called 'text'"):
        trained(records, field="text")
    assert '"body":' in trained(records, as_is=True)
    assert '"body":' in trained(records[:1] + sentences)


@pytest.mark.parametrize("form", ["{w}\t{n}", "{w} {n}", "{w},{n}", "{n}\t{w}", "{n} {w}", "{n:7} {w}", "{w} on\t{n}"])
@pytest.mark.parametrize("header", [[], ["word\tcount"]])
def test_words_with_their_counts_are_refused(trained, form, header):
    lines = header + [form.format(w=word, n=count) for word, count in {"the": 900, "of": 50, "lamp": 7}.items()]
    with pytest.raises(morphlm.MorphlmError, match=r"words with their counts.*--as-is"):
        trained(lines)
    assert "900" in trained(lines, as_is=True)


@pytest.mark.parametrize(
    "lines",
    [
        ["channel 9", "channel 5", "channel 1"],
        ["channel 5", "volume 7", "track 3"],
        ["10 minutes", "5 minutes", "1 minute"],
        ["9 8", "7 6", "5 4"],
        ["set it to 9", "go to 5", "call 1"],
        ["a\tb", "c\td"],
        ["covid-19 is over", "covid-19 is back", "mp3 is old"],
        ["[noise] yes", '"well": he said', "[", "no"],
        ["meet at 9:30", "wake me at 7:15", "it is 3,5"],
    ],
)
def test_phrases_with_numbers_are_text(trained, lines):
    assert f"<s> {lines[0].split()[0]}\n" in trained(lines)


def test_raw_text_trains_with_a_warning_that_names_the_options(trained, sentences, caplog):
    raw = [line.capitalize().replace(" .", ".") for line in sentences]
    trained(sentences)
    trained(map(str.capitalize, sentences))
    trained(raw, tokenize=True)
    assert "seems to be raw" not in caplog.text
    trained(raw)
    assert caplog.text.count("--tokenize --lowercase") == 1


@pytest.mark.parametrize(
    ("given", "advice"),
    [("cz", "Use cs."), ("czech", "Use cs."), ("German", "Use de."), ("JP", "Use ja."), ("xx", "ISO 639")],
)
def test_what_is_no_code_of_a_language_is_refused(trained, given, advice):
    with pytest.raises(morphlm.MorphlmError, match=advice):
        trained(["a b"], lowercase=True, language=given)


def test_codes_and_tags_name_their_language():
    given = ["cs", "CS", "ces", "cze", "cs-CZ", "cs_CZ", "uk", "haw", "sr-Latn-RS", "iw"]
    assert list(map(language_code, given)) == [*["cs"] * 6, "uk", "haw", "sr", "he"]


def test_the_field_that_is_named_holds_the_text(trained):
    clip = json.dumps({"audio_filepath": "/recordings/of/monday/0001.wav", "said": "turn it on"})
    with pytest.raises(morphlm.MorphlmError, match="--field 'said'"):
        trained([clip])
    pair = json.dumps({"id": "1", "translation": {"cs": "zapni to", "en": "turn it on"}})
    with pytest.raises(morphlm.MorphlmError, match=r"--field 'translation\.en'"):
        trained([pair])
    assert trained([pair], field="translation.en") == trained(["turn it on"])


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("document", [[{"id": 1, "text": "a b"}] * 3, {"data": [{"text": "a b"}]}, {"the": 9, "of": 5}])
def test_a_whole_json_document_is_refused(trained, document, indent):
    with pytest.raises(morphlm.MorphlmError, match=r"is JSON.*an object on each line"):
        trained([json.dumps(document, indent=indent)])


@pytest.mark.parametrize("form", ["spk1_00{n} {text}", "1272-1281-{n}\t{text}", "LJ01-{n}|{text}", "{text} (utt{n})"])
def test_lines_with_ids_are_refused(trained, sentences, form):
    with pytest.raises(morphlm.MorphlmError, match=r"an id on each line.*--as-is"):
        trained([form.format(n=n, text=text) for n, text in enumerate(sentences[:3])])


def test_sphinxs_transcripts_are_read_as_meant(trained):
    assert trained(["<s> turn it on </s> (utt_1)", "<s> stop </s> (utt_2)"]) == trained(["turn it on", "stop"])


@pytest.mark.parametrize("form", ["turn {w} {n}", "turn {w},{n}", "{w}\t{n}\tVERB", "{w}\t-{n}e-3", "{w}\t{n},000"])
def test_other_tables_of_counts_are_refused(trained, form):
    with pytest.raises(morphlm.MorphlmError, match="words with their counts"):
        trained([form.format(w=word, n=count) for word, count in {"on": 900, "off": 50, "up": 7, "in": 7}.items()])


@pytest.mark.parametrize("raw", [["यह घर है।", "वह लड़का है।", "मैं हूँ।"], ["هذا بيت، كبير؟", "هل أنت هنا؟"]])
def test_raw_text_is_noticed_in_other_scripts(trained, raw, tmp_path, caplog):
    trained(raw)
    assert "seems to be raw" in caplog.text
    trained(morphlm.tokenize(raw, tokenize=True))
    with pytest.raises(morphlm.MorphlmError, match="--tokenize"):
        morphlm.load(tmp_path / "m.arpa").evaluate(raw)
