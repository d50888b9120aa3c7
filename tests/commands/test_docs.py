"""The examples of the manual, run as written in a folder that has the files they name."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import output_of

DOCS = Path(__file__).parents[2] / "docs"
PAGES = [
    "training",
    "text",
    "scoring",
    "memory",
    "terms",
    "adapting",
    "comparing",
    "completion",
    "kenlm",
    "filtering",
    "correcting",
    "embeddings",
    "shipping",
]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, corpus, mlm, arpa, tmp_path, monkeypatch):
    for name in ("valid.txt", "test.txt"):
        shutil.copy(corpus / name, tmp_path)
    for name, source in {"train.txt": corpus / "valid.txt", "m.mlm": mlm, "m.arpa": arpa}.items():
        shutil.copy(source, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```(sh|python)\n(.*?)```", (DOCS / f"{page}.md").read_text(encoding="utf-8"), re.DOTALL)
    assert examples
    for language, code in examples:
        if language == "python":
            for package in re.findall(r"morphlm\.integrations\.(\w+)", code):
                pytest.importorskip(package)
            exec(code, {})
        else:
            for line in code.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                assert program == "morphlm"
                output_of(*arguments)
