import gzip
import json
import os
import random
import signal

import numpy as np
import pytest
from support import error_of, output_of, start

import morphlm
from morphlm import processes
from morphlm.text import files


@pytest.fixture(scope="module")
def lines(sentences):
    """Real sentences at the even places, and the same shuffled at the odd ones."""
    rng = random.Random(0)
    long = [sentence.split() for sentence in sentences if sentence.count(" ") > 6]
    return [" ".join(form) for words in long for form in (words, rng.sample(words, len(words)))]


@pytest.fixture
def run_filter(mlm, lines, tmp_path):
    def run(given=lines, **options):
        (tmp_path / "in").write_text("".join(f"{line}\n" for line in given), encoding="utf-8")
        measures = morphlm.filter_text(mlm, tmp_path / "in", tmp_path / "out", **options)
        return (tmp_path / "out").read_text(encoding="utf-8").splitlines(), measures

    return run


def test_lines_below_a_perplexity_are_kept_in_order(run_filter, mlm, lines):
    perplexities = [morphlm.load(mlm).perplexity(line) for line in lines]
    kept, measures = run_filter(below=100, plain=True)
    assert measures == pytest.approx(perplexities)
    assert kept == [line for line, perplexity in zip(lines, perplexities, strict=True) if perplexity < 100] != lines


def test_sentence_markers_are_kept_but_not_measured(run_filter, lines):
    marked = [f"<s> {line} </s>" for line in lines]
    kept, measures = run_filter(marked, below=1e9)
    assert kept == marked and measures == pytest.approx(run_filter(lines)[1])


def test_the_better_half_is_the_real_text(run_filter, lines):
    kept, _ = run_filter([*lines, "", " "], share=0.5)
    assert len(kept) == len(lines) // 2 and len(set(kept) & set(lines[::2])) > 0.9 * len(kept)
    assert kept == [line for line in lines if line in kept]


def test_ranking_puts_the_best_first(run_filter, lines):
    ranked, measures = run_filter(rank=True, scores=True)
    assert ranked == [f"{measures[n]:.6g}\t{lines[n]}" for n in np.argsort(measures, kind="stable")]


def test_moore_lewis_is_the_difference_of_cross_entropies(run_filter, mlm, arpa, lines):
    inside, general = morphlm.load(mlm), morphlm.load(arpa)
    expected = [np.log10(inside.perplexity(line) / general.perplexity(line)) for line in lines]
    assert run_filter(against=arpa, plain=True)[1] == pytest.approx(expected, abs=1e-6)


def test_a_json_field_may_hold_several_sentences(run_filter, mlm, lines):
    records = [json.dumps({"id": 1, "body": f"{lines[0]}\n\n{lines[2]}"}), "", '{"body": ""}', '{"body": "\\ud83d"}']
    kept, measures = run_filter(records, field="body", below=1e3, plain=True)
    assert measures[0] == pytest.approx(morphlm.load(mlm).evaluate(lines[0:3:2]).perplexity_with_oov)
    assert kept == records[:1] and np.isnan(measures[1:3]).all()


def test_several_processes_write_what_one_does(mlm, lines, tmp_path):
    (tmp_path / "in.gz").write_bytes(gzip.compress("\n".join(f"{n} {lines[n % 50]}" for n in range(15000)).encode()))
    one, three = (output_of("filter", mlm, tmp_path / "in.gz", "--threads", n) for n in (1, 3))
    assert one == three and one.count("\n") == 15000


def test_a_bad_record_is_named_and_nothing_is_written(mlm, tmp_path):
    text = '{"text": "na"}\n' * 4500 + '{"body": "na"}\n'
    error = error_of("filter", mlm, "--field", "text", "--threads", 2, "-o", tmp_path / "out", stdin=text)
    assert "standard input, line 4501: has no text in a field called 'text'" in error and "--skip-bad" in error
    assert not list(tmp_path.iterdir())


def test_the_histogram_tells_what_each_threshold_keeps(run_filter, mlm, lines):
    _, *rows = (row.split() for row in output_of("filter", mlm, "--histogram", stdin="\n".join(lines)).splitlines())
    assert sum(int(row[2]) for row in rows) == len(lines)
    for threshold, share, *_ in rows[5::5]:
        assert f"{len(run_filter(below=float(threshold))[0]) / len(lines):.1%}" == share


