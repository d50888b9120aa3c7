"""Raw text for a model of prepared text: `tokenize`, and the same options in the commands that measure."""

import json
import os
import pickle
import pty

import pytest
from support import error_of, output_of, start

import morphlm
from morphlm.embeddings import train_vectors

FLAGS = ["--tokenize", "--lowercase", "--language", "cs"]
OPTIONS = {"tokenize": True, "lowercase": True, "language": "cs"}


@pytest.fixture(scope="module")
def raw(sentences):
    return [line.capitalize().replace(" .", ".") for line in sentences]


@pytest.fixture(scope="module")
def records(raw, tmp_path_factory):
    """JSON lines, with ten raw sentences in each."""
    path = tmp_path_factory.mktemp("raw") / "text.jsonl"
    path.write_text("".join(json.dumps({"body": " ".join(raw[at : at + 10])}) + "\n" for at in range(0, 200, 10)))
    return path


def test_tokenize_by_options_or_like_a_model(raw, records, sentences, tmp_path):
    assert output_of("tokenize", *FLAGS, stdin="\n".join(["", *raw])).splitlines() == ["", *sentences]
    morphlm.train_kn(records, model := tmp_path / "m.arpa", field="body", sentences=True, **OPTIONS)
    assert output_of("tokenize", records, "--like", model, "--field", "body", "--sentences").splitlines() == sentences
    assert list(morphlm.tokenize(raw, like=morphlm.load(model))) == sentences
    with pytest.raises(morphlm.MorphlmError, match="--like MODEL"):
        morphlm.tokenize(raw)
    with pytest.raises(morphlm.MorphlmError, match="for the language cs"):
        morphlm.load(model, tokenize="fr")


def test_a_model_takes_the_options_that_it_lacks(mlm, arpa, raw, sentences):
    for path in (mlm, arpa):
        model = pickle.loads(pickle.dumps(morphlm.load(path, **OPTIONS)))
        assert model.score_batch(raw).tolist() == morphlm.load(path).score_batch(sentences).tolist()
        assert model.score(raw[0]) == morphlm.load(path).score(sentences[0])


def test_commands_measure_raw_records_as_the_prepared_text(arpa, mlm, corpus, records, sentences, tmp_path):
    flags, test = [records, *FLAGS, "--field", "body", "--sentences"], corpus / "test.txt"
    model = morphlm.load(arpa)
    scores = [float(line.split("\t")[0]) for line in output_of("score", arpa, *flags, "--words").splitlines()]
    assert scores == pytest.approx(model.score_batch(sentences).reshape(-1, 10).sum(1))
    assert json.loads(output_of("perplexity", arpa, *flags, "--json")) == vars(model.evaluate(sentences))
    compared = json.loads(output_of("compare", arpa, mlm, "--text", *flags, "--json"))
    assert compared["models"][1]["ratio"] == morphlm.compare([arpa, mlm], test)["models"][1]["ratio"]
    mixed = json.loads(output_of("mix", arpa, mlm, "-o", tmp_path / "m.mix", "--valid", *flags, "--json"))
    assert mixed == morphlm.mix([arpa, mlm], tmp_path / "m.mix", valid=test)
    assert "--field 'body'" in error_of("score", arpa, records)


@pytest.mark.parametrize("job", ["evaluate", "compare", "mix"])
def test_raw_text_is_refused_unless_the_user_insists(job, arpa, mlm, raw, tmp_path):
    (text := tmp_path / "text").write_text("\n".join(raw), encoding="utf-8")
    call = {
        "evaluate": lambda **options: morphlm.load(arpa).evaluate(raw, **options),
        "compare": lambda **options: morphlm.compare([arpa, mlm], text, **options),
        "mix": lambda **options: morphlm.mix([arpa, mlm], tmp_path / "m.mix", valid=text, **options),
    }[job]
    with pytest.raises(morphlm.MorphlmError, match=r"--tokenize --lowercase.*--as-is"):
        call()
    assert not (tmp_path / "m.mix").exists()
    assert call(as_is=True)


def test_one_short_raw_line_is_refused(arpa, raw):
    with pytest.raises(morphlm.MorphlmError, match="--tokenize --lowercase"):
        morphlm.load(arpa).evaluate([min(raw, key=len)])


def test_a_few_capitals_and_a_small_cased_model_are_not_refused(arpa, raw, sentences, tmp_path):
    assert morphlm.load(arpa).evaluate([*map(str.capitalize, sentences[:20]), *sentences[20:]]).sentences == 200
    (tmp_path / "text").write_text("Turn on the lamp\nOpen the door\nplease stop and play and wait\n")
    morphlm.train_kn(tmp_path / "text", tmp_path / "m.arpa")
    assert morphlm.load(tmp_path / "m.arpa").evaluate(["Stop the lamp", "Play", "Wait"]).oov == 3


def test_control_codes_are_escaped_on_a_terminal_alone(tmp_path):
    (tmp_path / "text").write_text("a \x1b[2J\x9b\n", encoding="utf-8")
    morphlm.train_kn(tmp_path / "text", tmp_path / "m.arpa")
    command = ["predict", tmp_path / "m.arpa", "a", "-k", 1]
    assert output_of(*command).startswith("\x1b[2J\x9b\t")
    screen, terminal = pty.openpty()
    with start(*command, stdout=terminal) as process:
        assert process.wait(100) == 0
    assert os.read(screen, 1000).startswith(rb"\x1b[2J\x9b" + b"\t")
    os.close(screen)
    os.close(terminal)


def test_a_misspelt_text_option_is_named_before_any_file_is_opened(tmp_path):
    missing, output = tmp_path / "missing", tmp_path / "output"
    for function, *arguments in (
        (morphlm.tokenize, []),
        (morphlm.compare, [missing], missing, output),
        (morphlm.filter_text, missing, missing, output),
        (train_vectors, missing, output),
    ):
        with pytest.raises(TypeError, match="unexpected keyword argument 'lowercas'"):
            function(*arguments, lowercas=True)
    assert not output.exists()
