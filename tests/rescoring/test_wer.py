"""`wer`: its counts, and the forms in which people have their references."""

import json
import random

import pytest
from support import error_of, output_of

import morphlm
from morphlm.evaluation.word_errors import word_errors
from morphlm.integrations.tuning import compass_search
from morphlm.rescoring import bleu
from morphlm.text.subtitles import Segment, formatted

ONE, TWO = "Ano, na hradě.", "Kůň bez sedla"
FORMS = {
    "plain lines": [ONE, TWO, ""],
    "Kaldi": [f"outro {TWO}", f"intro {ONE}"],
    "sclite": [f"{TWO} (outro)", f"{ONE} (intro)"],
    "file names": [f"clips/outro.wav {TWO}", "", f"clips/intro.WAV {ONE}"],
    "tabs": [f"\ufeffC:\\my clips\\outro.mp3\t{TWO}\r", f"intro.mp3\t{ONE}\r"],
    "text first": [f"{TWO}\toutro.wav", f"{ONE}\tintro.wav"],
    "commas": [f"outro,{TWO}", f"intro,{ONE}"],
    "header": ["file_name,transcription", f'"outro.wav","{TWO}"', f"intro.wav,{ONE}", ","],
    "spreadsheet": ["Text;File name;Seconds", f'"{TWO[:3]}', f'{TWO[4:]}";outro.wav;1,5', f"{ONE};intro.wav;2"],
    "Common Voice": ["client_id\tpath\tsentence_id\tsentence", f'7\toutro.mp3\t1\t"{TWO}', f'7\tintro.mp3\t2\t{ONE}"'],
    "LJSpeech": [f"outro|1 2|{TWO}", f"intro|3|{ONE}"],
    "NeMo": [json.dumps({"audio_filepath": f"/a/{n}.flac", "text": t}) for n, t in (("outro", TWO), ("intro", ONE))],
}


def folder_of(path, texts, format="txt"):
    for name, text in texts.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        segments = [Segment(40 * place, 40 * place + 1, word) for place, word in enumerate(text.split())]
        (path / f"{name}.{format}").write_text(formatted(segments, format), "utf-8")
    return path


@pytest.fixture
def written(tmp_path):
    return folder_of(tmp_path / "out", {"intro": "ano na hradu", "outro": "a kůň bez sedla!"})


def counts(result):
    return tuple(result[name] for name in ("substitutions", "deletions", "insertions", "words"))


@pytest.mark.parametrize("form", FORMS)
def test_references_are_read_in_any_form(form, written, write):
    assert counts(morphlm.wer(written, write("ref", FORMS[form]))) == (1, 0, 1, 6)


@pytest.mark.parametrize("form", list(FORMS)[1:])
def test_a_file_of_hypotheses_may_have_those_forms(form, write):
    hypotheses = write("hyp", FORMS["tabs" if form in ("Kaldi", "sclite", "commas", "LJSpeech") else form])
    assert counts(morphlm.wer(hypotheses, write("ref", FORMS[form]))) == (0, 0, 0, 6)


@pytest.mark.parametrize("format", ["txt", "srt", "vtt", "json"])
def test_every_format_of_transcribe_is_read(format, tmp_path, write):
    texts = {"x/a": "R&D 12 <", "y/a": "two", "b.wav": "three", "b.mp3": ""}
    references = write("ref", ["data/y/a.wav two", "data/x/a.wav r d 12", "b.mp3 four", "b.wav three"])
    out = folder_of(tmp_path / "out", texts, format)
    assert counts(morphlm.wer(out, references)) == (0, 1, 0, 6)
    assert counts(morphlm.wer(out, folder_of(tmp_path / "said", texts))) == (0, 0, 0, 5)
    assert counts(morphlm.wer(out / f"x/a.{format}", write("one", ["r d", "13"]), whole=format == "txt")) == (
        1,
        0,
        0,
        3,
    )


