"""What the model gains in cdec, and what it costs there, on Multi30k from English to Czech.

Each system is tuned on dev, and then translates the test text once, which gives both its BLEU and its time. cdec with
Kneser-Ney alone comes first. `default` adds the default model, `clbl` and `clbl++` are the paper's experiment, and
`exported` is cdec alone again, with the default model exported in place of Kneser-Ney.

cdec's own programs align, extract and tune: MORPHLM_CDEC names a tree with cdec, fast_align, atools, run_extractor and
kbest_cut_mira built. MORPHLM_KENLM is the folder of `build_binary`. Grammars and weights are kept in the work folder,
so a second run only translates.
"""

import argparse
import gzip
import hashlib
import lzma
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import sacrebleu
from corpora import default_model, exported, kneser_ney, linear_model, plain_model, probing
from decoder_speed import plugin
from measuring import WORK, chosen, data, made, peer, print_table, save

from morphlm.text.outputs import replacing

NEURAL_SHARE = 0.7  # of the language model's weight, which the neural model gets before tuning
TUNING_POP_LIMIT, TEST_POP_LIMIT = 30, 200  # the second is cdec's default, and takes three times as long


@cache
def tree() -> Path:
    return peer("MORPHLM_CDEC") or sys.exit(1)


def run(program: str, *arguments: object, source: Path | None = None, output: Path | None = None) -> float:
    """Returns the CPU seconds."""
    path = next(path for path in tree().glob(f"**/{program}") if path.is_file())
    stdin = source.read_bytes() if source else b""
    before = os.times()
    result = subprocess.run([path, *map(str, arguments)], input=stdin, capture_output=True)
    after = os.times()
    if result.returncode:
        sys.exit(f"{program} failed: {result.stderr[-1000:].decode(errors='replace')}")
    if output:
        with replacing(output, inputs=()) as draft:
            draft.write_bytes(result.stdout)
    return after.children_user + after.children_system - before.children_user - before.children_system


def side(part: str, language: str) -> Path:
    packed = data(f"parallel/multi30k/{part}.{language}.xz")
    return made(f"paper.{part}.{language}", lambda path: path.write_bytes(lzma.decompress(packed.read_bytes())))


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def grammars(part: str, source: Path | None = None) -> Path:
    """cdec's input, each sentence marked with the grammar that was extracted for it. `source` is other English text."""
    pairs = zip(lines(side("train", "en")), lines(side("train", "cs")), strict=True)
    bitext = made("paper.bitext", lambda path: path.write_text("".join(f"{e} ||| {c}\n" for e, c in pairs), "utf-8"))
    aligner = ("fast_align", "-i", bitext, "-d", "-o", "-v")
    forward = made("paper.forward", lambda path: run(*aligner, output=path))
    reverse = made("paper.reverse", lambda path: run(*aligner, "-r", output=path))
    merger = ("atools", "-i", forward, "-j", reverse, "-c", "grow-diag-final-and")
    links = made("paper.links", lambda path: run(*merger, output=path))
    extractor = ("run_extractor", "-b", bitext, "-a", links, "-g", made(f"paper.{part}.grammars", Path.mkdir))
    return made(f"paper.{part}.sgm", lambda path: run(*extractor, source=source or side(part, "en"), output=path))


def configure(name: str, arpa: Path, model: Path | None, pop_limit: int, terms: Path | None = None) -> Path:
    settings = ["formalism=scfg", "add_pass_through_rules=true", "scfg_max_span_limit=15"]
    settings.append(f"cubepruning_pop_limit={pop_limit}")
    features = ["WordPenalty", f"KLanguageModel {probing(peer('MORPHLM_KENLM') or sys.exit(1), arpa)}"]
    if model:
        library = plugin("cdec", tree().resolve(), "libmorphlm_cdec.so")
        features.append(f'External {library} model="{model}" name=MorphLM' + (f' terms="{terms}"' if terms else ""))
    return save(WORK / f"paper.{name}.{pop_limit}.ini", [*settings, *(f"feature_function={line}" for line in features)])


def write_first_weights(path: Path, neural: bool) -> None:
    """Those that made the n-best lists of this same task, which were tuned on dev with Kneser-Ney alone."""
    weights = {name: float(value) for name, value in map(str.split, lines(data("nbest/weights")))}
    if neural:
        weights["MorphLM"] = NEURAL_SHARE * weights["LanguageModel"]
        weights["LanguageModel"] -= weights["MorphLM"]
    path.write_text("".join(f"{name} {value}\n" for name, value in weights.items()))


def tune(config: Path, weights: Path, path: Path) -> None:
    """One pass of MIRA over dev, as cdec's mira.py but with shorter lists. Writes the pass's average weights."""
    with tempfile.TemporaryDirectory() as folder:
        files = ("-c", config, "-w", weights, "-r", side("dev", "cs"), "-O", folder, "-D", folder)
        settings = "-p 0 -o 2 -k 100 -b 100 -C 0.001 -S 1 -u -e"
        run("kbest_cut_mira", *files, *settings.split(), source=grammars("dev"))
        path.write_bytes(gzip.decompress(next(Path(folder).glob("*-avg.gz")).read_bytes()))


def translate(name: str, arpa: Path, model: Path | None, passes: int) -> tuple[float, float]:
    """BLEU on the test text, and the CPU seconds that it took. Loading is what cdec takes on no input."""
    name += "-" + hashlib.sha256((model or arpa).read_bytes()).hexdigest()[:8]  # a model made anew is tuned anew
    config = configure(name, arpa, model, TUNING_POP_LIMIT)
    weights = made(f"paper.{name}.weights.0", lambda path: write_first_weights(path, model is not None))
    for number in range(1, passes + 1):
        weights = made(f"paper.{name}.weights.{number}", lambda path, last=weights: tune(config, last, path))
    decoder = ("cdec", "-c", configure(name, arpa, model, TEST_POP_LIMIT), "-w", weights)
    best = WORK / f"paper.{name}.test.{passes}"
    seconds = run(*decoder, source=grammars("test"), output=best) - run(*decoder)
    return sacrebleu.corpus_bleu(lines(best), [lines(side("test", "cs"))], tokenize="none", force=True).score, seconds


SYSTEMS = {
    "default": ("+ the default model", lambda: (kneser_ney("multi30k"), default_model("multi30k"))),
    "clbl": ("+ CLBL", lambda: (kneser_ney("multi30k"), plain_model("multi30k"))),
    "clbl++": ("+ CLBL++", lambda: (kneser_ney("multi30k"), linear_model("multi30k"))),
    "exported": ("exported", lambda: (exported("multi30k"), None)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passes", type=int, default=2, help="passes of MIRA over dev for each system")
    names, options = chosen({name: name for name in SYSTEMS}, parser)

    def rows() -> Iterator[list[str]]:
        base_bleu, base_seconds = translate("kn", kneser_ney("multi30k"), None, options.passes)
        yield ["Kneser-Ney", f"{base_bleu:.2f}", "", f"{base_seconds:.0f}", ""]
        for name in names:
            label, models = SYSTEMS[name]
            bleu, seconds = translate(name, *models(), options.passes)
            yield [label, f"{bleu:.2f}", f"{bleu - base_bleu:+.2f}", f"{seconds:.0f}", f"{seconds / base_seconds:.2f}"]

    print_table(["language models", "test BLEU", "gain", "CPU seconds", "ratio"], rows())


if __name__ == "__main__":
    main()
