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
        (["u1", "u2"], ["id text", "u2 c z", "u1 a b"], "1 ids that"),
        (["u1", "u2"], ["a b", "c z"], "in the list's order"),
        (["0", "1"], ["1 c z", "0 a b"], ""),
        (["5", "3"], ["3 c z", "5 a b"], ""),
        (["001", "002"], ["002 c z", "001 a b"], ""),
    ],
)
def test_references_are_found(ids, references, warning, errors, caplog):
    assert errors(ids, references) == 25
    assert warning in caplog.text if warning else not caplog.text


def test_sentences_that_start_with_other_numbers_go_by_line(errors, caplog):
    assert errors(["0", "1"], ["1 b", "2 d"]) == 50 and "count as words" in caplog.text


@pytest.mark.parametrize(
    ("references", "reason"),
    [
        (["u7 a b", "8 c d"], "no line for the id 'u8'"),
        (["v1 a b", "v2 c d"], "no line for the id 'u7' .* nor for 1 more"),
        (["u7,a b", "u8,c d"], "no line for the id 'u7'"),
        (["a b (u7)", "c d (u8)"], "no line for the id 'u7'"),
        (["u7 a", "u8 c", "u7 b"], "line 3: repeats the id 'u7' of line 1"),
        (["a b", "c d", "e f"], "has 3 lines"),
    ],
)
def test_references_that_do_not_fit_are_refused(references, reason, errors):
    with pytest.raises(MorphlmError, match=reason):
        errors(["u7", "u8"], references)


def test_bleu_by_id_equals_bleu_by_line(write, sentences, caplog):
    texts = {"hyp": [s.partition(" ")[2] for s in sentences[:9]], "ref": sentences[:9], "old": ["", *sentences[1:9]]}

    def score(form, **options):
        keyed = {name: [f"{form.format(n)} {line}" for n, line in enumerate(lines)] for name, lines in texts.items()}
        order = -1 if form else 1
        hyp, ref, old = (write(name, lines[:: order if name == "ref" else 1]) for name, lines in keyed.items())
        return bleu(hyp, ref, baseline=old, **options)

    expected = score("")
    assert score("utt-{}") == score("{:04}") == score("{}", ids=True) == expected != score("utt-{}", ids=False)
    assert "--ids" not in caplog.text
    assert score("{}") != expected and "--ids" in caplog.text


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
    assert bleu(write("hyp", ["A320 a", "B737 b"]), write("ref", ["A-320 a", "B737 b"]))["wer"] == 25
