"""References by id."""

import pytest
from support import output_of

from morphlm import MorphlmError
from morphlm.rescoring import bleu, tune


@pytest.fixture
def errors(write):
    """The word error rate of a list whose best hypotheses are `a b` and `c d`."""

    def rate(ids, references):
        entries = zip(ids * 2, ("a b", "c d", "x", "y"), (1, 1, 0, 0), strict=True)
        path = write("list", [f"{id} ||| {text} ||| A={score} ||| {score}" for id, text, score in entries])
        return tune(path, write("ref", references), metric="wer", method="mira").before

    return rate


@pytest.mark.parametrize(
    ("ids", "references", "warning"),
    [
        (["u1", "u2"], ["u2\tc z", "", "u1 a b"], ""),
        (["u1", "u2"], ["id text", "u2 c z", "u1 a b"], ""),
        (["u1", "u2"], ["u3 x", "u2 c z", "u1 a b"], "1 ids that"),
        (["u1", "u2"], [";; a comment", "c z\t(u2) ", "", "<s> a b </s> (u1)"], ""),
        (["one", "two"], ["c z (two)", "a b (one)"], ""),
        (["u1", "u2"], ["u2 <eng><asr><0.00> c<1.20><1.20> z<2.00>", "u1 <eng><asr> a b"], ""),
        (["u1", "u2"], ["u2\xa0c z", "u1\xa0a b"], ""),
        (["0", "1"], ["c z (1)", "a b (0)"], ""),
        (["0", "1"], ["a\xa0b", "c z"], ""),
        (["0", "1"], ["1 c z", "0 a b"], ""),
        (["5", "3"], ["3 c z", "5 a b"], ""),
        (["001", "002"], ["002 c z", "001 a b"], ""),
    ],
)
def test_references_are_found(ids, references, warning, errors, caplog):
    assert errors(ids, references) == 25
    assert warning in caplog.text if warning else not caplog.text


@pytest.mark.parametrize("references", [["1 a b", "2 c d"], ["u0 a b", "u1 c d"], ["a b (u0)", "c d (u1)"]])
def test_a_numbered_list_refuses_references_with_other_ids(references, errors):
    with pytest.raises(MorphlmError, match=r"no line for the id '0'|numbered from 0"):
        errors(["0", "1"], references)


@pytest.mark.parametrize(
    ("hypothesis", "reference"),
    [
        ("kůň a b c", "ku\u030an\u030c a b c"),
        ("ku\u030an\u030c a b c", "kůň a b c"),
        ("k@@ ůň a b c", "kůň a b c"),
        ("▁k ůň ▁a ▁b ▁c", "kůň a b c"),
        ("k@@ ůň a b c", "k@@ ůň a b c"),
    ],
)
def test_a_list_is_compared_in_the_form_of_its_references(hypothesis, reference, write, caplog):
    path = write("list", [f"0 ||| {hypothesis} ||| A=1 ||| 1", "0 ||| x ||| A=0 ||| 0"])
    assert tune(path, write("ref", [reference]), method="mira").before == 100 and not caplog.text


@pytest.mark.parametrize(
    ("references", "reason"),
    [
        (["u7 a b", "8 c d"], "no line for the id 'u8'"),
        (["v1 a b", "v2 c d"], "no line for the id 'u7' .* nor for 1 more"),
        (["a b (v7)", "c d (u8)"], "no line for the id 'u7'"),
        (["u7 a", "u8 c", "u7 b"], "line 3: repeats the id 'u7' of line 1"),
        (["a b", "c d"], "has none of the ids of .* such as 'u7'"),
        (["a b (u7)", "c", "d (u8)"], "line 2: does not end with its id"),
        (["a b (u7)", "{ c / e } d (u8)"], "line 2: has alternatives"),
    ],
)
def test_references_that_do_not_fit_are_refused(references, reason, errors):
    with pytest.raises(MorphlmError, match=reason):
        errors(["u7", "u8"], references)


def test_bleu_by_id_equals_bleu_by_line(write, sentences, caplog):
    texts = {"hyp": [s.partition(" ")[2] for s in sentences[:9]], "ref": sentences[:9], "old": ["", *sentences[1:9]]}

    def score(form, **options):
        keyed = {
            name: [f"{form.format(n + 97)} {line}" for n, line in enumerate(lines)] for name, lines in texts.items()
        }
        order = -1 if form else 1
        hyp, ref, old = (write(name, lines[:: order if name == "ref" else 1]) for name, lines in keyed.items())
        return bleu(hyp, ref, baseline=old, **options)

    expected = score("")
    assert score("utt-{}") == score("{:04}") == score("{}") == expected != score("utt-{}", ids=False)
    assert score("{:c}", ids=True) == expected and not caplog.text
    with pytest.raises(MorphlmError, match="--ids or --no-ids"):
        score("{:c}")


@pytest.mark.parametrize("ids", [["spk1_001"], ["spk1_001", "spk2_001"], ["a-x", "a-y"], ["1", "2", "3"]])
def test_sclites_lines_are_matched_by_id(ids, write):
    texts = dict(zip(ids, ["turn on the lamp", "", "7 (more) lamps"], strict=False))
    reference = write("ref", [f"{text} ({id})" for id, text in reversed(texts.items())])
    expected = 100 / len(" ".join(texts.values()).split())
    for form in ("{text} ({id})", "{text} ({id} -512)", "{id} {text}"):
        output = write("hyp", [form.format(id=id, text=text.replace("on", "off")) for id, text in texts.items()])
        assert bleu(output, reference)["wer"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["u1 a", "u2 b"], ["v1 a", "v2 b"]),
        (["u1 a", "u2 b"], ["u1 a", "u3 b"]),
        (["u1 a", "u2 b"], ["a", "b"]),
        (["a (u1)", "b (u2)"], ["a", "b"]),
        (["a (u1)", "b (u2)"], ["a (u1)", "b (u3)"]),
        (["0 a", "1 b", "2 c"], ["1 a", "2 b", "3 c"]),
        (["0 a", "1 b", "2 c"], ["a", "b", "c"]),
    ],
)
def test_bleu_refuses_ids_that_do_not_match(one, other, write):
    for pair in ((one, other), (other, one)):
        with pytest.raises(MorphlmError, match=r"none of the ids|no line for the id"):
            bleu(write("hyp", pair[0]), write("ref", pair[1]))


def test_bleu_wants_the_same_ids_in_both_files(write):
    short, whole = write("short", ["u1 a", "u2 b"]), write("whole", ["u1 a", "u2 b", "u3 c"])
    for pair in ((short, whole), (whole, short)):
        with pytest.raises(MorphlmError, match="short: has no line for the id 'u3'"):
            bleu(*pair)
    assert "WER  = 50.00" in output_of("bleu", write("hyp", ["y b", "x c"]), "--ref", write("ref", "x a\ny b"), "--ids")


def test_sentences_that_start_with_digits_are_not_ids(write):
    for lines in (["3只狗 a", "4只猫 b"], ["1+1=2", "2+2=4"]):
        assert bleu(write("hyp", lines), write("ref", lines[::-1]))["wer"] == 100
    assert bleu(write("hyp", ["1. a", "2nd b"]), write("ref", ["1. a", "2nd c"]))["wer"] == 25
    assert bleu(write("hyp", ["A320 a", "B737 b"]), write("ref", ["A-320 a", "B737 b"]), ids=False)["wer"] == 25
    for lines in (["a (2012)", "b (1999)"], ["a (applause)", "b (laughter)"], ["4 7", "1 9", "2 2"]):
        assert bleu(write("hyp", lines), write("ref", lines))["ref_len"] >= 2 * len(lines)
