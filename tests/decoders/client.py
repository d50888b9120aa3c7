"""One of the two clients in a process of its own: `client.py` for Python's, `client.py FOLDER` for the library there.

It answers each line of `{"open": ADDRESS, "env": {...}}`, `{"score": TEXT}` or `{"getenv": NAME}`.
"""

import ctypes
import json
import os
import sys

from c_library import BOS, Library

import morphlm


def open_model(address):
    """A function that scores a sentence."""
    if len(sys.argv) == 1:
        return morphlm.load(address).score
    library = Library(sys.argv[1])
    model = library.open(address)
    return lambda sentence: library.begin(model)(BOS, *sentence.split(), "</s>")[1].log10


settings = {}
for request in map(json.loads, sys.stdin):
    try:
        if "open" in request:
            for name in settings:
                del os.environ[name]
            os.environ.update(settings := request["env"])
            score, answer = open_model(request["open"]), None
        elif "getenv" in request:
            answer = ctypes.CDLL(None).getenv(request["getenv"].encode()) or None
        else:
            answer = score(request["score"])
    except (morphlm.MorphlmError, RuntimeError) as error:
        answer = str(error)
    print(json.dumps(answer), flush=True)
