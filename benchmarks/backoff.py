"""The core's back-off model beside KenLM on one ARPA file: loading, memory, and the calls that users make.

usage: backoff.py MODEL.arpa TEXT
"""

import gc
import subprocess
import sys
import time

from measuring import print_table

import morphlm
from morphlm.text.sentences import read_corpus

ROUNDS = 5
PEAK = """import re, time
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])"""
LOADERS = ["import morphlm.models.model, kenlm as package", "import morphlm.models.model as package"]


def loading(setup, path):
    """CPU seconds, and the MB by which it raises a process's peak."""

    load = f"start = time.process_time(); before = peak(); package.Model({path!r})"
    report = "print(time.process_time() - start, (peak() - before) / 1024)"
    return tuple(
        map(float, subprocess.check_output([sys.executable, "-c", f"{setup}\n{PEAK}\n{load}; {report}"]).split())
    )


def word_by_word(package, model, sentences):
    """Each sentence is a list of words, with its </s>."""
    state, after = package.State(), package.State()
    for sentence in sentences:
        model.BeginSentenceWrite(state)
        for word in sentence:
            model.BaseScore(state, word, after)
            state, after = after, state


def calls(package, model, sentences):
    words, split = " ".join(sentences).split(), [[*sentence.split(), "</s>"] for sentence in sentences]

    def in_a_loop():
        return [model.score(sentence) for sentence in sentences]

    return {
        "`score` in a loop": in_a_loop,
        "`score_batch`": (lambda: model.score_batch(sentences)) if package is morphlm else in_a_loop,
        "`full_scores`": lambda: [list(model.full_scores(sentence)) for sentence in sentences],
        "`BaseScore`": lambda: word_by_word(package, model, split),
        "`in`": lambda: [word in model for word in words],
    }


def cpu_seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def main(path, text):
    import kenlm

    sentences = list(read_corpus(text))
    models = (kenlm, kenlm.Model(path)), (morphlm, morphlm.load(path))
    work = [calls(*pair, sentences) for pair in models]
    gc.disable()
    rows = {}
    for name in work[0]:
        rounds = [[cpu_seconds(each[name]) for each in work] for _ in range(ROUNDS)]
        rows[f"{name}, s"] = [min(times) for times in zip(*rounds, strict=True)]
    rows["loading, s"], rows["memory, MB"] = zip(*(loading(setup, path) for setup in LOADERS), strict=True)
    table = [(name, f"{peer:.3g}", f"{ours / peer:.2f}") for name, (peer, ours) in rows.items()]
    print_table(["", "KenLM", "morphlm, as a ratio"], table)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
