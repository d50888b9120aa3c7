"""The feature inside a real Moses."""

import math
import subprocess

import pytest
from support import shared

import morphlm

SEARCHES = {
    "phrase": ["-f", "moses.ini", "-threads", "2"],
    "cube": ["-f", "moses.ini", "-search-algorithm", "1"],
    "chart": ["-f", "chart.ini", "-threads", "2"],
    "string-to-tree": ["-f", "chart.ini", "-search-algorithm", "6"],
    "incremental": ["-f", "chart.ini", "-search-algorithm", "5"],
}


@pytest.fixture(scope="module")
def moses(build_for, czech, tmp_path_factory):
    """Prints the n-best lists of a few sentences, with KenLM and more features, each given with its weights."""
    _, program = build_for("moses")
    task, folder = shared("data/decoders/moses"), tmp_path_factory.mktemp("task")
    for path in [*task.glob("*-*"), czech["arpa"]]:
        (folder / path.name).symlink_to(path)
    sentences = "".join((task / "input.en").read_text().splitlines(keepends=True)[:6])

    def decode(search, features, *options):
        for name in ("moses.ini", "chart.ini"):
            added = "".join(f"[feature]\nMorphLM {line}\n[weight]\n{weights}\n" for line, weights in features.items())
            (folder / name).write_text((task / name).read_text() + added)
        command = [program, *SEARCHES[search], "-v", "0", "-s", "15", "-cbp", "30", "-n-best-list", "-", "30", *options]
        return subprocess.run(command, input=sentences, cwd=folder, capture_output=True, encoding="utf-8")

    return decode


def assert_feature(result, name, path, counts_oov=False, terms=()):
    assert result.returncode == 0, result.stderr
    model, entries = morphlm.load(path), [line.split("|||") for line in result.stdout.splitlines()]
    model = model.with_terms(terms) if terms else model
    assert {int(entry[0]) for entry in entries} == set(range(6)) and len(entries) > 100
    for _, text, features, _ in entries:
        values = features.partition(f" {name}= ")[2].split()
        assert float(values[0]) == pytest.approx(model.score(text) * math.log(10), abs=0.01), text
        if counts_oov:
            assert float(values[1]) == sum(oov for *_, oov in model.full_scores(text))


@pytest.mark.parametrize("where", ["local", "served"])
@pytest.mark.parametrize("search", ["phrase", "cube", "chart", "string-to-tree"])
def test_every_entry_has_the_models_score(moses, czech, search, where):
    assert_feature(moses(search, {f"path={czech[where]}": "MorphLM0= 0.3"}), "MorphLM0", czech["local"])


@pytest.mark.parametrize("search", ["phrase", "chart"])
def test_two_models_and_the_oov_feature(moses, czech, other_mlm, search):
    features = {f"name=A path={czech['local']} oov-feature=1": "A= 0.3 -0.1", f"name=B path={other_mlm}": "B= 0.1"}
    result = moses(search, features)
    assert_feature(result, "A", czech["local"], counts_oov=True)
    assert_feature(result, "B", other_mlm)


@pytest.mark.parametrize("search", ["phrase", "chart"])
def test_terms(moses, czech, tmp_path, search):
    terms = ["Klobouk:100", "muž v oranžovém klobouku , který", "Teriér"]
    (tmp_path / "terms").write_text("\n".join(terms), encoding="utf-8")
    result = moses(search, {f"path={czech['local']} terms={tmp_path / 'terms'}": "MorphLM0= 0.3"})
    assert_feature(result, "MorphLM0", czech["local"], terms=terms)


def test_leaving_hopeless_hypotheses_unscored_changes_no_list(moses, czech):
    """A weight above 0 for unknown words, however small, could raise a score, and so turns that off."""
    line = f"path={czech['local']} oov-feature=1"
    skipping, scoring = (moses("phrase", {line: f"MorphLM0= 0.3 {weight}"}).stdout for weight in ("0", "1e-30"))
    assert skipping == scoring != ""


def test_an_arpa_file_and_a_mixture(moses, czech, arpa, tmp_path):
    morphlm.mix([czech["local"], arpa], mix := tmp_path / "m.mix", weights=[3, 1])
    result = moses(
        "phrase", {f"name=A path={mix} oov-feature=1": "A= 0.3 -0.1", f"name=B path={czech['arpa']}": "B= 0.1"}
    )
    assert_feature(result, "A", mix, counts_oov=True)
    assert_feature(result, "B", czech["arpa"])


def test_refuses_incremental_search(moses, czech):
    result = moses("incremental", {f"path={czech['local']}": "MorphLM0= 0.3"})
    assert result.returncode == 1 and "error: morphlm: incremental search" in result.stderr


def test_showing_weights_loads_no_model(moses):
    assert "MorphLM0= 0.25" in moses("phrase", {"path=missing.mlm": "MorphLM0= 0.25"}, "-show-weights").stdout


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("name=A", "needs path=MODEL"),
        ("name=A path=missing.mlm", "missing.mlm: No such file"),
        ("name=A_B path={}", "sparse feature"),
        ("name=A path={} oov-feature=1", "two with oov-feature=1"),
        ("name=A path={} factor=99", "names a factor"),
    ],
)
def test_stops_with_one_line(moses, czech, line, reason):
    result = moses("phrase", {line.format(czech["local"]): "A= 1"})
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.splitlines()[-1].startswith("error: morphlm: ") and reason in result.stderr.splitlines()[-1]
