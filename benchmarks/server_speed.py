"""Batches through a server on loopback beside the same in process, and a small call beside gRPC's own health check."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from queue import SimpleQueue
from typing import Any

import grpc
from corpora import default_model, kneser_ney, text
from grpc_health.v1 import health_pb2, health_pb2_grpc
from measuring import best_seconds, print_table
from server_process import serving

import morphlm
import morphlm.v1.language_model_pb2 as messages
from morphlm.text.sentences import batches, read_corpus
from morphlm.v1.language_model_pb2_grpc import LanguageModelStub

ROUNDS, SENTENCES, CALLS = 5, 3000, 1000


def ngrams_of(sentences: Sequence[str]) -> list[list[str]]:
    lines = (["<s>", *sentence.split(), "</s>"] for sentence in sentences)
    return [words[max(stop - 4, 0) : stop] for words in lines for stop in range(2, len(words) + 1)]


def score_next(score: Callable[[Any], object], rounds: Iterator[list[Any]], size: int) -> None:
    for batch in batches(next(rounds), size):
        score(batch)


def batch_rows(host: str) -> Iterator[list[object]]:
    """Both sides have a cache of the same size, and meet the same texts in the same order."""
    files = {"default": default_model("cs"), "Kneser-Ney": kneser_ney("cs")}
    pairs = {
        kind: {"local": morphlm.load(path, cache_mb=64), "served": morphlm.load(f"grpc://{host}/{name}")}
        for name, (kind, path) in zip(("neural", "kn"), files.items(), strict=True)
    }
    texts = batches(read_corpus(text("cs", "train")), SENTENCES)
    repeated = [list(read_corpus(text("cs", "test")))]
    for kind, work, method, rounds, size in [
        ("default", "sentences, new text", "score_batch", list(islice(texts, ROUNDS)), SENTENCES),
        ("default", "sentences, new text", "score_batch", list(islice(texts, ROUNDS)), 100),
        ("default", "sentences, all cached", "score_batch", repeated, len(repeated[0])),
        ("default", "n-grams, new text", "score_ngrams", list(map(ngrams_of, islice(texts, ROUNDS))), 10**6),
        ("Kneser-Ney", "sentences", "score_batch", repeated, len(repeated[0])),
    ]:
        jobs = {side: partial(score_next, getattr(m, method), cycle(rounds), size) for side, m in pairs[kind].items()}
        local, served = best_seconds(jobs, ROUNDS).values()
        yield [
            kind,
            work,
            min(size, len(rounds[0])),
            f"{local * 1e3:.1f}",
            f"{served * 1e3:.1f}",
            f"{local / served:.0%}",
        ]


def call_rows(host: str) -> Iterator[list[object]]:
    request = messages.NgramsRequest(model="neural", words="<s> to je to je dobře".encode().split(), lengths=[3, 3])
    with grpc.insecure_channel(host, [("grpc.enable_http_proxy", 0)]) as channel:
        stub, health = LanguageModelStub(channel), health_pb2_grpc.HealthStub(channel)
        requests = SimpleQueue[object]()
        stream = stub.StreamNgrams(iter(requests.get, None))
        calls: dict[str, Callable[[], object]] = {
            "health check": lambda: health.Check(health_pb2.HealthCheckRequest()),
            "ScoreNgrams": lambda: stub.ScoreNgrams(request),
            "StreamNgrams": lambda: (requests.put(request), next(stream)),
        }
        best = best_seconds({name: lambda call=call: [call() for _ in range(CALLS)] for name, call in calls.items()})
        requests.put(None)
    for name, seconds in best.items():
        yield [name, f"{seconds / CALLS * 1e6:.0f}", f"{seconds / best['health check']:.2f}×"]


if __name__ == "__main__":
    with serving(f"neural={default_model('cs')}", f"kn={kneser_ney('cs')}") as (_, host):
        print_table(["model", "work", "batch", "in process, ms", "served, ms", "speed served"], batch_rows(host))
        print()
        print_table(["call from Python", "round trip, µs", "against a health check"], call_rows(host))
