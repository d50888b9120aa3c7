"""Tokenisers of the invented language, of the kinds that Whisper, T5 and others have. Nothing is downloaded."""

import json
from pathlib import Path

import pytest
import sentencepiece

WHISPER_TAGS = ["<|endoftext|>", "<|startoftranscript|>", "<|cs|>", "<|transcribe|>", "<|notimestamps|>"]


def _trained(corpus, tokenizer, trainer, **tokens):
    from transformers import PreTrainedTokenizerFast

    lines = (corpus / "train.txt").read_text(encoding="utf-8").splitlines()
    tokenizer.train_from_iterator([*lines, *(f"„{line.title()[:-2]},!“" for line in lines[:300])], trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, model_input_names=["input_ids", "attention_mask"], **tokens
    )


@pytest.fixture(scope="session")
def byte_level(corpus):
    pytest.importorskip("transformers")
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=400, initial_alphabet=alphabet, special_tokens=WHISPER_TAGS)
    ends = {"eos_token": WHISPER_TAGS[0], "pad_token": WHISPER_TAGS[0]}
    result = _trained(corpus, tokenizer, trainer, additional_special_tokens=WHISPER_TAGS[1:], **ends)
    result.add_tokens(["<|0.00|>"])
    return result


@pytest.fixture(scope="session")
def metaspace(corpus):
    pytest.importorskip("transformers")
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    trainer = trainers.BpeTrainer(vocab_size=200, special_tokens=["<pad>", "</s>", "<unk>"])
    return _trained(corpus, tokenizer, trainer, pad_token="<pad>", eos_token="</s>", unk_token="<unk>")


def _affixed(corpus, **mark):
    pytest.importorskip("transformers")
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE(unk_token="<unk>", **mark))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    trainer = trainers.BpeTrainer(vocab_size=250, special_tokens=["<s>", "<pad>", "</s>", "<unk>"], **mark)
    return _trained(corpus, tokenizer, trainer, pad_token="<pad>", sep_token="</s>", unk_token="<unk>")


@pytest.fixture(scope="session")
def wordpiece(corpus):
    return _affixed(corpus, continuing_subword_prefix="##")


@pytest.fixture(scope="session")
def word_ends(corpus):
    return _affixed(corpus, end_of_word_suffix="</w>")


@pytest.fixture(scope="session")
def subword_nmt(word_ends, tmp_path_factory):
    from transformers import PhobertTokenizer

    vocabulary, merges = map(Path, word_ends.backend_tokenizer.model.save(str(tmp_path_factory.mktemp("bpe"))))
    names = (name for name in word_ends.get_vocab() if name[0] != "<")
    vocabulary.write_text("".join(f"{name}@@ 1\n".replace("</w>@@", "") for name in sorted(names)), "utf-8")
    merges.write_text("".join(f"{line} 1\n" for line in merges.read_text("utf-8").splitlines()[1:]), "utf-8")
    return PhobertTokenizer(str(vocabulary), str(merges))


@pytest.fixture(scope="session")
def marian(pieces, tmp_path_factory):
    """It reads single letters, and writes `pieces`, which it numbers in another way."""
    transformers, folder = pytest.importorskip("transformers"), tmp_path_factory.mktemp("marian")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["a source"]), model_prefix=folder / "source", model_type="char", minloglevel=2
    )
    target = sentencepiece.SentencePieceProcessor(model_file=str(pieces))
    names = [name for name in target.id_to_piece(list(range(len(target)))) if name[0] != "<"]
    for side, order in (("source", names), ("target", names[::-1])):
        numbers = {name: number for number, name in enumerate(["</s>", "<unk>", "<pad>", *order])}
        (folder / f"{side}.json").write_text(json.dumps(numbers))
    files = folder / "source.model", pieces, folder / "source.json", folder / "target.json"
    return transformers.MarianTokenizer(*map(str, files), separate_vocabs=True)
