"""`train --ray`, on a local cluster."""

import logging
import os
import signal
import socket
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import numpy as np
import pytest
from support import ending_of, error_of

import morphlm
from morphlm.local_ray import local_cluster
from morphlm.text.corpus import Corpus
from morphlm.text.factors import affix_factors
from morphlm.text.settings import TextSettings
from morphlm.training import recipe
from morphlm.training.cluster.changes import apply, change_of, merged
from morphlm.training.cluster.shards import locate, shard_of
from morphlm.training.network.network import Network
from morphlm.training.network.output_layer import ClassSoftmax
from morphlm.training.network.weights import Weight


def stepped(steps):
    """The change of a table of zeros that took these steps, by row."""
    before, now = (Weight.by_adagrad(np.zeros((6, 2)), 1) for _ in range(2))
    for row, step in steps.items():
        now.values[row], now.squares[row] = step, 1
    return change_of(now, before, 0, 1)


def test_changes_add_up_where_they_differ_and_are_averaged_where_they_agree():
    total = merged(
        [stepped({0: (1, 0), 1: (1, 0), 2: (3, 3), 3: (1, 1)}), stepped({0: (1, 0), 1: (0, 2), 3: (-1, -1)})]
    )
    apply(total, weight := Weight.by_adagrad(np.ones((6, 2)), 1))
    assert total.rows.tolist() == [0, 1, 2, 3]
    np.testing.assert_allclose(weight.values - 1, [(1, 0), (1, 2), (3, 3), (0, 0), (0, 0), (0, 0)], atol=0.02)
    np.testing.assert_allclose(weight.squares, [2, 2, 1, 2, 0, 0], atol=0.02)


@pytest.mark.parametrize("workers", [1, 3, 100])
def test_each_token_is_in_one_shard_with_its_history(corpus, workers):
    text = Corpus.read([corpus / "train.txt"], TextSettings())
    deep = recipe.choose_recipe("default", 100, "words", "deep")
    layer = ClassSoftmax.untrained(np.zeros(len(text.words), np.int32), deep.dim)
    network = Network(text, layer, affix_factors(text.words, [], []), deep, 0)
    places = np.arange(len(text.tokens), dtype=np.uint32)
    owners, within = locate(places, workers)
    for worker in range(workers):
        (tokens, pairs), own = shard_of(network, worker, workers), owners == worker
        assert len(tokens) < 1.04 * len(places) / workers + 1100
        assert (pairs[within[own]] == network.pair_at[own]).all()
        for back in (0, 1, 15):
            assert (tokens[within[own] - back] == text.tokens[places[own].astype(int) - back]).all()


@pytest.fixture
def ray():
    return pytest.importorskip("ray")


def test_a_local_cluster_starts_with_no_reason_to_ask_a_metadata_server(ray, monkeypatch, tmp_path):
    """Ray's own code decides, where `ray.init` would start its processes. Nothing is started or sent."""
    from ray._common.usage import usage_lib
    from ray._private import ray_constants

    asked, seen = [], {}

    def start(address, **options):
        usage_lib.get_cluster_config_to_report(Path("~/ray_bootstrap_config.yaml").expanduser())
        seen.update(options, reports=usage_lib.usage_stats_enabled(), home=Path.home())

    monkeypatch.setattr(usage_lib, "get_cloud_from_metadata_requests", lambda: asked.append(True))
    monkeypatch.setattr(ray, "init", start)
    monkeypatch.setattr(ray_constants, "ENABLE_RAY_CLUSTER", True)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    environment = dict(os.environ)
    with local_cluster():
        assert not asked and not seen["reports"] and seen["resources"] == {"TPU": 0}
        assert ip_address(ray.util.get_node_ip_address()).is_loopback
        assert os.environ == environment and seen["runtime_env"]["env_vars"] == {"HOME": str(tmp_path)}
    assert ray_constants.ENABLE_RAY_CLUSTER and not seen["home"].exists()
    start("local")
    assert asked


def test_workers_end_near_one_machine_even_if_one_is_killed(ray, corpus, tmp_path, monkeypatch, caplog):
    import psutil  # Ray brings it

    killed, listening = [], []

    def kill_one(stage, share, status):
        if stage == "epoch 2" and share > 0.5 and not killed:
            replicas = []
            for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):  # one that has just ended
                    listening.extend(each.laddr.ip for each in process.net_connections() if each.status == "LISTEN")
                    if "ray::Replica" in " ".join(process.cmdline()):
                        replicas.append(process.pid)
            killed.append(replicas[0])
            os.kill(killed[0], signal.SIGKILL)

    def train(**options):
        options |= {"valid": corpus / "valid.txt", "dim": 16, "epochs": 3, "counts": "yes", "threads": 1}
        return morphlm.train(corpus / "train.txt", tmp_path / "m.mlm", **options)

    monkeypatch.setattr(recipe, "_LARGE", 0)
    alone = train()
    with caplog.at_level(logging.WARNING, "morphlm"):
        together = train(ray="local", workers=2, progress=kill_one)
    assert listening and set(listening) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert killed and "is repeated: a worker was restarted" in caplog.text
    assert together["validation_perplexity"] < 1.1 * alone["validation_perplexity"]
    assert together["bytes_sent"] > 0 and "bytes_sent" not in alone and not ray.is_initialized()


def test_the_command_with_the_recipe_of_small_texts_and_no_validation(ray, corpus, arpa, sentences, tmp_path):
    options = "--dim", 16, "--epochs", 3, "--ray", "local", "--workers", 3
    status, errors = ending_of("train", corpus / "train.txt", "-o", tmp_path / "m.mlm", *options)
    assert status == 0 and "warning" not in errors.lower(), errors
    neural, kneser_ney = (morphlm.load(path).evaluate(sentences).perplexity for path in (tmp_path / "m.mlm", arpa))
    assert neural < 0.9 * kneser_ney


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--workers", 2], "needs --ray"),
        (["--ray", "local", "--workers", 0], "from 1"),
        (["--ray", "ray://x"], "Client"),
    ],
)
def test_options_that_cannot_work_are_refused(corpus, tmp_path, options, cause):
    assert cause in error_of("train", corpus / "train.txt", "-o", tmp_path / "m.mlm", *options)


def test_an_address_where_nothing_answers_is_one_line(ray, corpus, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address, cause in {f"127.0.0.1:{closed.getsockname()[1]}": "refused", "127.0.0.1": "HOST:PORT"}.items():
            assert cause in error_of("train", corpus / "train.txt", "-o", tmp_path / "m.mlm", "--ray", address)
