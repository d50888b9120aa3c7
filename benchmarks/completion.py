"""Top-3 completion of Czech test words from their first two letters, beside a KenLM loop over the same candidates."""

import heapq
from collections import defaultdict

import kenlm
from corpora import default_model, kneser_ney, text
from measuring import best_seconds, print_table

import morphlm
from morphlm.text.sentences import read_corpus

EVERY = 10  # of the words with more than two letters


def main() -> None:
    ours, theirs = morphlm.load(default_model("cs")), kenlm.Model(str(kneser_ney("cs")))
    candidates = defaultdict(list)
    for word in ours.vocabulary():
        candidates[word[:2]].append(word)
    sentences = [line.split() for line in read_corpus(text("cs", "test"))]
    cases = [(words[:at], word) for words in sentences for at, word in enumerate(words) if len(word) > 2][::EVERY]
    contexts, states = [" ".join(before) for before, _ in cases], []
    for before, _ in cases:
        theirs.BeginSentenceWrite(state := kenlm.State())
        for word in before:
            theirs.BaseScore(state, word, state := kenlm.State())
        states.append(state)
    found = {}

    def by_kenlm() -> None:
        score, after, found["KenLM"] = theirs.BaseScore, kenlm.State(), []
        for state, (_, word) in zip(states, cases, strict=True):
            words = candidates[word[:2]]
            scores = [score(state, candidate, after) for candidate in words]
            found["KenLM"].append([words[i] for i in heapq.nlargest(3, range(len(words)), scores.__getitem__)])

    def by_morphlm() -> None:
        model = models.pop()
        pairs = zip(contexts, cases, strict=True)
        found["morphlm"] = [[w for w, _ in model.predict(context, 3, prefix=word[:2])] for context, (_, word) in pairs]

    models = [morphlm.load(default_model("cs")) for _ in range(3)]  # each with a cold cache
    for model in models:
        model.predict("", prefix="a")  # builds the index
    seconds = best_seconds({"KenLM": by_kenlm, "morphlm": by_morphlm}, len(models))

    def row(name: str) -> tuple[str, ...]:
        right = sum(word in best for (_, word), best in zip(cases, found[name], strict=True))
        times = f"{1e6 * seconds[name] / len(cases):.0f}", f"{seconds[name] / seconds['KenLM']:.2f}"
        return name, f"{right / len(cases):.1%}", *times

    each = sum(len(candidates[word[:2]]) for _, word in cases) // len(cases)
    print(f"{len(cases):,} words, {each:,} candidates each")
    print_table(("model", "the word is among the 3", "µs", "ratio"), map(row, seconds))


if __name__ == "__main__":
    main()
