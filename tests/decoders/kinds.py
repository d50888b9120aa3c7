"""Small models of each kind, and a text for them."""

import json

from support import invented_text

import morphlm

ODD = ["", "qqqq", "na <unk> qqqq <UNK> .", "xxxatovi ke yyyanou na", "na </s> na"]
TEXT = [*ODD, *(line for seed in range(4) for line in invented_text(3, seed)), *invented_text(10, 9)]
TINY = "\\data\\\nngram 1=4\n\n\\1-grams:\n-2\t<unk>\n-99\t<s>\n-1\t</s>\n-0.5\t{}\n\n\\end\\\n"


def write_mix(path, *components):
    listed = [{"model": str(model), "weight": weight} for model, weight in components]
    path.write_text(json.dumps({"format": "morphlm-mix", "version": 1, "components": listed}))
    return path


MIXTURES = {
    "of_one": [("open", 2)],
    "counted": [("kn5", 3), ("kn2", 1)],
    "closed_kinds": [("closed", 1), ("kn5", 1), ("kn2", 1e-6)],
    "open_and_counted": [("open", 0.7), ("kn5", 0.3)],
    "two_open": [("open", 2), ("rare", 1)],
    "nested_closed": [("counted", 1), ("closed_kinds", 2)],
    "nested_open": [("open_and_counted", 1), ("two_open", 2), ("closed_kinds", 1)],
}


def write_models(folder):
    """Models, no two of one vocabulary, and their mixtures. No name tells its kind."""
    for seed, (name, sentences) in enumerate({"a": 150, "b": 80, "c": 40, "d": 30}.items()):
        (folder / name).write_text("\n".join(invented_text(sentences, seed)) + "\n", encoding="utf-8")
    options = {"dim": 8, "epochs": 1, "threads": 1, "valid": folder / "d"}
    morphlm.train(folder / "a", folder / "open", order=3, vocabulary="open", **options)
    morphlm.train(folder / "b", folder / "rare", order=2, vocabulary="open", min_count=2, **options)
    morphlm.train(folder / "c", folder / "closed", order=4, vocabulary="closed", **options)
    morphlm.train_kn(folder / "b", folder / "kn5", order=5)
    morphlm.train_kn(folder / "d", folder / "kn2", order=2)
    for name, components in MIXTURES.items():
        write_mix(folder / name, *components)
    return folder
