import math
import random

import pytest
from support import output_of, shared

import morphlm
from morphlm import MorphlmError
from morphlm.rescoring import best, lattices, rescore_lattices, tune
from morphlm.rescoring.nbest.reading import read_nbest

SLF = """# words on links and on nodes
VERSION=1.0
UTTERANCE="take 1"
base=10 lmscale=2 wdpenalty=-0.5 acscale=0.5
NODES=4 LINKS=4
I=3 W=!NULL
I=0 W=!ENTER
I=1 t=0.2
I=2 W=k\\305\\257n
J=0 S=0 E=1 W="it's" a=-2 l=-1
J=1 START=0 END=2 acoustic=-8
J=2 S=1 E=2 a=-4 l=-1
J=3 S=2 E=3
"""

GRAPH = """0 hyp=0 stack=0
0 hyp=1 stack=1 back=0 score=-1 transition=-1 forward=3 fscore=-1 covered=0-0 out=a|X b|Y
0 hyp=2 stack=1 back=0 score=-2 transition=-2 recombined=1 forward=3 fscore=-1 covered=0-0 out=c|Z
0 hyp=3 stack=2 back=1 score=-2 transition=-1 forward=-1 fscore=0 covered=1-1 out=x=y|Z
2 hyp=0 stack=0 forward=4 fscore=-7
2 hyp=4 stack=1 back=0 score=-7 transition=-7 forward=-1 fscore=0 covered=0-1 scores="core=(1,2) " out="s t|u v"
"""


@pytest.fixture(scope="module")
def model(arpa):
    return morphlm.load(arpa)


@pytest.fixture
def paths_of(write, model):
    """Each path's sentence id, words and own score, best first."""

    def paths(text, **options):
        entries = read_nbest(write("nbest", rescore_lattices(write("in", text), model, 0, nbest=9, **options)))
        return [(int(entry.id), entry.text, pytest.approx(entry.total)) for entry in entries]

    return paths


def random_columns(rng, words):
    size = rng.randint(1, 6)
    return [
        [(rng.choice(words), -3 * rng.random(), rng.randint(1, min(2, size - node))) for _ in range(rng.randint(1, 3))]
        for node in range(size)
    ]


def as_plf(columns):
    return repr(tuple(map(tuple, columns)))


def all_paths(columns, node=0):
    if node == len(columns):
        return [([], 0.0)]
    return [
        ([word] * (word != "*EPS*") + rest, score + later)
        for word, score, distance in columns[node]
        for rest, later in all_paths(columns, node + distance)
    ]


@pytest.mark.parametrize("weight", [0, 0.7, -1])
@pytest.mark.parametrize("kind", ["mlm", "arpa"])
def test_rescoring_equals_a_search_over_all_paths(kind, weight, request, sentences, write):
    model = morphlm.load(request.getfixturevalue(kind))
    rng = random.Random(0)
    samples = [random_columns(rng, [*sentence.split()[:3], "*EPS*", "unseená"]) for sentence in sentences[:40]]
    path = write("plf", map(as_plf, samples))
    entries = list(read_nbest(write("nbest", rescore_lattices(path, model, weight, nbest=8))))
    winners, beamed = (list(rescore_lattices(path, model, weight, beam=beam)) for beam in (None, 1000))
    assert winners == beamed
    for sentence, columns in enumerate(samples):
        own = {" ".join(words): score for words, score in sorted(all_paths(columns), key=lambda path: path[1])}
        totals = {text: score + weight * model.score(text) for text, score in own.items()}
        found = [entry for entry in entries if int(entry.id) == sentence]
        assert [entry.total for entry in found] == pytest.approx(sorted(totals.values())[::-1][:8], abs=1e-3)
        assert len({entry.text for entry in found}) == len(found)
        assert totals[winners[sentence]] == pytest.approx(max(totals.values()), abs=1e-3)
        for entry in found:
            values = [entry.features[name][0] for name in ("Lattice", "MorphLM", "WordCount")]
            assert values == pytest.approx(
                [own[entry.text], model.score(entry.text), len(entry.text.split())], abs=1e-3
            )


def test_a_lattice_too_large_to_expand_needs_a_beam(model, write, monkeypatch):
    monkeypatch.setattr(lattices.search, "MAX_STEPS", 1000)
    path = write("plf", [as_plf([[(word, -1, 1) for word in model.vocabulary()[2:12]]] * 8)])
    with pytest.raises(MorphlmError, match=r"line 1: .* Use --beam"):
        list(rescore_lattices(path, model))
    assert len(next(rescore_lattices(path, model, beam=3)).split()) == 8


def test_countless_equal_paths_are_not_listed(paths_of):
    assert paths_of([as_plf([[("a", -1, 1)] * 3] * 200)]) == [(0, " ".join("a" * 200), -200)]
    assert len(paths_of([as_plf([[("a", -1, 1), ("b", -1, 1)]] * 200)])) == 9


