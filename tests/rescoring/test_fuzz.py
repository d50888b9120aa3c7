"""Damaged lists, weights and lattices are read to finite scores, or refused."""

import math

import pytest
from text.mutation import fuzz

import morphlm
from morphlm.rescoring import add_features, best, read_weights, rescore_lattices
from morphlm.rescoring.nbest.reading import read_nbest

LISTS = {
    "cdec": "0 ||| a b ||| LM=-3.5 Glue=2 ||| -1\n0 ||| ||| LM=-1 ||| -2\n1 ||| kůň ||| ||| 0\n",
    "moses": "0 ||| a|X |0-1| ||| LM= -3 TM= 1 2 ||| -1 ||| 0-0\n0 ||| &apos; ||| LM= -2 TM= 0 1 ||| -102 ||| 0-0\n",
    "marian": "0 ||| a ||| 0-0 ||| WordScores= -1 -2 ||| LM= -3 ||| -3\n1 ||| b ||| 0-0 ||| LM= -1 ||| -1\n",
    "no labels": "0 ||| a ||| 1 -3\n0 ||| b ||| 2 -4\n",
    "names": "u-1 ||| a ||| LM=-3 ||| -3\n12 ||| b ||| LM=-1 ||| -1 ||| named\n",
    "fairseq": "a log\nS-1\tx\nH-1\t-0.5\ta\nD-1\t-0.5\ta\nP-1\t-0.2 -0.8\nH-0\t-1.5\t\nD-0\t-1.5\t\nP-0\t-1.5\n",
    "json": '{"id": "7", "hyps": [{"text": "a", "score": -1, "scores": {"x": 2}}, ["b", -2]]}\n',
    "kaldi's paths": "u-1\n0 1 a 1,2,3_4\n1 0.5,0,\n\nu-2\n0 1 b\n1\n\n",
    "kaldi's words": "u-1 a b\nu-2\nv-1 c\n",
}
WEIGHTS = {
    "cdec": "# tuned\nLM 0.5\nTM_0\t1\nGlue = -2e-1\n",
    "moses": "[feature]\nKENLM name=LM0\n[weight]\nLM0= 0.5\nTM0= 1 -0.2\n[weight-l]\n0.5\n",
}
LATTICES = {
    "plf": "((('a',-1,1),('it\\'s',{'x':-2},2),),(('*EPS*',-0.5,n=-1,1),),)\n\nplain words\n((('b',0,1),),)\n",
    "plf of probabilities": "((('a',0.5,1),('b',0.25,2),),(('c',1,1),),)\n",
    "slf": 'VERSION=1.0\nbase=10 lmscale=2 wdpenalty=-0.5\nstart=0 end=2\nN=3 L=3\nI=0\nI=1 W="a"\nI=2 W=k\\305\\257\n'
    "J=0 S=0 E=1 a=-2 l=-1\nJ=1 S=0 E=2 W=b a=-8\nJ=2 S=1 E=2\n",
    "search graph": "0 hyp=0 stack=0\n"
    "0 hyp=1 stack=1 back=0 score=-1 transition=-1 forward=3 fscore=-1 covered=0-0 out=a|X\n"
    "0 hyp=2 stack=1 back=0 score=-2 transition=-2 recombined=1 forward=3 fscore=-1 covered=0-0 out=c|Z\n"
    '0 hyp=3 stack=2 back=1 score=-2 transition=-1 forward=-1 fscore=0 covered=1-1 scores="x" out="s|u v"\n',
}


@pytest.fixture(scope="module")
def model(arpa):
    return morphlm.load(arpa)


@pytest.mark.parametrize("dialect", LISTS)
def test_lists(dialect, model, tmp_path, write):
    def check(path):
        entries = list(read_nbest(path))
        assert all(math.isfinite(value) for entry in entries for values in entry.features.values() for value in values)
        added = write("added", list(add_features(path, model, word_count=False)))
        for entry, longer in zip(entries, read_nbest(added), strict=True):
            assert (longer.id, longer.text, longer.total) == (entry.id, entry.text, entry.total)
            assert sum(map(len, longer.features.values())) == sum(map(len, entry.features.values())) + 1
        weights = {"LM": 1, "F0": 1, "DecoderTotal": 1}
        assert len(list(best(path, weights))) >= len({entry.id for entry in entries})
        assert list(best(path)) == list(best(added))

    fuzz(check, tmp_path / "list", LISTS[dialect], 100)


@pytest.mark.parametrize("form", WEIGHTS)
def test_weights(form, tmp_path):
    def check(path):
        weights = read_weights(path)
        assert weights and all(name and math.isfinite(weight) for name, weight in weights.items())

    fuzz(check, tmp_path / "weights", WEIGHTS[form])


@pytest.mark.parametrize("form", LATTICES)
def test_lattices(form, model, tmp_path):
    def check(path):
        rows = [line.split(" ||| ") for line in rescore_lattices(path, model, nbest=3)]
        assert {int(row[0]) for row in rows} == set(range(int(rows[-1][0]) + 1))
        assert all(len(row) == 4 and math.isfinite(float(row[3])) for row in rows)

    fuzz(check, tmp_path / "lattice", LATTICES[form])


@pytest.mark.parametrize("text", ["u\n0 1 1 1,2,3_4\n0 2 2\n1 2 0\n2 1,0,\n\nv\n\n", "u\n0 1 7 a 1,2\n0 1 0 b\n1\n"])
def test_kaldi_lattices(text, model, tmp_path, write):
    words = write("words.txt", "<eps> 0\na 1\nb 2\n")

    def check(path):
        listed = write("listed", list(rescore_lattices(path, model, nbest=3, words=words)))
        assert list(best(listed)) == list(rescore_lattices(path, model, words=words))

    fuzz(check, tmp_path / "lattice", text, 100)
