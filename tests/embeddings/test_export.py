import os
import subprocess
from pathlib import Path

import pytest

from morphlm.embeddings import export_lexicon

PAIRS = {"the": "la", "dog": "perro", "hen": "gallina", "o'clock": "a|b", "[sic]": "[1]", "bar": "|||", "R&D": "<i+d>"}


@pytest.fixture
def export(lexicon_of, tmp_path):
    """Exports to `table`, and returns its lines. `text` and `known` are the contents of those files."""
    lexicon = lexicon_of(PAIRS)

    def run(**options):
        for name in {"text", "known"} & options.keys():
            (tmp_path / name).write_text(options[name], encoding="utf-8")
            options[name] = tmp_path / name
        export_lexicon(lexicon, tmp_path / "table", **options)
        return (tmp_path / "table").read_text(encoding="utf-8").splitlines()

    return run


@pytest.mark.parametrize(
    "known",
    [
        "the end\n\nfive o&apos;clock\n",
        "the ||| el ||| 1\no&apos;clock ||| x ||| 1\nthe dog ||| el perro ||| 1\n",
        "the [X] ||| el [X] ||| 1\no&apos;clock [X] ||| x [X] ||| 1\ndog [X][X] [X] ||| perro [X][X] [X] ||| 1\n",
        "[X] ||| the ||| el ||| A=1\n[X] ||| o'clock ||| x\n[X] ||| dog [X,1] ||| perro [1] ||| A=1\n",
    ],
    ids=["text", "phrase table", "rule table", "grammar"],
)
def test_only_the_texts_unknown_words_are_exported(export, known):
    assert export(text="the Hen dog o'clock\nzebra dog\n", known=known) == ["Hen\tgallina", "dog\tperro"]


def test_low_scores_are_left_out(export):
    assert len(export(k=3)) == 3 * len(PAIRS)
    assert export(k=3, retrieval="nearest", min_score=0.5) == [f"{word}\t{other}" for word, other in PAIRS.items()]
    assert export(min_score=9) == export(text="zebra") == []


def test_a_phrase_table_has_escapes_and_probabilities(export):
    rows = [line.split(" ||| ") for line in export(format="moses", text="o&apos;clock [sic] R&D")]
    assert [row[:2] for row in rows[::5]] == [
        ["o&apos;clock", "a&#124;b"],
        ["&#91;sic&#93;", "&#91;1&#93;"],
        ["R&amp;D", "&lt;i+d&gt;"],
    ]
    assert sum(float(row[2]) for row in rows[:5]) == pytest.approx(1)


def test_a_grammar_leaves_out_what_cdec_would_take_for_syntax(export):
    assert [line.split(" ||| ")[1] for line in export(format="cdec", k=1)] == ["the", "dog", "hen", "o'clock", "R&D"]


def decoder(variable, *patterns):
    if variable not in os.environ:
        pytest.skip(f"needs a built tree in {variable}")
    return next(path for pattern in patterns for path in Path(os.environ[variable]).glob(pattern) if path.is_file())


def decode(folder, sentence, *command):
    return subprocess.run(command, input=sentence, cwd=folder, capture_output=True, text=True, check=True).stdout


def test_cdec_translates_a_word_that_it_passed_through(export, tmp_path):
    cdec = decoder("MORPHLM_CDEC", "build/decoder/cdec", "decoder/cdec")
    export(format="cdec", known="[X] ||| the ||| el ||| Rule=1\n")
    (tmp_path / "cdec.ini").write_text("formalism=scfg\nadd_pass_through_rules=true\ngrammar=known\n")
    (tmp_path / "weights").write_text("PassThrough -1\nLexicon -0.5\nLexiconScore 1\n")
    command, sentence = (cdec, "-c", "cdec.ini", "-w", "weights"), "the dog o'clock zebra\n"
    assert decode(tmp_path, sentence, *command).split() == ["el", "dog", "o'clock", "zebra"]
    assert decode(tmp_path, sentence, *command, "-g", "table").split() == ["el", "perro", "a|b", "zebra"]


def test_moses_translates_a_word_that_it_passed_through(export, tmp_path, monkeypatch):
    moses = decoder("MORPHLM_MOSES", "bin/moses", "moses-cmd/bin/**/moses")
    for library in Path(os.environ["MORPHLM_MOSES"]).glob("probingpt/bin/**/*.so"):  # of a tree that is not installed
        monkeypatch.setenv("LD_LIBRARY_PATH", str(library.parent), prepend=os.pathsep)
    export(format="moses", known="the ||| el ||| 0.5 ||| 0-0\n")

    def translate(*tables):
        table = "PhraseDictionaryMemory name={0} num-features=1 path={0} input-factor=0 output-factor=0"
        lines = ["[input-factors]", "0", "[mapping]", *(f"{n} T {n}" for n in range(len(tables)))]
        lines += ["[distortion-limit]", "0", "[feature]", "UnknownWordPenalty", *map(table.format, tables)]
        lines += ["[weight]", "UnknownWordPenalty0= 1", *(f"{name}= 0.2" for name in tables)]
        (tmp_path / "moses.ini").write_text("\n".join(lines) + "\n")
        return decode(tmp_path, "the dog o&apos;clock zebra\n", moses, "-f", "moses.ini").split()

    assert translate("known") == ["el", "dog", "o&apos;clock", "zebra"]
    assert translate("known", "table") == ["el", "perro", "a&#124;b", "zebra"]
