"""One set of hypotheses, saved as each writer saves it, gives the choices that are worked out here."""

import gzip
import json
import random

import pytest
from support import error_of, output_of, shared

import morphlm
from morphlm import MorphlmError
from morphlm.rescoring import add_features, best, bleu, rerank, tune
from morphlm.rescoring.nbest.reading import read_nbest

NAMES = ["007", "000030012", "12", "0", "spk-a-1", "96230003", *(f"utt_{n}" for n in range(14))]


@pytest.fixture
def heard(sentences):
    """For each utterance, texts with their scores. The reference is one of them."""
    rng = random.Random(0)
    found = {}
    for name, sentence in zip(NAMES, sentences, strict=False):
        words = sentence.split()
        texts = [sentence, *(" ".join(rng.sample(words, len(words))) for _ in range(rng.randint(1, 11)))]
        found[name] = [(text, -rng.randrange(1, 10_000) / 64) for text in texts]
        found[name].sort(key=lambda pair: -pair[1])
    return found | {NAMES[-1]: [("", -1.0), ("na", -2.0)]}


@pytest.fixture
def writers(heard, write, tmp_path):
    flat = [(name, rank, *pair) for name, pairs in heard.items() for rank, pair in enumerate(pairs, 1)]
    integers = {word: n for n, word in enumerate(["<eps>", *{w: 0 for _, _, text, _ in flat for w in text.split()}])}
    write("words.txt", [f"{word} {n}" for word, n in integers.items()])

    def in_folder(files):
        for name, lines in files.items():
            (tmp_path / "out" / name).parent.mkdir(parents=True, exist_ok=True)
            write(f"out/{name}", lines)
        return tmp_path / "out"

    def espnet(shard, tensor):
        files = {}
        for name, rank, text, score in flat:
            folder = f"{shard.format(2 if NAMES.index(name) < 9 else 10)}{rank}best_recog"
            files.setdefault(f"{folder}/text", []).append(f"{name} {text}")
            files.setdefault(f"{folder}/score", []).append(f"{name} {tensor.format(score)}")
        return in_folder(files)

    def linear(words, graph, acoustic, label):
        return in_folder(
            {
                words: [f"{n}-{r} {' '.join(str(label(w)) for w in text.split())} " for n, r, text, _ in flat],
                graph: [f"{n}-{r} {r} " for n, r, _, _ in flat],
                acoustic: [f"{n}-{r} {-score - r} " for n, r, _, score in reversed(flat)],
            }
        )

    def paths():
        lines = []
        for name, rank, text, score in flat:
            arcs = [f"{at}\t{at + 1}\t{integers[word]}\t1,0,4_4_9" for at, word in enumerate(text.split())]
            lines += [f"{name}-{rank} ", *arcs, f"{len(arcs)}\t0,{-score - len(arcs)},", ""]
        return write("list", lines)

    def records(objects):
        return write("list", [json.dumps(each) for each in objects])

    return {
        "bars": lambda: write("list", [f"{n} ||| {text} ||| A={s} ||| {s} ||| named" for n, _, text, s in flat]),
        "espnet": lambda: espnet("logdir/output.{}/", "tensor({})"),
        "espnet's logdir": lambda: espnet("output.{}/", "tensor({}, device='cuda:0')"),
        "one job of espnet": lambda: espnet("", "{}"),
        "kaldi's paths": paths,
        "kaldi's folder": lambda: linear("words", "lm_cost", "ac_cost", integers.get),
        "kaldi's words": lambda: linear("1.tra", "1.lm_cost", "1.ac_cost", integers.get) / "1.tra",
        "kaldi's scripts": lambda: linear(*(f"archives.1/{n}" for n in ("words_text", "lmwt.withlm", "acwt")), str),
        "json": lambda: records({"utt_id": n, "id": r, "hyp": t, "text": "x", "score": s} for n, r, t, s in flat),
        "json lists": lambda: records(
            {"id": n, "hypotheses": [{"text": t, "logprob": s, "wer": 0} for t, s in h]} for n, h in heard.items()
        ),
        "json pairs": lambda: records({"key": name, "nbest": pairs} for name, pairs in heard.items()),
        "json columns": lambda: records(
            {"id": n, "hyps": [t for t, _ in h], "scores": [s for _, s in h]} for n, h in heard.items()
        ),
    }


FORMS = "bars,espnet,espnet's logdir,one job of espnet,kaldi's paths,kaldi's folder,kaldi's words,kaldi's scripts"


