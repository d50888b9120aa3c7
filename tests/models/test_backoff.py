"""The core's back-off model, against KenLM and against the definition."""

import gzip
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import shared

import morphlm
from morphlm.models.loading import Loader


def pruned(rng, order, keep_histories):
    """N-grams with random numbers, of which some lack their suffixes; and the sentences that they came from."""
    words = [f"w{i}" for i in range(rng.randint(3, 30))]
    text = [rng.choices([*words, "<unk>"], k=rng.randrange(order + 8)) for _ in range(60)]
    ngrams = {(word,) for word in (*words, "<s>", "</s>", "<unk>")}
    rows = [("<s>", *sentence, "</s>") for sentence in text]
    for n in range(2, order + 1):
        found = sorted({row[i : i + n] for row in rows for i in range(len(row) - n + 1)})
        ngrams |= {ngram for ngram in found if rng.random() < 0.85 and (ngram[:-1] in ngrams or not keep_histories)}
    listed = sorted(ngrams)
    rng.shuffle(listed)
    numbers = {
        ngram: (round(rng.uniform(-4, -1), 5), rng.choice([0, round(rng.uniform(-1, 0.1), 5)]) * (len(ngram) < order))
        for ngram in listed
    }
    return numbers, [" ".join(word if rng.random() < 0.9 else rng.choice(["qq", *words]) for word in s) for s in text]


def as_arpa(numbers, order):
    sections = [[ngram for ngram in numbers if len(ngram) == n] for n in range(1, order + 1)]
    lines = ["\\data\\", *(f"ngram {n}={len(section)}" for n, section in enumerate(sections, 1))]
    for n, section in enumerate(sections, 1):
        lines += ["", f"\\{n}-grams:"]
        lines += [f"{numbers[g][0]}\t{' '.join(g)}" + f"\t{numbers[g][1]}" * bool(numbers[g][1]) for g in section]
    return "\n".join([*lines, "", "\\end\\", ""])


def by_definition(numbers, ngram):
    if ngram in numbers:
        return numbers[ngram][0]
    return numbers.get(ngram[:-1], (0, 0))[1] + by_definition(numbers, ngram[1:])


def walk(package, model, sentences):
    """Each word's score, its n-gram's length, whether it is unknown, and which of the states so far it leads to."""
    states, steps = {package.State(): 0}, []
    for number, sentence in enumerate(sentences):
        state = package.State()
        if number % 4:
            model.BeginSentenceWrite(state)
        for word in [*sentence.split(), "</s>"]:
            full = model.BaseFullScore(state, word, state := package.State())
            steps += [full.log_prob, full.ngram_length, int(full.oov), states.setdefault(state, len(states))]
        steps += [float(value) for token in model.full_scores(sentence) for value in token]
        steps += [model.score(sentence), model.score(sentence, False, False)]
    return steps


def assert_as_kenlm(kenlm, path, sentences, for_kenlm=None):
    ours, theirs = morphlm.load(path), kenlm.Model(str(for_kenlm or path))
    assert walk(morphlm, ours, sentences) == pytest.approx(walk(kenlm, theirs, sentences), abs=1e-4)
    assert ours.score_batch(sentences) == pytest.approx(list(map(theirs.score, sentences)), abs=1e-4)


@pytest.mark.parametrize("seed", range(25))
def test_pruned_models_answer_as_in_kenlm(kenlm, tmp_path, seed):
    order = 2 + seed % 5
    numbers, sentences = pruned(random.Random(seed), order, keep_histories=True)
    (tmp_path / "m.arpa").write_text(as_arpa(numbers, order))
    assert_as_kenlm(kenlm, tmp_path / "m.arpa", [*sentences, " ".join(sentences)])


def test_other_tools_files_answer_as_in_kenlm(kenlm, tmp_path):
    rng = random.Random(0)
    for path in sorted(shared("cases/public/arpa").iterdir()):
        contents = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        if b"\t</s>" not in contents:  # KenLM insists on it, and we score it as <unk>
            contents = re.sub(rb"(?m)^(\S+)\t<unk>.*\n", rb"\g<0>\1\t</s>\n", contents, count=1)
            contents = re.sub(rb"ngram +1= *(\d+)", lambda count: b"ngram 1=%d" % (int(count[1]) + 1), contents)
            contents = re.sub(rb"ngram +", b"ngram ", contents)
        (tmp_path / "m.arpa").write_bytes(contents)
        ngrams = [line.split("\t")[1] for line in contents.decode().split("\n") if "\t" in line]
        sentences = [" ".join(rng.choices(ngrams, k=3) + ["qq"] * (i % 2) + rng.choices(ngrams)) for i in range(500)]
        assert_as_kenlm(kenlm, path, sentences, tmp_path / "m.arpa")


@pytest.mark.parametrize("order", [1, 2, 3, 5, 6, 8, 16, 30])
def test_any_order_and_any_pruning_score_by_the_definition(tmp_path, order):
    numbers, sentences = pruned(random.Random(order), order, keep_histories=False)
    (tmp_path / "m.arpa").write_text(as_arpa(numbers, order))
    model = morphlm.load(tmp_path / "m.arpa")
    assert model.order == order
    for sentence in sentences:
        row = ("<s>", *sentence.replace("qq", "<unk>").split(), "</s>")
        ngrams = [row[max(stop - order, 0) : stop] for stop in range(2, len(row) + 1)]
        expected = pytest.approx([by_definition(numbers, ngram) for ngram in ngrams], abs=1e-4)
        assert [log10 for log10, _, _ in model.full_scores(sentence)] == expected
        assert model.score_ngrams(ngrams).tolist() == expected


def test_the_table_grows_for_the_parts_that_were_pruned(tmp_path):
    rng, words = random.Random(0), [f"w{i}" for i in range(50)]
    numbers = {(word,): (-2, -0.5) for word in (*words, "<s>", "</s>", "<unk>")}
    numbers |= {tuple(rng.choices(words, k=5)): (round(-rng.random(), 5), 0) for _ in range(2000)}
    (tmp_path / "m.arpa").write_text(as_arpa(numbers, 5))
    ngrams = [ngram[start:] for ngram in numbers for start in range(len(ngram))]
    expected = [by_definition(numbers, ngram) for ngram in ngrams]
    assert morphlm.load(tmp_path / "m.arpa").score_ngrams(ngrams) == pytest.approx(expected, abs=1e-4)


def test_a_line_may_lie_across_two_pieces_of_a_file(tmp_path):
    class InPieces(Loader):
        def read(self, _, size):
            return super().read(_, min(size, self.most))

    numbers, sentences = pruned(random.Random(0), 3, keep_histories=True)
    (tmp_path / "m").write_text(as_arpa(numbers, 3))
    expected = morphlm.load(tmp_path / "m").score_batch(sentences).tolist()
    for InPieces.most in (7, 8, 100):
        assert InPieces().open(str(tmp_path / "m")).score_batch(sentences, True, True).tolist() == expected


def test_threads_share_a_model(arpa, sentences):
    model = morphlm.load(arpa)
    with ThreadPoolExecutor(4) as pool:
        results = {tuple(scores) for scores in pool.map(model.score_batch, [sentences] * 8)}
    assert results == {tuple(map(model.score, sentences))}
