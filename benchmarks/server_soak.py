"""Many clients on two replicas whose model keeps being replaced. Late in the run, one replica is killed.

Every answer must equal, as a whole, what one of the model files gives in process. Exits with 1 on a wrong answer, a
failed request or growing memory. Reads /proc, so it needs Linux.
"""

import argparse
import logging
import random
import shutil
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from corpora import default_model, kneser_ney, text
from measuring import print_table
from server_process import FRONTS, serving

import morphlm
from morphlm.text.sentences import read_corpus

BATCH = 10
CACHE_MB = 8  # soon full, so that its filling is not taken for growth
GROWTH_ALLOWED = 1.1


def client(
    address: str, sentences: list[str], expected: dict[str, np.ndarray], pause: float, done: threading.Event
) -> Counter[str]:
    model, outcomes = morphlm.load(address), Counter[str]()
    while not done.wait(random.uniform(0, 2 * pause)):
        start = random.randrange(len(sentences) - BATCH)
        try:
            scores = model.score_batch(sentences[start : start + BATCH])
        except morphlm.MorphlmError as error:
            print(error, file=sys.stderr)
            outcomes["failed"] += 1
        else:
            matching = (name for name, right in expected.items() if (scores == right[start : start + BATCH]).all())
            outcomes[next(matching, "wrong")] += 1
    return outcomes


def resident_mb(process: int) -> float:
    return int(Path(f"/proc/{process}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--pause", type=float, default=0.4, help="mean seconds between a client's requests")
    parser.add_argument("--replace-every", type=int, default=10, help="seconds")
    parser.add_argument("--front", choices=FRONTS, default="native")
    options = parser.parse_args()
    logging.getLogger("morphlm").setLevel(logging.ERROR)

    files = [default_model("multi30k"), kneser_ney("multi30k"), default_model("cs")]
    sentences = list(read_corpus(text("cs", "test")))
    expected = {path.name: morphlm.load(path).score_batch(sentences) for path in files}
    done, memory, turns = threading.Event(), [], cycle(files)
    with tempfile.TemporaryDirectory() as folder:
        live = shutil.copyfile(next(turns), Path(folder) / "live")
        replica = partial(serving, live, "--cache-mb", CACHE_MB, front=options.front)
        with replica() as (kept, first), replica() as (doomed, second):
            with ThreadPoolExecutor(options.clients) as pool:
                work = f"grpc://{first},{second}", sentences, expected, options.pause, done
                clients = [pool.submit(client, *work) for _ in range(options.clients)]
                try:
                    for second_of_run in range(1, options.seconds + 1):
                        time.sleep(1)
                        memory.append(resident_mb(kept.pid))
                        if second_of_run % options.replace_every == 0:
                            shutil.copyfile(next(turns), live)
                        if second_of_run == options.seconds * 9 // 10:
                            doomed.kill()
                finally:
                    done.set()
            outcomes = sum((each.result() for each in clients), Counter[str]())

    fifths = [statistics.mean(part) for part in np.array_split(memory, 5)]
    rows = [(f"answers of {name}", outcomes[name]) for name in expected]
    rows += [(outcome, outcomes[outcome]) for outcome in ("wrong", "failed")]
    rows += [("files written", options.seconds // options.replace_every)]
    rows += [("mean MiB resident, by fifth of the run", ", ".join(f"{mb:.0f}" for mb in fifths))]
    print_table(["", f"{options.clients} clients, {options.seconds} s"], rows)
    replaced = all(outcomes[name] for name in expected)
    return int(bool(outcomes["wrong"] or outcomes["failed"] or not replaced or fifths[-1] > GROWTH_ALLOWED * fifths[1]))


if __name__ == "__main__":
    sys.exit(main())