def test_tuned_weights_go_back_into_the_search(model, sentences, write):
    rng = random.Random(0)
    references = sentences[:30]
    samples = [
        [[(w, -rng.random(), 1) for w in (word, word + "x")] for word in text.split()[:4]] for text in references
    ]
    path, targets = write("plf", map(as_plf, samples)), [" ".join(text.split()[:4]) for text in references]
    nbest = write("nbest", rescore_lattices(path, model, 0, nbest=16))  # every path
    result = tune(nbest, write("ref", targets), metric="wer", restarts=1)
    assert result.after < result.before / 2
    assert list(rescore_lattices(path, model, result.weights)) == list(best(nbest, result.weights))


def test_plf_in_all_its_forms(paths_of):
    lines = [
        r"""((('it\'s', -1, 1), ("(,)", -2, 2),), (('*EPS*', 1e-07, 1),),)""",
        "()",
        "",
        "plain ( words",
        "((('a',{'x,}':-1,'y':-2},1),('b',-1,-3,1),('c',-5,n=-4,1),('d',-6)))",
    ]
    assert paths_of(lines) == [
        *[(0, "it's", -1), (0, "(,)", -2), (1, "", 0), (2, "", 0), (3, "plain ( words", 0)],
        *[(4, "a", -3), (4, "b", -4), (4, "c", -5), (4, "d", -6)],
    ]


def test_plf_without_negative_scores_holds_probabilities(paths_of):
    line = "((('a',0.5,1),('b',0.3,2),('z',0,2),),(('c',0.5,1),),)"
    assert paths_of([line]) == [(0, "b", math.log(0.3)), (0, "a c", math.log(0.25)), (0, "z", -100)]
    assert paths_of([line], plf_scores="log")[0] == (0, "a c", 1)


def test_slf_minds_its_base_and_scales(paths_of):
    expected = [("kůn", -4.5 * math.log(10)), ("it's kůn", -8 * math.log(10))]
    assert paths_of(SLF + ".\n" + SLF) == [(sentence, *path) for sentence in (0, 1) for path in expected]
    assert paths_of("base=0\nN=2 L=1\nI=0 W=a\nI=1\nJ=0 S=0 E=1 W='em a=0.5\n") == [(0, "a 'em", math.log(0.5))]


def two_links(header, one, other):
    return f"{header}\nN=2 L=2\nJ=0 S=0 E=1 W=a {one}\nJ=1 S=0 E=1 W=b {other}\n"


ON_NODES = """N=4 L=4
I=0 W=s
I=1 W=a a=-5
I=2 W=b a=-1 r=-1
I=3 W=e
J=0 S=0 E=1 {}
J=1 S=0 E=2
J=2 S=1 E=3 {}
J=3 S=2 E=3
"""
SLF_FORMS = {
    "scores on nodes": (ON_NODES.format("", ""), {"s b e": -2, "s a e": -5}),
    "a link overrules its end node": (ON_NODES.format("W=c a=-1", "a=-0.5"), {"s c e": -1.5, "s b e": -2}),
    "backward, its start node": ("dir=b\n" + ON_NODES.format("a=-1", "W=c a=-0.5"), {"s c e": -1.5, "s b e": -2}),
    "no nodes": (two_links("", "a=-2", "a=-1"), {"b": -1, "a": -2}),
    "extra scores": (two_links("x1scale=2 duscale=3", "x1=-2 x2=-9", "ds=-1"), {"b": -3, "a": -4}),
    "base 1": (two_links("base=1 wdpenalty=-1", "a=-1", "a=-2"), {"a": -2, "b": -3}),
    "minus infinity": (two_links("", "a=-1 l=-inf", "a=-9"), {"b": -9}),
    "minus infinity, scaled by 0": (two_links("lmscale=0", "a=-1 l=-inf", "a=-9"), {"a": -1, "b": -9}),
    "nothing possible": (two_links("", "a=-Infinity l=-inf", "l=-inf"), {"b": -1e10, "a": -2e10}),
    "probability 0": (two_links("base=0 wdpenalty=0.5", "a=0", "a=0.5"), {"b": math.log(0.25)}),
    "quotes": (two_links("", r"W='it\'s' a=-1", "W='x=y' a=-2"), {"it's": -1, "x=y": -2}),
    "apostrophes": (two_links("", "W='em a=-1 d=o'", "W='a b' a=-2"), {"'em": -1, "a b": -2}),
}


@pytest.mark.parametrize("form", SLF_FORMS)
def test_slf_as_htk_and_srilm_read_it(paths_of, form):
    text, paths = SLF_FORMS[form]
    assert paths_of(2 * text) == [(sentence, *path) for sentence in (0, 1) for path in paths.items()]


def test_a_score_without_weight_rules_out_no_path(model, write):
    path = write("slf", two_links("", "a=-1 l=-inf", "a=-9"))
    assert list(rescore_lattices(path, model, {"Lattice": 1, "LatticeLM": 0})) == ["a"]


