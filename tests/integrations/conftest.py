"""Tokenisers of the invented language, of the kinds that Whisper and T5 have. Nothing is downloaded."""

import pytest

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
