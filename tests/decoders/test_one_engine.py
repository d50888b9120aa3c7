"""Each kind of model, and each kind that is refused, gets one answer from Python, the server and the C library."""

import bz2
import gzip
import json
import lzma
import os
import random
import re
import struct
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from c_library import BOS
from decoders.kinds import MIXTURES, TEXT, TINY, write_mix
from models.test_backoff import as_arpa, pruned
from models.test_stored import STORED

import morphlm
from morphlm.models import clbl_file
from morphlm.models.loading import open_clbl
from morphlm_server import Server

# In lower case, as only the library gives single words the model's case.
WORDS = [line.lower().split() for line in (*TEXT[:9], "a w1 w2 w0 w1", "it's don't")]
LETTERS = ["a", "b", "▁"]
HAN = list("一二三四五六")


def arpa_of(*words, settings=None):
    """A model of order 1. `settings` are stored as they are if they are a string."""
    stored = settings if isinstance(settings, str) else json.dumps(settings)
    comment = "" if settings is None else f"# morphlm text settings: {stored}\n"
    text = TINY.replace("1=4", f"1={3 + len(words)}").format("\n-0.5\t".join(words))
    return (comment + text).encode()


def mix_of(body):
    return b'{"format": "morphlm-mix", ' + body.encode()


def listing(*components):
    return mix_of('"version": 1, "components": [' + ", ".join(components) + "]}")


class Maker:
    """Writes the files of one case, beside the models of `kinds`. A part is a model's name there, or its bytes."""

    def __init__(self, models, folder, pieces, servers):
        self.models, self.folder, self.pieces, self.servers = models, folder, pieces, servers

    def file(self, part):
        if isinstance(part, bytes):
            path = self.folder / f"file{len(list(self.folder.iterdir()))}"
            path.write_bytes(part)
            return path
        return part if "://" in str(part) else self.models / part

    def mix(self, *parts):
        paths = list(map(self.file, parts))
        return write_mix(self.file(b""), *((path, 1) for path in paths))

    def nested(self, depth):
        path = self.models / "open_and_counted"
        for _ in range(depth):
            path = self.mix(*[path] * 32)
        return path

    def bytes_of(self, name):
        return (self.models / name).read_bytes()

    def described(self, **changes):
        """A neural model with these changes to its description."""
        core = open_clbl(self.models / "open").core
        [count] = struct.unpack_from("Q", core.contents(), 16)
        names = [name.rstrip(b"\0").decode() for name in struct.unpack_from("40s24x" * count, core.contents(), 32)]
        sections = {name: bytes(core.section(name)) for name in names}
        sections["metadata"] = json.dumps(json.loads(sections["metadata"]) | changes).encode()
        with (path := self.file(b"")).open("wb") as stream:
            clbl_file.write_sections(stream, sections)
        return path

    def of_pieces(self, vocabulary_size=None):
        """A model of pieces, by the usual SentencePiece model or by a new one of that size."""
        from sentencepiece import SentencePieceTrainer

        pieces = self.pieces
        if vocabulary_size:
            options = {"vocab_size": vocabulary_size, "num_threads": 1, "minloglevel": 2}
            SentencePieceTrainer.train(input=str(self.models / "a"), model_prefix=str(self.folder / "p"), **options)
            pieces = self.folder / "p.model"
        morphlm.train_kn(self.models / "d", self.folder / "pieces.arpa", order=2, units=pieces)
        return (self.folder / "pieces.arpa").read_bytes()

    def served(self, name):
        return self.servers.enter_context(Server({"m": self.models / name})).addresses["m"]

    def binary(self):
        pytest.importorskip("kenlm")
        if "MORPHLM_KENLM" not in os.environ:
            pytest.skip("needs MORPHLM_KENLM, the folder of KenLM's programs")
        command = [Path(os.environ["MORPHLM_KENLM"]) / "build_binary", self.models / "kn5", self.folder / "binary"]
        subprocess.run(command, check=True, capture_output=True)
        return self.folder / "binary"


def without_settings(arpa):
    return arpa.partition(b"\n")[2]


def tokenised(language, revision):
    return arpa_of("a", settings={"tokenize": language, "revision": revision})


LOWER = {"lowercase": True, "revision": 3}
OF_LETTERS = arpa_of(*LETTERS, settings={"units": "characters", "revision": 3})
UNREADABLE = "line 1: the text settings are unreadable"
MISSHAPEN = "each have a model and a weight"

