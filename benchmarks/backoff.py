"""The core's back-off model beside KenLM on one ARPA file: loading, memory, and the calls that users make.

usage: backoff.py MODEL.arpa TEXT
"""

import gc
import subprocess
import sys
import time

import kenlm
from measuring import print_table

import morphlm
from morphlm.text.sentences import read_corpus

ROUNDS = 5
PEAK = """import re, time
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])"""
LOADERS = {
    "KenLM": "import morphlm.models.model, kenlm as package",
    "core": "import sys; sys.modules['kenlm'] = None; import morphlm.models.model as package",
    "morphlm with kenlm": "import morphlm.models.model as package",
}


def loading(setup, path):
    """CPU seconds, and the MB by which it raises a process's peak."""

    load = f"start = time.process_time(); before = peak(); package.Model({path!r})"
    report = "print(time.process_time() - start, (peak() - before) / 1024)"
    return tuple(
        map(float, subprocess.check_output([sys.executable, "-c", f"{setup}\n{PEAK}\n{load}; {report}"]).split())
    )


def calls(package, model, sentences):
    words = " ".join(sentences).split()

    def word_by_word():
        state, after = package.State(), package.State()
        for word in words:
            model.BaseScore(state, word, after)
            state, after = after, state

    def in_a_loop():
        return [model.score(sentence) for sentence in sentences]

    return {
        "`score` in a loop": in_a_loop,
        "`score_batch`": in_a_loop if package is kenlm else lambda: model.score_batch(sentences),
        "`full_scores`": lambda: [list(model.full_scores(sentence)) for sentence in sentences],
        "`BaseScore`": word_by_word,
        "`in`": lambda: [word in model for word in words],
    }


def cpu_seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def main(path, text):
    sentences = list(read_corpus(text))
    theirs, wrapped = kenlm.Model(path), morphlm.load(path)
    sys.modules["kenlm"] = None
    work = [calls(*pair, sentences) for pair in ((kenlm, theirs), (morphlm, morphlm.load(path)), (morphlm, wrapped))]
    gc.disable()
    rows = {}
    for name in work[0]:
        rounds = [[cpu_seconds(each[name]) for each in work] for _ in range(ROUNDS)]
        rows[f"{name}, s"] = [min(times) for times in zip(*rounds, strict=True)]
    rows["loading, s"], rows["memory, MB"] = zip(*(loading(setup, path) for setup in LOADERS.values()), strict=True)
    table = [
        (name, f"{peer:.3g}", f"{core / peer:.2f}", f"{both / peer:.2f}") for name, (peer, core, both) in rows.items()
    ]
    print_table(["", "KenLM", "the core, as a ratio", "morphlm with kenlm, as a ratio"], table)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