def test_plf_with_the_sparse_features_and_segments_of_moses(paths_of):
    lattice = "((('a',0.5,f=0,1),('b',0.25,f=-1,g=7,1),),)"
    lines = [lattice, f'<seg id="7"> {lattice} </seg>', f"<SEG id=3>{lattice}"]
    assert paths_of(lines) == [(n, *path) for n in range(3) for path in (("a", math.log(0.5)), ("b", math.log(0.25)))]
    assert paths_of(lines[1:2]) == [(0, "a", math.log(0.5)), (0, "b", math.log(0.25))]


def test_the_lattices_own_language_model_has_its_own_weight(model, write):
    assert list(rescore_lattices(write("slf", SLF), model, {"Lattice": 1, "LatticeLM": 0})) == ["it's kůn"]


def test_search_graphs_follow_recombination(paths_of, caplog):
    assert paths_of(GRAPH) == [(0, "a b x=y", -2), (0, "c x=y", -3), (1, "", 0), (2, "u v", -7)]
    assert "line 5: 1 ids before 2 are missing" in caplog.text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("\n", "is empty"),
        ("0 ||| a ||| A=1 ||| 1\n", "is not PLF, HTK SLF or"),
        ("()\n((('a',-1,1),),(('b',-1", "line 2: is not PLF"),
        ("((('a',-1,1),),)\n('a',-1,1),),)", "line 2: is not PLF"),
        ("((('a',-1,2),),)", "'a' does not lead to a later node"),
        ("((('a',x,1),),)", "finite number"),
        ("# from a recogniser\n((('a',-1,1),),)", "line 1: PLF has no comments"),
        pytest.param("('a " * 200_000, "is not PLF", id="many brackets"),
        pytest.param("((('a'," + " " * 500_000, "is not PLF", id="many spaces"),
        pytest.param(GRAPH.replace("transition=-7", "transition=-" + "9" * 400), "line 6", id="an infinite score"),
        ("((('a',7,1),),)", "--plf-scores"),
        ("((('a',-1,1),),(),)", "no path"),
        (SLF.removesuffix("J=3 S=2 E=3\n"), "line 2: the lattice declares 4 links, but has 3"),
        (SLF.replace("S=2 E=3", "S=2 E=9"), "node 9"),
        (SLF.replace("LINKS=4", "LINKS=5") + "J=4 S=2 E=1\n", "cycle"),
        (SLF.replace("a=-2", "a=-2,5"), "line 10: expected a finite number"),
        ("UTTERANCE=Sentence_0\nN=2 L=1\nx1scale=0.3\nJ=0 S=0 E=1 W=a x1=-2\n", "cumulative .* search graph"),
        ("N=2 L=2\nJ=0 S=0 E=1\nJ=1 S=1 E=2\n", "declares 2 nodes, but has 3"),
        (SLF.replace("VERSION", "dir=up VERSION"), "dir=f or dir=b"),
        (SLF.replace("a=-2", "a=inf"), "line 10: expected a finite number"),
        ("".join(GRAPH.splitlines(True)[:3]), "line 2: .* cut short"),
        (GRAPH + GRAPH, "line 7: expected a sentence id from 3"),
        (GRAPH.replace("s t|u v", "s|A|u|B"), "line 6: its factors"),
    ],
)
def test_bad_lattices_are_refused(text, reason, paths_of):
    with pytest.raises(MorphlmError, match=reason):
        paths_of(text)


def test_the_command_takes_several_files(arpa, write):
    files = write("slf", SLF), write("graph", GRAPH)
    assert output_of("lattice", "rescore", *files, "--lm", arpa, "--weight", 0) == "kůn\na b x=y\n\nu v\n"


def test_at_weight_0_the_best_paths_are_those_of_moses(model):
    folder = shared("cases/public/moses")
    for graph, nbest in (
        ("dev5.search-graph", "dev5"),
        ("search-graph.txt", "plain"),
        ("search-graph-extended.txt", "plain"),
    ):
        assert list(rescore_lattices(folder / graph, model, 0)) == list(best(folder / f"{nbest}.nbest"))
    with pytest.raises(MorphlmError, match="search graph"):
        list(rescore_lattices(folder / "cumulative.slf", model))


def test_other_tools_lattices(model):
    folder = shared("cases/public/lattice")
    found = {path.name: list(rescore_lattices(path, model, 0)) for path in folder.glob("*.[ps]lf")}
    assert found["joshua.plf"] == ["haus", "ein haus", "haus", "sí"]
    assert found["theanolm.slf"] == ["it didn't elaborate"]
    assert (len(found["fisher.es.plf"]), found["fisher.es.plf"].count("")) == (1000, 2)
    assert [len(found[name]) for name in ("moses.plf", "cdec-compounds.de.plf", "sphinx4.slf")] == [10, 5, 1]
