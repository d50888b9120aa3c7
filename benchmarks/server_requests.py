"""Small requests a second and their latency, for 1 and 16 clients on the server's machine, and for each front.

A request is one n-gram of random words. Each client has a connection of its own, and waits for each answer.
"""

import argparse
import multiprocessing
import os
import random
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from multiprocessing.synchronize import Barrier
from pathlib import Path

import numpy as np
from corpora import default_model
from decoder_speed import plugin
from measuring import print_table
from server_process import FRONTS, serving

import morphlm

WORDS = 2000


def decoder_clients(address: str, words: list[str], clients: int, seconds: int) -> list[float]:
    """Threads of a C++ program, which call StreamNgrams as a decoder does."""
    library = plugin("library", None, "libmorphlm.so")
    program, source = library.with_name("clients"), Path(__file__).with_name("server_clients.cc")
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        options = ["-O2", "-std=c++17", "-pthread", "-I", library.parent, library, f"-Wl,-rpath,{library.parent}"]
        subprocess.run([os.environ.get("CXX", "c++"), source, *options, "-o", program], check=True)
    output = subprocess.check_output([program, address, str(clients), str(seconds)], input=" ".join(words).encode())
    return list(map(float, output.split()))


def python_client(address: str, words: list[str], seconds: int, ready: Barrier, _: int) -> list[float]:
    model, latencies = morphlm.load(address), []
    ready.wait()
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        ngrams, start = [random.choices(words, k=model.order)], time.perf_counter()
        model.score_ngrams(ngrams)
        latencies.append(time.perf_counter() - start)
    return latencies


def python_clients(address: str, words: list[str], clients: int, seconds: int) -> list[float]:
    """Processes that call `score_ngrams`."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(clients) as pool:
        client = partial(python_client, address, words, seconds, manager.Barrier(clients))
        return [latency for latencies in pool.map(client, range(clients), 1) for latency in latencies]


def rows(seconds: int) -> Iterator[list[object]]:
    model = default_model("cs")
    words = random.Random(0).sample([word for word in morphlm.load(model).vocabulary() if word.isalpha()], WORDS)
    for kind, ask in {"C++, on a stream": decoder_clients, "Python": python_clients}.items():
        for clients in (1, 16):
            for front in FRONTS:
                with serving(model, front=front) as (_, host):
                    latencies = ask(f"grpc://{host}", words, clients, seconds)
                microseconds = (f"{1e6 * value:,.0f}" for value in np.percentile(latencies, [50, 99]))
                yield [kind, clients, front, f"{len(latencies) / seconds:,.0f}", *microseconds]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=5, help="of each row")
    header = ["client", "clients", "front", "requests a second", "median, µs", "99th percentile, µs"]
    print_table(header, rows(parser.parse_args().seconds))
