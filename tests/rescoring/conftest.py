import random

import pytest


@pytest.fixture
def write(tmp_path):
    """Saves lines under a name, and gives the path."""

    def save(name, lines):
        path = tmp_path / name
        path.write_text(lines if isinstance(lines, str) else "".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    return save


@pytest.fixture
def lists(write, sentences):
    """Lists of garbled sentences, from a decoder that can hardly tell them apart, with their references."""
    rng = random.Random(0)
    paths = {}
    for part, references in (("dev", sentences[:50]), ("test", sentences[50:100])):
        lines = []
        for sentence, reference in enumerate(references):
            entries = []
            for swaps in (0, 1, 1, 2, 2, 3):
                words = reference.split()
                for _ in range(swaps):
                    words.insert(rng.randrange(len(words)), words.pop(rng.randrange(len(words))))
                hint, noise = round(rng.gauss(-swaps, 3), 3), round(rng.gauss(0, 1), 3)
                entries.append((0.1 * hint + noise, " ".join(words), f"Hint={hint} Noise={noise}"))
            lines += [f"{sentence} ||| {text} ||| {own} ||| {total:.4f}" for total, text, own in sorted(entries)[::-1]]
        paths |= {part: write(part, lines), f"{part}_references": write(f"{part}.ref", references)}
    return paths