BAD_LINES = {
    "null": b'{"text": null}',
    "cut short": b'{"text": "na',
    "no object": b"[1]",
    "latin-1": b'{"text": "caf\xe9"}',
    "nul": b"\0\0",
    "a byte too long": b"x" * 1000,
    "far too long": b'{"text": "' + b"na " * 2000 + b'"}',
}


@pytest.mark.parametrize("options", [{}, {"rank": True}], ids=["streamed", "ranked"])
@pytest.mark.parametrize("bad", BAD_LINES)
def test_a_bad_line_stops_the_filter_unless_it_is_skipped(mlm, tmp_path, monkeypatch, caplog, bad, options):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 1000)
    good = b'{"text": "na"}\n'
    (tmp_path / "in").write_bytes(good + BAD_LINES[bad] + b"\n" + good)
    arguments = mlm, tmp_path / "in", tmp_path / "out"
    with pytest.raises(morphlm.MorphlmError, match=r"line 2: .* --skip-bad"):
        morphlm.filter_text(*arguments, field="text", **options)
    measures = morphlm.filter_text(*arguments, field="text", skip_bad=True, **options)
    assert (tmp_path / "out").read_bytes() == 2 * good and np.isnan(measures).tolist() == [False, True, False]
    assert "skipped 1 bad line(s) of 3: line 2: " in caplog.text


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_skip_bad_lines_however_they_are_started(mlm, tmp_path, monkeypatch, caplog, method):
    monkeypatch.setattr(processes, "_START_METHOD", method)
    (tmp_path / "in").write_bytes(b'{"text": "na"}\n\xe9\n{}\n' * 1500)
    morphlm.filter_text(mlm, tmp_path / "in", tmp_path / "out", field="text", skip_bad=True, threads=2)
    assert (tmp_path / "out").read_text() == '{"text": "na"}\n' * 1500 and "3,000 bad line(s) of 4,500" in caplog.text


def test_skipping_every_line_is_an_error(mlm):
    assert "No line is usable" in error_of("filter", mlm, "--field", "txet", "--skip-bad", stdin='{"text": "na"}\n')


def test_json_without_a_field_is_refused(run_filter):
    records = ["", *['{"id": "7", "body": "na bez"}'] * 2]
    assert len(run_filter(["{ na }", "7", "{}"])[0]) == len(run_filter(records, as_is=True)[0]) == 3
    with pytest.raises(morphlm.MorphlmError, match="--field 'body'"):
        run_filter(records)


def test_raw_text_is_refused_until_it_is_prepared_and_is_written_as_it_came(run_filter, mlm, sentences):
    raw = [sentence.capitalize().replace(" .", ".") for sentence in sentences]
    error = error_of("filter", mlm, stdin="\n".join(raw))
    assert "--tokenize --lowercase" in error and "--as-is" in error
    kept, measures = run_filter(raw, tokenize=True, lowercase=True, language="cs")
    assert kept == raw and np.median(measures / run_filter(sentences)[1]) == pytest.approx(1)


def test_a_line_of_several_sentences_is_measured_as_they_are(run_filter, lines):
    [line], split = run_filter([" ".join(lines[:20:2])], sentences=True, language="cs")
    document = run_filter([json.dumps({"text": "\n".join(lines[:20:2])})], field="text")[1]
    assert line == " ".join(lines[:20:2]) and split == pytest.approx(document)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGHUP])
def test_workers_end_with_the_command(mlm, number):
    with start("filter", mlm, "--threads", 2, env=os.environ | {"PYTHONUNBUFFERED": "1"}) as process:
        print("na\n" * 13_000, file=process.stdin, flush=True)
        assert all(process.stdout.readline().endswith("\tna\n") for _ in range(2001))  # the last is a worker's
        process.send_signal(number)
        _, errors = process.communicate(timeout=60)  # returns once no worker holds the pipes
    assert process.returncode != 0 and "Traceback" not in errors