@pytest.mark.parametrize("form", [*FORMS.split(","), "json", "json lists", "json pairs", "json columns"])
def test_every_format_goes_through_every_command(form, writers, heard, sentences, write, arpa, tmp_path):
    path, words, model = writers[form](), tmp_path / "words.txt", morphlm.load(arpa)

    def chosen(weight):
        tops = {name: max(pairs, key=lambda p: p[1] + weight * model.score(p[0])) for name, pairs in heard.items()}
        return [f"{name} {text}".strip() for name, (text, _) in tops.items()]

    assert [
        (e.id, e.text, e.total) for e in read_nbest(write("added", list(add_features(path, arpa, words=words))))
    ] == [(name, *pair) for name, pairs in heard.items() for pair in pairs]
    added = tmp_path / "added"
    assert list(best(path, words=words)) == list(best(added)) == chosen(0)
    assert list(best(added, {"DecoderTotal": 1, "MorphLM": 9})) == chosen(9)

    references = write("ref", [f"{name}\t{text}" for name, text in zip(NAMES, sentences, strict=False)][::-1])
    lists = {"dev": path, "dev_references": references, "test": path, "test_references": references}
    report = rerank(model, **lists, output=tmp_path / "best", metric="wer", method="mira", words=words)
    assert report["test"]["before"] == pytest.approx(bleu(write("old", chosen(0)), references, ids=True)["wer"])
    assert report["test"]["after"] == pytest.approx(bleu(tmp_path / "best", references, ids=True)["wer"])
    assert report["test"]["after"] < report["test"]["before"]
    assert {change["id"] for change in report["changes"]} <= set(NAMES)


def test_the_commands_take_kaldis_options(write, arpa, tmp_path):
    path = write("list", "12-1\n0 1 1 5,10,\n1\n\n12-2\n0 1 2 1,20,\n1\n\n")
    words = write("words.txt", "<eps> 0\nna 1\nkůň 2\n")
    assert "--words" in error_of("nbest", "best", path)
    assert output_of("nbest", "best", path, "--words", words) == "12 na\n"
    added = output_of("nbest", "add", path, "--lm", arpa, "--words", words, "--acoustic-scale", 0.1)
    assert output_of("nbest", "best", "-", stdin=added) == "12 kůň\n"


FAIRSEQ = """\
2024-03-01 10:00:00 | INFO | fairseq_cli.generate | {'beam': 2}
S-2\tdrei ||| x
T-2\tthree.
H-2\t-0.5\tth@@ ree .
D-2\t-0.5\tthree.
P-2\t-0.5000 -0.2500 -0.2500 -1.0000
A-2\t0-0 0-1
 50%|##  | 1/2 [00:01]H-2\t-1.25\ttree
D-2\t-1.25\ttree
P-2\t-2.0000 -0.5000
S-0\teins
W-0\t0.031\tseconds
H-0\t-2e-05\t
D-0\t-2e-05\t
P-0\t-0.0000
S-1\tzwei
H-1\t-1.0\t2 two
D-1\t-1.0\t2 two
P-1\t-1.0000 -1.0000 -1.0000
Generate test with beam=2: BLEU4 = 0.00, 50.0/0.0/0.0/0.0 (BP=1.000, ratio=1.000, syslen=4, reflen=4)
"""


def test_fairseq(write, arpa, tmp_path):
    path = write("out", FAIRSEQ)
    assert [entry.features for entry in read_nbest(path)][:2] == [
        {"Score": [-0.5], "TokenScores": [-2]},
        {"Score": [-1.25], "TokenScores": [-2.5]},
    ]
    saved = tmp_path / "saved.gz"
    saved.write_bytes(gzip.compress(b"\xef\xbb\xbf" + FAIRSEQ.replace("\n", "\r\n\r\n").replace("]H", "\rH").encode()))
    for each in (path, saved, write("added", list(add_features(path, arpa)))):
        assert list(best(each)) == ["", "2 two", "three."]
    grepped = write("grepped", [line for line in FAIRSEQ.splitlines() if line.startswith("H-")])
    assert list(best(grepped, join="bpe")) == ["", "2 two", "three ."]
    assert tune(path, write("ref", ["", "2 two", "tree"]), metric="wer").after == 0


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (["1", "0"], ["b", "a"]),
        (["00", "01"], ["a", "b"]),
        (["001", "003"], ["", "a", "", "b"]),
        (["x", "2"], ["x a", "2 b"]),
        (["100030012", "3"], ["100030012 a", "3 b"]),
    ],
)
def test_ids_are_numbers_if_the_first_is(ids, expected, write):
    assert (
        list(best(write("list", [f"{id} ||| {text} ||| A=1" for id, text in zip(ids, "ab", strict=True)]))) == expected
    )


def test_json_without_ids_or_scores_goes_by_order(write, caplog):
    path = write("list", ['{"hyps": ["a\\nb", "c"]}', "", '{"hyps": []}', '{"hyps": ["d"]}'])
    assert list(best(path)) == ["a b", "", "d"] and 'no "score"' in caplog.text


def test_json_keeps_segments_apart_and_takes_no_metric_for_a_feature(write):
    scores = '"score": -1, "lm_score": -2, "bleu_score": 90, "features": {"wer": 0}'
    path = write(
        "list", [f'{{"audio_filepath": "a.wav", "offset": {at}, "text": "{at}", {scores}}}' for at in (0, 4.5)]
    )
    assert list(best(path)) == ["a.wav@0 0", "a.wav@4.5 4.5"]
    assert [*next(read_nbest(path)).features] == ["score", "lm_score"]