# Each case makes a part. It is refused with the pattern, or opens if that is None.
CASES = {
    **{name: (lambda _, name=name: name, None) for name in ("open", "closed", "kn2", "kn5", *MIXTURES)},
    **{
        str(path.relative_to(STORED)): (lambda _, path=path: path, None)
        for path in sorted(STORED.rglob("*"))
        if path.suffix in (".mlm", ".arpa", ".mix")
    },
    "order 1": (lambda _: arpa_of("a"), None),
    "order 30": (lambda _: as_arpa(pruned(random.Random(0), 30, keep_histories=False)[0], 30).encode(), None),
    "CRLF": (lambda m: m.bytes_of("kn5").replace(b"\n", b"\r\n"), None),
    "BOM": (lambda m: b"\xef\xbb\xbf" + m.bytes_of("kn5"), None),
    "a preamble": (lambda m: b"Made by a tool.\n\n" + m.bytes_of("kn5").rstrip(), None),
    "two gzips": (lambda m: gzip.compress(m.bytes_of("kn5")[:999]) + gzip.compress(m.bytes_of("kn5")[999:]), None),
    "a .mix with a BOM, in gzip": (lambda m: gzip.compress(b"\xef\xbb\xbf" + m.mix("open", "kn2").read_bytes()), None),
    "a file named 32^40 times": (lambda m: m.nested(40), None),
    "a description as only Python writes JSON": (
        lambda m: m.described(training={"perplexity": float("inf"), "gap": float("nan"), "file": "\udcff😀NaN"}),
        None,
    ),
    **{
        f"weight {weight}": (
            lambda m, weight=weight: listing(f'{{"model": "{m.models / "kn2"}", "weight": {weight}}}'),
            None,
        )
        for weight in ('".5"', '" +1. "', "true")
    },
    "options beside none": (lambda m: m.mix("kn2", arpa_of("a", settings=LOWER)), None),
    "options of two revisions": (
        lambda m: m.mix(arpa_of("a", settings=LOWER), arpa_of("w1", settings={"lowercase": True})),
        None,
    ),
    **{
        f"an old model of {name}": (lambda m, name=name: m.mix(tokenised(name, 1), tokenised("cs", 3)), None)
        for name in ("cs", "ces", "cs-CZ", "cz", "Czech")
    },
    "words that are not clean": (lambda m: m.mix("open", arpa_of("it’s", "don’t", "don't")), None),
    "letters, and a model of them": (lambda m: m.mix(OF_LETTERS, arpa_of(*LETTERS)), None),
    "letters, and Han without spaces": (lambda m: m.mix(OF_LETTERS, arpa_of(*HAN)), None),
    "pieces, twice": (lambda m: m.mix(m.of_pieces(), m.of_pieces()), None),
    "pieces, and a model of them": (lambda m: m.mix(m.of_pieces(), without_settings(m.of_pieces())), None),
    # Files
    "no file": (lambda _: "gone", "gone: No such file"),
    "a folder": (lambda _: ".", "is not a regular file"),
    "empty": (lambda _: b"", "is empty"),
    "a text": (lambda _: b"a text\n", "is not a model. Expected"),
    "CR alone": (lambda _: arpa_of("a").replace(b"\n", b"\r"), "CR alone"),
    "ARPA cut short": (lambda _: arpa_of("a")[:-7], "line 8: the file is cut short"),
    "a bad number": (lambda _: arpa_of("a").replace(b"-1\t", b"x\t"), "line 7: expected a log probability"),
    "gzip cut short": (lambda _: gzip.compress(arpa_of("a"))[:-9], "compressed data is cut short"),
    "gzip damaged": (lambda _: gzip.compress(arpa_of("a"))[:-8] + b"12345678", "compressed"),
    ".mlm in gzip": (lambda m: gzip.compress(m.bytes_of("closed")), "is loaded as it is. Decompress"),
    ".mlm cut short": (lambda m: m.bytes_of("closed")[:-100], "cut short"),
    ".mlm without its kind of text": (lambda m: m.described(text=[1]), "description is unreadable"),
    # Text settings
    "a later revision": (lambda _: arpa_of("a", settings={"revision": 99, "new": 1}), "need a later morphlm"),
    "a later revision in .mlm": (lambda m: m.described(text={"revision": 99}), "need a later morphlm"),
    **{
        f"settings {stored}": (lambda _, stored=stored: arpa_of("a", settings=stored), UNREADABLE)
        for stored in (
            *("[1]", "{", "null", {"units": "bytes"}, {"units": "pieces"}, {"units": "pieces", "pieces": "AAAA"}),
            *({"revision": 0}, {"revision": 1.5}, {"lowercase": []}, {"tokenize": 5}, {"unknown": True}),
        )
    },
    "other options": (
        lambda m: m.mix(arpa_of("a", settings=LOWER), arpa_of("a", settings={"zero_digits": True, "revision": 3})),
        "different text settings",
    ),
    "an old model of another language": (
        lambda m: m.mix(tokenised("de", 1), tokenised("cs", 3)),
        "different text settings",
    ),
    "letters and words": (lambda m: m.mix(OF_LETTERS, "kn2"), "different units"),
    "letters, and words of one letter": (lambda m: m.mix(OF_LETTERS, arpa_of("a", "b")), "different units"),
    "pieces and words": (lambda m: m.mix(m.of_pieces(), "kn2"), "different units"),
    "two kinds of pieces": (lambda m: m.mix(m.of_pieces(), m.of_pieces(60)), "two SentencePiece models"),
    "pieces, and a model of others": (
        lambda m: m.mix(m.of_pieces(60), without_settings(m.of_pieces())),
        "different units",
    ),
    # Mixtures
    "a bad part": (lambda m: m.mix("kn2", b"a text\n"), "file1: .*file0: is not a model"),
    "its own part": (lambda _: listing('{"model": "file0", "weight": 1}'), "component of itself"),
    "a part on the web": (lambda m: m.mix("https://example.org/m.mlm"), "address starts with grpc://"),
    "nested too deep": (lambda m: m.nested(256), "is inside 256 other mixtures"),
    "no parts": (lambda _: listing(), "1 to 32"),
    "33 parts": (lambda m: m.mix(*["kn2"] * 33), "1 to 32"),
    **{
        f"weight {weight[:9]}": (
            lambda _, weight=weight: listing(*[f'{{"model": "a", "weight": {weight}}}'] * 2),
            "weight",
        )
        for weight in ("-1", "0", "NaN", "1e308", '"much"', '"1 kg"', '"1e999"', "9" * 400)
    },
    **{
        f"model {model}": (lambda _, model=model: listing(f'{{"model": {model}, "weight": 1}}'), MISSHAPEN)
        for model in ("3", '["://"]', '""', '"a\\u0000"')
    },
    "no weight": (lambda _: listing('{"model": "a"}'), MISSHAPEN),
    "a later .mix": (lambda _: mix_of('"version": 2}'), "needs a later morphlm"),
    "not JSON": (lambda _: mix_of('\n"version": 1,}'), "line 2: is not valid JSON"),
    "JSON nested deeply": (lambda _: mix_of('"version": ' + "[" * 50000), "is not valid JSON"),
}

