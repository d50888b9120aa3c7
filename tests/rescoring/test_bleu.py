import random
import warnings
from functools import cache

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest
from support import output_of, shared

from morphlm import MorphlmError
from morphlm.evaluation.metrics import Bleu, Chrf, WordErrorRate
from morphlm.rescoring import best, bleu, multi_bleu


def texts(rng, count, lines, longest=9):
    words = ["a", "A", "kůň", "b,", "c."]
    return [[" ".join(rng.choices(words, k=rng.randint(0, longest))) for _ in range(lines)] for _ in range(count)]


def test_scores_of_counts_are_sacrebleus_on_degenerate_texts_too():
    rng = random.Random(0)
    for _ in range(200):
        output, *references = texts(rng, rng.randint(2, 3), rng.randint(1, 3), longest=rng.randint(1, 9))
        for ours, theirs in ((Bleu("13a", False), BLEU()), (Chrf(False), CHRF())):
            total = ours.count_text(output, list(zip(*references, strict=True))).sum(axis=0)
            assert ours.score(total) == pytest.approx(theirs.corpus_score(output, references).score, abs=1e-9)


def test_edits_are_levenshteins():
    @cache
    def distance(a, b):
        if not a or not b:
            return len(a + b)
        return min(distance(a[1:], b) + 1, distance(a, b[1:]) + 1, distance(a[1:], b[1:]) + (a[0] != b[0]))

    for a, b in zip(*texts(random.Random(0), 2, 300), strict=True):
        assert WordErrorRate(False).count([a], [b]) == [[distance(tuple(a.split()), tuple(b.split())), len(b.split())]]


@pytest.mark.parametrize(("tokenize", "lowercase"), [("13a", False), ("none", True), ("char", False)])
def test_figures_signatures_and_p_values_are_sacrebleus(tokenize, lowercase, write):
    output, baseline, *references = texts(random.Random(1), 4, 31)
    paths = [write(f"ref{i}", lines) for i, lines in enumerate(references)]
    ours = bleu(write("a", output), paths, tokenize=tokenize, lowercase=lowercase, baseline=write("b", baseline))
    metrics = {"bleu": BLEU(tokenize=tokenize, lowercase=lowercase, references=references)}
    metrics["chrf"] = CHRF(lowercase=lowercase, references=references)
    assert [ours["signature"], ours["chrf_signature"]] == [str(each.get_signature()) for each in metrics.values()]
    _, results = PairedTest([("b", baseline), ("a", output)], metrics, None, test_type="bs", n_samples=1000)()
    for key, name in (("bleu", "BLEU"), ("chrf", "chrF2")):
        old, new = results[name]
        assert (ours["baseline"][key], ours[key]) == pytest.approx((old.score, new.score))
        assert ours["p_value"][key] == pytest.approx(new.p_value, abs=0.002)


def test_equal_systems_do_not_differ_significantly(write):
    output, reference = (write(f"text{i}", lines) for i, lines in enumerate(texts(random.Random(0), 2, 20)))
    assert set(bleu(output, reference, baseline=output)["p_value"].values()) == {1}


@pytest.mark.parametrize("line", ["", "v w x y z ."])
def test_nothing_in_common_is_zero_without_a_warning(line, write, caplog):
    paths = write("output", [line] * 120), write("ref", ["a b c d e"] * 120)
    with warnings.catch_warnings(action="error"), np.errstate(divide="raise", invalid="raise"):
        assert bleu(*paths, baseline=paths[0])["bleu"] == 0
        assert multi_bleu(*paths).startswith("BLEU = 0.00, 0.0/0.0/0.0/0.0")
    assert not caplog.text


@pytest.mark.parametrize(
    ("output", "reference", "reason"),
    [
        ("a\nb\nc\n", "a\nb\n", "has 2 lines, but .* has 3 sentences"),
        ("a\n", "a\nb\n", "has 2 lines, but .* has 1 sentences"),
        ("", "a\n", "is empty"),
        ("a\n", "\n", "only blank lines"),
    ],
)
def test_texts_that_do_not_line_up_are_refused(output, reference, reason, write):
    with pytest.raises(MorphlmError, match=reason):
        bleu(write("output", output), write("ref", reference))


@pytest.mark.parametrize("stored", ["v\xa0café", "v\u202fcafé", "v ca\xadfé", "\u200ev café\u3000"])
def test_words_that_look_the_same_are_no_errors_and_bleu_stays_sacrebleus(stored, write):
    plain, other = "so we met v café today", f"so we met {stored} today"
    for output, reference in ((plain, other), (other, plain)):
        result = bleu(write("output", [output]), write("ref", [reference]))
        assert result["wer"] == 0 and result["bleu"] == pytest.approx(
            BLEU().corpus_score([output], [[reference]]).score
        )


def test_files_of_different_unicode_forms_are_compared_in_one(write):
    composed = ["so we met at the café today", "the café was shut by then"]
    decomposed = [line.replace("é", "e\u0301") for line in composed]
    for output, reference in ((composed, decomposed), (decomposed, composed)):
        result = bleu(write("output", output), write("ref", reference))
        assert (result["bleu"], result["chrf"], result["wer"]) == pytest.approx((100, 100, 0))
    stray = [composed[0], decomposed[1]]
    for output, reference in ((decomposed, decomposed[::-1]), (composed, stray)):
        result = bleu(write("output", output), write("ref", reference))
        assert result["chrf"] == pytest.approx(CHRF().corpus_score(output, [reference]).score)


@pytest.mark.parametrize("form", ["utt{n},{text}", 'utt{n},"{text}"', "LJ1-{n}|{text}", "clip_{n}.wav;{text}"])
def test_ids_may_be_a_column_of_a_table(form, write):
    texts = ["turn on the lamp", "well, open the door", "shut it now please"]
    lines = [form.format(n=n, text=text) for n, text in enumerate(texts)]
    reference = [form.format(n=n, text=text).split(text)[0].rstrip('",;|') + f" {text}" for n, text in enumerate(texts)]
    assert bleu(write("output", lines), write("ref", reference[::-1]))["wer"] == 0
    assert bleu(write("output", lines), write("ref", ["id,text", *lines[::-1]]))["wer"] == 0


def test_multi_bleu_reads_a_stem_and_folds_only_ascii(write, tmp_path):
    write("ref0", ["the cat sat on žit a\xa0b"])
    write("ref1", ["one mat here , and more words"])
    # 5 of 6 words, 3 of 5 pairs, 2 of 4 triples and 1 of 3 quadruples: (1 / 12) ** 0.25
    line = output_of("multi-bleu", "-lc", tmp_path / "ref", stdin="The cat sat on Žit mat\n")
    assert line == "BLEU = 53.73, 83.3/60.0/50.0/33.3 (BP=1.000, ratio=1.000, hyp_len=6, ref_len=6)\n"


def test_known_figures_of_lists_from_moses(write):
    folder = shared("cases/public/nbest")
    output = write("old", best(folder / "moses-old.nbest"))
    assert multi_bleu(output, folder / "moses-old.ref").startswith("BLEU = 7.22,")
    assert multi_bleu(output, folder / "moses-old.ref", lowercase=True).startswith("BLEU = 11.10,")
