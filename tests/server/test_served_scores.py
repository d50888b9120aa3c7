"""A served model gives what its file gives."""

import json
import subprocess
import sys

import fronts
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import error_of, output_of

import morphlm
from morphlm.client.protocol import MAX_BATCH, split_into_messages
from morphlm.models.loading import open_backend
from morphlm.text.mixture_file import write_mixture
from morphlm.v1 import language_model_pb2 as messages
from morphlm_server import service

ODD = ["", "  ", "NA Bez", "<unk> .", b"na caf\xe9 .", "a\u00a0b\vc"]


@pytest.mark.parametrize("name", ["neural", "kn", "mixed", "lower"])
def test_every_call_equals_the_local_one(server, files, sentences, name):
    local, served = morphlm.load(files[name]), morphlm.load(server.addresses[name])
    text = [*sentences, *ODD]
    ngrams = [["<s>", *line.split()][:n] for line in sentences for n in (2, 3, 6)] + [[b"caf\xe9"], ["na", "a b"], [""]]
    for ask in (
        lambda model: model.order,
        lambda model: model.score_batch(text).tolist(),
        lambda model: model.score_batch(text, bos=False).tolist(),
        lambda model: model.score_batch(text, eos=False).tolist(),
        lambda model: (model.score_batch([]).tolist(), model.score_ngrams([]).tolist()),
        lambda model: model.score_ngrams(ngrams).tolist(),
        lambda model: [list(model.full_scores(line)) for line in text[-10:]],
        lambda model: model.evaluate(text),
        lambda model: model.vocabulary(),
        lambda model: model.predict("na", k=10**6),
        lambda model: [word in model for word in ("na", "nowhere", "<s>", "<unk>")],
        lambda model: model.info()["vocabulary_size"],
    ):
        assert ask(served) == ask(local)


@fronts.once
def test_the_command_line_takes_an_address(spawn, mlm, corpus, tmp_path):
    _, address = spawn(mlm, listen=f"unix:{tmp_path}/a b.sock")
    assert address.endswith("?model=model")
    text = corpus / "test.txt"
    assert output_of("score", address.partition("?")[0], text, "--words") == output_of("score", mlm, text, "--words")


def test_a_17_mb_batch_is_split(server, mlm):
    batch = [f"na {'x' * 2000}{i} ." for i in range(8500)]
    local, served = morphlm.load(mlm), morphlm.load(server.addresses["neural"])
    assert sum(map(len, batch)) > 17e6
    assert np.array_equal(served.score_batch(batch), local.score_batch(batch))


@fronts.once
def test_more_ngrams_than_one_request_takes(server, mlm):
    ngrams = [[b"na", b"." if i % 7 else b"?"] for i in range(2 * MAX_BATCH + 1)]
    served, local = (open_backend(model).score_ngrams(ngrams) for model in (server.addresses["neural"], mlm))
    assert all(map(np.array_equal, served, local))


def test_a_sentence_that_fits_no_request_is_refused(server):
    with pytest.raises(morphlm.MorphlmError, match="limit of 4 MiB"):
        morphlm.load(server.addresses["neural"]).score("x" * (4 << 20))


@settings(deadline=None)
@given(st.lists(st.integers(1, 3 << 19), max_size=12))
def test_messages_cover_a_batch_in_order(sizes):
    runs = [list(map(len, run)) for run in split_into_messages(list(map(bytes, sizes)))]
    assert [size for run in runs for size in run] == sizes
    assert all(sum(run) <= 1 << 20 or len(run) == 1 for run in runs)


def test_plain_sentences_get_the_models_text_settings(server, stub_of):
    stub = stub_of(server.addresses["lower"])
    plain = stub.ScoreSentences(messages.SentencesRequest(model="lower", sentences=["NA .", "na ."])).log10
    prepared = stub.ScoreSentences(
        messages.SentencesRequest(model="lower", prepared=[b"NA .", b"na ."], text_revision=3)
    ).log10
    assert plain[0] == plain[1] == prepared[1] != prepared[0]