# What only Python can reach. It and the server score these like the named model, and the library refuses them by name.
ONLY_IN_PYTHON = {
    "xz": (lambda m: lzma.compress(m.bytes_of("kn5")), "kn5", "is compressed with xz"),
    "bzip2": (lambda m: bz2.compress(m.bytes_of("kn5")), "kn5", "is compressed with bzip2"),
    "a KenLM binary": (lambda m: m.binary(), "kn5", "is a KenLM binary"),
    "a served part": (lambda m: m.mix(m.served("open"), "rare", m.served("kn5")), ("open", "rare", "kn5"), "served"),
}


@pytest.fixture
def maker(models, tmp_path, pieces):
    with ExitStack() as servers:
        yield Maker(models, tmp_path, pieces, servers)


def word_by_word(model):
    """For each token: its score, its score with no history, and whether it is unknown."""
    answers = []
    for words in WORDS:
        state = morphlm.State()
        model.BeginSentenceWrite(state)
        for word in [*words, "</s>"]:
            alone = model.BaseScore(morphlm.State(), word, morphlm.State())
            answers += [model.BaseScore(state, word, state), alone, word != "<unk>" and word not in model]
    return list(map(float, answers))


def in_python(path):
    return word_by_word(morphlm.load(path))


def on_a_server(path):
    with Server({"m": path}) as server:
        return word_by_word(morphlm.load(server.addresses["m"]))


def in_the_library(library, path):
    join, answers = library.search(path), []
    for words in WORDS:
        state = join(BOS)[0]
        for word in [*words, "</s>"]:
            state, score = join(state, word)
            answers += [score.log10, join(word)[1].estimate, score.oov]
    return answers


def refusal_of(call, *arguments):
    with pytest.raises((morphlm.MorphlmError, RuntimeError)) as caught:
        call(*arguments)
    return str(caught.value)


@pytest.mark.parametrize(("make", "reason"), CASES.values(), ids=CASES)
def test_all_three_give_one_answer(library, maker, make, reason):
    path = maker.file(make(maker))
    if reason is None:
        expected = pytest.approx(in_python(path), abs=1e-5)
        assert on_a_server(path) == expected
        assert in_the_library(library, path) == expected
        return
    lines = {refusal_of(in_python, path), refusal_of(on_a_server, path), refusal_of(in_the_library, library, path)}
    assert all(re.search(reason, line) and str(path) in line and "\n" not in line for line in lines), lines
    assert len(lines) == 1 or "compressed" in reason, lines  # each decompressor words its own faults


@pytest.mark.parametrize(("make", "like", "name"), ONLY_IN_PYTHON.values(), ids=ONLY_IN_PYTHON)
def test_the_library_refuses_by_name_what_only_python_can_reach(library, maker, make, like, name):
    path = maker.file(make(maker))
    expected = pytest.approx(in_python(maker.file(like) if isinstance(like, str) else maker.mix(*like)), abs=1e-5)
    assert in_python(path) == expected
    assert on_a_server(path) == expected
    assert name in refusal_of(in_the_library, library, path)


@pytest.mark.parametrize(("start", "name"), [(b"mmap lm ", "KenLM"), (b"\x28\xb5\x2f\xfd", "zstd")])
def test_it_names_them_by_their_first_bytes(library, maker, start, name):
    assert name in refusal_of(in_the_library, library, maker.mix("kn2", start + b"\0" * 99))
