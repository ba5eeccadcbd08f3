"""`solkin train writer`, with tiny Hugging Face models that the test builds."""

import json
import re
from itertools import product

import pytest
import torch
import transformers
from doc_support import by_name, saved, solkin
from safetensors.torch import load_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from solkin import describe
from solkin.training import writer_models
from solkin.training.writer import Settings, train_writer
from solkin.training.writer_pairs import read_pairs

NOUNS = ["fee", "rate", "cap", "price", "delay", "limit", "bonus", "share", "weight", "reward"]
KINDS = ["buy", "sell", "mint", "burn", "swap", "stake"]
SETTER = """/// @notice Sets the {0} {1}.
/// @param value The new {1}.
function set_{0}_{1}(uint256 value) external {{ {0}_{1} = value; }}
"""
CORPUS = "contract C {\n" + "".join(SETTER.format(*words) for words in product(KINDS, NOUNS)) + "}\n"
QUERY = "function set_swap_fee(uint256 value) external { swap_fee = value; }"


def unigram_tokenizer():
    """Its pieces are listed, since the library's trainer gives others on each run."""
    text = f"{CORPUS} | same = ( ) : 0 1 2 3 4 5 6 7 8 9 unused vocabulary zigzag quixotic"
    words = sorted({f"▁{word}" for word in re.findall(r"[A-Za-z]+|\S", text)})
    pieces = ["<pad>", "</s>", "<unk>", "▁", *sorted(set(text) - set(" \n")), *words]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=2))
    tokenizer.add_special_tokens(pieces[:3])
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
    return tokenizer


def byte_level_tokenizer():
    """Of the kind that CodeT5 and CodeBERT have."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    special, alphabet = ["<pad>", "</s>", "<unk>", "<s>"], pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(
        [CORPUS, "a | b"], trainers.BpeTrainer(special_tokens=special, initial_alphabet=alphabet)
    )
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 3), ("</s>", 1)])
    return tokenizer


def save_model(folder, tokenizer, build):
    torch.manual_seed(0)
    build(tokenizer.get_vocab_size()).save_pretrained(folder)
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    return str(folder)


def tiny_t5(size):
    shape = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 1, "num_heads": 4}
    return transformers.T5ForConditionalGeneration(
        transformers.T5Config(vocab_size=size, decoder_start_token_id=0, **shape)
    )


def tiny_roberta(size):
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    return transformers.RobertaModel(
        transformers.RobertaConfig(vocab_size=size, pad_token_id=0, eos_token_id=1, **shape)
    )


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture
def corpus(tmp_path):
    saved(tmp_path / "corpus" / "Copy.sol", CORPUS.replace("= value", "= value + 0"))
    return saved(tmp_path / "corpus" / "C.sol", CORPUS).parent


def test_pairs_hold_each_comment_once_and_keep_validation_apart(corpus):
    pairs = read_pairs(corpus, 10, print)
    training, validation = ({e.comment.summary for e in part} for part in (pairs.training, pairs.validation))
    assert (len(pairs.training), len(training), len(validation - training)) == (50, 50, 10)
    assert all(row in same for row, same in enumerate(pairs.same_code))


def test_a_trained_writer_is_loaded_and_has_learned(corpus, tmp_path, monkeypatch):
    tokenizer = unigram_tokenizer()
    monkeypatch.setattr(writer_models, "_VOCABULARY", tokenizer.get_vocab_size() - 3)
    base, out = save_model(tmp_path / "t5", tokenizer, tiny_t5), tmp_path / "writer"
    run = solkin("train", "writer", corpus, "-o", out, "--model", base, "--epochs", 60, "--rate", 0.1)
    assert run.status == 0, run.err
    assert len(json.loads((out / "model" / "shared_vocabulary.json").read_text())) < tokenizer.get_vocab_size()
    assert describe([QUERY], writer=out)[0].startswith("Sets the ")
    file = saved(tmp_path / "Mine.sol", f"contract Mine {{ {QUERY} }}")
    assert "Mine.set_swap_fee" in by_name(solkin("doc", file, "--writer", out, "--format", "json"))
    assert "--resume" in solkin("train", "writer", corpus, "-o", out, "--model", base).err
    assert "another rate" in solkin("train", "writer", corpus, "-o", out, "--model", base, "--resume").err


def test_a_resumed_run_ends_with_the_same_weights(corpus, tmp_path):
    settings = Settings(save_model(tmp_path / "t5", unigram_tokenizer(), tiny_t5), "none", epochs=6)
    train_writer(corpus, tmp_path / "whole", settings, log=print)

    def interrupt(line):
        if line.startswith("checkpoint saved"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_writer(corpus, tmp_path / "cut", settings, checkpoint_minutes=0, log=interrupt)
    train_writer(corpus, tmp_path / "cut", settings, resume=True, log=print)
    whole, resumed = (load_file(tmp_path / name / "checkpoint" / "state.safetensors") for name in ("whole", "cut"))
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


def test_training_goes_on_from_an_exported_writer(corpus, tmp_path):
    base = save_model(tmp_path / "t5", unigram_tokenizer(), tiny_t5)
    first = train_writer(corpus, tmp_path / "first", Settings(base, "none", epochs=20, rate=0.1)).training
    run = solkin("train", "writer", corpus, "-o", tmp_path / "next", "--from", tmp_path / "first", "--rate", 0)
    assert run.status == 0, run.err
    assert json.loads((tmp_path / "next" / "writer.json").read_text())["training"]["samples"] == first["samples"] + 48
    before, after = (load_file(tmp_path / name / "checkpoint" / "state.safetensors") for name in ("first", "next"))
    for name in (name for name in before if ":" not in name):
        assert (before[name] - after[name]).abs().max() <= before[name].abs().max() / 127, name


def test_the_papers_set_up_with_a_text_retriever(corpus, tmp_path):
    tokenizer, out = byte_level_tokenizer(), tmp_path / "writer"
    base, retriever = (save_model(tmp_path / build.__name__, tokenizer, build) for build in (tiny_t5, tiny_roberta))
    options = ["--model", base, "--retriever", retriever, "--paper", "--epochs", 40, "--rate", 0.1]
    run = solkin("train", "writer", corpus, "-o", out, *options)
    assert run.status == 0, run.err
    assert solkin("index", corpus, "--index", tmp_path / "index", "--encoder", out / "retriever").status == 0
    assert describe([QUERY], tmp_path / "index", out)[0].startswith("Sets the ")


def test_clear_errors(corpus, tmp_path):
    base = save_model(tmp_path / "t5", unigram_tokenizer(), tiny_t5)
    few = saved(tmp_path / "Few.sol", f"contract F {{\n{SETTER.format('a', 'b')}}}")
    assert "40 are needed" in solkin("train", "writer", few, "-o", tmp_path / "w", "--model", base).err
    assert "cannot load" in solkin("train", "writer", corpus, "-o", tmp_path / "w", "--model", corpus).err
    assert "no checkpoint" in solkin("train", "writer", corpus, "-o", tmp_path / "w", "--resume").err
    assert "is no writer" in solkin("doc", few, "--writer", corpus).err