@pytest.mark.parametrize("name", ["neural", "kn", "mixed"])
def test_what_a_decoder_asks(server, files, stub_of, name):
    stub, local = stub_of(server.addresses[name]), morphlm.load(files[name])
    version = stub.Describe(messages.ModelRequest(model=name)).version
    [chunk] = stub.ReadVocabulary(messages.ModelRequest(model=name))
    assert [word.decode() for word in chunk.words] == local.vocabulary()
    alone = local.score_batch([*chunk.words, "nowhere" if name == "kn" else "<unk>"], bos=False, eos=False)
    assert [*chunk.log10, chunk.unseen_log10] == alone.tolist()

    request = messages.NgramsRequest(model=name, words=[b"<s>", b"caf\xe9", b"caf\xe9", b"na", b"."], lengths=[2, 2, 1])
    answers = [stub.ScoreNgrams(request), *stub.StreamNgrams(iter([request] * 3))]
    expected = local.score_ngrams([["<s>", b"caf\xe9"], [b"caf\xe9", "na"], ["."]])
    assert answers == [messages.NgramScores(version=version, log10=expected.tolist(), oov=[0])] * 4


def test_a_served_model_in_a_mixture_and_on_another_server(server, serve, files, sentences, tmp_path):
    with (tmp_path / "far.mix").open("w") as stream:
        write_mixture(stream, tmp_path / "far.mix", [server.addresses["neural"], str(files["kn"])], [0.7, 0.3])
    expected = morphlm.load(files["mixed"]).score_batch(sentences)
    relay = serve({"far": tmp_path / "far.mix"}).addresses["far"]
    for model in (tmp_path / "far.mix", relay):
        assert np.array_equal(morphlm.load(model).score_batch(sentences), expected)
    assert "on another server" in error_of("pull", relay, "-o", tmp_path / "copy")


POOLS = """
import json, multiprocessing, os, sys, threading, morphlm

def inherited(sentence):
    return model.score(sentence)

def keep_busy():
    while not done.is_set():
        model.score("na .")

if __name__ == "__main__":
    model, text, done = morphlm.load(sys.argv[1]), sys.argv[2:], threading.Event()
    results = [model.score_batch(text).tolist()]
    for method, job in [("spawn", model.score), ("fork", model.score), ("fork", inherited)]:
        with multiprocessing.get_context(method).Pool(2) as pool:
            results.append(pool.map(job, text))
        results.append(model.score_batch(text).tolist())
    thread = threading.Thread(target=keep_busy, daemon=True)
    thread.start()
    for _ in range(30):  # while another thread is in a call
        if not (child := os.fork()):
            os._exit(model.score(text[0]) != results[0][0])
        assert os.waitpid(child, 0)[1] == 0
    done.set()
    thread.join()
    print(json.dumps(results))
"""


@fronts.once
def test_a_model_in_use_survives_fork_and_spawn(server, mlm, sentences, tmp_path):
    (tmp_path / "pools.py").write_text(POOLS)
    command = [sys.executable, "-Wignore", tmp_path / "pools.py", server.addresses["neural"], *sentences[:6]]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
    assert json.loads(result.stdout) == [morphlm.load(mlm).score_batch(sentences[:6]).tolist()] * 7


@pytest.mark.parametrize("field", ["token_log10", "token_oov"])
def test_a_mixture_refuses_a_short_answer_of_its_served_part(in_python, serve, files, tmp_path, monkeypatch, field):
    def one_too_few(model, request):
        answer = service.score_sentences(model, request)
        del getattr(answer, field)[-1]
        return answer

    monkeypatch.setitem(service.ANSWERS, "ScoreSentences", one_too_few)
    morphlm.mix([files["kn"], serve({"m": files["small"]}).addresses["m"]], tmp_path / "m.mix", weights=[1, 1])
    with pytest.raises(morphlm.MorphlmError, match="another number of answers"):
        morphlm.load(tmp_path / "m.mix").score("na hradu .")
