"""How many threads a job may use."""

import os


def usable_cores() -> int:
    """The cores that this process is allowed on, which under a scheduler may be fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
