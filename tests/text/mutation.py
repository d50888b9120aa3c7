"""Seeded damage to sample files, for the tests of every reader. MORPHLM_FUZZ=100 tries a hundred times as many."""

import os
import random
import re
import warnings

from morphlm import MorphlmError

SCALE = int(os.environ.get("MORPHLM_FUZZ", "1"))

_PIECE = re.compile(rb"-?\d+(?:\.\d+)?|[A-Za-z\x80-\xff]+|\|\|\||.", re.DOTALL)
_NUMBERS = b"0 1 -1 2 7 0.5 -0 1e38 -1e38 1e-320 1e308 1e999 nan inf -inf 1,5 4294967296 99999999999".split()
_ODDITIES = [
    *(bytes([byte]) for byte in b" \t\n\r\v\0\x1c\xff\"'\\()[]{},;:=|#+-"),
    *(text.encode() for text in ("\xa0", "\ufeff", "\u2028", "²", "٣", "|||", "<s>", "</s>", "<unk>", "null", "[]")),
    *(piece * 5000 for piece in (b"9", b"[", b" ")),
    b"9" * 400,
]


def mutate(sample, rng):
    """`sample` with up to three of its lines or pieces dropped, repeated or replaced, or cut short."""
    for _ in range(rng.randint(1, 3)):
        parts = (sample.splitlines(keepends=True) if rng.random() < 0.2 else _PIECE.findall(sample)) or [b""]
        at = rng.randrange(len(parts))
        match rng.randrange(12):
            case 0:
                del parts[at:]
            case 1 | 2:
                del parts[at]
            case 3 | 4:
                parts.insert(at, rng.choice(parts))
            case 5:
                parts[at] = rng.choice(parts)
            case 6 | 7 | 8:
                parts[at : at + rng.randrange(2)] = [rng.choice(_ODDITIES)]
            case _:
                numbers = [place for place, part in enumerate(parts) if part[-1:].isdigit()]
                parts[rng.choice(numbers or [at])] = rng.choice(_NUMBERS)
        sample = b"".join(parts)
    return sample


def fuzz(check, path, sample, rounds=200, damage=mutate):
    """`check(path)` reads a file and asserts that the result is sane. It may only fail with a MorphlmError."""
    sample, rng, refused = sample if isinstance(sample, bytes) else sample.encode(), random.Random(0), 0
    path.write_bytes(sample)
    check(path)
    for _ in range(rounds * SCALE):
        path.unlink()  # some file systems flush a file that is written over
        path.write_bytes(content := damage(sample, rng))
        try:
            with warnings.catch_warnings(action="error"):
                check(path)
        except MorphlmError as error:
            assert "\n" not in str(error), content
            refused += 1
        except Exception as error:
            raise AssertionError(f"failed on {content!r}") from error
    assert 0 < refused < rounds * SCALE
