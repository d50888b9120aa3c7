import itertools
import random

import pytest
from support import output_of

import morphlm
from morphlm import MorphlmError
from morphlm.rescoring import best, rescore_lattices, tune


@pytest.mark.parametrize("compact", [True, False])
@pytest.mark.parametrize("mapped", [True, False])
def test_rescoring_equals_a_search_over_all_paths(compact, mapped, write, arpa, sentences):
    rng, model = random.Random(0), morphlm.load(arpa)
    vocabulary = ["<eps>", *dict.fromkeys(" ".join(sentences[:2]).split()), "1,5"]
    lines, expected = [], []
    for name in ("007", "12", "0", "a-b"):
        # Costs of 0 are not written. The start is state 5, and both 2 and 1 are final.
        slots = [
            [(word, *rng.choice([(0, 0), (rng.random(), 30 * rng.random())])) for word in rng.sample(vocabulary, 3)]
            for _ in range(4)
        ]
        lines.append(f"{name} ")
        for at, slot in enumerate(slots):
            for word, graph, acoustic in slot:
                label = word if mapped else vocabulary.index(word)
                costs = f"\t{graph},{acoustic}{',3_3_8' * compact}" if graph else ""
                lines.append(f"{5 - at}\t{4 - at}\t{'' if compact else '9 '}{label}{costs}")
        lines += ["2\t2.5,-3" + "," * compact, "1", "7\tInfinity,Infinity" + "," * compact, ""]
        scored = []
        for length, final in ((3, 2.5 - 0.3), (4, 0)):
            for path in itertools.product(*slots[:length]):
                text = " ".join(word for word, _, _ in path if word != "<eps>")
                scored.append((0.5 * model.score(text) - final - sum(g + 0.1 * a for _, g, a in path), text))
        expected.append((name, max(scored)[0], {text for score, text in scored if score > max(scored)[0] - 1e-4}))
    path = write("lat", [*lines, "empty ", ""])
    options = {"acoustic_scale": 0.1, "words": write("words", [f"{w} {n}" for n, w in enumerate(vocabulary)])}
    found = list(rescore_lattices(path, model, 0.5, **options))
    listed = list(rescore_lattices(path, model, 0.5, nbest=1, **options))
    for (name, total, texts), line, entry in zip(expected, found, listed, strict=False):
        assert line in {f"{name} {text}".strip() for text in texts}
        assert float(entry.split(" ||| ")[3]) == pytest.approx(total, abs=1e-4)
    assert found[4:] == ["empty"] and list(best(write("list", listed))) == found


def test_tuned_weights_go_back_into_the_search(write, arpa):
    path = write("lat", "21\n0 1 na 1,10,\n0 1 do 2,5,\n1\n\n20\n0 1 v 1,10,\n0 1 u 2,5,\n1\n\n")
    command = ("lattice", "rescore", path, "--lm", arpa)
    listed = write("list", output_of(*command, "--nbest", 5, "--acoustic-scale", 0.1))
    weights = tune(listed, write("ref", ["20 u", "21 do"]), metric="wer").weights
    assert list(rescore_lattices(path, arpa, weights)) == ["21 do", "20 u"]
    with pytest.raises(MorphlmError, match="not both"):
        list(rescore_lattices(path, arpa, weights, acoustic_scale=0.1))


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        (["u\n0 1 5 1,2,\n1\n"], "--words"),
        (["u\n0 1 a 1,2,\n"], "line 1: the lattice has no path"),
        (["u\n0 1 a 1,x,\n1\n"], "line 2: expected a finite number"),
        (["u\n0 1 a 0.5\n1\n"], 'line 2: expected the costs "graph,acoustic"'),
        (["u\n0 1 a 0 1,2\n1\n"], 'line 2: expected "from to transition-id word'),
        (["u\n0 1 a\n\n1 2 b\n2\n"], "line 4: expected an utterance id"),
        (["11\n0 1 a\n1\n12\n0 1 b\n1\n"], "line 4: no arc leads to the final state 12"),
        (["u\n0 1 a\n1\n"] * 2, "repeats the id 'u'"),
        (["u\n0 1 a\n1\n", "((('a',-1,1),),)\n"], "apart from others"),
        (["u \0B"], "ark,t:"),
    ],
)
def test_bad_lattices_are_refused(texts, reason, write, arpa):
    with pytest.raises(MorphlmError, match=reason):
        list(rescore_lattices([write(f"lat.{n}", text) for n, text in enumerate(texts)], arpa))