@pytest.mark.parametrize(("form", "name"), [("one job of espnet", "1best_recog/text"), ("kaldi's folder", "words")])
def test_no_output_replaces_a_file_of_the_folder(form, name, writers, tmp_path):
    folder = writers[form]()
    command = "nbest", "best", folder, "--words", tmp_path / "words.txt", "-o"
    assert "is also an input" in error_of(*command, folder / name)
    assert output_of(*command, folder / "best.out") == output_of(*command, folder / "best.out") == ""


def test_kaldis_words_alone_go_by_rank(write, caplog):
    assert list(best(write("list", ["u-2 b", "u-1 a <eps>"]))) == ["u a"] and "Rank" in caplog.text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("1 ||| a ||| A=1\n2O ||| a ||| A=1\n", "line 2: expected a sentence id from 0"),
        ('{"id": "u", "text": ["red", "fox"], "score": -1}\n', "one score"),
        ("a b ||| a ||| A=1\n", "line 1: .* without spaces"),
        ("H-0\t-1.0\ta\nP-0\t-1\nH-0\t-2.0\tb\n", "line 3: .* Is the file whole"),
        ("H-0\t-1.0\ta\nH-1\t-1.0\ta\nD-0\t-1.0\ta\n", "line 3: D-0 does not follow"),
        ("S-0\tx\nH-0\t-1.0\ta\nS-1\ty\n", "line 3: S-1 has no hypothesis"),
        ('{"id": 0, "text": "a", "score": null}\n', "line 1: 'score': expected a finite number"),
        ('{"id": 0, "text": "a", "score": 1}\n{"id": 0, "text": "a"}\n', "line 2: only one .* has 'score'"),
        ('{"id": 0, "words": "a"}\n', 'under "text"'),
        ('{"id": 0, "text": "a ||| b"}\n', "cannot hold"),
        ('{"id": 0, "text": "\\ud800"}\n', "no character"),
        ('{"text": "a"}\n', 'expected an "id"'),
        ('{"hyps": ["a", "b"], "scores": [1]}\n', "2 hypotheses, but 1"),
        ('{"id": "u", "hyps": ["a"]}\n' * 2, "line 2: repeats the id"),
        ('[\n {"id": 0}\n]\n', "line 1: expected a whole JSON object"),
        ("u\n0 1 a\n0 1 b\n1\n", "lattice rescore"),
        ("call-17\n0 1 a\n1\n", "not a path of lattice-to-nbest"),
        ('# beams\n{"id": 0, "text": "a"}\n', "line 1: expected a whole JSON object .* '# beams'"),
        ("call-17 a\ncall-18 b\n", "1-best"),
        ("u-1 \0B\4", "ark,t:"),
    ],
)
def test_bad_files_are_refused(text, reason, write):
    with pytest.raises(MorphlmError, match=reason):
        list(best(write("list", text)))


@pytest.mark.parametrize(
    ("form", "name", "text", "reason"),
    [
        ("one job of espnet", "2best_recog/score", "007 tensor(-1.)\n", "score: has no line for the id '000030012'"),
        ("one job of espnet", "1best_recog/score", "007 tensor(nan)\n", "score, line 1: expected a finite"),
        ("espnet", "logdir/output.3/log", "", "output.3: has no 1best_recog"),
        ("kaldi's folder", "words", "007-1 1\n", "words: has no line for the id"),
        ("kaldi's folder", "../words.txt", "<eps> 0\n", "words, line 1: '.*' is no integer of --words"),
    ],
)
def test_damaged_folders_are_refused(form, name, text, reason, writers, tmp_path):
    folder = writers[form]()
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text)
    with pytest.raises(MorphlmError, match=reason):
        list(best(folder, words=tmp_path / "words.txt"))


def test_espnets_own_folder(write):
    folder = shared("cases/public/espnet")
    firsts = [line for path in sorted(folder.glob("*/*/1best_recog/text")) for line in path.read_text().splitlines()]
    assert list(best(folder)) == firsts
    tuning = tune(folder, folder / "reference", metric="wer", method="mira")
    assert tuning.before == pytest.approx(bleu(write("firsts", firsts), folder / "reference")["wer"])


@pytest.mark.parametrize("files", [["text", "text_nospecial"], ["text"]])
def test_the_symbols_of_owsm_are_no_words(files, tmp_path, arpa):
    texts = {"text": "<ces><asr><0.00> na<1.20><1.20> bez<2.00>", "text_nospecial": " na bez", "score": "tensor(-1.5)"}
    (tmp_path / "1best_recog").mkdir()
    for name in (*files, "score"):
        (tmp_path / "1best_recog" / name).write_text(f"u1 {texts[name]}\n")
    assert list(best(tmp_path)) == ["u1 na bez"]
    [line] = add_features(tmp_path, arpa)
    assert line.startswith("u1 ||| na bez |||") and " WordCount=2 " in line
    assert "WordCount" not in next(add_features(tmp_path, arpa, word_count=False))
