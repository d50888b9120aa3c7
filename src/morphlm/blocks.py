"""Work on a large array goes block by block, so that what it makes on the way stays small."""


def blocks(count: int, size: int) -> list[slice]:
    """Slices of at most `size` that cover so many rows."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
