"""The feature inside a real cdec."""

import shutil
import subprocess
import tarfile

import pytest
from support import shared

import morphlm


@pytest.fixture(scope="module")
def cdec(build_for, czech, tmp_path_factory):
    """Decodes a few sentences with KenLM and one feature for each string of parameters."""
    tree, library = build_for("cdec")
    program = next(tree.glob("**/decoder/cdec"))
    task, folder = shared("data/decoders/cdec"), tmp_path_factory.mktemp("task")
    with tarfile.open(task / "grammars.tar.xz") as grammars:
        grammars.extractall(folder, filter="data")
    shutil.copy(czech["arpa"], folder / "cs.arpa")
    (folder / "weights").write_text((task / "weights").read_text() + "MorphLM 0.1\nSecond 0.05\n")
    sentences = b"".join((task / "input.sgm").read_bytes().splitlines(keepends=True)[:3]) + b"caf\xe9 x y z\n"

    def decode(*features):
        command = [program, "-c", task / "cdec.ini", "-w", "weights", "-k", "50", "-K", "50", "--quiet"]
        for parameters in features:
            command += ["-F", f"External {library} {parameters}"]
        options = {"cwd": folder, "capture_output": True, "encoding": "utf-8", "errors": "surrogateescape"}
        return subprocess.run(command, input=sentences.decode(errors="surrogateescape"), **options)

    return decode


def assert_feature(result, name, path, terms=()):
    assert result.returncode == 0, result.stderr
    model, entries = morphlm.load(path), [line.split(" ||| ") for line in result.stdout.splitlines()]
    model = model.with_terms(terms) if terms else model
    assert {entry[0] for entry in entries} == set("0123") and len(entries) > 150
    for _, text, listed, _ in entries:
        features = {key: float(value) for key, value in (pair.split("=") for pair in listed.split())}
        assert features[name] == pytest.approx(model.score(text), abs=0.01), text
        assert features.get(f"{name}_OOV", 0) == sum(oov for *_, oov in model.full_scores(text))


@pytest.mark.parametrize("where", ["local", "served"])
def test_every_entry_has_the_models_score(cdec, czech, where):
    assert_feature(cdec(f"model={czech[where]}"), "MorphLM", czech["local"])


def test_terms(cdec, czech, tmp_path):
    terms = ["Vláda:100", "je to na", "Strategie"]
    (tmp_path / "terms").write_text("\n".join(terms), encoding="utf-8")
    assert_feature(cdec(f"model={czech['local']} terms={tmp_path / 'terms'}"), "MorphLM", czech["local"], terms)
    assert "missing: cannot be read" in cdec(f"model={czech['local']} terms=missing").stderr


def test_an_arpa_file_has_the_values_of_cdecs_own_feature(cdec, czech):
    result = cdec(f"model={czech['arpa']}")
    assert_feature(result, "MorphLM", czech["arpa"])
    for line in result.stdout.splitlines():
        features = {key: float(value) for key, value in (pair.split("=") for pair in line.split(" ||| ")[2].split())}
        assert features["MorphLM"] == pytest.approx(features["LanguageModel"], abs=1e-3)
        assert features.get("MorphLM_OOV") == features.get("LanguageModel_OOV")


def test_a_mixture(cdec, czech, arpa, tmp_path):
    morphlm.mix([czech["local"], czech["arpa"], arpa], tmp_path / "m.mix", weights=[3, 2, 1])
    assert_feature(cdec(f"model={tmp_path}/m.mix"), "MorphLM", tmp_path / "m.mix")


def test_two_models_at_once(cdec, czech, other_mlm, tmp_path):
    second = shutil.copy(other_mlm, tmp_path / "a model.mlm")
    result = cdec(f"model={czech['local']} name=MorphLM", f'name=Second model="{second}"')
    assert_feature(result, "MorphLM", czech["local"])
    assert_feature(result, "Second", second)
    assert_feature(result, "LanguageModel", czech["arpa"])


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ("", "takes model=MODEL"),
        ("cs.mlm", "takes model=MODEL"),
        ("model=cs.mlm order=4", "takes model=MODEL"),
        ("model=cs.mlm name=a=b", "cannot be the name"),
        ("model=missing.mlm", "missing.mlm: No such file"),
        ("model=grpc+unix://{}/none", "cannot reach the server"),
    ],
)
def test_stops_with_one_line(cdec, parameters, reason, tmp_path):
    result = cdec(parameters.format(tmp_path))
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.splitlines()[-1].startswith("error: morphlm: ") and reason in result.stderr.splitlines()[-1]
