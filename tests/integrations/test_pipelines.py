"""The corpus tools, each run as its users would, against `filter`'s measure."""

import json
import os
import signal

import pytest

import morphlm
from morphlm.evaluation.measure import Measure


@pytest.fixture(scope="module")
def good(mlm, sentences):
    kept = [sentence for sentence, measure in zip(sentences, Measure(mlm)(sentences), strict=True) if measure < 60]
    assert 20 < len(kept) < len(sentences) - 20
    return kept


def test_opusfilter(mlm, arpa, sentences, good, tmp_path):
    pytest.importorskip("opusfilter")
    from opusfilter.opusfilter import OpusFilter

    for side in "ab":
        (tmp_path / side).write_text("\n".join(["", *sentences]) + "\n", encoding="utf-8")
    (tmp_path / "m.mlm").symlink_to(mlm)
    options = {"models": ["m.mlm", str(arpa)], "thresholds": [60, 1e9]}
    filters = [{"MorphlmFilter": options, "module": "morphlm.integrations.opusfilter"}]
    step = {"type": "filter", "parameters": {"inputs": ["a", "b"], "outputs": ["a.out", "b.out"], "filters": filters}}
    OpusFilter({"common": {"output_directory": str(tmp_path)}, "steps": [step]}).execute_steps()
    assert (tmp_path / "b.out").read_text(encoding="utf-8").splitlines() == good


def test_opusfilter_scores_a_batch_at_a_time(mlm, sentences, good, monkeypatch):
    pytest.importorskip("opusfilter")
    from morphlm.integrations.opusfilter import MorphlmFilter

    step, calls = MorphlmFilter([str(mlm)], [60]), []
    monkeypatch.setattr(step, "score", lambda pairs, score=step.score: calls.append(1) or score(pairs))
    assert [pair[0] for pair in step.filter(zip(sentences))] == good
    assert [pair[0] for pair in step.filterfalse(zip(sentences))] == [line for line in sentences if line not in good]
    assert len(calls) == 2
    raw = MorphlmFilter([str(mlm)], lowercase=True, languages=["cs"])
    assert list(raw.score([[good[0].upper()]])) == list(step.score([[good[0]]]))


def test_datatrove(mlm, sentences, good, tmp_path):
    pytest.importorskip("datatrove")
    from datatrove.data import Document
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.writers import JsonlWriter

    from morphlm.integrations.datatrove import MorphlmFilter

    documents = [Document(text, str(number)) for number, text in enumerate(["", *sentences])]
    pipeline = [documents, MorphlmFilter(mlm, below=60), JsonlWriter(str(tmp_path / "out"), compression=None)]
    LocalPipelineExecutor(pipeline, logging_dir=str(tmp_path / "logs")).run()
    written = [json.loads(line) for line in (tmp_path / "out" / "00000.jsonl").read_text(encoding="utf-8").splitlines()]
    assert [record["text"] for record in written] == good
    assert written[0]["metadata"]["morphlm"] == pytest.approx(Measure(mlm)(good)[0])
    document = Document("Na.", "0")
    MorphlmFilter(mlm, plain=True, tokenize=True, lowercase=True).filter(document)
    assert document.metadata["morphlm"] == pytest.approx(morphlm.load(mlm).perplexity("na ."))
    with pytest.raises(TypeError, match="unexpected keyword argument 'lowercas'"):
        MorphlmFilter(mlm, lowercas=True)


def test_ray_gives_what_one_process_does_even_if_a_worker_is_killed(mlm, sentences, good, tmp_path):
    ray = pytest.importorskip("ray")
    from morphlm.integrations.ray import local_cluster, measure_dataset

    marker = tmp_path / "killed"

    def die_once(table):  # Ray fuses this with the scoring step, so it runs in a worker that has the model open
        if not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return table

    with local_cluster(num_cpus=2, object_store_memory=100 << 20):
        ray.data.DataContext.get_current().execution_options.preserve_order = True
        dataset = ray.data.from_items([{"text": text} for text in ["", *sentences] * 30], override_num_blocks=6)
        rows = measure_dataset(dataset, mlm, below=60).map_batches(die_once, batch_format="pyarrow").take_all()
    assert marker.exists() and [row["text"] for row in rows] == good * 30
    assert [row["morphlm"] for row in rows[: len(good)]] == pytest.approx(Measure(mlm)(good))
