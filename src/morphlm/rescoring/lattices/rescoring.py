"""`lattice rescore`: the best paths of each lattice in some files."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import chain

from morphlm.errors import InputError, MorphlmError
from morphlm.rescoring.lattices.graph import Lattice
from morphlm.rescoring.lattices.plf import PlfScores, read_plf
from morphlm.rescoring.lattices.search import Features, Search
from morphlm.rescoring.lattices.search_graph import read_search_graph
from morphlm.rescoring.lattices.slf import read_slf
from morphlm.rescoring.scoring import WORD_COUNT, Models, open_features
from morphlm.rescoring.weights import Weights, check_match, read_weights
from morphlm.text.files import Paths, StrPath, as_paths, read_lines

MAX_PATHS = 10_000


def rescore_lattices(
    lattices: Paths,
    model: Models,
    weights: float | Weights | StrPath = 1.0,
    *,
    nbest: int | None = None,
    beam: int | None = None,
    plf_scores: PlfScores | None = None,
) -> Iterator[str]:
    """The words of each lattice's best path, or with `nbest` the lines of an n-best list of distinct paths.

    A path's total is its own score, as a natural log, plus `weights` times its log10 probability under `model`. Or
    `weights` weighs each of Lattice, LatticeLM, the model's name and WordCount. Without a `beam`, which is the number
    of histories that a node keeps, the search is exact.
    """
    if not (nbest is None or 1 <= nbest <= MAX_PATHS) or (beam is not None and beam < 1):
        raise MorphlmError(f"nbest must be from 1 to {MAX_PATHS:,}, and beam at least 1")
    if plf_scores not in (None, "log", "probability"):
        raise MorphlmError("plf_scores must be log or probability")
    lm, *others = open_features(model, by_word=True)
    names = ("Lattice", "LatticeLM", lm.name, WORD_COUNT)
    if others or len(set(names)) < len(names):
        raise MorphlmError("lattices take one model, not named Lattice, LatticeLM or WordCount. `mix` joins models.")
    search = Search(lm, _weights_of(names, weights), nbest or 1, beam)
    paths = as_paths(lattices)
    sources = ((path, lattice) for path in paths for lattice in read_lattices(path, plf_scores))
    for sentence, (path, lattice) in enumerate(sources):
        try:
            found = search.best_paths(lattice)
        except ValueError as error:
            raise InputError(path, lattice.line, str(error)) from None
        texts = [" ".join(each.words) for each in found]
        lm.observe(texts[:1])
        if nbest is None:
            yield texts[0]
            continue
        if any("|||" in text for text in texts):
            raise InputError(path, lattice.line, "has a word with ||| in it, which an n-best list cannot hold")
        for text, (_, values, total) in zip(texts, found, strict=True):
            shown = (f"{n}={v:.10g}" for n, v in zip(names, values, strict=True) if v or n != "LatticeLM")
            yield f"{sentence} ||| {text} ||| {' '.join(shown)} ||| {total:.10g}"
    lm.warn_of_mismatch(paths[0] if len(paths) == 1 else "the lattices")


def _weights_of(names: tuple[str, ...], weights: float | Weights | StrPath) -> Features:
    if isinstance(weights, int | float):
        if not math.isfinite(weights):
            raise MorphlmError("the weight must be a finite number")
        return Features(1.0, 1.0, weights, 0.0)
    named = weights if isinstance(weights, Mapping) else read_weights(weights)
    check_match(named, names, "a lattice's path")
    return Features(*(named.get(name, 0.0) for name in names))


def read_lattices(path: StrPath, plf_scores: PlfScores | None = None) -> Iterator[Lattice]:
    """The lattices of a file, streamed. Its first line that is not a comment tells the format."""
    lines = read_lines(path)
    head = []
    for number, line in lines:
        head.append((number, line))
        if line.strip() and not line.lstrip().startswith("#"):
            break
    else:
        raise InputError(path, None, "is empty")
    if re.match(r"\s*\d+\s+hyp=", line):
        return read_search_graph(path, chain(head[-1:], lines))
    if re.match(r"\s*\w+=", line):
        return read_slf(path, chain(head, lines))
    return read_plf(path, chain(head, lines), plf_scores)
