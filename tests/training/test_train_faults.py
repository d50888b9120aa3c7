import os
import sys

import pytest
from support import ending_of, start, wait_for

SMALL = "-o", "m.mlm", "--dim", 8, "--epochs", 1, "--threads", 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory that is enforced")
@pytest.mark.parametrize("mib", [200, 250, 290, 320, 350, 2000])
def test_under_a_memory_limit_training_works_or_says_so(corpus, tmp_path, mib):
    status, errors = ending_of("train", corpus / "valid.txt", *SMALL, ulimit=f"-v {mib << 10}", cwd=tmp_path)
    refused = status == 1 and errors.endswith(f"error: out of memory: this process is limited to {mib} MiB\n")
    assert status == 0 or (mib < 1000 and refused and "Traceback" not in errors), errors


def test_the_next_run_clears_what_a_killed_one_left(corpus, tmp_path):
    (tmp_path / "tmp").mkdir()
    place = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(tmp_path / "tmp")}}
    with start("train", "-", *SMALL, **place) as killed:
        wait_for(lambda: list(tmp_path.glob("tmp/*/.morphlm-lock")))
        killed.kill()
    assert ending_of("train", corpus / "valid.txt", *SMALL, **place)[0] == 0
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["m.mlm", "tmp"]
