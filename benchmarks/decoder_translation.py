"""The paper's experiment on Multi30k, English to Czech: cdec with Kneser-Ney alone, plus CLBL, and plus CLBL++.
Last comes cdec alone again, with the default model exported in place of Kneser-Ney.

cdec's own programs align, extract and tune: MORPHLM_CDEC names a tree with cdec, fast_align, atools, run_extractor and
kbest_cut_mira built. Each step is kept in the work folder, so a second run only does what is missing.
"""

import argparse
import gzip
import hashlib
import lzma
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import sacrebleu
from corpora import exported, kneser_ney, linear_model, plain_model
from measuring import chosen, data, made, peer, print_table

import morphlm
from morphlm.text.outputs import replacing

NEURAL_SHARE = 0.7  # of the language model's weight, which the neural model gets before tuning
TUNING_POP_LIMIT, TEST_POP_LIMIT = 30, 200  # the second is cdec's default, and takes three times as long


@cache
def tree() -> Path:
    return peer("MORPHLM_CDEC") or sys.exit(1)


def run(program: str, *arguments: object, source: Path | None = None, output: Path | None = None) -> None:
    path = next(path for path in tree().glob(f"**/{program}") if path.is_file())
    stdin = source.read_bytes() if source else b""
    result = subprocess.run([path, *map(str, arguments)], input=stdin, capture_output=True)
    if result.returncode:
        sys.exit(f"{program} failed: {result.stderr[-1000:].decode(errors='replace')}")
    if output:
        with replacing(output, inputs=()) as draft:
            draft.write_bytes(result.stdout)


def side(part: str, language: str) -> Path:
    packed = data(f"parallel/multi30k/{part}.{language}.xz")
    return made(f"paper.{part}.{language}", lambda path: path.write_bytes(lzma.decompress(packed.read_bytes())))


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def grammars(part: str) -> Path:
    """cdec's input, each sentence marked with the grammar that was extracted for it."""
    pairs = zip(lines(side("train", "en")), lines(side("train", "cs")), strict=True)
    bitext = made("paper.bitext", lambda path: path.write_text("".join(f"{e} ||| {c}\n" for e, c in pairs), "utf-8"))
    aligner = ("fast_align", "-i", bitext, "-d", "-o", "-v")
    forward = made("paper.forward", lambda path: run(*aligner, output=path))
    reverse = made("paper.reverse", lambda path: run(*aligner, "-r", output=path))
    merger = ("atools", "-i", forward, "-j", reverse, "-c", "grow-diag-final-and")
    links = made("paper.links", lambda path: run(*merger, output=path))
    extractor = ("run_extractor", "-b", bitext, "-a", links, "-g", made(f"paper.{part}.grammars", Path.mkdir))
    return made(f"paper.{part}.sgm", lambda path: run(*extractor, source=side(part, "en"), output=path))


def configure(name: str, arpa: Path, model: Path | None, pop_limit: int) -> Path:
    settings = ["formalism=scfg", "add_pass_through_rules=true", "scfg_max_span_limit=15"]
    settings.append(f"cubepruning_pop_limit={pop_limit}")
    features = ["WordPenalty", f"KLanguageModel {arpa}"]
    if model:
        plugin = made("libmorphlm_cdec.so", lambda path: morphlm.build_plugin("cdec", path.parent, tree=tree()))
        features.append(f'External {plugin} model="{model}" name=MorphLM')
    contents = "\n".join([*settings, *(f"feature_function={feature}" for feature in features), ""])
    return made(f"paper.{name}.{pop_limit}.ini", lambda path: path.write_text(contents, "utf-8"))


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


def test_bleu(name: str, arpa: Path, model: Path | None, passes: int) -> float:
    name += "-" + hashlib.sha256((model or arpa).read_bytes()).hexdigest()[:8]  # a model made anew is tuned anew
    config = configure(name, arpa, model, TUNING_POP_LIMIT)
    weights = made(f"paper.{name}.weights.0", lambda path: write_first_weights(path, model is not None))
    for number in range(1, passes + 1):
        weights = made(f"paper.{name}.weights.{number}", lambda path, last=weights: tune(config, last, path))
    decoder = ("cdec", "-c", configure(name, arpa, model, TEST_POP_LIMIT), "-w", weights)
    best = made(f"paper.{name}.test.{passes}", lambda path: run(*decoder, source=grammars("test"), output=path))
    return sacrebleu.corpus_bleu(lines(best), [lines(side("test", "cs"))], tokenize="none", force=True).score


SYSTEMS = {
    "clbl": ("+ CLBL", lambda: (kneser_ney("multi30k"), plain_model("multi30k"))),
    "clbl++": ("+ CLBL++", lambda: (kneser_ney("multi30k"), linear_model("multi30k"))),
    "exported": ("exported", lambda: (exported("multi30k"), None)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passes", type=int, default=2, help="passes of MIRA over dev for each system")
    names, options = chosen({name: name for name in SYSTEMS}, parser)
    baseline = test_bleu("kn", kneser_ney("multi30k"), None, options.passes)
    scores = {"Kneser-Ney": baseline}
    for name in names:
        label, models = SYSTEMS[name]
        scores[label] = test_bleu(name, *models(), options.passes)
    rows = [(label, f"{bleu:.2f}", f"{bleu - baseline:+.2f}") for label, bleu in scores.items()]
    print_table(["language models", "test BLEU", "gain"], rows)


if __name__ == "__main__":
    main()