@pytest.mark.parametrize(
    ("references", "reason"),
    [
        (["intro.wav a"], "no line for the id 'outro'"),
        (["u1 a", "u2 b"], "no line for the id 'intro'"),
        (["a", "b", "c"], "has 3 lines, but .* has 2"),
        (["x/intro.wav a", "y/intro.wav b", "outro.wav c"], "both 'x/intro.wav' and 'y/intro.wav'"),
        (["intro.wav\ta", "intro.wav\tb"], "line 2: repeats"),
        (["intro.wav\t1.5\ta", "outro.wav\t2\tb"], "more than two columns"),
        (["intro.wav,1.5,a", "outro.wav,2,b"], "more than two columns"),
        (["intro.wav .", "outro.wav"], "no words"),
        (['{"audio": "intro.wav", "text": "a"}', "{"], "line 2: is not a JSON"),
    ],
)
def test_references_that_do_not_fit_are_refused(references, reason, written, write):
    with pytest.raises(morphlm.MorphlmError, match=reason):
        morphlm.wer(written, write("ref", references))


def test_plain_lines_are_refused_if_the_order_of_the_files_is_in_doubt(tmp_path, write):
    with pytest.raises(morphlm.MorphlmError, match="sorted in two ways"):
        morphlm.wer(folder_of(tmp_path / "out", {"take2": "a", "take10": "b"}), write("ref", ["a", "b"]))


def test_the_counts_are_those_of_the_least_edits_and_of_tuning():
    def distance(a, b):
        row = range(len(b) + 1)
        for place, word in enumerate(a, 1):
            last, row = row, [place]
            for column, other in enumerate(b):
                row.append(min(last[column] + (word != other), last[column + 1] + 1, row[-1] + 1))
        return row[-1]

    rng = random.Random(0)
    for _ in range(100):
        written, said = (rng.choices(["a", "b", "it's"], k=rng.randrange(8)) for _ in range(2))
        texts = [", ".join(written).upper().replace("'", "’")], [" ".join(said) + " ."]
        result = word_errors(*texts)
        assert result["errors"] == sum(counts(result)[:3]) == distance(written, said)
        assert result["insertions"] - result["deletions"] == len(written) - len(said)
        tuned = compass_search(lambda *_, texts=texts: texts[0], 1, texts[1], "wer", (1, 0), trials=2)
        assert tuned.before == pytest.approx(result["wer"])


def test_bleu_still_counts_case_and_punctuation(write):
    files = write("hyp", ["Na hradě, ano ne"]), write("ref", ["na hradě ano ne"])
    assert (bleu(*files)["wer"], morphlm.wer(*files)["wer"]) == (50, 0)


def test_errors_on_terms_are_counted_apart_in_all_their_forms(write, arpa):
    files = (
        write("hyp", ["bez zuzata na new york", "zuzata a new day"]),
        write("ref", ["bez Zuzaty na New York", "a old day"]),
    )
    exact, inflected = (morphlm.wer(*files, terms=["Zuzata", "New York"], lm=lm) for lm in (None, arpa))
    assert (counts(exact["terms"]), counts(exact["other"])) == ((0, 0, 1, 2), (2, 0, 0, 6))
    assert (counts(inflected["terms"]), counts(inflected["other"])) == ((1, 0, 1, 3), (1, 0, 0, 5))
    assert [each["name"] for each in inflected["terms"]["worst"]] == ["Zuzata"]


def test_the_command(write):
    references = write("ref", ["a b c", "d e f g"])
    lines = output_of("wer", "-", "--ref", references, "--terms", write("terms", ["b"]), stdin="a c\nd x y g h\n\n")
    assert lines.startswith("WER = 57.14  (errors 4, words 7; substitutions 2, deletions 1, insertions 1)")
    assert "on terms = 100.00" in lines and lines.index("line 2") < lines.index("line 1")
    assert "has 2 lines, but standard input has 1" in error_of("wer", "-", "--ref", references, stdin="a\n")


def test_a_recording_without_a_transcript_is_left_out_only_on_request(written, tmp_path):
    (tmp_path / "said.tsv").write_text(f"intro\t{ONE}\noutro\t{TWO}\nfailed\ttěžká věta\n", "utf-8")
    assert "'failed'" in error_of("wer", written, "--ref", tmp_path / "said.tsv").replace('"', "'")
    assert morphlm.wer(written, tmp_path / "said.tsv", subset=True)["words"] == 6
